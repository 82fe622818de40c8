// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PredictionSet_h
#define stackseg_PredictionSet_h

#include "JobContext.h"
#include "stackseg/Predictor.h"

namespace stackseg
{
/** What the predict and cluster jobs are told of their inputs and outputs. */
struct PredictionPaths
{
  using Path = std::filesystem::path;

  InputOptions input;
  Path         featureImage;

  /** By the names of a model's outputs. An empty path is not wanted. */
  std::map<std::string, Path> outputs;

  bool
  HasOutput() const;
};

/** membership, typicality, product and superpixels */
void
AddClusterOutputOptions(OptionTable & table, PredictionPaths & paths);

/** A job's images with their features and masks, and the outputs that a model fills for each. */
class PredictionSet
{
public:
  /** Claims the outputs. `whyStacksMatter` is as Predictor's. */
  PredictionSet(const JobContext & context, const PredictionPaths & paths, const char * whyStacksMatter);

  InputImages &
  Images() const
  {
    return m_Images;
  }

  PredictionInput
  Open(std::size_t i) const;

  /** Writes the outputs over a region of image `i`, which `prediction` has opened as `input`. */
  void
  Write(std::size_t             i,
        const PredictionInput & input,
        const Predictor &       model,
        Prediction &            prediction,
        const Box &             region,
        ScalarType              mapType,
        const Progress &        progress) const;

private:
  const JobContext &                    m_Context;
  bool                                  m_HasImage;
  InputImages &                         m_Images;
  const PairedImages *                  m_Features = nullptr;
  std::map<std::string, OutputImages *> m_Outputs;
};
} // namespace stackseg

#endif
