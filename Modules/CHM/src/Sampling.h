// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Sampling_h
#define stackseg_Sampling_h

#include "CascadeRun.h"
#include "TrainingSet.h"

#include "stackseg/SampleTable.h"

namespace stackseg
{
/** A crop, and the maps that the classifiers so far have made of it. */
struct View
{
  View(const ClassifierInputs & classifierInputs, const Crop & source);

  const Crop * crop;
  Arena        memory;
  CascadeRun   run;
};

/** What to draw for one classifier. */
struct Draw
{
  int                classifier;
  Index              samples;
  std::vector<Index> prevalence; // How common each class is in the images.
  std::uint64_t      seed;
};

/** Fills the table with a classifier's inputs at training pixels. Rare classes are drawn more often than they occur,
 * and weights take most of that back. */
void
DrawSamples(const ClassifierInputs &  classifierInputs,
            const TrainingSet &       set,
            const std::vector<View> & views,
            const Draw &              draw,
            const ThreadTeam &        team,
            SampleTable &             table);
} // namespace stackseg

#endif
