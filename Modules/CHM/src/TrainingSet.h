// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TrainingSet_h
#define stackseg_TrainingSet_h

#include "Crop.h"
#include "LabelSurvey.h"

namespace stackseg
{
/** As much of the labelled images as training can hold. */
struct TrainingSet
{
  /** Reads crops of up to `maxPixels` in all: every label if they fit, and else a share of each class's. */
  TrainingSet(const std::vector<TrainingPair> & pairs,
              const LabelSurvey &               survey,
              const TrainingOptions &           options,
              Index                             maxPixels,
              int                               threads);

  /** Counts the labels again. */
  void
  Count();

  bool
  HoldsBack() const
  {
    return std::any_of(heldBackCounts.begin(), heldBackCounts.end(), [](Index count) { return count > 0; });
  }

  /** Hears of a pixel, its class, whether it is held back, and how many pixels it stands for. */
  using LabelVisitor = std::function<void(const Crop &, const Vec3 & at, int which, bool heldBack, Index weight)>;

  /** Visits about `each` pixels of each class, or all that there are, and as many held-back ones. They come in storage
   *  order, and not from copies. */
  void
  SampleLabels(Index each, const LabelVisitor & visit) const;

  std::vector<Crop> crops;
  Normalisation     normalisation;

  /** Pixels by class. */
  std::vector<Index> trainingCounts;
  std::vector<Index> heldBackCounts;

  /** The share of the labelled pixels that is in the crops. */
  double share = 1;

  bool strokes;

  /** Whether the held-back labels are whole sections or images, rather than cells within the training sections. */
  bool heldBackApart = false;

private:
  void
  Normalise(int threads);
};

/** The fewest pixels that a TrainingSet can work with. */
constexpr Index LeastTrainingPixels = Index{ 1 } << 18;
} // namespace stackseg

#endif
