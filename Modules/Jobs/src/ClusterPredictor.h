// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ClusterPredictor_h
#define stackseg_ClusterPredictor_h

#include "stackseg/ClusterModel.h"
#include "stackseg/Predictor.h"

namespace stackseg
{
class ClusterPredictor : public Predictor
{
public:
  explicit ClusterPredictor(ClusterModel fitted)
    : model(std::move(fitted))
  {}

  std::string
  Kind() const override
  {
    return "pflicm";
  }

  std::string
  Encode() const override
  {
    return model.Encode();
  }

  std::string
  Summary() const override
  {
    return model.Summary();
  }

  int
  Channels() const override
  {
    return model.intensity.empty() ? model.givenFeatures : static_cast<int>(model.intensity.size());
  }

  const char *
  WhyStacksMatter() const override
  {
    return StacksMatter;
  }

  Index
  WorkingBytes() const override
  {
    return 0;
  }

  ImageInfo
  DescribeOutput(const std::string & name,
                 const ImageInfo &   part,
                 const Vec3 &        wholeSize,
                 ScalarType          mapType) const override;

  void
  RequireSuits(const PredictionInput & input, const PredictionSettings & settings) const override;

  std::unique_ptr<Prediction>
  Open(const PredictionInput & input, const PredictionSettings & settings, const Notifier & notes) const override;

  /** `prepared` may be what the fit left for this very image. Unless `counts` is null, the voxels of each label, from
   * 0, are added to it. */
  std::unique_ptr<Prediction>
  OpenFitted(const PredictionInput & input,
             PreparedImage           prepared,
             const Notifier &        notes,
             std::vector<Index> *    counts) const;

  static constexpr const char * StacksMatter = "a stack's sections may be clustered as a volume";

  const ClusterModel model;
};

/** The engine refuses too small a budget itself, since only it knows how much would do. */
ClusterResources
ForClustering(const Budget & budget);
} // namespace stackseg

#endif
