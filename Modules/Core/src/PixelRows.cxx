// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Conversions between pixels and rows of floats. They are plain loops, which the compiler vectorises for each target.
#include "stackseg/Pixels.h"

#include <cfloat>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "PixelRows.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Calls visit(stride), with a compile-time 1 for single-channel pixels so that the loop is vectorised. */
template <typename TVisit>
void
WithStride(int channels, TVisit && visit)
{
  if (channels == 1)
  {
    visit(std::integral_constant<Index, 1>{});
  }
  else
  {
    visit(Index{ channels });
  }
}

template <typename T>
T
FromFraction(float value)
{
  constexpr T top = std::numeric_limits<T>::max();
  if constexpr (std::is_floating_point_v<T>)
  {
    return value;
  }
  else if constexpr (sizeof(T) <= 2)
  {
    const float halfUp = value * top + 0.5F;
    return static_cast<T>(static_cast<int>(halfUp));
  }
  else
  {
    return value >= 1 ? top : static_cast<T>(std::round(value * static_cast<double>(top)));
  }
}

void
ReadRowKernel(const PixelBuffer & pixels, const Vec3 & start, Index count, int channel, float * values)
{
  VisitType(pixels.type, [&](auto zero) HWY_ATTR {
    const auto * row = static_cast<decltype(zero) *>(pixels.At(start[0], start[1], start[2])) + channel;
    WithStride(pixels.channels, [=](auto stride) HWY_ATTR {
      for (Index i = 0; i < count; ++i)
      {
        values[i] = static_cast<float>(row[i * stride]);
      }
    });
  });
}

void
WriteFractionRowKernel(const float * values, const Vec3 & start, Index count, int channel, const PixelBuffer & pixels)
{
  VisitType(pixels.type, [&](auto zero) HWY_ATTR {
    auto * row = static_cast<decltype(zero) *>(pixels.At(start[0], start[1], start[2])) + channel;
    WithStride(pixels.channels, [row, values, count](auto stride) HWY_ATTR {
      auto * __restrict out = row;
      for (Index i = 0; i < count; ++i)
      {
        out[i * stride] = FromFraction<decltype(zero)>(values[i]);
      }
    });
  });
}

bool
AllFiniteKernel(const float * values, Index count)
{
  int finite = 1;
  for (Index x = 0; x < count; ++x)
  {
    finite &= static_cast<int>(std::abs(values[x]) <= FLT_MAX);
  }
  return finite != 0;
}

void
RescaleKernel(float * row, Index count, float offset, float gain, float limit)
{
  for (Index x = 0; x < count; ++x)
  {
    const float value = (row[x] - offset) * gain;
    const float above = value > -limit ? value : -limit;
    row[x] = above < limit ? above : limit;
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(ReadRowKernel);
HWY_EXPORT(WriteFractionRowKernel);
HWY_EXPORT(AllFiniteKernel);
HWY_EXPORT(RescaleKernel);

void
ReadRow(const PixelBuffer & pixels, const Vec3 & start, Index count, int channel, float * values)
{
  HWY_DYNAMIC_DISPATCH(ReadRowKernel)(pixels, start, count, channel, values);
}

void
WriteFractionRow(const float * values, const Vec3 & start, Index count, int channel, const PixelBuffer & pixels)
{
  HWY_DYNAMIC_DISPATCH(WriteFractionRowKernel)(values, start, count, channel, pixels);
}

bool
AllFinite(const float * values, Index count)
{
  return HWY_DYNAMIC_DISPATCH(AllFiniteKernel)(values, count);
}

void
Rescale(float * row, Index count, float offset, float gain, float limit)
{
  HWY_DYNAMIC_DISPATCH(RescaleKernel)(row, count, offset, gain, limit);
}
} // namespace stackseg
#endif
