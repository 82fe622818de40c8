// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Presets_h
#define stackseg_Presets_h

#include "LabelSurvey.h"

#include "stackseg/NetworkTraining.h"

namespace stackseg
{
/** What is taken from a map: a list of features at its level, then lists for the levels above. A feature one level up
 *  sees twice as far for a quarter of the work. */
using FeaturesByLevel = std::vector<std::string>;

/** The classifiers that have one place in the cascade. */
struct Role
{
  FeaturesByLevel image;
  FeaturesByLevel context; // Of earlier outputs.

  /** N and M. */
  int groups = 4;
  int groupSize = 4;
};

/** The settings of a preset. */
struct Design
{
  Role first;
  Role bottomUp;
  Role topDown;

  /** What a top-down classifier takes from the full-resolution output before it. */
  FeaturesByLevel fineContext;

  std::array<Role *, 3>
  Roles()
  {
    return { &first, &bottomUp, &topDown };
  }

  void
  SetRoles(const Role & role)
  {
    first = bottomUp = topDown = role;
  }

  /** The paper's Omega: coarse outputs are enlarged before the top-down classifier reads them. */
  bool upsampleContext = false;
  bool maxPooling = true;

  int stages = 2;
  int levels = 3;

  NetworkOptions network; // Its size is the role's.

  /** The most pixels that training holds, distorted copies included, and the most copies of each. */
  Index pixels = 0;
  int   copies = 0;

  /** For a full-resolution classifier: the most samples in its table, and how many it sees, repeats included. */
  Index samples = 0;
  Index samplesSeen = 0;
};

/** Each class reads every other's context, so with more than this a cascade would take minutes, and has one classifier.
 */
constexpr int MostClassesWithContext = 8;

/** A preset, adapted to the labels' dimensions, amount and kind, and to the size of their objects. */
Design
DesignFor(Preset preset, const LabelSurvey & survey);
} // namespace stackseg

#endif
