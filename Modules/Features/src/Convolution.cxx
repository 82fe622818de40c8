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

template <bool VOdd>
void
CorrelateRows(const Plane & input, const Kernel & kernel, Index stride, const Box & box, const Plane & output)
{
  const Index   width = RoundUp(box.Size(0), Lanes);
  const Index   radius = kernel.Radius();
  const float * weights = kernel.weights.data();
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
  (kernel.odd ? CorrelateRows<true> : CorrelateRows<false>)(input, kernel, input.Stride(axis), box, output);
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
      const Plane next = scratch.TakePlane(Grow(box, margin));
      Correlate(current, kernel[axis], axis, next.box, next);
      current = next;
    }
  }
  Correlate(current, kernel[0], 0, box, output);
}
} // namespace stackseg
#endif
