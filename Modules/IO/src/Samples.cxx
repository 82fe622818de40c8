// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Samples.h"

#include "itkByteSwapper.h"

#include <cmath>
#include <cstring>

namespace stackseg
{
namespace
{
/** Calls visit with the size as a compile-time constant where it is a common one, so that copies are inlined. */
template <typename TVisit>
void
WithSize(Index size, TVisit && visit)
{
  switch (size)
  {
    case 1:
      return visit(std::integral_constant<Index, 1>{});
    case 2:
      return visit(std::integral_constant<Index, 2>{});
    case 4:
      return visit(std::integral_constant<Index, 4>{});
    case 8:
      return visit(std::integral_constant<Index, 8>{});
    default:
      return visit(size);
  }
}

/** IEEE 754's half precision, and TIFF's 24-bit form with two more bits of exponent. */
float
WidenReal(std::uint64_t stored, int bits)
{
  const int   fractionBits = bits == 16 ? 10 : 16;
  const int   topExponent = (1 << (bits - 1 - fractionBits)) - 1;
  const int   exponent = static_cast<int>(stored >> fractionBits) & topExponent;
  const int   fraction = static_cast<int>(stored) & ((1 << fractionBits) - 1);
  const auto  significand = static_cast<float>(exponent == 0 ? fraction : fraction + (1 << fractionBits));
  const float finite = std::ldexp(significand, std::max(exponent, 1) - topExponent / 2 - fractionBits);
  const float magnitude = exponent < topExponent ? finite : fraction == 0 ? INFINITY : NAN;
  return (stored >> (bits - 1)) != 0 ? -magnitude : magnitude;
}

std::uint64_t
StoredBits(const std::uint8_t * bytes, Index i, int bits, bool highByteFirst)
{
  std::uint64_t value = 0;
  if (!highByteFirst)
  {
    std::memcpy(&value, bytes + i * (bits / 8), bits / 8);
    return value;
  }
  for (Index at = i * bits, end = at + bits; at < end;)
  {
    const auto inByte = static_cast<int>(8 - at % 8);
    const auto taken = static_cast<int>(std::min<Index>(inByte, end - at));
    value = value << taken | ((bytes[at / 8] >> (inByte - taken)) & ((1U << taken) - 1));
    at += taken;
  }
  return value;
}
} // namespace

bool
MachineIsBigEndian()
{
  return itk::ByteSwapper<int>::SystemIsBigEndian();
}

void
SwapBytes(void * samples, Index count, Index size)
{
  if (size == 2) // The common case, in a form that compilers vectorise.
  {
    auto * words = static_cast<std::uint16_t *>(samples);
    std::transform(words, words + count, words, [](std::uint16_t word) { return word << 8 | word >> 8; });
  }
  else if (size > 2)
  {
    WithSize(size, [bytes = static_cast<char *>(samples), count](auto width) {
      for (Index i = 0; i < count; ++i)
      {
        std::reverse(bytes + i * width, bytes + (i + 1) * width);
      }
    });
  }
}

void
CopyStrided(const void * from, Index fromStride, void * to, Index toStride, Index count, Index size)
{
  if (fromStride == size && toStride == size)
  {
    std::memcpy(to, from, count * size);
    return;
  }
  WithSize(size, [=](auto width) {
    for (Index i = 0; i < count; ++i)
    {
      std::memcpy(static_cast<char *>(to) + i * toStride, static_cast<const char *>(from) + i * fromStride, width);
    }
  });
}

ScalarType
SampleFormat::Type() const
{
  if (kind == Real)
  {
    return bits <= 32 ? ScalarType::Float32 : ScalarType::Float64;
  }
  return static_cast<ScalarType>(2 * ((bits > 8) + (bits > 16) + (bits > 32)) + (kind == Signed));
}

void
SampleFormat::Unpack(const void * stored, Index count, void * samples) const
{
  if (Plain())
  {
    std::memcpy(samples, stored, count * bits / 8);
    return;
  }
  const bool          highByteFirst = bits % 8 != 0 || MachineIsBigEndian();
  const std::uint64_t sign = kind == Signed ? std::uint64_t{ 1 } << (bits - 1) : 0;
  VisitType(Type(), [&](auto zero) {
    using T = decltype(zero);
    for (Index i = 0; i < count; ++i)
    {
      const std::uint64_t value = StoredBits(static_cast<const std::uint8_t *>(stored), i, bits, highByteFirst);
      if constexpr (std::is_floating_point_v<T>)
      {
        static_cast<T *>(samples)[i] = WidenReal(value, bits);
      }
      else
      {
        static_cast<T *>(samples)[i] = static_cast<T>((value ^ sign) - sign);
      }
    }
  });
}

void
SampleFormat::Invert(void * samples, Index count) const
{
  const std::uint64_t mask = ~std::uint64_t{ 0 } >> (kind == Unsigned ? 64 - bits : 0);
  VisitType(Type(), [=](auto zero) {
    using T = decltype(zero);
    auto * values = static_cast<T *>(samples);
    std::transform(values, values + count, values, [&](T value) {
      if constexpr (std::is_floating_point_v<T>)
      {
        return -value;
      }
      else
      {
        return static_cast<T>(value ^ static_cast<T>(mask));
      }
    });
  });
}

Palette::Palette(const std::vector<std::array<std::uint8_t, 3>> & colours)
  : m_Colours(colours)
{
  for (const auto & [red, green, blue] : colours)
  {
    m_Channels = red == green && green == blue ? m_Channels : 3;
  }
}

bool
Palette::Expand(const void * indices, ScalarType type, Index count, void * pixels) const
{
  auto * out = static_cast<std::uint8_t *>(pixels);
  for (Index i = 0; i < count; ++i)
  {
    const std::size_t index = type == ScalarType::UInt8 ? static_cast<const std::uint8_t *>(indices)[i]
                                                        : static_cast<const std::uint16_t *>(indices)[i];
    if (index >= m_Colours.size())
    {
      return false;
    }
    for (int channel = 0; channel < m_Channels; ++channel)
    {
      *out++ = m_Colours[index][channel];
    }
  }
  return true;
}
} // namespace stackseg
