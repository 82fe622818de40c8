// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Regions_h
#define stackseg_Regions_h

#include "stackseg/Box.h"

/** Whole-image geometry on dense arrays in storage order. */
namespace stackseg
{
/** A region's number, from 1; 0 is no region. */
using RegionId = std::uint32_t;

/** The most voxels that these functions take at once. */
constexpr Index MaxRegionVoxels = (Index{ 1 } << 31) - 1;

/** Follows `parents` to the element that is its own parent, and shortens the way for the next time. */
inline RegionId
FindRoot(std::vector<RegionId> & parents, RegionId element)
{
  while (parents[element] != element)
  {
    element = parents[element] = parents[parents[element]];
  }
  return element;
}

/** Gives each 4-connected patch of equal, non-zero values in one section an id of its own, in place. */
void
SeparatePatches(std::vector<RegionId> & section, Index width);

/** Gives each 0 in one section the id of the nearest region; of equals, that with the lowest x, then y. */
void
FillFromNearest(std::vector<RegionId> & section, Index width);
} // namespace stackseg

#endif
