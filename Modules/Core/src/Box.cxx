// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Box.h"

namespace stackseg
{
bool
Box::Contains(const Box & other) const
{
  return other.Empty() || Intersect(*this, other) == other;
}

Box
Grow(const Box & box, const Vec3 & radius)
{
  Box result = box;
  for (int axis = 0; axis < 3; ++axis)
  {
    result.lo[axis] -= radius[axis];
    result.hi[axis] += radius[axis];
  }
  return result;
}

Box
Intersect(const Box & a, const Box & b)
{
  Box result;
  for (int axis = 0; axis < 3; ++axis)
  {
    result.lo[axis] = std::max(a.lo[axis], b.lo[axis]);
    result.hi[axis] = std::min(a.hi[axis], b.hi[axis]);
  }
  return result;
}

Box
Enclose(const Box & a, const Box & b)
{
  if (a.Empty() || b.Empty())
  {
    return a.Empty() ? b : a;
  }
  Box result;
  for (int axis = 0; axis < 3; ++axis)
  {
    result.lo[axis] = std::min(a.lo[axis], b.lo[axis]);
    result.hi[axis] = std::max(a.hi[axis], b.hi[axis]);
  }
  return result;
}

std::vector<Box>
Split(const Box & box, const Vec3 & pieceSize)
{
  std::vector<Box> pieces;
  for (Index z = box.lo[2]; z < box.hi[2]; z += pieceSize[2])
  {
    for (Index y = box.lo[1]; y < box.hi[1]; y += pieceSize[1])
    {
      for (Index x = box.lo[0]; x < box.hi[0]; x += pieceSize[0])
      {
        pieces.push_back(Intersect(box, { { x, y, z }, { x + pieceSize[0], y + pieceSize[1], z + pieceSize[2] } }));
      }
    }
  }
  return pieces;
}

std::string
Describe(const Vec3 & size)
{
  const std::string section = std::to_string(size[0]) + "×" + std::to_string(size[1]);
  return size[2] == 1 ? section : section + "×" + std::to_string(size[2]);
}
} // namespace stackseg
