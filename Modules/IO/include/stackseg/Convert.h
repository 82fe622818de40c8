// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Convert_h
#define stackseg_Convert_h

#include "stackseg/ImageReader.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
/** The whole image that `parts` were cut from, in any order. Throws unless they cover it exactly once. */
std::unique_ptr<ImageReader>
JoinParts(const std::vector<std::filesystem::path> & parts, const ReadOptions & options = {});

/** The memory that CopyImage needs besides the reader's and the writer's. */
Index
CopyingBytes(const ImageInfo & info);

/** Hands all of `region` to `write` in storage order, as an image of its own, reading ahead if ITK allows more than one
 * thread. */
void
CopyImage(ImageReader &                                    reader,
          const Box &                                      region,
          const std::function<void(const PixelBuffer &)> & write,
          const Progress &                                 progress = {});
} // namespace stackseg

#endif
