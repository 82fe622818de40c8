// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LatticeKernels.h"

#include "stackseg/CMeans.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "LatticeKernels.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
HWY_INLINE float
Total(Vector values)
{
  return hn::GetLane(hn::SumOfLanes(Floats(), values));
}

/** For bases from 0 up. Results stay within e^±40, which keeps their products clear of infinities and subnormals. */
HWY_INLINE Vector
Power(Vector base, float exponent)
{
  const Vector logarithm = hn::Mul(hn::Log(Floats(), hn::Max(base, Splat(1e-37F))), Splat(exponent));
  const Vector power = hn::Exp(Floats(), hn::Min(hn::Max(logarithm, Splat(-40)), Splat(40)));
  return hn::IfThenElseZero(hn::Gt(base, Splat(0)), power);
}

void
ProjectRowsKernel(const Lattice & input, const Projection & projection, Lattice & output)
{
  constexpr Index Span = 256;      // Sites whose inputs stay in cache for all outputs.
  constexpr float Largest = 1e12F; // Its squares still add up in a float.
  const int       inputs = projection.Inputs();
  for (Index from = 0; from < input.Count(); from += Span)
  {
    const Index to = std::min(from + Span, input.Count());
    for (int row = 0; row < output.Components(); ++row)
    {
      float * out = output.Row(row);
      for (int column = 0; column < inputs; ++column)
      {
        const float * in = input.Row(column);
        const float   factor = projection.matrix[row * inputs + column];
        const Vector  offset = Splat(projection.offset[column]);
        for (Index i = from; factor != 0 && i < to; i += Lanes)
        {
          const Vector sum = hn::MulAdd(Splat(factor), hn::Sub(Get(in + i), offset), Get(out + i));
          Put(hn::Min(hn::Max(sum, Splat(-Largest)), Splat(Largest)), out + i);
        }
      }
      for (Index i = from; i < to; i += Lanes)
      {
        Put(hn::IfThenElseZero(hn::Gt(Get(input.Weights() + i), Splat(0)), Get(out + i)), out + i);
      }
    }
  }
}

void
SumColumnsKernel(const Plane & values, const Plane & weights, const Box & box, float * sums)
{
  const float * value = values.At(box.lo[0], box.lo[1], box.lo[2]);
  const float * weight = weights.At(box.lo[0], box.lo[1], box.lo[2]);
  const Vec3    size = box.Size();
  for (Index x = 0; x < size[0]; x += Lanes)
  {
    Vector sum = Splat(0);
    for (Index z = 0; z < size[2]; ++z)
    {
      for (Index y = 0; y < size[1]; ++y)
      {
        sum = hn::MulAdd(Get(value + x + y * values.rowStride + z * values.sectionStride),
                         Get(weight + x + y * weights.rowStride + z * weights.sectionStride),
                         sum);
      }
    }
    Put(sum, sums + x);
  }
}

double
DotKernel(const float * a, const float * b, Index count)
{
  constexpr Index Span = 1024; // Short enough for float sums to stay accurate.
  double          total = 0;
  for (Index from = 0; from < count; from += Span)
  {
    Vector sum = Splat(0);
    for (Index i = from; i < std::min(from + Span, count); i += Lanes)
    {
      sum = hn::MulAdd(Get(a + i), Get(b + i), sum);
    }
    total += Total(sum);
  }
  return total;
}

void
SquaredDistancesKernel(const Lattice & points, const std::vector<float> & centres, Lattice & distances)
{
  const int     dimensions = points.Components();
  const Index   count = points.Count();
  const Index   stride = points.Stride();
  const float * values = points.Row(0);
  for (int c = 0; c < distances.Components(); ++c)
  {
    const float * centre = centres.data() + c * dimensions;
    float *       out = distances.Row(c);
    for (Index i = 0; i < count; i += Lanes)
    {
      Vector sum = Splat(0);
      for (int k = 0; k < dimensions; ++k)
      {
        const Vector difference = hn::Sub(Get(values + k * stride + i), Splat(centre[k]));
        sum = hn::MulAdd(difference, difference, sum);
      }
      Put(sum, out + i);
    }
  }
}

HWY_INLINE void
UpdateDissent(const Lattice & points, float m, CMeansRows & rows)
{
  const Index count = points.Count();
  for (int c = 0; c < rows.distance.Components(); ++c)
  {
    const float * membership = rows.membership.Row(c);
    const float * distance = rows.distance.Row(c);
    float *       dissent = rows.dissent.Row(c);
    for (Index i = 0; i < count; i += Lanes)
    {
      const Vector doubt = Power(hn::Sub(Get(points.Weights() + i), Get(membership + i)), m); // 0 where absent.
      Put(hn::Mul(doubt, Get(distance + i)), dissent + i);
    }
  }
}

