// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TestPlanes_h
#define stackseg_TestPlanes_h

#include "stackseg/Plane.h"
#include "stackseg/Random.h"
#include "stackseg/Simd.h"

#include <gtest/gtest.h>

namespace stackseg::testing
{
/** Runs a check once on each instruction set that the machine has. */
template <typename TCheck>
void
OnEverySimdTarget(TCheck && check)
{
  for (const std::string & target : SimdTargets())
  {
    SCOPED_TRACE(target);
    PinSimdTarget(target);
    check();
  }
  PinSimdTarget("");
}

/** Calls visit(x, y, z) for each voxel. */
template <typename TVisit>
void
ForEachVoxel(const Box & box, TVisit && visit)
{
  ForEachRow(box, [&](Index y, Index z) {
    for (Index x = box.lo[0]; x < box.hi[0]; ++x)
    {
      visit(x, y, z);
    }
  });
}

inline Plane
RandomPlane(Arena & arena, const Box & box, std::uint64_t seed)
{
  Random      random(seed);
  const Plane plane = arena.TakePlane(box);
  ForEachVoxel(box, [&](Index x, Index y, Index z) { *plane.At(x, y, z) = static_cast<float>(random.Normal()); });
  return plane;
}

/** A box of at least one voxel inside `whole`. */
inline Box
RandomBox(Random & random, const Box & whole)
{
  Box box;
  for (int axis = 0; axis < 3; ++axis)
  {
    box.lo[axis] = whole.lo[axis] + random.Below(whole.Size(axis));
    box.hi[axis] = box.lo[axis] + 1 + random.Below(whole.hi[axis] - box.lo[axis]);
  }
  return box;
}
} // namespace stackseg::testing

#endif
