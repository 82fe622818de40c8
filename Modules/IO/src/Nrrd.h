// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Nrrd_h
#define stackseg_Nrrd_h

#include "Array.h"
#include "Notes.h"

namespace stackseg
{
struct NrrdHeader
{
  ImageInfo   info;
  ArrayLayout layout;

  /** The "key:=value" lines. */
  Notes notes;
};

NrrdHeader
ReadNrrdHeader(const Path & path);

/** Reads a 3D Slicer segmentation's notes. As labels, its layers become one. */
std::unique_ptr<Decoder>
InterpretSegmentation(std::unique_ptr<Decoder> layers, const Notes & notes, const ReadOptions & options);

/** The notes that make 3D Slicer take labels for a segmentation. */
Notes
SegmentationNotes(const ImageInfo & labels);
} // namespace stackseg

#endif
