// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TiffRows_h
#define stackseg_TiffRows_h

#include "TiffFile.h"

namespace stackseg
{
/** One image plane of a file: a page, or one sample of a planar page. */
struct TiffPlane
{
  const TiffPage * page = nullptr;
  int              sample = 0;

  /** In a file with one directory for many planes, how far its pixels lie behind the page's. */
  Index shift = 0;
};

/** Reads rows as they are stored, but in the machine's byte order. It remembers where it was, so that rows in order
 *  never decode a strip twice. */
class TiffRows
{
public:
  explicit TiffRows(const File & file)
    : m_File(file)
  {}

  void
  Read(const TiffPlane & plane, Index from, Index to, char * rows);

  /** The most memory that reading such a page holds. */
  static Index
  WorkingBytes(const TiffPage & page);

private:
  void
  ReadVerbatim(const TiffPlane & plane, Index chunk, Index skippedRows, Index rowCount, char * rows);

  void
  ReadByScanline(const TiffPlane & plane, Index from, Index to, char * rows);

  void
  DecodeBand(const TiffPage & page, Index chunk, Index rowCount, char * rows);

  const File &              m_File;
  std::unique_ptr<TiffFile> m_Tiff;
  bool                      m_Mapped = false;

  /** The page and first chunk of what m_Band holds, or of the strip in which m_NextRow counts. */
  std::pair<Index, Index> m_Current{ -1, -1 };
  Index                   m_NextRow = 0;
  ByteStore               m_Band;
  ByteStore               m_Tile;
};
} // namespace stackseg

#endif
