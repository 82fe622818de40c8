// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ConstantAreas_h
#define stackseg_ConstantAreas_h

#include "stackseg/Pixels.h"

namespace stackseg
{
/** This many equal pixels in a row or a column are padding, a missing tile or a data bar. Noise never gives as many. */
constexpr Index ConstantRun = 32;

/** How far from a pixel its mark depends on the image, along x and y. */
constexpr Index ConstantAreaReach = ConstantRun + 1;

/** Interpolation blends a constant area into the pixel beside it, and a cubic one into the next as well. */
enum class ConstantMark : std::uint8_t
{
  None,
  OuterRim,
  InnerRim,
  Constant
};

/** A mark for each pixel of a box within one section, row by row; empty if there would be only None. `pixels` cover
 *  the box grown by ConstantAreaReach, as far as that lies in the image. So does `mask`, if it has data; its zeros are
 * in no constant area. */
std::vector<ConstantMark>
MarkConstantAreas(const PixelBuffer & pixels, const Vec3 & imageSize, const Box & box, const PixelBuffer & mask = {});
} // namespace stackseg

#endif
