// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LevelKernels.h"

#include <cfloat>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "LevelKernels.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** The sum of term(values) over a block: down each column, then across in halves. */
template <typename TTerm>
HWY_INLINE float
SumBlock(Index width, Index columns, Index height, TTerm && term)
{
  float sums[LevelBlock];
  for (Index x = 0; x < LevelBlock; x += Lanes)
  {
    Vector even = Splat(0);
    Vector odd = Splat(0);
    for (Index y = 0; y < height && x < columns; y += 2)
    {
      even = even + term(y * width + x);
      odd = y + 1 < height ? odd + term((y + 1) * width + x) : odd;
    }
    Put(hn::IfThenElseZero(hn::FirstN(Floats(), std::clamp<Index>(columns - x, 0, Lanes)), even + odd), sums + x);
  }
  STACKSEG_UNROLL
  for (Index half = LevelBlock / 2; half > 0; half /= 2)
  {
    for (Index x = 0; x < half; ++x)
    {
      sums[x] += sums[x + half];
    }
  }
  return sums[0];
}

void
MeasureBlocksKernel(const float * values,
                    const float * weights,
                    Index         width,
                    Index         height,
                    float         leastPixels,
                    float *       means,
                    float *       spreads)
{
  for (Index x = 0; x < width; x += LevelBlock, ++means, ++spreads)
  {
    const Index columns = std::min(LevelBlock, width - x);
    const auto  weighted = [&](Vector value, Index i)
                             HWY_ATTR { return weights ? value * Get(weights + x + i) : value; };
    const float count = weights
                          ? SumBlock(width, columns, height, [&](Index i) HWY_ATTR { return Get(weights + x + i); })
                          : static_cast<float>(columns * height);
    if (count < leastPixels)
    {
      *means = *spreads = HUGE_VALF;
      continue;
    }
    *means =
      SumBlock(width, columns, height, [&](Index i) HWY_ATTR { return weighted(Get(values + x + i), i); }) / count;
    const Vector mean = Splat(*means);
    const auto   deviation = [&](Index i) HWY_ATTR { return weighted(hn::Abs(Get(values + x + i) - mean), i); };
    *spreads = 1.25F * SumBlock(width, columns, height, deviation) / count;
  }
}

void
WindowMediansKernel(const float * centre, Index rowStride, Index count, float * medians, float * highs)
{
  constexpr Index Side = 2 * LevelRadius + 1;
  const Vector    one = Splat(1);
  const Vector    infinite = Splat(HUGE_VALF);
  for (Index x = 0; x < count; x += Lanes)
  {
    Vector values[Side * Side];
    Vector finite = Splat(0);
    for (Index i = 0; i < Side * Side; ++i)
    {
      values[i] = Get(centre + (i / Side - LevelRadius) * rowStride + i % Side - LevelRadius + x);
      finite = finite + hn::IfThenElseZero(values[i] < infinite, one);
    }
    // The value of a rank is the largest that has no more than that many below it.
    const Vector last = hn::Max(finite - one, Splat(0));
    const Vector ranks[3] = { last * Splat(0.5F), finite * Splat(0.5F), last * Splat(15.0F / 16) };
    Vector       found[3] = { hn::Neg(infinite), hn::Neg(infinite), hn::Neg(infinite) };
    for (Index row = 0; row < Side; ++row)
    {
      Vector below[Side];
      STACKSEG_UNROLL
      for (Vector & each : below)
      {
        each = Splat(0);
      }
      for (const Vector & other : values)
      {
        STACKSEG_UNROLL
        for (Index i = 0; i < Side; ++i)
        {
          below[i] = hn::IfThenElse(other < values[row * Side + i], below[i] + one, below[i]);
        }
      }
      STACKSEG_UNROLL
      for (Index i = 0; i < 3 * Side; ++i)
      {
        found[i % 3] =
          hn::IfThenElse(below[i / 3] > ranks[i % 3], found[i % 3], hn::Max(found[i % 3], values[row * Side + i / 3]));
      }
    }
    Put((found[0] + found[1]) * Splat(0.5F), medians + x);
    Put(found[2], highs + x);
  }
}

void
LevelKernel(float * __restrict values,
            Index               count,
            const float * const levels[2],
            const float * const contrasts[2],
            float               share,
            float               sign)
{
  const float * const level = levels[0];
  const float * const levelStep = levels[1];
  const float * const contrast = contrasts[0];
  const float * const contrastStep = contrasts[1];
  for (Index x = 0; x < count; ++x)
  {
    const float difference = values[x] - (level[x] + share * levelStep[x]);
    values[x] = sign * difference /
                ((contrast[x] + share * contrastStep[x]) + (std::abs(difference) * (1 / LargestLevel) + FLT_MIN));
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(MeasureBlocksKernel);
HWY_EXPORT(WindowMediansKernel);
HWY_EXPORT(LevelKernel);

bool
ReadLevels(const PixelBuffer & pixels, const Vec3 & start, Index count, int channel, double origin, float * values)
{
  constexpr float Largest = 1e33F; // A block's sum stays finite.
  if (origin == 0)
  {
    ReadRow(pixels, start, count, channel, values);
  }
  else
  {
    VisitType(pixels.type, [&](auto zero) {
      const auto * row = static_cast<const decltype(zero) *>(pixels.At(start[0], start[1], start[2])) + channel;
      for (Index x = 0; x < count; ++x)
      {
        values[x] = static_cast<float>(static_cast<double>(row[x * pixels.channels]) - origin);
      }
    });
  }
  if (pixels.type < ScalarType::Float32)
  {
    return true;
  }
  const bool finite = AllFinite(values, count);
  Rescale(values, count, 0, 1, Largest);
  return finite;
}

void
MeasureBlocks(const float * values,
              const float * weights,
              Index         width,
              Index         height,
              float         leastPixels,
              float *       means,
              float *       spreads)
{
  HWY_DYNAMIC_DISPATCH(MeasureBlocksKernel)(values, weights, width, height, leastPixels, means, spreads);
}

void
WindowMedians(const float * centre, Index rowStride, Index count, float * medians, float * highs)
{
  HWY_DYNAMIC_DISPATCH(WindowMediansKernel)(centre, rowStride, count, medians, highs);
}

void
Level(float *             values,
      Index               count,
      const float * const levels[2],
      const float * const contrasts[2],
      float               share,
      float               sign)
{
  HWY_DYNAMIC_DISPATCH(LevelKernel)(values, count, levels, contrasts, share, sign);
}
} // namespace stackseg
#endif
