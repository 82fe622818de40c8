// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Pyramid_h
#define stackseg_Pyramid_h

#include "stackseg/Plane.h"

namespace stackseg
{
/** Levels that halve x and y, and with three dimensions z too. They start at the image's first voxel whatever region is
 *  wanted, and round odd sizes up. */
struct Pyramid
{
  int dimensions = 2;

  /** The voxels `levels` further up that cover a box. */
  Box
  Coarser(const Box & box, int levels) const;

  /** The voxels `levels` further down that a box covers. */
  Box
  Finer(const Box & box, int levels) const
  {
    const Index side = Index{ 1 } << levels;
    const Index depth = dimensions == 3 ? side : 1;
    return { { box.lo[0] * side, box.lo[1] * side, box.lo[2] * depth },
             { box.hi[0] * side, box.hi[1] * side, box.hi[2] * depth } };
  }

  Vec3
  Coarser(const Vec3 & voxel, int levels) const
  {
    return { voxel[0] >> levels, voxel[1] >> levels, dimensions == 3 ? voxel[2] >> levels : voxel[2] };
  }

  enum class Pooling
  {
    Mean,
    Maximum
  };

  /** Fills `box` of the next level up. `fine` covers Finer(box, 1). */
  void
  Pool(const Plane & fine, Pooling pooling, const Box & box, const Plane & coarse) const;

  /** Fills `box` of a plane `levels` further down by repeating voxels. */
  void
  Repeat(const Plane & coarse, int levels, const Box & box, const Plane & fine) const;
};
} // namespace stackseg

#endif
