// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Document.h"

#include "stackseg/Error.h"

#include "itkByteSwapper.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>

namespace stackseg
{
namespace
{
constexpr std::size_t MaxFirstLine = 64;
constexpr std::size_t MaxJsonBytes = std::size_t{ 8 } << 20;

struct FirstLine
{
  std::string   kind; // Empty unless the line is sound.
  int           version = 0;
  std::uint32_t checksum = 0;
};

FirstLine
ParseFirstLine(std::string_view bytes)
{
  const std::size_t end = bytes.substr(0, MaxFirstLine).find('\n');
  if (end == std::string_view::npos)
  {
    return {};
  }
  std::istringstream words{ std::string(bytes.substr(0, end)) };
  std::string        magic;
  FirstLine          line;
  const bool         complete = static_cast<bool>(words >> magic >> line.kind >> line.version >> line.checksum);
  const bool plain = std::all_of(line.kind.begin(), line.kind.end(), [](char c) { return c >= 'a' && c <= 'z'; });
  return complete && plain && magic == "StackSeg" && line.version >= 1 ? line : FirstLine{};
}

std::uint32_t
Checksum(std::string_view bytes)
{
  return crc32_gzip_refl(0, reinterpret_cast<const unsigned char *>(bytes.data()), bytes.size());
}

void
SwapOnBigEndianMachines(std::vector<float> & numbers)
{
  itk::ByteSwapper<float>::SwapRangeFromSystemToLittleEndian(numbers.data(), numbers.size());
}

Document
ParseBody(const FirstLine & line, std::string_view body)
{
  if (Checksum(body) != line.checksum)
  {
    throw Error("its checksum does not match");
  }
  const std::size_t jsonEnd = body.substr(0, MaxJsonBytes).find('\n');
  if (jsonEnd == std::string_view::npos || (body.size() - jsonEnd - 1) % sizeof(float) != 0)
  {
    throw Error("its parts have the wrong lengths");
  }
  Document document{ line.kind, line.version, std::string(body.substr(0, jsonEnd)), {} };
  body.remove_prefix(jsonEnd + 1);
  document.numbers.resize(body.size() / sizeof(float));
  std::copy(body.begin(), body.end(), reinterpret_cast<char *>(document.numbers.data()));
  SwapOnBigEndianMachines(document.numbers);
  if (!std::all_of(document.numbers.begin(), document.numbers.end(), [](float x) { return std::isfinite(x); }))
  {
    throw Error("it holds a number that is not finite");
  }
  return document;
}

[[noreturn]] void
RefuseAsForeign(const std::string & name)
{
  throw Error(name, " is not a StackSeg model, or its start is damaged.");
}
} // namespace

std::string
EncodeDocument(const Document & document)
{
  std::vector<float> numbers = document.numbers;
  SwapOnBigEndianMachines(numbers);
  std::string body = document.json + '\n';
  body.append(reinterpret_cast<const char *>(numbers.data()), numbers.size() * sizeof(float));
  return Text("StackSeg ", document.kind, ' ', document.version, ' ', Checksum(body), '\n') + body;
}

void
DecodeDocument(std::string_view                              bytes,
               const std::string &                           name,
               const std::string &                           kind,
               int                                           newestVersion,
               const std::function<void(const Document &)> & interpret)
{
  const FirstLine line = ParseFirstLine(bytes);
  if (line.kind.empty())
  {
    RefuseAsForeign(name);
  }
  if (line.kind != kind)
  {
    throw Error(name, " is a model of kind ", line.kind, ", but one of kind ", kind, " is needed here.");
  }
  if (line.version > newestVersion)
  {
    throw Error(name,
                Text(" has format version ", line.version, ", but this StackSeg reads up to version ", newestVersion),
                ". Use a newer StackSeg.");
  }
  try
  {
    interpret(ParseBody(line, bytes.substr(bytes.find('\n') + 1)));
  }
  catch (const std::exception & cause)
  {
    throw Error(name, " is damaged (", cause.what(), "). Copy it again from its source, or make it anew.");
  }
}

std::string
DocumentKind(const std::filesystem::path & path)
{
  std::string start(MaxFirstLine, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), MaxFirstLine);
  return ParseFirstLine(start).kind;
}

std::string
ReadDocumentBytes(const std::filesystem::path & path)
{
  std::ifstream file(path, std::ios::binary);
  if (!file)
  {
    throw Error("cannot read ", path.string(), ": ", std::strerror(errno), ".");
  }
  if (DocumentKind(path).empty())
  {
    RefuseAsForeign(path.string());
  }
  if (std::filesystem::file_size(path) > MaxDocumentBytes)
  {
    throw Error(path.string(), " is larger than the ", MaxDocumentBytes >> 20, " MB that a model may have.");
  }
  std::string bytes(std::filesystem::file_size(path), '\0');
  if (!file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
  {
    throw Error("cannot read all of ", path.string(), ".");
  }
  return bytes;
}

void
WriteBytes(AtomicFile & file, std::string_view bytes)
{
  std::ofstream stream(file.Path(), std::ios::binary);
  stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  stream.close();
  if (!stream)
  {
    throw Error("cannot write ", file.Target().string(), ": ", std::strerror(errno), ".");
  }
  file.Commit();
}
} // namespace stackseg
