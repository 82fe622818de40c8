// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelReview_h
#define stackseg_LabelReview_h

#include "stackseg/CascadeTraining.h"
#include "stackseg/LabelViews.h"

namespace stackseg
{
/** Where labels are complete. */
enum class LabelExtent
{
  All,
  Painted // In each section, the rectangle around all that differs from the blank value, 0 or 255.
};

inline std::vector<std::string>
LabelExtentNames()
{
  return { "all", "painted" };
}

/** What is left unset is found out from the data. */
struct LabelReview
{
  std::optional<LabelExtent> extent;

  /** What makes the labels fit their images. */
  std::optional<Flip> flip;

  /** Returns a model that has learnt nothing, rather than failing. */
  bool keepsChanceModel = false;

  /** The files' formats count rows from opposite ends, so the flips are tried before any training. */
  bool flipIsLikely = false;

  /** Where labels are said to be complete, 0 is a class unless it is said to be unlabelled. */
  void
  Complete(LabelRules & rules) const
  {
    rules.noneUnlabelled = rules.noneUnlabelled || (extent && !rules.unlabelled);
  }
};

/** TrainCascade() for labels as people make them. It leaves out blank parts in which objects turn up, flips labels that
 *  fit their images only so, notes each class's size, and throws if nothing was learnt. Labels that are complete and
 *  train well cost one more reading; otherwise small probe models are trained. */
Cascade
ReviewAndTrain(std::vector<TrainingPair> pairs,
               TrainingOptions           options,
               const LabelReview &       review,
               const Resources &         resources,
               const TrainingObserver &  observer = {});
} // namespace stackseg

#endif
