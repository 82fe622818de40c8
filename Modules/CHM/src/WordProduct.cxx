// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// The one kernel that the learned cascade spends its time in. Only it is compiled for the dot-product instructions.
#include "WordProduct.h"

#include "DotProductTargets.h"

#include "stackseg/Error.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "WordProduct.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
using Integers = hn::RebindToSigned<Floats>;
using Words = hn::Vec<Integers>;

struct FloatDot
{
  using Sums = Floats;

  static HWY_INLINE Vector
  Add(Words left, Words right, Vector sum)
  {
    return hn::MulAdd(hn::BitCast(Floats(), left), hn::BitCast(Floats(), right), sum);
  }
};

#undef STACKSEG_BRAIN_FLOATS
#if HWY_ARCH_X86 && defined(HWY_NATIVE_DOT_BF16) && HWY_NATIVE_DOT_BF16 && HWY_TARGET < HWY_AVX3_DL
#  define STACKSEG_BRAIN_FLOATS 1
#else
#  define STACKSEG_BRAIN_FLOATS 0
#endif

struct BrainFloatDot
{
  using Sums = Floats;

  static HWY_INLINE Vector
  Add(Words left, Words right, Vector sum)
  {
#if STACKSEG_BRAIN_FLOATS
    const hn::Repartition<hwy::bfloat16_t, Floats> halves;
    Vector                                         unused = sum;
    return hn::ReorderWidenMulAccumulate(Floats(), hn::BitCast(halves, right), hn::BitCast(halves, left), sum, unused);
#else
    const Words upper = hn::Set(Integers(), -0x10000);
    sum = FloatDot::Add(hn::And(left, upper), hn::And(right, upper), sum);
    return FloatDot::Add(hn::ShiftLeft<16>(left), hn::ShiftLeft<16>(right), sum);
#endif
  }
};

struct ShortDot
{
  using Sums = Integers;

  static HWY_INLINE Words
  Add(Words left, Words right, Words sum)
  {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3
    const hn::Repartition<std::int16_t, Integers> shorts;
    Words                                         unused = sum;
    return hn::ReorderWidenMulAccumulate(
      Integers(), hn::BitCast(shorts, left), hn::BitCast(shorts, right), sum, unused);
#else
    sum = sum + hn::ShiftRight<16>(left) * hn::ShiftRight<16>(right);
    return sum + hn::ShiftRight<16>(hn::ShiftLeft<16>(left)) * hn::ShiftRight<16>(hn::ShiftLeft<16>(right));
#endif
  }
};

struct ByteDot
{
  using Sums = Integers;

  static HWY_INLINE Words
  Add(Words left, Words right, Words sum)
  {
#if HWY_TARGET == HWY_SCALAR || (HWY_MAJOR == 1 && HWY_MINOR == 0) // These have no products of bytes.
    const Words byte = hn::Set(Integers(), 0xFF);
    sum = sum + hn::And(left, byte) * hn::ShiftRight<24>(hn::ShiftLeft<24>(right));
    sum = sum + hn::And(hn::ShiftRight<8>(left), byte) * hn::ShiftRight<24>(hn::ShiftLeft<16>(right));
    sum = sum + hn::And(hn::ShiftRight<16>(left), byte) * hn::ShiftRight<24>(hn::ShiftLeft<8>(right));
    return sum + hn::And(hn::ShiftRight<24>(left), byte) * hn::ShiftRight<24>(right);
#else
    const auto features = hn::BitCast(hn::Repartition<std::uint8_t, Integers>(), left);
    const auto weights = hn::BitCast(hn::Repartition<std::int8_t, Integers>(), right);
#  if HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3_DL
    const hn::Repartition<std::int16_t, Integers> shorts;
    return sum + hn::WidenMulPairwiseAdd(
                   Integers(), hn::SatWidenMulPairwiseAdd(shorts, features, weights), hn::Set(shorts, 1));
#  else
    return hn::SumOfMulQuadAccumulate(Integers(), features, weights, sum);
#  endif
#endif
  }
};

