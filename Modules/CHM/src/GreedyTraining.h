// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_GreedyTraining_h
#define stackseg_GreedyTraining_h

#include "Recipe.h"
#include "TrainingSet.h"

namespace stackseg
{
/** Cuts the recipe's pixels and samples, by the same factor, down to what fits. Returns the threads that fit. */
int
FitToMemory(Recipe & recipe, const LabelSurvey & survey, const Resources & resources);

/** Algorithm 1, on the set and on distorted copies of it. It fills in the recipe's classifiers, and ends before the
 *  first stage that gains less held-back F-value than `minimumGain`. */
void
TrainGreedily(Recipe &                 recipe,
              TrainingSet &            set,
              double                   minimumGain,
              std::uint64_t            seed,
              int                      threads,
              const TrainingObserver & observer);
} // namespace stackseg

#endif
