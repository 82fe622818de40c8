// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TiffFile_h
#define stackseg_TiffFile_h

#include "File.h"
#include "Samples.h"

#include <tiffio.h>

namespace stackseg
{
/** How a page stores its pixels. */
struct TiffPage
{
  /** Of its directory. */
  Index         offset = 0;
  Index         width = 0;
  Index         height = 0;
  int           samples = 1;
  SampleFormat  format;
  std::uint16_t photometric = PHOTOMETRIC_MINISBLACK;
  std::uint16_t compression = COMPRESSION_NONE;

  /** Each sample has strips or tiles of its own. */
  bool planar = false;
  bool tiled = false;

  /** Rows can be read straight from the file. */
  bool verbatim = false;

  /** Where the pixels lie, if they are one strip that needs no decoding; else 0. It spares reading the directory again.
   */
  Index plainOffset = 0;

  /** Marked as a reduced copy or a mask of another page. */
  bool auxiliary = false;

  /** Of a strip or tile. */
  Index chunkWidth = 0;
  Index chunkHeight = 0;

  int
  SamplesInChunk() const
  {
    return planar ? 1 : samples;
  }

  Index
  RowBytes(Index pixels) const
  {
    return CeilDivide(pixels * SamplesInChunk() * format.bits, 8);
  }

  /** Of a strip, or of a row of tiles. */
  Index
  BandBytes() const
  {
    return RowBytes(width) * std::min(chunkHeight, height);
  }

  bool
  SamePixels(const TiffPage & other) const
  {
    return samples == other.samples && format.kind == other.format.kind && format.bits == other.format.bits &&
           photometric == other.photometric;
  }
};

/** A libtiff handle whose failures become exceptions. Several may share a file, each on its own thread. */
class TiffFile
{
public:
  /** With `mapped`, libtiff decodes a strip where it lies instead of loading all of it. */
  explicit TiffFile(const File & file, bool mapped = false);
  TiffFile(const TiffFile &) = delete;
  TiffFile &
  operator=(const TiffFile &) = delete;
  ~TiffFile();

  TIFF *
  Handle() const
  {
    return m_Handle;
  }

  /** Moves to the next page, or returns false after the last. */
  bool
  Next();

  void
  Select(Index offset);

  /** The current page, unchecked. */
  TiffPage
  Page() const;

  /** Throws unless the current page is of a supported kind, and its last pixels lie within the file. */
  void
  RequireReadable(const TiffPage & page) const;

  /** TiffPage::plainOffset of the current page, which must be readable. */
  Index
  PlainOffset(const TiffPage & page) const;

  /** Where a strip or tile lies, as offset and length. Throws if it is absent. */
  std::pair<Index, Index>
  Locate(Index chunk) const;

  /** Runs a libtiff call that returns whether it decoded pixels. Codecs that make up missing pixels only warn, so
   *  warnings count as failures too. */
  void
  Decode(const std::function<bool(TIFF *)> & call);

  /** The tag's value, or `absent`. T must be the type that libtiff gives for it. */
  template <typename T>
  T
  Tag(std::uint32_t tag, T absent) const
  {
    T value{};
    return TIFFGetField(m_Handle, tag, &value) != 0 ? value : absent;
  }

private:
  [[noreturn]] void
  Fail() const;

  const File & m_File;
  Index        m_Position = 0;
  std::string  m_Error;
  std::string  m_Warning;
  TIFF *       m_Handle = nullptr;
};
} // namespace stackseg

#endif
