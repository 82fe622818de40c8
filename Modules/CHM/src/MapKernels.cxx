// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "MapKernels.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "MapKernels.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

// Those that are plain loops are vectorised by the compiler for each target.
HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
using SumLanes = hn::RebindToSigned<Floats>;
using ByteLanes = hn::Rebind<std::uint8_t, Floats>;

HWY_INLINE Vector
Scaled(const std::int32_t * sums, const float * gains, const float * offsets)
{
  return hn::ConvertTo(Floats(), hn::LoadU(SumLanes(), sums)) * Get(gains) + Get(offsets);
}

void
SumsToBytesKernel(const std::int32_t * sums,
                  const SumScaling &   scaling,
                  const std::uint8_t * addends,
                  Index                positions,
                  std::uint8_t *       bytes)
{
  const auto [width, gains, offsets, addendGains] = scaling;
  const Vector rounder = Splat(0x1.8p23F); // Adding it leaves the nearest integer in the low bits.
  for (Index n = 0; n < width; n += Lanes)
  {
    const Vector gain = Get(gains + n);
    const Vector offset = Get(offsets + n);
    const Vector addendGain = Get(addendGains + n);
    for (Index i = n; i < positions * width; i += width)
    {
      Vector value = hn::ConvertTo(Floats(), hn::LoadU(SumLanes(), sums + i)) * gain + offset;
      if (addends)
      {
        value =
          value + hn::ConvertTo(Floats(), hn::PromoteTo(SumLanes(), hn::LoadU(ByteLanes(), addends + i))) * addendGain;
      }
      const Vector rounded = hn::Min(hn::Max(value, Splat(0)), Splat(255)) + rounder;
      hn::StoreU(
        hn::TruncateTo(ByteLanes(), hn::BitCast(hn::RebindToUnsigned<Floats>(), rounded)), ByteLanes(), bytes + i);
    }
  }
}

void
SumsToFloatsKernel(const std::int32_t * sums, const SumScaling & scaling, Index positions, float * values)
{
  const auto [width, gains, offsets, addendGains] = scaling;
  for (Index first = 0; first < positions * width; first += width)
  {
    for (Index n = 0; n < width; n += Lanes)
    {
      Put(Scaled(sums + first + n, gains + n, offsets + n), values + first + n);
    }
  }
}

void
ImageToBytesKernel(const float * values, Index count, std::uint8_t * __restrict bytes)
{
  for (Index i = 0; i < count; ++i)
  {
    const int rounded = static_cast<int>(values[i] * ImageByteGain + (ImageByteZero + 0.5F));
    bytes[i] = static_cast<std::uint8_t>(std::min(std::max(rounded, 0), 255));
  }
}

void
RectifyKernel(const float * sums, const float * addends, Index count, float * values)
{
  for (Index i = 0; i < count; i += Lanes)
  {
    Put(hn::Max(addends ? Get(sums + i) + Get(addends + i) : Get(sums + i), Splat(0)), values + i);
  }
}

void
RectifyGradientKernel(const float * values, Index count, float * gradient)
{
  for (Index i = 0; i < count; i += Lanes)
  {
    Put(hn::IfThenElseZero(Get(values + i) > Splat(0), Get(gradient + i)), gradient + i);
  }
}

void
AddToKernel(const float * values, Index count, float * totals)
{
  for (Index i = 0; i < count; i += Lanes)
  {
    Put(Get(totals + i) + Get(values + i), totals + i);
  }
}

void
BlendKernel(float own, float other, const float * others, Index count, float * values)
{
  for (Index i = 0; i < count; i += Lanes)
  {
    // Idle momentum would fade into subnormal numbers, which are slow.
    const Vector value = hn::MulAdd(Splat(own), Get(values + i), Splat(other) * Get(others + i));
    Put(hn::IfThenZeroElse(hn::Abs(value) < Splat(1e-18F), value), values + i);
  }
}

void
SumRowsKernel(const float * values, Index rows, Index width, float * totals)
{
  for (Index n = 0; n < width; n += Lanes)
  {
    Vector total = Splat(0);
    for (Index row = 0; row < rows; ++row)
    {
      total = total + Get(values + row * width + n);
    }
    Put(total, totals + n);
  }
}

