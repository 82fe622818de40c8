// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelledImages_h
#define stackseg_LabelledImages_h

#include "JobContext.h"
#include "stackseg/CascadeTraining.h"

namespace stackseg
{
/** What the options of training name. */
struct TrainingInputs
{
  std::vector<std::filesystem::path> images;

  /** One for each image, or for each image a mask for each class. */
  std::vector<std::filesystem::path> labels;

  /** One for each image, or none. */
  std::vector<std::filesystem::path> masks;
  InputOptions                       options;

  /** Where the labels are complete: in each image, or if there are as many as `images`, each in its own. */
  std::vector<std::string> regions;
};

/** The images that have labels. */
struct LabelledImages
{
  /** Completes the label rules of `training` by what the files show. */
  LabelledImages(const TrainingInputs & inputs, TrainingOptions & training, const JobContext & context);

  std::vector<TrainingPair> pairs;
  std::vector<Segment>      segments;

  /** Whether some labels and their image are of formats whose rows viewers show in opposite orders. */
  bool flipIsLikely = false;

  /** The most that the readers of one pair hold. */
  Index readerBytes = 0;
};
} // namespace stackseg

#endif
