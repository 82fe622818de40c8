// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Deflate_h
#define stackseg_Deflate_h

#include <cstdint>
#include <string>
#include <string_view>

/** Compression by ISA-L, which on micrographs gives the sizes of zlib's and libdeflate's quick levels six times as
 * fast. Inputs are under 2 GB. */
namespace stackseg
{
/** A whole zlib stream. */
std::string
DeflateStream(std::string_view bytes);

/** Blocks without a wrapper, which more blocks may follow. */
std::string
DeflateBlocks(std::string_view bytes);

std::uint32_t
GzipChecksum(std::uint32_t before, std::string_view bytes);
} // namespace stackseg

#endif
