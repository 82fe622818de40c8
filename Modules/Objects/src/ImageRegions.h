// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ImageRegions_h
#define stackseg_ImageRegions_h

#include "Watershed.h"

#include "stackseg/Parallel.h"

namespace stackseg
{
/** An image's regions, numbered from 1 in the storage order of their first voxels. */
struct ImageRegions
{
  LabelRuns ids;

  /** For each id, after one for 0. */
  std::vector<Region> regions;

  float highest = 0; // Of the probabilities.

  /** Joins each region to the earlier one that `parents` leads to, and then drops some. */
  void
  Reduce(std::vector<RegionId> parents, const std::function<bool(const Region &)> & isDropped = {});
};

/** Reads a probability once, block by block. The blocks depend on the image's size and the rule alone, so the result
 *  doesn't depend on the threads or the memory. `mask` may be null. Throws if the memory is too little. */
ImageRegions
FindRegions(const TerrainRule & rule,
            const JoinRule &    joining,
            PixelSource &       probability,
            PixelSource *       mask,
            int                 threads,
            Index               memory,
            const Progress &    progress);

/** Parents for ImageRegions::Reduce, which link regions that lie in one section each with those that they overlap in
 *  the next. With `mayBranch`, two are linked if they share most of the smaller one, or if each is the other's largest
 *  overlap. Without it they must share most of their union, so no two regions of a section are ever joined. */
std::vector<RegionId>
LinkSections(const ImageRegions & profiles, bool mayBranch);

/** A voxel's length along each axis, in pixels; 1 where that is unknown. */
std::array<double, 3>
StepsOf(const ImageShape & shape);
} // namespace stackseg

#endif
