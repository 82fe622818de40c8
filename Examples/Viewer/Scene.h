// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Scene_h
#define stackseg_view_Scene_h

#include "NoteQueue.h"
#include "Patch.h"
#include "stackseg/Cascade.h"
#include "stackseg/ImageSet.h"
#include "stackseg/Predictor.h"

namespace stackseg::view
{
using Path = std::filesystem::path;
using Model = std::shared_ptr<const Cascade>;

enum class Layer
{
  Image,
  Probability,
  Labels,
  Cells,
  Membership,
  Typicality,
  Truth,
  Uncertainty,

  // These come from the model, not from a file.
  Prediction,
  PredictedUncertainty
};

inline bool
IsPredicted(Layer layer)
{
  return layer == Layer::Prediction || layer == Layer::PredictedUncertainty;
}

Quantity
QuantityOf(Layer layer);

struct SceneOptions
{
  std::map<Layer, Path>     files; // A layer with an empty path is absent.
  Path                      model;
  Triple                    voxelSize{};
  PredictionSettings        prediction;
  LabelRules                truthRules;
  std::vector<std::int64_t> channelValues;
};

/** An image and the files that go with it. Only one thread may call Read() and Predict(); any may call the rest. */
class Scene
{
public:
  /** Reads headers and the model, and throws if they don't fit together. */
  explicit Scene(SceneOptions options);

  const SceneOptions &
  Options() const
  {
    return m_Options;
  }

  const ImageInfo &
  Info() const
  {
    return m_Readers.at(Layer::Image)->Info();
  }

  bool
  Has(Layer layer) const
  {
    return m_Readers.count(layer) != 0;
  }

  /** Null if none was given. */
  const Model &
  GivenModel() const
  {
    return m_GivenModel;
  }

  /** Throws unless it is a CHM model that suits the image. */
  Model
  LoadModel(const Path & path) const;

  const InputSet &
  Inputs() const
  {
    return m_Inputs;
  }

  /** Of training and prediction. */
  NoteQueue &
  Notes() const
  {
    return m_Notes;
  }

  Patch
  Read(Layer layer, const Lattice & lattice, const Progress & progress);

  /** Throws if the lattice spans more than is worth waiting for. */
  Patch
  Predict(const Model & model, Layer layer, const Lattice & lattice, const Progress & progress);

private:
  std::vector<Segment>
  ClassesOf(Layer layer) const;

  void
  RequireComparable() const;

  SceneOptions                                  m_Options;
  InputSet                                      m_Inputs;
  std::map<Layer, std::shared_ptr<ImageReader>> m_Readers;
  Model                                         m_GivenModel;

  // Kept from view to view, for its statistics and its memory.
  Model                       m_RunningModel;
  std::shared_ptr<Predictor>  m_Predictor;
  std::unique_ptr<Prediction> m_Prediction;

  mutable NoteQueue m_Notes;
};
} // namespace stackseg::view

#endif
