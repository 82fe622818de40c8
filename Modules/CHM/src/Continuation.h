// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Continuation_h
#define stackseg_Continuation_h

#include "stackseg/CascadeTraining.h"

/** How new labels meet a model that training goes on from. */
namespace stackseg
{
/** The options' rules, with the model's foreground where neither they nor the labels' names give one. */
LabelRules
RulesToGoOn(const TrainingOptions & options);

struct MatchedClasses
{
  /** How the new labels are read. They may hold a single class. */
  Classes stored;

  /** The model's classes, and any that the labels add; and each stored class's place among them. */
  Classes          classes;
  std::vector<int> classOf;
};

/** By name, and else by value. Throws, naming `labelsName`, where that is not clear. */
MatchedClasses
MatchClasses(const TrainingOptions & options, const LabelCensus & census, const std::string & labelsName);

/** Each of the earlier classes' place among the later ones. */
std::vector<int>
PlacesAmong(const Classes & earlier, const Classes & later);

/** The earlier model's learned cascade in a shape that may read more sections or have more outputs. In the latter case
 *  it lacks its last layer. */
LearnedCascade
StartFrom(const LearnedCascade & earlier, const LearnedShape & shape);
} // namespace stackseg

#endif
