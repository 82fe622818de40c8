// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/SourceReader.h"

#include "Formats.h"

namespace stackseg
{
namespace
{
class SourceDecoder : public Decoder
{
public:
  SourceDecoder(const ImageInfo & description, std::shared_ptr<PixelSource> source)
    : m_Source(std::move(source))
  {
    info = description;
    RequireWithinLimits(info.shape);
  }

  void
  Read(const PixelBuffer & rows) override
  {
    CopyPixels(m_Source->Fetch(rows.box), rows, rows.box);
  }

private:
  std::shared_ptr<PixelSource> m_Source;
};
} // namespace

SourceReader::SourceReader(const ImageInfo & info, const std::shared_ptr<PixelSource> & source, bool inMemory)
  : ImageReader([info, source] { return std::make_unique<SourceDecoder>(info, source); })
  , m_Source(source)
  , m_InMemory(inMemory)
{}
} // namespace stackseg
