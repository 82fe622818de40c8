// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Resampling_h
#define stackseg_Resampling_h

#include "stackseg/ImageReader.h"

namespace stackseg
{
/** Between two grids that span the same extent, by a triangle filter as wide as the coarser one's voxels. Each voxel's
 *  value is independent of the box that it is computed in, and a constant area stays exactly constant. */
struct Resampling
{
  Vec3 from;
  Vec3 to;

  /** The voxels of the first grid that a box on the second depends on. */
  Box
  Support(const Box & box) const;

  /** Fills the float32 pixels of `target`. `source` covers their support. */
  void
  Apply(const PixelBuffer & source, const PixelBuffer & target, int threads) const;
};

/** The image on a grid of another size, as float32. It reads from `image`, on as many threads as `threads` says at the
 * time. Both must outlive it. */
std::unique_ptr<ImageReader>
OpenResampled(ImageReader & image, const Vec3 & size, const int & threads);
} // namespace stackseg

#endif
