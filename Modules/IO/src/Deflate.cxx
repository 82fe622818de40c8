// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Deflate.h"

#include "stackseg/Error.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <memory>

namespace stackseg
{
namespace
{
std::string
Deflate(std::string_view bytes, bool wholeStream)
{
  struct Compressor
  {
    isal_zstream stream;
    std::uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
  };
  const auto     compressor = std::make_unique<Compressor>();
  isal_zstream & stream = compressor->stream;
  std::string    packed(bytes.size() + bytes.size() / 1024 + 1024, '\0'); // At worst the bytes are stored as they are.
  isal_deflate_stateless_init(&stream);
  stream.level = 1;
  stream.level_buf = compressor->tables;
  stream.level_buf_size = sizeof(compressor->tables);
  stream.gzip_flag = wholeStream ? IGZIP_ZLIB : IGZIP_DEFLATE;
  stream.flush = wholeStream ? NO_FLUSH : FULL_FLUSH;
  stream.end_of_stream = wholeStream;
  stream.next_in = reinterpret_cast<std::uint8_t *>(const_cast<char *>(bytes.data()));
  stream.avail_in = static_cast<std::uint32_t>(bytes.size());
  stream.next_out = reinterpret_cast<std::uint8_t *>(packed.data());
  stream.avail_out = static_cast<std::uint32_t>(packed.size());
  if (const int status = isal_deflate_stateless(&stream); status != COMP_OK)
  {
    throw Error("compression failed with ISA-L's code ", status, ". Leave out ", Switch("compress"), ".");
  }
  packed.resize(stream.total_out);
  return packed;
}
} // namespace

std::string
DeflateStream(std::string_view bytes)
{
  return Deflate(bytes, true);
}

std::string
DeflateBlocks(std::string_view bytes)
{
  return Deflate(bytes, false);
}

std::uint32_t
GzipChecksum(std::uint32_t before, std::string_view bytes)
{
  return crc32_gzip_refl(before, reinterpret_cast<const unsigned char *>(bytes.data()), bytes.size());
}
} // namespace stackseg