MembershipChange
UpdateMembershipsKernel(const Lattice & points, const std::vector<Link> & links, float m, CMeansRows & rows)
{
  const int clusters = rows.distance.Components();
  Index     margin = 0;
  for (const Link & link : links)
  {
    margin = std::max(margin, link.step);
  }
  if (!links.empty())
  {
    UpdateDissent(points, m, rows);
  }
  Vector largest = Splat(0);
  Vector objective = Splat(0);
  Vector ratio[MaxClusters];
  Vector share[MaxClusters];
  for (Index i = margin, end = points.Count() - margin; i < end; i += Lanes)
  {
    Vector least = Splat(3e38F);
    for (int c = 0; c < clusters; ++c)
    {
      Vector        cost = Get(rows.distance.Row(c) + i);
      const float * dissent = rows.dissent.Row(c) + i;
      for (const Link & link : links)
      {
        cost = hn::MulAdd(Splat(link.weight), Get(dissent + link.step), cost); // D + G, equation 3
      }
      ratio[c] = hn::Max(cost, Splat(1e-30F)); // A point on a centre then belongs to it alone.
      least = hn::Min(least, ratio[c]);
    }
    Vector sum = Splat(0);
    for (int c = 0; c < clusters; ++c)
    {
      ratio[c] = hn::Div(least, ratio[c]);
      share[c] = Power(ratio[c], 1 / (m - 1));
      sum = hn::Add(sum, share[c]);
    }
    const Vector present = Get(points.Weights() + i);
    const Vector norm = hn::Div(present, sum);
    const Vector normPower = Power(norm, m - 1);
    for (int c = 0; c < clusters; ++c)
    {
      const Vector u = hn::Mul(share[c], norm); // Equation 5
      largest = hn::Max(largest, hn::Abs(hn::Sub(u, Get(rows.membership.Row(c) + i))));
      Put(u, rows.membership.Row(c) + i);
      Put(hn::Mul(hn::Mul(u, hn::Max(ratio[c], Splat(1e-15F))), normPower), rows.pull.Row(c) + i); // u · u^(m-1)
    }
    objective = hn::MulAdd(least, normPower, objective);
  }
  return { hn::GetLane(hn::MaxOfLanes(Floats(), largest)), Total(objective) };
}

MembershipChange
UpdateCrispMembershipsKernel(const Lattice & points, CMeansRows & rows)
{
  const int clusters = rows.distance.Components();
  Vector    changes = Splat(0);
  Vector    objective = Splat(0);
  for (Index i = 0, end = points.Count(); i < end; i += Lanes)
  {
    Vector least = Get(rows.distance.Row(0) + i);
    for (int c = 1; c < clusters; ++c)
    {
      least = hn::Min(least, Get(rows.distance.Row(c) + i));
    }
    Vector unclaimed = Get(points.Weights() + i);
    objective = hn::MulAdd(least, unclaimed, objective);
    for (int c = 0; c < clusters; ++c)
    {
      const Vector u = hn::IfThenElseZero(hn::Eq(Get(rows.distance.Row(c) + i), least), unclaimed);
      unclaimed = hn::Sub(unclaimed, u);
      changes = hn::Max(changes, hn::Abs(hn::Sub(u, Get(rows.membership.Row(c) + i))));
      Put(u, rows.membership.Row(c) + i);
      Put(u, rows.pull.Row(c) + i);
    }
  }
  return { hn::GetLane(hn::MaxOfLanes(Floats(), changes)), Total(objective) };
}

void
ComputeTypicalitiesKernel(const Lattice & points, const float * distances, float scale, float q, float * typicalities)
{
  for (Index i = 0, end = points.Count(); i < end; i += Lanes)
  {
    const Vector remoteness = Power(hn::Min(hn::Mul(Splat(scale), Get(distances + i)), Splat(1e37F)), 1 / (q - 1));
    Put(hn::Div(Get(points.Weights() + i), hn::Add(Splat(1), remoteness)), typicalities + i);
  }
}

void
AddTypicalPullKernel(const float * typicalities, Index count, float share, float q, float * pull)
{
  for (Index i = 0; i < count; i += Lanes)
  {
    Put(hn::MulAdd(Splat(share), Power(Get(typicalities + i), q), Get(pull + i)), pull + i);
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(ProjectRowsKernel);
HWY_EXPORT(SumColumnsKernel);
HWY_EXPORT(DotKernel);
HWY_EXPORT(SquaredDistancesKernel);
HWY_EXPORT(UpdateMembershipsKernel);
HWY_EXPORT(UpdateCrispMembershipsKernel);
HWY_EXPORT(ComputeTypicalitiesKernel);
HWY_EXPORT(AddTypicalPullKernel);

void
ProjectRows(const Lattice & input, const Projection & projection, Lattice & output)
{
  HWY_DYNAMIC_DISPATCH(ProjectRowsKernel)(input, projection, output);
}

void
SumColumns(const Plane & values, const Plane & weights, const Box & box, float * sums)
{
  HWY_DYNAMIC_DISPATCH(SumColumnsKernel)(values, weights, box, sums);
}

double
Dot(const float * a, const float * b, Index count)
{
  return HWY_DYNAMIC_DISPATCH(DotKernel)(a, b, count);
}

void
SquaredDistances(const Lattice & points, const std::vector<float> & centres, Lattice & distances)
{
  HWY_DYNAMIC_DISPATCH(SquaredDistancesKernel)(points, centres, distances);
}

MembershipChange
UpdateMemberships(const Lattice & points, const std::vector<Link> & links, float m, CMeansRows & rows)
{
  return HWY_DYNAMIC_DISPATCH(UpdateMembershipsKernel)(points, links, m, rows);
}

MembershipChange
UpdateCrispMemberships(const Lattice & points, CMeansRows & rows)
{
  return HWY_DYNAMIC_DISPATCH(UpdateCrispMembershipsKernel)(points, rows);
}

void
ComputeTypicalities(const Lattice & points, const float * distances, float scale, float q, float * typicalities)
{
  HWY_DYNAMIC_DISPATCH(ComputeTypicalitiesKernel)(points, distances, scale, q, typicalities);
}

void
AddTypicalPull(const float * typicalities, Index count, float share, float q, float * pull)
{
  HWY_DYNAMIC_DISPATCH(AddTypicalPullKernel)(typicalities, count, share, q, pull);
}
} // namespace stackseg
#endif
