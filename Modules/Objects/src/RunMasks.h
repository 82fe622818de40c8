// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_RunMasks_h
#define stackseg_RunMasks_h

#include "stackseg/Feature.h"
#include "stackseg/LabelRuns.h"

/** Masks over a box, as its rows of runs in storage order. All their ids are 1. */
namespace stackseg
{
inline Index
RowIn(const Box & box, Index y, Index z)
{
  return (z - box.lo[2]) * box.Size(1) + y - box.lo[1];
}

/** Calls visit(run, y, z) in storage order. */
template <typename TVisit>
void
ForEachRun(const RunRows & rows, const Box & box, TVisit && visit)
{
  ForEachRow(box, [&](Index y, Index z) {
    for (const Run & run : rows[RowIn(box, y, z)])
    {
      visit(run, y, z);
    }
  });
}

/** Adds a row of the box, with the voxels whose value is above the level. */
void
AddRowAbove(const float * values, const Box & box, float level, RunRows & rows);

/** The voxels of a box where a mask image is not 0. */
RunRows
RunsOfMask(const PixelBuffer & mask, const Box & box);

/** Of values that are not negative. */
float
Highest(const float * values, Index count);

RunRows
Cropped(const RunRows & mask, const Box & box, const Box & part);

RunRows
Intersection(const RunRows & a, const RunRows & b);

/** Fills the holes that don't reach the box's sides, and are at most `widest` pixels across. In 2 dimensions, that is
 *  judged in each section alone. */
RunRows
WithHolesFilled(const RunRows & mask, const Box & box, const FeatureGrid & grid, double widest);
} // namespace stackseg

#endif
