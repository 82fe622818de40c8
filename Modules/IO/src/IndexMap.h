// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_IndexMap_h
#define stackseg_IndexMap_h

#include "stackseg/ImageInfo.h"

namespace stackseg
{
/** From the voxels of an image to those of its companion. Whole numbers are the centres of voxels. */
struct IndexMap
{
  Triple start{};

  /** For a step along each axis of the image. */
  std::array<Triple, 3> steps{ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };

  Triple
  At(const Vec3 & voxel) const;

  /** Around the voxels nearest to those of `box`. */
  Box
  Around(const Box & box) const;

  /** Whether, throughout an image of this size, it only shifts, flips and swaps whole voxels. */
  bool
  OnGrid(const Vec3 & size) const;

  bool
  IsIdentity(const Vec3 & size) const;
};

/** The voxel nearest to a coordinate. */
Index
Nearest(double coordinate);

/** Empty if nothing tells how the two meet. Throws if they state places that lie apart. */
std::optional<IndexMap>
FindIndexMap(const ImageInfo & image, const ImageInfo & companion);
} // namespace stackseg

#endif
