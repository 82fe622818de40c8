// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Document_h
#define stackseg_Document_h

#include "stackseg/AtomicFile.h"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace stackseg
{
/** The container of every saved model. Its bytes are a line "StackSeg KIND VERSION CRC32", a line of JSON, and the
 *  numbers as little-endian 32-bit floats. The checksum covers all that follows the first line. */
struct Document
{
  std::string        kind; // "chm", "ldnn" or "pflicm".
  int                version = 1;
  std::string        json;
  std::vector<float> numbers;
};

/** Larger files are refused unread. A two-class model of the paper's size has about 40 MB. */
constexpr std::uintmax_t MaxDocumentBytes = std::uintmax_t{ 768 } << 20;

std::string
EncodeDocument(const Document & document);

/** Checks the kind, version and checksum, and that all numbers are finite, then hands the document to `interpret`.
 *  Whatever that throws is reported as damage to `name`. */
void
DecodeDocument(std::string_view                              bytes,
               const std::string &                           name,
               const std::string &                           kind,
               int                                           newestVersion,
               const std::function<void(const Document &)> & interpret);

/** The kind that a file's first line states, or an empty string if it is not a document. */
std::string
DocumentKind(const std::filesystem::path & path);

/** Refuses a file that is not a document before reading it. */
std::string
ReadDocumentBytes(const std::filesystem::path & path);

/** Writes the whole file and commits it. */
void
WriteBytes(AtomicFile & file, std::string_view bytes);
} // namespace stackseg

#endif
