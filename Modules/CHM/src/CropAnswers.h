// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CropAnswers_h
#define stackseg_CropAnswers_h

#include "Calibration.h"
#include "TrainingSet.h"

/** What a model makes of the training crops, by the very way that it predicts. */
namespace stackseg
{
/** Stores its answers as the crops' `taught`. `classOf` gives the set's class for each of the teacher's. */
void
Teach(const Cascade &          teacher,
      const std::vector<int> & classOf,
      TrainingSet &            set,
      const Resources &        resources,
      const Progress &         progress);

/** As ObjectWidths(), from the teacher's answers. Specks don't count. */
std::pair<double, double>
TaughtWidths(const TrainingSet & set, const Classes & classes);

/** A sample of the labels with the model's answers. Those that are not held back have this weight, which may be 0. */
ScoredPixels
ScoreLabels(const Cascade & cascade, const TrainingSet & set, float trainingWeight, const Resources & resources);

/** Raises the teacher's odds to the fourth power. Strokes on its mistakes leave it unsure everywhere. */
void
SharpenTeaching(TrainingSet & set);
} // namespace stackseg

#endif
