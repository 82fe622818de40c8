// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ImageReader.h"

#include "Formats.h"

#include <cstring>
#include <utility>

namespace stackseg
{
namespace
{
/** Files are read in full rows anyway, so up to this many bytes of them are kept for the boxes alongside. */
constexpr Index WidenedBytes = Index{ 16 } << 20;

/** Rows pass through a buffer of this size on their way into a narrower box. */
constexpr Index CroppingBytes = Index{ 4 } << 20;

/** Moves the rows that both boxes have to their places in `to`. Both buffers start at the same address. */
void
MoveOverlap(const PixelBuffer & from, const PixelBuffer & to, const Box & overlap)
{
  const auto move = [&](Index z, bool down) {
    const PixelBuffer source = View(from, overlap.Section(z));
    void *            target = View(to, overlap.Section(z)).data;
    if (down ? target < source.data : target > source.data)
    {
      std::memmove(target, source.data, BytesOf(source));
    }
  };
  // In this order no section is overwritten before it has moved.
  for (Index z = overlap.lo[2]; z < overlap.hi[2]; ++z)
  {
    move(z, true);
  }
  for (Index z = overlap.hi[2] - 1; z >= overlap.lo[2]; --z)
  {
    move(z, false);
  }
}
} // namespace

ImageReader::ImageReader(const Path & path, const ReadOptions & options)
  : ImageReader([path, options] {
    auto decoder = OpenDecoder(path, options);
    if (decoder->partOfSeries)
    {
      decoder = OpenOmeSeries(decoder->seriesFile, options.content);
    }
    decoder->info.OverrideVoxelSize(options.voxelSize);
    return decoder;
  })
{}

ImageReader::ImageReader(Opener open)
  : m_Open(std::move(open))
  , m_Decoder(m_Open())
  , m_Info(m_Decoder->info)
  , m_WorkingBytes(m_Decoder->workingBytes + std::min(m_Info.Bytes(), WidenedBytes + CroppingBytes + m_Info.RowBytes()))
{}

ImageReader::~ImageReader() = default;

void
ImageReader::Release()
{
  m_Decoder.reset();
  m_Bytes = {};
  m_Held = {};
}

void
ImageReader::Read(const PixelBuffer & pixels)
{
  const Box   whole = Box::OfSize(Shape().size);
  const Box & box = pixels.box;
  if (box.Empty())
  {
    return;
  }
  if (!whole.Contains(box) || pixels.type != Shape().type || pixels.channels != Shape().channels)
  {
    throw Error(Shape().name, " does not hold the pixels that were asked for.");
  }
  if (!m_Decoder)
  {
    auto               decoder = m_Open();
    const ImageShape & now = decoder->info.shape;
    if (now.size != Shape().size || now.type != Shape().type || now.channels != Shape().channels)
    {
      throw Error(Shape().name, " changed while it was being read.");
    }
    m_Decoder = std::move(decoder);
  }

  if (box.Size(0) < whole.Size(0))
  {
    PixelStore store;
    for (const Box & piece : SplitInStorageOrder(box.With(0, 0, whole.hi[0]), CroppingBytes / pixels.PixelBytes()))
    {
      const PixelBuffer rows = store.Shape(pixels.type, pixels.channels, piece);
      Read(rows);
      CopyPixels(rows, pixels, Intersect(piece, box));
    }
  }
  else if (box.Size(1) < whole.Size(1))
  {
    for (Index z = box.lo[2]; z < box.hi[2]; ++z)
    {
      m_Decoder->Read(View(pixels, box.Section(z)));
    }
  }
  else
  {
    m_Decoder->Read(pixels);
  }
}

PixelBuffer
ImageReader::Fetch(const Box & box)
{
  if (!m_Held.box.Empty() && m_Held.box.Contains(box))
  {
    return m_Held;
  }
  const bool widen = box.Size(1) * box.Size(2) * m_Info.RowBytes() <= WidenedBytes;
  const Box  wanted = widen ? box.With(0, 0, Shape().size[0]) : box;

  const PixelBuffer before = std::exchange(m_Held, {});
  PixelBuffer       pixels{ nullptr, Shape().type, Shape().channels, wanted };
  pixels.data = m_Bytes.Reserve(BytesOf(pixels));
  const bool sameColumns = before.box.lo[0] == wanted.lo[0] && before.box.hi[0] == wanted.hi[0];
  const Box  kept = sameColumns ? Intersect(before.box, wanted) : Box{};
  if (kept.Empty())
  {
    Read(pixels);
  }
  else
  {
    MoveOverlap({ pixels.data, pixels.type, pixels.channels, before.box }, pixels, kept);
    Read(View(pixels, wanted.With(2, wanted.lo[2], kept.lo[2])));
    for (Index z = kept.lo[2]; z < kept.hi[2]; ++z)
    {
      Read(View(pixels, wanted.Section(z).With(1, wanted.lo[1], kept.lo[1])));
      Read(View(pixels, wanted.Section(z).With(1, kept.hi[1], wanted.hi[1])));
    }
    Read(View(pixels, wanted.With(2, kept.hi[2], wanted.hi[2])));
  }
  m_Held = pixels;
  return pixels;
}
} // namespace stackseg
