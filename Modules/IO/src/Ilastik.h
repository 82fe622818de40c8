// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Ilastik_h
#define stackseg_Ilastik_h

#include "Formats.h"

/** ilastik's pixel classification projects. "a.ilp" stands for its only image, and "a.ilp/2" for its second. As
 *  Content::Labels, either stands for the strokes on that image. */
namespace stackseg
{
/** "a.ilp/1", "a.ilp/2" and so on for a project with several images. Empty for any other path. */
std::vector<Path>
IlastikImages(const Path & project);

/** The files outside a project that hold its images, as far as they can be found. */
std::vector<Path>
IlastikDataFiles(const Path & project);

std::unique_ptr<Decoder>
OpenIlastikDecoder(const Path & path, const ReadOptions & options);
} // namespace stackseg

#endif