/** Rows past the end repeat the last one. */
template <typename TDot, int VRows, int VVectors>
HWY_NOINLINE void
MultiplyTile(const WordProduct & p, Index firstRow, Index firstColumn)
{
  using Sums = typename TDot::Sums;
  using Sum = hn::TFromD<Sums>;
  const auto     rowAt = [&](int i) { return std::min(firstRow + i, p.rowCount - 1); };
  constexpr bool Scales = std::is_same_v<TDot, ShortDot>;
  const Sum *    start = Scales ? nullptr : static_cast<const Sum *>(p.start);
  hn::Vec<Sums>  sums[VRows][VVectors];
  const char *   rows[VRows];
  STACKSEG_UNROLL
  for (int i = 0; i < VRows; ++i)
  {
    rows[i] = static_cast<const char *>(p.left) + p.rows[rowAt(i)];
    STACKSEG_UNROLL
    for (int v = 0; v < VVectors; ++v)
    {
      sums[i][v] =
        start ? hn::LoadU(Sums(), start + rowAt(i) * p.startStride + firstColumn + v * Lanes) : hn::Zero(Sums());
    }
  }

  const Index          width = p.width;
  const std::int32_t * right = static_cast<const std::int32_t *>(p.right) + firstColumn;
  for (const std::int32_t *column = p.columns, *end = column + p.depth; column != end; ++column, right += width)
  {
    Words weights[VVectors];
    STACKSEG_UNROLL
    for (int v = 0; v < VVectors; ++v)
    {
      weights[v] = hn::LoadU(Integers(), right + v * Lanes);
    }
    const Index offset = *column;
    STACKSEG_UNROLL
    for (int i = 0; i < VRows; ++i)
    {
      std::int32_t word;
      std::memcpy(&word, rows[i] + offset, sizeof(word));
      const Words left = hn::Set(Integers(), word);
      STACKSEG_UNROLL
      for (int v = 0; v < VVectors; ++v)
      {
        sums[i][v] = TDot::Add(left, weights[v], sums[i][v]);
      }
    }
  }

  if constexpr (Scales) // All are read before any is written, since a row may be repeated.
  {
    const Vector  unit = Splat(p.unit);
    const float * addends = static_cast<const float *>(p.start);
    STACKSEG_UNROLL
    for (int i = 0; i < VRows * VVectors; ++i)
    {
      Words &      sum = sums[i / VVectors][i % VVectors];
      const Index  at = rowAt(i / VVectors) * p.startStride + firstColumn + i % VVectors * Lanes;
      const Vector addend = addends ? Get(addends + at) : Splat(0);
      sum = hn::BitCast(Integers(), hn::MulAdd(hn::ConvertTo(Floats(), sum), unit, addend));
    }
  }
  Sum * const out = static_cast<Sum *>(p.out) + firstColumn;
  const Index last = p.rowCount - 1;
  STACKSEG_UNROLL
  for (int i = 0; i < VRows * VVectors; ++i)
  {
    hn::StoreU(sums[i / VVectors][i % VVectors],
               Sums(),
               out + std::min(firstRow + i / VVectors, last) * width + i % VVectors * Lanes);
  }
}

template <typename TDot, int VVectors>
void
MultiplyColumns(const WordProduct & product, Index firstColumn)
{
  // As many sums as the registers hold beside the operands.
  constexpr int Rows = !HWY_ARCH_X86 || Lanes == 16 ? 8 : std::is_same_v<TDot, FloatDot> ? 6 : 4;
  Index         row = 0;
  for (; row + Rows / 2 < product.rowCount; row += Rows)
  {
    MultiplyTile<TDot, Rows, VVectors>(product, row, firstColumn);
  }
  if (row < product.rowCount)
  {
    MultiplyTile<TDot, Rows / 2, VVectors>(product, row, firstColumn);
  }
}

template <typename TDot>
void
MultiplyWith(const WordProduct & product)
{
  Index column = 0;
  if constexpr (Lanes == MaxLanes) // Only then can the vectors be odd in number.
  {
    if (product.width == Lanes)
    {
      return MultiplyColumns<TDot, 1>(product, 0);
    }
    for (; product.width - column >= 3 * Lanes && product.width - column != 4 * Lanes; column += 3 * Lanes)
    {
      MultiplyColumns<TDot, 3>(product, column);
    }
  }
  for (; column < product.width; column += 2 * Lanes)
  {
    MultiplyColumns<TDot, 2>(product, column);
  }
}

void
MultiplyWords(const WordProduct & product)
{
  switch (product.word)
  {
    case Word::Float:
      return MultiplyWith<FloatDot>(product);
    case Word::TwoBrainFloats:
      return MultiplyWith<BrainFloatDot>(product);
    case Word::TwoShorts:
      return MultiplyWith<ShortDot>(product);
    default:
      return MultiplyWith<ByteDot>(product);
  }
}

Word
FastestFloatWordHere()
{
  const bool multipliesShorts = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3; // NEON does so no quicker than floats.
  return STACKSEG_BRAIN_FLOATS ? Word::TwoBrainFloats : multipliesShorts ? Word::TwoShorts : Word::Float;
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(MultiplyWords);
HWY_EXPORT(FastestFloatWordHere);

void
Multiply(const WordProduct & product)
{
  HWY_DYNAMIC_DISPATCH(MultiplyWords)(product);
}

Word
FastestFloatWord()
{
  return HWY_DYNAMIC_DISPATCH(FastestFloatWordHere)();
}

std::vector<std::int32_t>
ByteOffsets(const std::vector<Index> & offsets, Index bytesEach, Index step)
{
  std::vector<std::int32_t> bytes(offsets.size() / step);
  for (std::size_t i = 0; i < bytes.size(); ++i)
  {
    const Index offset = offsets[i * step] * bytesEach;
    if (std::abs(offset) > INT32_MAX)
    {
      throw Error("this many channels need a smaller learned cascade. Train with fewer ",
                  Option("levels"),
                  " or a smaller ",
                  Option("cell-size"),
                  ".");
    }
    bytes[i] = static_cast<std::int32_t>(offset);
  }
  return bytes;
}

std::vector<std::int32_t>
EvenOffsets(Index count, Index stride)
{
  std::vector<std::int32_t> offsets(count);
  for (Index i = 0; i < count; ++i)
  {
    offsets[i] = static_cast<std::int32_t>(i * stride);
  }
  return offsets;
}
} // namespace stackseg
#endif
