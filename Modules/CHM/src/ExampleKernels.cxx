// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ExampleKernels.h"

#include "LevelKernels.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ExampleKernels.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
using Offsets = hn::RebindToSigned<Floats>;

HWY_INLINE Vector
HeightOf(const Ramp & ramp, Index x, Index y)
{
  return hn::MulAdd(hn::Iota(Floats(), x), Splat(ramp.alongX), Splat(ramp.start + y * ramp.alongY));
}

HWY_INLINE Vector
Within(Vector value, float low, float high)
{
  return hn::Min(hn::Max(value, Splat(low)), Splat(high));
}

void
LocateKernel(const Ramp & rampX, const Ramp & rampY, Index width, Index height, const Footprint & footprint)
{
  const auto rowStride = hn::Set(Offsets(), static_cast<std::int32_t>(width));
  for (Index y = 0; y < footprint.side; ++y)
  {
    for (Index x = 0, i = y * footprint.side; x < footprint.side; x += Lanes, i += Lanes)
    {
      const Vector wantedX = HeightOf(rampX, x, y);
      const Vector wantedY = HeightOf(rampY, x, y);
      const Vector atX = Within(wantedX, 0, width - 1);
      const Vector atY = Within(wantedY, 0, height - 1);
      const auto   beyond = hn::Max(hn::Abs(atX - wantedX), hn::Abs(atY - wantedY)) > Splat(0.5F);
      const auto   left = hn::ConvertTo(Offsets(), atX);
      const auto   top = hn::ConvertTo(Offsets(), atY);
      const auto   nearest = hn::NearestInt(atY) * rowStride + hn::NearestInt(atX);
      hn::StoreU(top * rowStride + left, Offsets(), footprint.corners + i);
      hn::StoreU(
        hn::Or(nearest, hn::BitCast(Offsets(), hn::VecFromMask(Floats(), beyond))), Offsets(), footprint.nearest + i);
      Put(atX - hn::ConvertTo(Floats(), left), footprint.across + i);
      Put(atY - hn::ConvertTo(Floats(), top), footprint.down + i);
    }
  }
}

HWY_INLINE Vector
UnlessBeyond(const Footprint & footprint, Index i, Vector value)
{
  const auto beyond = hn::ShiftRight<31>(hn::LoadU(Offsets(), footprint.nearest + i));
  return hn::AndNot(hn::BitCast(Floats(), beyond), value);
}

void
ResampleKernel(const std::int16_t * section, Index width, float unit, const Footprint & footprint, float * values)
{
  constexpr Index Piece = 256;
  const Index     count = footprint.side * footprint.side;
  for (Index first = 0; first < count; first += Piece)
  {
    // Two neighbours are one load. Plain loads are no slower than a gather.
    const Index  length = std::min(Piece, count - first);
    std::int32_t pairs[2][Piece];
    for (Index i = 0; i < RoundUp(length, Lanes); ++i)
    {
      const std::int16_t * corner = section + footprint.corners[first + i];
      std::memcpy(&pairs[0][i], corner, 4);
      std::memcpy(&pairs[1][i], corner + width, 4);
    }
    for (Index i = 0; i < length; i += Lanes)
    {
      const auto along = [&](int row) HWY_ATTR {
        const auto   pair = hn::LoadU(Offsets(), pairs[row] + i);
        const Vector left = hn::ConvertTo(Floats(), hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)));
        return hn::MulAdd(
          Get(footprint.across + first + i), hn::ConvertTo(Floats(), hn::ShiftRight<16>(pair)) - left, left);
      };
      const Vector top = along(0);
      Put(hn::MulAdd(Get(footprint.down + first + i), along(1) - top, top) * Splat(unit), values + first + i);
    }
  }
}

void
DisturbKernel(const Disturbance & disturbance, const float * normals, const Footprint & footprint, float * values)
{
  const Disturbance d = disturbance;
  for (Index y = 0; y < footprint.side; ++y)
  {
    for (Index x = 0, i = y * footprint.side; x < footprint.side; x += Lanes, i += Lanes)
    {
      const Vector before = Get(values + i);
      const Vector limited = Within(before, -3, 3);
      const Vector bent = hn::MulAdd(hn::MulAdd(limited, limited, Splat(-1)), Splat(d.bend), before);
      const Vector shaded = hn::MulAdd(bent, Splat(d.gain), HeightOf(d.shading, x, y));
      const Vector noisy = hn::MulAdd(Get(normals + i), Splat(d.noise), shaded);
      const Vector edge = HeightOf(d.edge, x, y);
      const Vector nearer = hn::MulAdd(
        noisy, Splat(d.beyondGain), hn::MulAdd(Get(normals + i), Splat(d.beyondNoise), Splat(d.beyondLevel)));
      const Vector share = Within((edge - Splat(d.farStart)) * Splat(0.1F), 0, 1);
      const Vector other = hn::MulAdd(share, Get(normals + i) * Splat(d.farNoise) - nearer, nearer);
      const Vector after = hn::IfThenElse(hn::And(edge >= Splat(0), edge < Splat(d.edgeWidth)), other, noisy);
      // Lanes past the row's end are the next row's, which must not be disturbed twice.
      Put(hn::IfThenElse(hn::FirstN(Floats(), footprint.side - x),
                         UnlessBeyond(footprint, i, Within(after, -LargestLevel, LargestLevel)),
                         before),
          values + i);
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(LocateKernel);
HWY_EXPORT(ResampleKernel);
HWY_EXPORT(DisturbKernel);

void
Locate(const Ramp & x, const Ramp & y, Index width, Index height, const Footprint & footprint)
{
  HWY_DYNAMIC_DISPATCH(LocateKernel)(x, y, width, height, footprint);
}

void
Resample(const std::int16_t * section, Index width, float unit, const Footprint & footprint, float * values)
{
  HWY_DYNAMIC_DISPATCH(ResampleKernel)(section, width, unit, footprint, values);
}

void
Disturb(const Disturbance & disturbance, const float * normals, const Footprint & footprint, float * values)
{
  HWY_DYNAMIC_DISPATCH(DisturbKernel)(disturbance, normals, footprint, values);
}
} // namespace stackseg
#endif
