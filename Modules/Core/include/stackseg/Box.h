// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Box_h
#define stackseg_Box_h

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace stackseg
{
using Index = std::int64_t;

/** A position, size or radius in x, y, z. A 2D image is one section deep. */
using Vec3 = std::array<Index, 3>;

/** The voxels from lo up to, but without, hi. An image's first voxel is at 0; halos reach below it. */
struct Box
{
  Vec3 lo{};
  Vec3 hi{};

  static Box
  OfSize(const Vec3 & size)
  {
    return { {}, size };
  }

  Index
  Size(int axis) const
  {
    return std::max<Index>(hi[axis] - lo[axis], 0);
  }

  Vec3
  Size() const
  {
    return { Size(0), Size(1), Size(2) };
  }

  Index
  Count() const
  {
    return Size(0) * Size(1) * Size(2);
  }

  bool
  Empty() const
  {
    return Count() == 0;
  }

  bool
  Contains(const Box & other) const;

  /** The same box, cut down or stretched to [from, to) along one axis. */
  Box
  With(int axis, Index from, Index to) const
  {
    Box result = *this;
    result.lo[axis] = from;
    result.hi[axis] = to;
    return result;
  }

  Box
  Section(Index z) const
  {
    return With(2, z, z + 1);
  }

  bool
  operator==(const Box & other) const
  {
    return lo == other.lo && hi == other.hi;
  }
};

inline Index
CeilDivide(Index value, Index divisor)
{
  return (value + divisor - 1) / divisor;
}

inline Index
RoundUp(Index value, Index multiple)
{
  return CeilDivide(value, multiple) * multiple;
}

Box
Grow(const Box & box, const Vec3 & radius);

Box
Intersect(const Box & a, const Box & b);

/** The smallest box around both. An empty box adds nothing. */
Box
Enclose(const Box & a, const Box & b);

/** Cuts a box into pieces of at most the given size, from its low corner; x runs fastest. */
std::vector<Box>
Split(const Box & box, const Vec3 & pieceSize);

/** "512×512×15", or "512×512" for one section. */
std::string
Describe(const Vec3 & size);

/** Calls visit(y, z) for each row. */
template <typename TVisit>
void
ForEachRow(const Box & box, TVisit && visit)
{
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      visit(y, z);
    }
  }
}
} // namespace stackseg

#endif
