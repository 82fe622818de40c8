// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TiffRows.h"

#include <cstring>
#include <utility>

namespace stackseg
{
namespace
{
/** A larger strip is decoded row by row. */
constexpr Index LargestBand = 8 * MiB;

bool
ByScanline(const TiffPage & page)
{
  return !page.tiled && !page.verbatim && page.BandBytes() > LargestBand;
}
} // namespace

Index
TiffRows::WorkingBytes(const TiffPage & page)
{
  const Index chunkBytes = page.RowBytes(page.chunkWidth) * page.chunkHeight;
  if (page.verbatim)
  {
    return 0;
  }
#ifndef _WIN32
  const bool streams = page.compression != COMPRESSION_LERC && page.compression != COMPRESSION_WEBP;
  if (ByScanline(page) && streams)
  {
    return 2 * LargestBand + page.RowBytes(page.width);
  }
#endif
  return page.BandBytes() + (page.tiled ? 3 : 2) * chunkBytes + MiB / 4;
}

void
TiffRows::Read(const TiffPlane & plane, Index from, Index to, char * rows)
{
  const TiffPage & page = *plane.page;
  const Index      rowBytes = page.RowBytes(page.width);
  if (page.plainOffset > 0)
  {
    m_File.Read(page.plainOffset + plane.shift + from * rowBytes, (to - from) * rowBytes, rows);
    return;
  }
  if (!m_Tiff || m_Mapped != ByScanline(page))
  {
    m_Mapped = ByScanline(page);
    m_Tiff = std::make_unique<TiffFile>(m_File, m_Mapped);
    m_Current = { -1, -1 };
  }
  try
  {
    m_Tiff->Select(page.offset);
    for (Index end = 0; from < to; rows += (end - from) * rowBytes, from = end)
    {
      const Index band = from / page.chunkHeight;
      const Index top = band * page.chunkHeight;
      const Index bottom = std::min(top + page.chunkHeight, page.height);
      const Index chunk =
        (plane.sample * CeilDivide(page.height, page.chunkHeight) + band) * CeilDivide(page.width, page.chunkWidth);
      const bool current = m_Current == std::pair(page.offset, chunk);
      end = std::min(to, bottom);
      if (page.verbatim)
      {
        ReadVerbatim(plane, chunk, from - top, end - from, rows);
      }
      else if (m_Mapped)
      {
        m_Tiff->Locate(chunk);
        m_NextRow = current && m_NextRow <= from ? m_NextRow : top;
        m_Current = { page.offset, chunk };
        ReadByScanline(plane, from, end, rows);
      }
      else if (from == top && end == bottom)
      {
        DecodeBand(page, chunk, bottom - top, rows);
      }
      else
      {
        char * kept = m_Band.Reserve(page.BandBytes());
        if (!current)
        {
          DecodeBand(page, chunk, bottom - top, kept);
          m_Current = { page.offset, chunk };
        }
        std::memcpy(rows, kept + (from - top) * rowBytes, (end - from) * rowBytes);
      }
    }
  }
  catch (...)
  {
    m_Tiff.reset(); // The codec's state and the kept band are unknown now.
    throw;
  }
}

void
TiffRows::ReadVerbatim(const TiffPlane & plane, Index chunk, Index skippedRows, Index rowCount, char * rows)
{
  const Index rowBytes = plane.page->RowBytes(plane.page->width);
  const auto [offset, bytes] = m_Tiff->Locate(chunk);
  if (bytes < (skippedRows + rowCount) * rowBytes)
  {
    throw Damaged(m_File.Name(), "a strip is too short for its rows");
  }
  m_File.Read(offset + plane.shift + skippedRows * rowBytes, rowCount * rowBytes, rows);
  if (const int bits = plane.page->format.bits; bits % 8 == 0 && TIFFIsByteSwapped(m_Tiff->Handle()) != 0)
  {
    SwapBytes(rows, rowCount * rowBytes / (bits / 8), bits / 8);
  }
}

void
TiffRows::ReadByScanline(const TiffPlane & plane, Index from, Index to, char * rows)
{
  const Index rowBytes = plane.page->RowBytes(plane.page->width);
  const Index rowsPerUnload = CeilDivide(LargestBand / 4, rowBytes);
  for (; m_NextRow < to; ++m_NextRow)
  {
    // A codec can't skip, so rows before the first are decoded into its place.
    char * row = rows + std::max<Index>(m_NextRow - from, 0) * rowBytes;
    m_Tiff->Decode([&](TIFF * tiff) {
      return TIFFScanlineSize(tiff) == rowBytes &&
             TIFFReadScanline(tiff, row, static_cast<std::uint32_t>(m_NextRow), plane.sample) == 1;
    });
    if (m_NextRow % rowsPerUnload == 0)
    {
      m_File.Unload();
    }
  }
}

void
TiffRows::DecodeBand(const TiffPage & page, Index chunk, Index rowCount, char * rows)
{
  const Index rowBytes = page.RowBytes(page.width);
  const Index tileRowBytes = page.RowBytes(page.chunkWidth);
  const Index bytes = tileRowBytes * (page.tiled ? page.chunkHeight : rowCount);
  char *      decoded = page.tiled ? m_Tile.Reserve(bytes) : rows;
  const auto  decode = page.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  for (Index x = 0; x < rowBytes; x += tileRowBytes, ++chunk)
  {
    const Index stored = m_Tiff->Locate(chunk).second;
    if (page.compression == COMPRESSION_NONE && stored < bytes)
    {
      throw Damaged(m_File.Name(), "a strip or tile is too short for its pixels");
    }
    m_Tiff->Decode(
      [&](TIFF * tiff) { return decode(tiff, static_cast<std::uint32_t>(chunk), decoded, bytes) == bytes; });
    if (page.tiled)
    {
      CopyStrided(decoded, tileRowBytes, rows + x, rowBytes, rowCount, std::min(tileRowBytes, rowBytes - x));
    }
  }
}
} // namespace stackseg
