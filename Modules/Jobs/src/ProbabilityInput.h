// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ProbabilityInput_h
#define stackseg_ProbabilityInput_h

#include "JobContext.h"
#include "stackseg/Objects.h"

namespace stackseg
{
/** What the objects and cells jobs are told of their probability. */
struct ProbabilityInput
{
  InputOptions                input;
  std::filesystem::path       model;
  std::optional<std::int64_t> foreground;
  std::vector<std::int64_t>   channelValues;

  /** foreground, classes, model, mask, folder and spacing. `what` is "objects" or "membranes". */
  void
  AddOptions(OptionTable & table, const std::string & what);

  /** Loads the model, if there is one, and opens the images. */
  InputImages &
  Open(const JobContext & context);

  /** Sets what follows from an image: its channel, and its model's objects. */
  void
  Describe(const ImageInfo & info, RegionOptions & options) const;

private:
  std::optional<TrainedObjects> m_OfModel;
  std::vector<std::int64_t>     m_ModelChannels;
};

/** Writes the ids of image `i` in a type that holds them. */
void
WriteIds(const ObjectMap & objects,
         const ImageInfo & info,
         OutputImages &    output,
         std::size_t       i,
         const Budget &    budget,
         const Progress &  progress);
} // namespace stackseg

#endif