HWY_INLINE std::uint32_t
BitsOf(float value)
{
  std::uint32_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

/** Calls visit(round), where round(value) has the nearest number of the format in its low 16 bits. */
template <typename TVisit>
HWY_INLINE void
WithRounding(const NumberFormat & format, const TVisit & visit)
{
  format.word == Word::TwoShorts
    ? visit([gain = 1 / format.unit](float value) HWY_ATTR { return BitsOf(value * gain + 0x1.8p23F); })
    : visit([](float value) HWY_ATTR { return (BitsOf(value) + 0x8000) >> 16; });
}

void
StoreHalves(const NumberFormat & format, const float * values, Index count, std::uint16_t * halves)
{
  WithRounding(format, [=](auto round) HWY_ATTR {
    for (Index i = 0; i < count; ++i)
    {
      halves[i] = static_cast<std::uint16_t>(round(values[i]));
    }
  });
}

void
StorePairs(const NumberFormat & format, const float * first, const float * second, Index count, std::uint32_t * words)
{
  WithRounding(format, [=](auto round) HWY_ATTR {
    for (Index i = 0; i < count; ++i)
    {
      words[i] = (round(first[i]) & 0xFFFF) | round(second[i]) << 16;
    }
  });
}

float
LargestSize(const float * values, Index count)
{
  std::int32_t largest = 0; // Positive floats are in the order of their bits.
  for (Index i = 0; i < count; ++i)
  {
    largest = std::max(largest, static_cast<std::int32_t>(BitsOf(values[i]) & 0x7FFFFFFF));
  }
  float size;
  std::memcpy(&size, &largest, sizeof(size));
  return size;
}

/** The largest sum of sizes over a column, or over `taps` times a row. */
float
LargestSum(const float * matrix, Index rows, Index width, Index taps)
{
  std::vector<float> sums(width + rows);
  for (Index row = 0; row < rows; ++row)
  {
    Vector total = Splat(0);
    for (Index n = 0; n < width; n += Lanes)
    {
      const Vector size = hn::Abs(Get(matrix + row * width + n));
      Put(Get(&sums[n]) + size, &sums[n]);
      total = total + size;
    }
    sums[width + row] = static_cast<float>(taps) * hn::GetLane(hn::SumOfLanes(Floats(), total));
  }
  return LargestSize(sums.data(), width + rows);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(SumsToBytesKernel);
HWY_EXPORT(SumsToFloatsKernel);
HWY_EXPORT(ImageToBytesKernel);
HWY_EXPORT(RectifyKernel);
HWY_EXPORT(RectifyGradientKernel);
HWY_EXPORT(AddToKernel);
HWY_EXPORT(BlendKernel);
HWY_EXPORT(SumRowsKernel);
HWY_EXPORT(StoreHalves);
HWY_EXPORT(StorePairs);
HWY_EXPORT(LargestSize);
HWY_EXPORT(LargestSum);

void
ImageToBytes(const float * values, Index count, std::uint8_t * bytes)
{
  HWY_DYNAMIC_DISPATCH(ImageToBytesKernel)(values, count, bytes);
}

void
SumsToBytes(const std::int32_t * sums,
            const SumScaling &   scaling,
            const std::uint8_t * addends,
            Index                positions,
            std::uint8_t *       bytes)
{
  HWY_DYNAMIC_DISPATCH(SumsToBytesKernel)(sums, scaling, addends, positions, bytes);
}

void
SumsToFloats(const std::int32_t * sums, const SumScaling & scaling, Index positions, float * values)
{
  HWY_DYNAMIC_DISPATCH(SumsToFloatsKernel)(sums, scaling, positions, values);
}

void
Rectify(const float * sums, const float * addends, Index count, float * values)
{
  HWY_DYNAMIC_DISPATCH(RectifyKernel)(sums, addends, count, values);
}

void
RectifyGradient(const float * values, Index count, float * gradient)
{
  HWY_DYNAMIC_DISPATCH(RectifyGradientKernel)(values, count, gradient);
}

void
AddTo(const float * values, Index count, float * totals)
{
  HWY_DYNAMIC_DISPATCH(AddToKernel)(values, count, totals);
}

void
Blend(float own, float other, const float * others, Index count, float * values)
{
  HWY_DYNAMIC_DISPATCH(BlendKernel)(own, other, others, count, values);
}

void
SumRows(const float * values, Index rows, Index width, float * totals)
{
  HWY_DYNAMIC_DISPATCH(SumRowsKernel)(values, rows, width, totals);
}

/** Products of two units stay normal floats. */
constexpr float LeastUnit = 1e-15F;

NumberFormat
NumberFormat::Spanning(Word word, const float * values, Index count)
{
  if (word != Word::TwoShorts)
  {
    return { word };
  }
  return { word, std::max(HWY_DYNAMIC_DISPATCH(LargestSize)(values, count) / LargestShort, LeastUnit) };
}

NumberFormat
NumberFormat::ForWeights(Word word, const float * matrix, Index rows, Index width, Index taps)
{
  if (word != Word::TwoShorts)
  {
    return { word };
  }
  constexpr float MostInASum = 0x1p30F / LargestShort; // Rounding can double a weight.
  return { word,
           std::max({ HWY_DYNAMIC_DISPATCH(LargestSize)(matrix, rows * width) / (INT16_MAX - 1),
                      HWY_DYNAMIC_DISPATCH(LargestSum)(matrix, rows, width, taps) / MostInASum,
                      LeastUnit }) };
}

void
StoreNumbers(const NumberFormat & format, const float * values, Index count, void * numbers)
{
  if (format.word == Word::Float)
  {
    std::memcpy(numbers, values, count * sizeof(float));
    return;
  }
  HWY_DYNAMIC_DISPATCH(StoreHalves)(format, values, count, static_cast<std::uint16_t *>(numbers));
}

void
StoreWords(const NumberFormat & format, const float * first, const float * second, Index count, std::uint32_t * words)
{
  if (format.word == Word::Float)
  {
    return StoreNumbers(format, first, count, words);
  }
  HWY_DYNAMIC_DISPATCH(StorePairs)(format, first, second, count, words);
}
} // namespace stackseg
#endif
