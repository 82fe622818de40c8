// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelViews_h
#define stackseg_LabelViews_h

#include "stackseg/Pixels.h"

#include <memory>

/** Labels that are partial, or lie otherwise than their image, as training needs them. */
namespace stackseg
{
enum class Flip
{
  None,
  Y, // Upside down.
  X,
  XY,
  Z,
  Transposed
};

inline std::vector<std::string>
FlipNames()
{
  return { "none", "y", "x", "xy", "z", "transposed" };
}

/** Each flip is its own inverse. Throws if sections that aren't square are to be transposed. */
std::unique_ptr<PixelSource>
Flipped(std::unique_ptr<PixelSource> source, Flip flip);

/** NoLabel outside the boxes. */
std::unique_ptr<PixelSource>
LabelsWithin(std::unique_ptr<PixelSource> labels, std::vector<Box> boxes);

/** Labels of a part of an image of `size`, which starts at `corner`. The rest is NoLabel. */
std::unique_ptr<PixelSource>
LabelsPlacedAt(std::unique_ptr<PixelSource> labels, const Vec3 & corner, const Vec3 & size);

/** As ReadLabelRow(), but its error names the labels. */
void
ReadLabelRowOf(const PixelSource & labels, const PixelBuffer & pixels, const Box & row, std::int64_t * values);
} // namespace stackseg

#endif
