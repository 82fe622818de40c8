// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Picture_h
#define stackseg_Picture_h

#include "Formats.h"

#include <utility>

namespace stackseg
{
/** A 2D format whose rows can only be decoded in order. Going back starts again from the top. */
class PictureDecoder : public Decoder
{
public:
  void
  Read(const PixelBuffer & rows) final
  {
    Index y = std::exchange(m_NextRow, MaxAxisLength); // After a failure, the next call starts again.
    if (y > rows.box.lo[1])
    {
      Start();
      y = 0;
    }
    for (; y < rows.box.hi[1]; ++y)
    {
      ReadRow(y, rows.At(0, std::max(y, rows.box.lo[1]), 0));
    }
    m_NextRow = y;
  }

protected:
  /** Makes the first row the next. */
  virtual void
  Start() = 0;

  virtual void
  ReadRow(Index y, void * row) = 0;

private:
  Index m_NextRow = MaxAxisLength;
};
} // namespace stackseg

#endif
