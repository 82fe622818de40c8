// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_RegionChecks_h
#define stackseg_RegionChecks_h

#include "stackseg/Error.h"
#include "stackseg/Feature.h"
#include "stackseg/Objects.h"
#include "stackseg/Probabilities.h"

namespace stackseg
{
inline float
VoxelVolume(const FeatureGrid & grid)
{
  return static_cast<float>(grid.step[1] * (grid.dimensions == 3 ? grid.step[2] : 1));
}

/** Checks the options that objects and cells share. */
inline void
RequireSensible(const RegionOptions & options, const ImageShape & shape, double threshold, Index minSize)
{
  if (!(threshold > 0 && threshold < 1))
  {
    throw UsageError(Option("threshold"), " is ", threshold, ", but must lie between 0 and 1.");
  }
  if (minSize < 0)
  {
    throw UsageError(Option("min-size"), " is ", minSize, ", but can't be negative.");
  }
  if (options.dimensions != 0 && options.dimensions != 2 && options.dimensions != 3)
  {
    throw UsageError(Option("dimensions"), " is ", options.dimensions, ", but must be 2 or 3.");
  }
  if (options.channel < 0 || options.channel >= shape.channels)
  {
    throw Error(shape.name, " has no channel ", options.channel, "; its channels are 0 to ", shape.channels - 1, ".");
  }
  if (ChannelFor(options).HasBorders() && shape.channels != options.trained->Channels())
  {
    throw Error(shape.name,
                " has ",
                shape.channels,
                " channel(s), but its model gives ",
                options.trained->Channels(),
                ". Give all that it predicts.");
  }
}
} // namespace stackseg

#endif
