// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ByteSource_h
#define stackseg_ByteSource_h

#include "File.h"
#include "stackseg/Pixels.h"

namespace stackseg
{
enum class Encoding
{
  Raw,
  Deflate, // With gzip's or zlib's wrapper.
  Bzip2,
  Text,
  Hex
};

/** A run of array data in a file. */
struct StoredBytes
{
  Path     path;
  Encoding encoding = Encoding::Raw;

  /** Where the encoded data start in the file. */
  Index start = 0;

  /** Decoded bytes before the array, and in it. */
  Index skip = 0;
  Index size = 0;

  /** Whether more data than the array needs are a sign of a wrong header. */
  bool exact = false;

  /** What text is parsed into. */
  ScalarType type = ScalarType::UInt8;
};

/** The decoded bytes of an array, in any order, though forwards is quickest. */
class ByteSource
{
public:
  virtual ~ByteSource() = default;

  virtual void
  Read(Index offset, Index bytes, char * data) = 0;

  Index workingBytes = 0;
};

/** `fronts` is the number of places at which reading advances in turn. Throws if the file is too short for its data. */
std::unique_ptr<ByteSource>
OpenByteSource(const StoredBytes & stored, int fronts);
} // namespace stackseg

#endif
