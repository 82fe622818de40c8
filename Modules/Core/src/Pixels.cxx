// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Pixels.h"

#include "stackseg/Error.h"

#include <cmath>
#include <cstring>
#include <limits>

namespace stackseg
{
namespace
{
template <typename T>
T *
Row(const PixelBuffer & pixels, const Vec3 & start)
{
  return static_cast<T *>(pixels.At(start[0], start[1], start[2]));
}

} // namespace

Index
SizeOf(ScalarType type)
{
  return VisitType(type, [](auto zero) { return Index{ sizeof(zero) }; });
}

const char *
NameOf(ScalarType type)
{
  constexpr const char * names[] = { "uint8", "int8",   "uint16", "int16",   "uint32",
                                     "int32", "uint64", "int64",  "float32", "float64" };
  return names[static_cast<int>(type)];
}

bool
CanHold(ScalarType type, std::int64_t value)
{
  return VisitType(type, [value](auto zero) {
    using Limits = std::numeric_limits<decltype(zero)>;
    const int  digits = std::min(Limits::digits, 63);
    const auto top = static_cast<std::int64_t>((std::uint64_t{ 1 } << digits) - 1);
    return value <= top && value >= (Limits::is_signed ? -top - 1 : 0);
  });
}

PixelBuffer
PixelStore::Shape(ScalarType type, int channels, const Box & box)
{
  const std::size_t bytes = box.Count() * channels * SizeOf(type);
  if (bytes > m_Bytes.size())
  {
    m_Bytes = std::vector<char>(); // Never hold the old and the new together.
    m_Bytes.resize(bytes);
  }
  return { m_Bytes.data(), type, channels, box };
}

void
ReadLabelRow(const PixelBuffer & pixels, const Vec3 & start, Index count, std::int64_t * values)
{
  VisitType(pixels.type, [=](auto zero) {
    const auto * row = Row<decltype(zero)>(pixels, start);
    for (Index i = 0; i < count; ++i)
    {
      const auto value = row[i * pixels.channels];
      if constexpr (std::is_floating_point_v<decltype(zero)>)
      {
        if (!(std::abs(value) < 9e18) || value != std::floor(value))
        {
          throw Error("labels must be whole numbers, but the pixel at (",
                      Text(start[0] + i, ", ", start[1], ", ", start[2], ") is ", value, "."));
        }
      }
      values[i] = static_cast<std::int64_t>(+value);
    }
  });
}

void
WriteLabelRow(const std::uint8_t *              indices,
              const std::vector<std::int64_t> & labelValues,
              const Vec3 &                      start,
              Index                             count,
              const PixelBuffer &               pixels)
{
  VisitType(pixels.type, [&](auto zero) {
    std::transform(indices, indices + count, Row<decltype(zero)>(pixels, start), [table = labelValues.data()](auto i) {
      return static_cast<decltype(zero)>(table[i]);
    });
  });
}

void
CopyPixels(const PixelBuffer & from, const PixelBuffer & to, const Box & box)
{
  const Index rowBytes = box.Size(0) * from.PixelBytes();
  ForEachRow(box, [&](Index y, Index z) { std::memcpy(to.At(box.lo[0], y, z), from.At(box.lo[0], y, z), rowBytes); });
}

BufferSource::BufferSource(ImageShape shape, const PixelBuffer & pixels)
  : m_Shape(std::move(shape))
  , m_Pixels(pixels)
{}

BufferSource::BufferSource(const PixelBuffer & pixels)
  : BufferSource({ pixels.box.hi, pixels.channels, pixels.type }, pixels)
{}

PixelBuffer
BufferSource::Fetch(const Box & box)
{
  if (!m_Pixels.box.Contains(box))
  {
    throw Error(m_Shape.name, " does not hold all the pixels that are needed.");
  }
  return m_Pixels;
}

std::vector<Box>
SplitInStorageOrder(const Box & box, Index maxPixels)
{
  if (box.Empty())
  {
    return {};
  }
  const Index rows = std::max<Index>(maxPixels / box.Size(0), 1);
  return Split(box, { box.Size(0), rows, std::max<Index>(rows / box.Size(1), 1) });
}
} // namespace stackseg
