// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ImageWriter.h"

#include "Formats.h"

namespace stackseg
{
ScalarType
StoredType(const Path & path, ScalarType type)
{
  if (FormatOf(path) == Format::Tiff && type == ScalarType::Float64 && ExtensionOf(path).rfind(".ome", 0) != 0)
  {
    return ScalarType::Float32; // ImageJ opens nothing wider.
  }
  return FormatOf(path) == Format::Mrc && type == ScalarType::UInt8 ? ScalarType::UInt16 : type;
}

ImageWriter::ImageWriter(const Path & path, const ImageInfo & info, const WriteOptions & options)
  : m_Info(info)
  , m_Files(std::make_unique<PendingFiles>(options.overwrite))
  , m_Encoder(OpenEncoder(path, info, options.compress, *m_Files))
  , m_WorkingBytes(m_Encoder->workingBytes)
{}

ImageWriter::ImageWriter(std::unique_ptr<Encoder> encoder, ImageInfo info)
  : m_Info(std::move(info))
  , m_Encoder(std::move(encoder))
  , m_WorkingBytes(m_Encoder->workingBytes)
{}

ImageWriter::~ImageWriter() = default;

void
ImageWriter::Write(const PixelBuffer & pixels, const Box & box)
{
  const ImageShape & shape = m_Info.shape;
  const Index        height = shape.size[1];
  const bool         next = box.lo == Vec3{ 0, m_RowsWritten % height, m_RowsWritten / height };
  const bool         wholeRows = box.Size(0) == shape.size[0] && (box.Size(2) == 1 || box.Size(1) == height);
  if (box.Empty() || !next || !wholeRows || !Box::OfSize(shape.size).Contains(box) || !pixels.box.Contains(box) ||
      pixels.type != shape.type || pixels.channels != shape.channels)
  {
    throw Error("an image must be written from first to last, in whole rows of its own pixel type.");
  }

  if (pixels.box.Size(0) == box.Size(0) && (box.Size(2) == 1 || pixels.box.Size(1) == height))
  {
    m_Encoder->Write(View(pixels, box));
  }
  else
  {
    PixelStore store;
    for (const Box & piece : SplitInStorageOrder(box, MiB / pixels.PixelBytes()))
    {
      const PixelBuffer rows = store.Shape(pixels.type, pixels.channels, piece);
      CopyPixels(pixels, rows, piece);
      m_Encoder->Write(rows);
    }
  }

  m_RowsWritten += box.Size(1) * box.Size(2);
  if (m_RowsWritten == height * shape.size[2])
  {
    m_Encoder->Finish();
    m_Encoder.reset();
  }
}

void
ImageWriter::Commit()
{
  if (!Complete())
  {
    throw Error("an image can't be committed before all its rows are written.");
  }
  if (m_Files)
  {
    m_Files->Commit();
  }
}
} // namespace stackseg
