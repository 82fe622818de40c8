// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Convolution.h"

#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Convolution.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
template <int VVectors, bool VOdd>
HWY_INLINE void
CorrelateVectors(const float * in, Index stride, const float * weights, Index radius, float * out)
{
  Vector sums[VVectors];
  for (int v = 0; v < VVectors; ++v)
  {
    sums[v] = hn::Mul(Splat(weights[0]), Get(in + v * Lanes));
  }
  for (Index i = 1; i <= radius; ++i)
  {
    const Vector weight = Splat(weights[i]);
    for (int v = 0; v < VVectors; ++v)
    {
      const Vector ahead = Get(in + v * Lanes + i * stride);
      const Vector behind = Get(in + v * Lanes - i * stride);
      sums[v] = hn::MulAdd(weight, VOdd ? hn::Sub(ahead, behind) : hn::Add(ahead, behind), sums[v]);
    }
  }
  for (int v = 0; v < VVectors; ++v)
  {
    Put(sums[v], out + v * Lanes);
  }
}

/** VRadius is the kernel's, or 0 to look it up. Known in advance, a short kernel's weights stay in registers. */
template <bool VOdd, Index VRadius>
void
CorrelateRows(const Plane & input, const Kernel & kernel, Index stride, const Box & box, const Plane & output)
{
  const Index width = RoundUp(box.Size(0), Lanes);
  const Index radius = VRadius > 0 ? VRadius : kernel.Radius();
  float       shortKernel[VRadius + 1];
  std::copy_n(kernel.weights.data(), VRadius + 1, shortKernel);
  const float * weights = VRadius > 0 ? shortKernel : kernel.weights.data();
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      const float * in = input.At(box.lo[0], y, z);
      float *       out = output.At(box.lo[0], y, z);
      Index         x = 0;
      for (; x + 4 * Lanes <= width; x += 4 * Lanes)
      {
        CorrelateVectors<4, VOdd>(in + x, stride, weights, radius, out + x);
      }
      for (; x < width; x += Lanes)
      {
        CorrelateVectors<1, VOdd>(in + x, stride, weights, radius, out + x);
      }
    }
  }
}

void
CorrelateAxis(const Plane & input, const Kernel & kernel, int axis, const Box & box, const Plane & output)
{
  constexpr std::array even{
    &CorrelateRows<false, 0>, &CorrelateRows<false, 1>, &CorrelateRows<false, 2>, &CorrelateRows<false, 3>
  };
  const auto rows =
    kernel.odd ? &CorrelateRows<true, 0> : even[kernel.weights.size() <= even.size() ? kernel.Radius() : 0];
  rows(input, kernel, input.Stride(axis), box, output);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(CorrelateAxis);

Kernel
GaussianKernel(double sigma)
{
  std::vector<double> bell(static_cast<std::size_t>(std::ceil(2.5 * sigma)) + 1);
  for (std::size_t i = 0; i < bell.size(); ++i)
  {
    bell[i] = std::exp(-0.5 * std::pow(static_cast<double>(i) / sigma, 2));
  }
  const double total = 2 * std::accumulate(bell.begin(), bell.end(), 0.0) - bell[0];
  Kernel       kernel{ {}, false };
  for (const double height : bell)
  {
    kernel.weights.push_back(static_cast<float>(height / total));
  }
  return kernel;
}

SeparableKernel
GaussianKernel(double sigma, const FeatureGrid & grid)
{
  SeparableKernel kernel;
  for (int axis = 0; axis < grid.dimensions; ++axis)
  {
    kernel[axis] = GaussianKernel(sigma / grid.step[axis]);
  }
  return kernel;
}

Vec3
RadiusOf(const SeparableKernel & kernel)
{
  return { kernel[0].Radius(), kernel[1].Radius(), kernel[2].Radius() };
}

void
Correlate(const Plane & input, const Kernel & kernel, int axis, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(CorrelateAxis)(input, kernel, axis, box, output);
}

void
Correlate(const Plane & input, const SeparableKernel & kernel, const Box & box, const Plane & output, Arena & scratch)
{
  const Arena::Scope scope(scratch);
  Plane              current = input;
  Vec3               margin = RadiusOf(kernel);
  for (int axis = 2; axis > 0; --axis) // x goes last: its unaligned loads then cover the fewest rows.
  {
    if (kernel[axis].weights != Kernel().weights)
    {
      margin[axis] = 0;
      // Starting a little early keeps each load within one cache line.
      Box covered = Grow(box, margin);
      covered.lo[0] -= (covered.lo[0] - current.box.lo[0]) % MaxLanes;
      const Plane next = scratch.TakePlane(covered);
      Correlate(current, kernel[axis], axis, next.box, next);
      current = next;
    }
  }
  Correlate(current, kernel[0], 0, box, output);
}
} // namespace stackseg
#endif
