// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Watershed_h
#define stackseg_Watershed_h

#include "RegionGraph.h"
#include "Terrain.h"

namespace stackseg
{
/** Where a block lies among the others, which are numbered in storage order. */
struct BlockPlace
{
  Box          box;
  std::int32_t number = 0;

  /** Along each axis, how much higher the next block's number is; 0 if regions have no borders that way. */
  std::array<std::int32_t, 3> strides{};
};

/** A voxel on a block's low side, and what it shares with its neighbour in the block before. */
struct SideVoxel
{
  RegionId id;
  float    height;
  float    neck;
};

/** A block's regions, with the joins that no other block can change. */
struct BlockRegions
{
  RegionGraph graph;

  /** Of each section, with the graph's ids. */
  std::vector<RunRows> sections;

  /** For each axis, in storage order. Empty where no block lies before. */
  std::array<std::vector<SideVoxel>, 3> sides;

  float highest = 0; // Of the probabilities.
};

/** Cuts a block into the basins of its terrain, and joins them. */
BlockRegions
FindBlockRegions(const TerrainRule &   rule,
                 const JoinRule &      joining,
                 const FetchedPixels & pixels,
                 const BlockPlace &    place,
                 Arena &               scratch);
} // namespace stackseg

#endif
