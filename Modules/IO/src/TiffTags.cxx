// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TiffTags.h"

#include "Notes.h"

#include <tiff.h>

#include <cstring>

namespace stackseg
{
namespace
{
constexpr int ZeissSemTag = 34118;
constexpr int FeiTag = 34682;
constexpr int GatanScaleTag = 65009; // Then y and z.
constexpr int GatanUnitTag = 65012;

/** The keys of one "[Section]" of an INI text. */
Notes
SectionOf(const std::string & text, const char * heading)
{
  const std::size_t start = std::min(text.find(heading), text.size());
  return ParseNotes(std::string_view(text).substr(start, text.find("\n[", start) - start));
}

MicroscopeTags
ReadFei(const std::string & text, const Vec3 & size)
{
  const Notes scan = SectionOf(text, "[Scan]");
  const Notes image = SectionOf(text, "[Image]");
  if (ToInteger(ValueOf(image, "ResolutionX")).value_or(size[0]) != size[0]) // Resized, with the tag kept.
  {
    return {};
  }
  const auto  nanometres = [&](const char * key) { return Tidied(ToReal(ValueOf(scan, key)).value_or(0) * 1e9); };
  const Index scanned = ToInteger(ValueOf(image, "ResolutionY")).value_or(0);
  const bool  bar = ToInteger(ValueOf(SectionOf(text, "[PrivateFei]"), "DatabarHeight")).value_or(1) > 0;
  return { "Thermo Fisher/FEI",
           { nanometres("PixelWidth"), nanometres("PixelHeight"), 0 },
           bar && scanned > size[1] / 2 && scanned < size[1] ? size[1] - scanned : 0 };
}

MicroscopeTags
ReadZeiss(const std::string & text, const Vec3 & size)
{
  const Notes notes = ParseNotes(text);
  const auto  nanometres = [&](const char * key) {
    const std::string value = ValueOf(notes, key);
    const auto        words = Words(value);
    return words.size() == 2 ? ToReal(words[0]).value_or(0) * NanometresIn(std::string(words[1])) : 0;
  };
  // Older versions state only the size of a pixel on their screen, which is 1024 wide.
  const double stated = nanometres("Image Pixel Size");
  const double pixel = Tidied(stated > 0 ? stated : nanometres("Pixel Size") * 1024 / static_cast<double>(size[0]));
  return { "Zeiss", { pixel, pixel, 0 } };
}

MicroscopeTags
ReadGatan(const TiffTags & tags)
{
  MicroscopeTags result{ "Gatan" };
  for (int axis = 0; axis < 3; ++axis)
  {
    result.voxelSize[axis] =
      Tidied(tags.NumberOf(GatanScaleTag + axis) * NanometresIn(tags.TextOf(GatanUnitTag + axis)));
  }
  return result;
}

/** Microscopy Image Browser gives the centres of the first and the last voxel along each axis, in micrometres. */
MicroscopeTags
ReadMib(const std::string & description, const Vec3 & size)
{
  const auto     words = Words(description, " \t\r\n|");
  MicroscopeTags result{ "MIB" };
  for (int axis = 0; axis < 3 && words.size() > 6; ++axis)
  {
    const double length = ToReal(words[2 + 2 * axis]).value_or(0) - ToReal(words[1 + 2 * axis]).value_or(0);
    result.voxelSize[axis] = size[axis] > 1 ? Tidied(length * 1e3 / static_cast<double>(size[axis] - 1)) : 0;
  }
  return result;
}
} // namespace

TiffTags::TiffTags(Source source, Index offset)
  : m_Source(std::move(source))
{
  const std::string header = m_Source(0, 16);
  if (header.size() < 16)
  {
    return;
  }
  m_BigEndian = header[0] == 'M';
  m_Width = Unsigned(header.substr(2, 2)) == TIFF_VERSION_BIG ? 8 : 4;
  offset = offset > 0 ? offset : static_cast<Index>(Unsigned(header.substr(m_Width, m_Width)) % MaxImageBytes);
  const Index countBytes = m_Width == 8 ? 8 : 2;
  const Index entryBytes = 4 + 2 * m_Width;
  const auto  count = static_cast<Index>(std::min<std::uint64_t>(Unsigned(m_Source(offset, countBytes)), UINT16_MAX));
  const std::string table = m_Source(offset + countBytes, count * entryBytes);
  for (Index at = 0; at + entryBytes <= static_cast<Index>(table.size()); at += entryBytes)
  {
    m_Entries.emplace(static_cast<int>(Unsigned(table.substr(at, 2))), table.substr(at, entryBytes));
  }
}

std::uint64_t
TiffTags::Unsigned(std::string_view bytes) const
{
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
  {
    value = value << 8 | static_cast<unsigned char>(bytes[m_BigEndian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

std::string
TiffTags::Value(const std::string & entry, Index bytes) const
{
  const std::string field = entry.substr(4 + m_Width);
  return bytes <= m_Width ? field.substr(0, bytes)
                          : m_Source(static_cast<Index>(Unsigned(field) % MaxImageBytes), bytes);
}

std::string
TiffTags::TextOf(int tag) const
{
  const auto found = m_Entries.find(tag);
  if (found == m_Entries.end())
  {
    return "";
  }
  const auto bytes = static_cast<Index>(std::min<std::uint64_t>(Unsigned(found->second.substr(4, m_Width)), MiB));
  const std::string text = Value(found->second, bytes);
  return text.substr(0, text.find('\0'));
}

double
TiffTags::NumberOf(int tag) const
{
  const auto          found = m_Entries.find(tag);
  const std::uint64_t type = found == m_Entries.end() ? 0 : Unsigned(found->second.substr(2, 2));
  if (type == TIFF_SHORT || type == TIFF_LONG)
  {
    return static_cast<double>(Unsigned(Value(found->second, type == TIFF_SHORT ? 2 : 4)));
  }
  const std::uint64_t bits = type == TIFF_DOUBLE ? Unsigned(Value(found->second, 8)) : 0;
  double              value = 0;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

int
TiffTags::Orientation() const
{
  const double stated = NumberOf(TIFFTAG_ORIENTATION);
  return stated >= 1 && stated <= 8 ? static_cast<int>(stated) : 1;
}

MicroscopeTags
ReadMicroscopeTags(const TiffTags & tags, const Vec3 & size)
{
  if (const std::string description = tags.TextOf(TIFFTAG_IMAGEDESCRIPTION); description.rfind("BoundingBox ", 0) == 0)
  {
    return ReadMib(description, size);
  }
  if (const std::string text = tags.TextOf(FeiTag); !text.empty())
  {
    return ReadFei(text, size);
  }
  if (const std::string text = tags.TextOf(ZeissSemTag); !text.empty())
  {
    return ReadZeiss(text, size);
  }
  return tags.TextOf(GatanUnitTag).empty() ? MicroscopeTags() : ReadGatan(tags);
}
} // namespace stackseg
