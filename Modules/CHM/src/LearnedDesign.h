// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LearnedDesign_h
#define stackseg_LearnedDesign_h

#include "LabelSurvey.h"

namespace stackseg
{
/** A learned cascade's shape, and how it is trained. */
struct LearnedDesign
{
  LearnedShape shape;
  Symmetry     symmetry = Symmetry::All;
  Mirroring    mirroring = Mirroring::None;

  /** The examples of a step, and the side of each in cells. Each example can have a thread of its own. */
  int   batch = 16;
  Index side = 24;

  /** Whether it starts at the weights of the model that training goes on from. */
  bool resumes = false;

  Index  steps = 0;
  double pace = 1; // Of the learning rates.

  /** Of the Dice loss against cross-entropy, and of a teacher's answer against a label. */
  double diceWeight = 0.3;
  float  taughtWeight = 0;
};

/** Whether some class is only a few pixels wide. */
bool
HasThinObjects(const LabelSurvey & survey);

/** For `standard` or `accurate`, fitted to the size of the labelled objects and the amount of labels. */
LearnedDesign
DesignLearned(const TrainingOptions & options, const LabelSurvey & survey);
} // namespace stackseg

#endif
