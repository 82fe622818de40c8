// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Placement_h
#define stackseg_Placement_h

#include "stackseg/ImageReader.h"

/** How labels, masks and results meet their image: in physical space where both state a position, and else voxel by
 *  voxel. docs/formats.md has the rules. */
namespace stackseg
{
/** What becomes of the image's voxels that the companion doesn't reach. */
enum class Uncovered
{
  Refused,
  Zero,

  /** NoLabel. In a segmentation of one segment, 0. */
  Unlabelled,

  /** NoLabel, but in any segmentation 0. */
  UnlabelledOrBackground
};

/** `companion` on the grid of `image`, by its nearest voxels. Throws if the two lie apart. One whose place can't be
 * told is returned as it is, so the caller still checks its size. With `byIndex`, only a segmentation is moved. */
std::unique_ptr<ImageReader>
PlaceOn(const ImageInfo & image, std::unique_ptr<ImageReader> companion, Uncovered uncovered, bool byIndex = false);

/** For features and results. Throws unless it then has the image's size; labels are 0 where they don't reach. */
std::unique_ptr<ImageReader>
PlaceCompanion(const ImageInfo & image, std::unique_ptr<ImageReader> companion, Content content);
} // namespace stackseg

#endif
