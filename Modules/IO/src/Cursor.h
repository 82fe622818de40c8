// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Cursor_h
#define stackseg_Cursor_h

#include "ByteSource.h"

namespace stackseg
{
/** Decodes compressed or textual data forwards. */
class Cursor
{
public:
  virtual ~Cursor() = default;

  /** Returns fewer than `bytes`, which is under 2 GB, only at the proper end of the data. */
  virtual Index
  Decode(char * data, Index bytes) = 0;

  /** Another cursor at the same place, or null if the codec has no way to make one. */
  virtual std::unique_ptr<Cursor>
  Copy() = 0;
};

std::unique_ptr<Cursor>
OpenCursor(const File & file, const StoredBytes & stored);

/** The most bytes that one stored byte can decode to. */
double
GreatestExpansion(Encoding encoding);
} // namespace stackseg

#endif
