// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Array_h
#define stackseg_Array_h

#include "ByteSource.h"
#include "Formats.h"
#include "Samples.h"

/** The pixels of the formats that are a header and one dense array: NRRD, MRC, MetaImage and NIfTI. */
namespace stackseg
{
struct ArrayLayout
{
  /** Files that each hold an equal share of the array, in order. Their sizes and types are filled in. */
  std::vector<StoredBytes> files;
  bool                     bigEndian = false;

  /** How many of x, y and z run faster than the channels. */
  int channelPosition = 0;

  /** Half precision, for an image of type float32. */
  bool halves = false;
};

/** The file that a detached header names. Throws, naming both, if there is none. */
Path
DataFileOf(const Path & header, const std::string & name);

std::unique_ptr<Decoder>
OpenArrayDecoder(const ImageInfo & info, ArrayLayout layout);

/** Writes `header`, then the pixels in the machine's byte order, plain or as one gzip stream. */
std::unique_ptr<Encoder>
OpenArrayEncoder(AtomicFile & file, const std::string & header, const ImageInfo & info, bool compress);

/** Writes all of a detached header. */
void
WriteHeaderFile(const AtomicFile & file, const std::string & header);
} // namespace stackseg

#endif
