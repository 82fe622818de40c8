// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Pixels_h
#define stackseg_Pixels_h

#include "stackseg/Box.h"

#include <cstddef>
#include <functional>
#include <type_traits>

namespace stackseg
{
enum class ScalarType
{
  UInt8,
  Int8,
  UInt16,
  Int16,
  UInt32,
  Int32,
  UInt64,
  Int64,
  Float32,
  Float64
};

template <typename T>
constexpr ScalarType
ScalarTypeOf()
{
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "Pixels must be made of numbers of up to 64 bits.");
  if constexpr (std::is_floating_point_v<T>)
  {
    return sizeof(T) == 4 ? ScalarType::Float32 : ScalarType::Float64;
  }
  else
  {
    constexpr int sizeRank = (sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4);
    return static_cast<ScalarType>(2 * sizeRank + std::is_signed_v<T>);
  }
}

/** Calls visit with a zero of the C++ type that `type` names. */
template <typename TVisit>
auto
VisitType(ScalarType type, TVisit && visit)
{
  switch (type)
  {
    case ScalarType::UInt8:
      return visit(std::uint8_t{});
    case ScalarType::Int8:
      return visit(std::int8_t{});
    case ScalarType::UInt16:
      return visit(std::uint16_t{});
    case ScalarType::Int16:
      return visit(std::int16_t{});
    case ScalarType::UInt32:
      return visit(std::uint32_t{});
    case ScalarType::Int32:
      return visit(std::int32_t{});
    case ScalarType::UInt64:
      return visit(std::uint64_t{});
    case ScalarType::Int64:
      return visit(std::int64_t{});
    case ScalarType::Float32:
      return visit(float{});
    default:
      return visit(double{});
  }
}

Index
SizeOf(ScalarType type);

/** "uint8", "float32" and so on. */
const char *
NameOf(ScalarType type);

/** Whether the type can store this whole number exactly. */
bool
CanHold(ScalarType type, std::int64_t value);

/** A view of dense pixels of any type over a box, laid out as in ITK: channels fastest, then x, y, z. */
struct PixelBuffer
{
  void *     data = nullptr;
  ScalarType type = ScalarType::UInt8;
  int        channels = 1;
  Box        box;

  Index
  PixelBytes() const
  {
    return SizeOf(type) * channels;
  }

  void *
  At(Index x, Index y, Index z) const
  {
    const Index pixel = ((z - box.lo[2]) * box.Size(1) + y - box.lo[1]) * box.Size(0) + x - box.lo[0];
    return static_cast<char *>(data) + pixel * PixelBytes();
  }
};

/** Storage for a PixelBuffer, which keeps its memory from one shape to the next. */
class PixelStore
{
public:
  /** Earlier buffers from this store become invalid. */
  PixelBuffer
  Shape(ScalarType type, int channels, const Box & box);

private:
  std::vector<char> m_Bytes;
};

/** Converts one channel of `count` pixels from `start` along x. Writes exactly `count` values. */
void
ReadRow(const PixelBuffer & pixels, const Vec3 & start, Index count, int channel, float * values);

/** Likewise for the first channel, as labels. Throws if a value is not a whole number. */
void
ReadLabelRow(const PixelBuffer & pixels, const Vec3 & start, Index count, std::int64_t * values);

bool
AllFinite(const float * values, Index count);

/** Replaces each value by (value - offset) · gain, kept within ±limit. */
void
Rescale(float * row, Index count, float offset, float gain, float limit);

/** Stores values from 0 to 1. Integer pixels span 0 to their type's maximum, rounded to the nearest. */
void
WriteFractionRow(const float * values, const Vec3 & start, Index count, int channel, const PixelBuffer & pixels);

/** Stores labelValues[indices[i]] in single-channel pixels. */
void
WriteLabelRow(const std::uint8_t *              indices,
              const std::vector<std::int64_t> & labelValues,
              const Vec3 &                      start,
              Index                             count,
              const PixelBuffer &               pixels);

/** Copies a box between buffers of the same type and channels. */
void
CopyPixels(const PixelBuffer & from, const PixelBuffer & to, const Box & box);

/** What an engine needs to know of an image before it reads any pixel. */
struct ImageShape
{
  Vec3       size{};
  int        channels = 1;
  ScalarType type = ScalarType::UInt8;

  /** Voxel size in nanometres; 0 along an axis where it is unknown. */
  std::array<double, 3> voxelSize{};

  /** What messages call the image: its file, or its role. */
  std::string name = "the image";
};

/** An image that is read piece by piece: a file, an ITK pipeline or an array. One thread uses it at a time. */
class PixelSource
{
public:
  virtual ~PixelSource() = default;

  virtual const ImageShape &
  Shape() const = 0;

  /** Pixels over at least `box`, which lies in the image. They stay valid until the next call. Files are quickest when
   *  boxes advance through the image in storage order. */
  virtual PixelBuffer
  Fetch(const Box & box) = 0;
};

/** Pixels that are already in memory. They may be part of a larger image, as long as no more is fetched. */
class BufferSource : public PixelSource
{
public:
  BufferSource(ImageShape shape, const PixelBuffer & pixels);

  /** The buffer is the whole image. */
  explicit BufferSource(const PixelBuffer & pixels);

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override;

private:
  ImageShape  m_Shape;
  PixelBuffer m_Pixels;
};

/** Cuts a box into whole sections, or else whole rows, of at most `maxPixels` (but at least a row), in storage order.
 */
std::vector<Box>
SplitInStorageOrder(const Box & box, Index maxPixels);
} // namespace stackseg

#endif
