// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Recipe_h
#define stackseg_Recipe_h

#include "LabelSurvey.h"

#include "stackseg/NetworkTraining.h"

namespace stackseg
{
/** Where a classifier stands in Algorithm 1, and how it is trained. */
struct ClassifierSchedule
{
  int            stage;
  bool           topDown;
  NetworkOptions network;

  /** The most samples in its table, and how many it sees in all, repeats included. */
  Index samples;
  Index samplesSeen;
};

/** A preset, fitted to the data: an untrained cascade, and how to train it. */
struct Recipe
{
  Cascade                         cascade;
  std::vector<ClassifierSchedule> schedules; // One for each classifier.
  Symmetry                        symmetry;

  /** The most pixels that training holds, and the most distorted copies of each among them. */
  Index pixels;
  int   copies;
};

Recipe
MakeRecipe(const TrainingOptions & options, const LabelSurvey & survey);

/** The orders into which flips and turns put a classifier's inputs. Empty if some feature doesn't simply move along. */
Symmetries
InputSymmetries(const Cascade & cascade, const Classifier & classifier, Symmetry symmetry);
} // namespace stackseg

#endif
