// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_SourceReader_h
#define stackseg_SourceReader_h

#include "stackseg/ImageReader.h"

namespace stackseg
{
/** Pixels that come from no file, such as an array's, where an ImageReader is wanted. Fetch() copies nothing. */
class SourceReader : public ImageReader
{
public:
  /** `info` has the source's shape. `inMemory` says that fetching any box costs no memory. */
  SourceReader(const ImageInfo & info, const std::shared_ptr<PixelSource> & source, bool inMemory);

  PixelBuffer
  Fetch(const Box & box) override
  {
    return m_Source->Fetch(box);
  }

  Index
  WorkingBytes() const override
  {
    return 0;
  }

  bool
  InMemory() const override
  {
    return m_InMemory;
  }

private:
  std::shared_ptr<PixelSource> m_Source;
  bool                         m_InMemory;
};
} // namespace stackseg

#endif
