// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Array.h"
#include "Deflate.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
namespace
{
class RawEncoder : public Encoder
{
public:
  RawEncoder(const AtomicFile & file, const std::string & header)
    : m_File(file)
  {
    Append(header.data(), header.size());
  }

  void
  Write(const PixelBuffer & rows) override
  {
    Append(rows.data, BytesOf(rows));
  }

  void
  Finish() override
  {
    m_File.Close();
  }

protected:
  void
  Append(const void * data, Index bytes)
  {
    m_File.Write(m_End, bytes, data);
    m_End += bytes;
  }

private:
  File  m_File;
  Index m_End = 0;
};

/** Compresses blocks in parallel, into a single stream because pynrrd reads no series of them. The blocks lie at fixed
 *  offsets, so the file doesn't depend on the threads or on the pieces written. */
class GzipEncoder : public RawEncoder
{
public:
  GzipEncoder(const AtomicFile & file, const std::string & header)
    : RawEncoder(file, header + std::string("\x1f\x8b\x08\0\0\0\0\0\0\xff", 10))
  {
    workingBytes = 4 * BatchBytes;
  }

  void
  Write(const PixelBuffer & rows) override
  {
    for (std::string_view bytes(static_cast<const char *>(rows.data), BytesOf(rows)); !bytes.empty();)
    {
      const std::string_view taken = bytes.substr(0, BatchBytes - m_Pending.size());
      m_Pending += taken;
      bytes.remove_prefix(taken.size());
      if (m_Pending.size() == BatchBytes)
      {
        Flush();
      }
    }
  }

  void
  Finish() override
  {
    Flush();
    std::string end("\x03\0", 2); // An empty final block.
    for (const std::uint32_t word : { m_Checksum, m_Length })
    {
      for (int shift = 0; shift < 32; shift += 8)
      {
        end += static_cast<char>(word >> shift);
      }
    }
    Append(end.data(), end.size());
    RawEncoder::Finish();
  }

private:
  static constexpr Index BlockBytes = MiB / 4;
  static constexpr Index BatchBytes = 16 * BlockBytes;

  void
  Flush()
  {
    std::vector<std::string> blocks(CeilDivide(m_Pending.size(), BlockBytes));
    ParallelFor(blocks.size(), DefaultThreads(), [&](Index i, int) {
      blocks[i] = DeflateBlocks(std::string_view(m_Pending).substr(i * BlockBytes, BlockBytes));
    });
    for (const std::string & block : blocks)
    {
      Append(block.data(), block.size());
    }
    m_Checksum = GzipChecksum(m_Checksum, m_Pending);
    m_Length += static_cast<std::uint32_t>(m_Pending.size());
    m_Pending.clear();
  }

  std::string   m_Pending;
  std::uint32_t m_Checksum = 0;
  std::uint32_t m_Length = 0; // Modulo 2³², as gzip has it.
};
} // namespace

std::unique_ptr<Encoder>
OpenArrayEncoder(AtomicFile & file, const std::string & header, const ImageInfo & info, bool compress)
{
  if (compress)
  {
    return std::make_unique<GzipEncoder>(file, header);
  }
  file.Reserve(static_cast<Index>(header.size()) + info.Bytes());
  return std::make_unique<RawEncoder>(file, header);
}

void
WriteHeaderFile(const AtomicFile & file, const std::string & header)
{
  RawEncoder(file, header).Finish();
}
} // namespace stackseg
