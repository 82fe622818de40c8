// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "PhaseKernels.h"

#include "stackseg/CMeans.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "PhaseKernels.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** The same plane, in which each position holds the value from `step` further along the axis. */
HWY_INLINE Plane
Shifted(Plane plane, int axis, Index step)
{
  plane.data += step * plane.Stride(axis);
  return plane;
}

HWY_INLINE Vector
ZeroOutside(Vector inside, Vector values)
{
  return hn::IfThenElseZero(hn::Gt(inside, Splat(0)), values);
}

void
UnshadeRowKernel(const float *   polynomials,
                 Index           stride,
                 const float *   factors,
                 const Shading & shading,
                 Index           count,
                 float *         values)
{
  for (Index x = 0; x < count; x += Lanes)
  {
    Vector field = Splat(0);
    for (int i = 0; i <= Shading::Degree; ++i)
    {
      field = hn::MulAdd(Splat(factors[i]), Get(polynomials + i * stride + x), field);
    }
    const Vector gain = hn::Max(hn::MulAdd(Splat(shading.slope), field, Splat(1)), Splat(Shading::LeastGain));
    Put(hn::Div(hn::NegMulAdd(Splat(shading.offset), field, Get(values + x)), gain), values + x);
  }
}

void
ScaleKernel(const Plane & seen, float gain, const Box & box, const Plane & values)
{
  MapPlanes(box, values, [gain](Vector value) HWY_ATTR { return hn::Mul(value, Splat(gain)); }, seen);
}

void
SquaredDistanceKernel(const Planes & channels, const float * centre, const Box & box, const Plane & distance)
{
  for (std::size_t k = 0; k < channels.size(); ++k)
  {
    const auto add = [first = k == 0, level = centre[k]](Vector value, Vector sum) HWY_ATTR {
      const Vector difference = hn::Sub(value, Splat(level));
      return hn::MulAdd(difference, difference, first ? Splat(0) : sum);
    };
    MapPlanes(box, distance, add, channels[k], distance);
  }
}

void
UpdateDissentKernel(const Planes & distances,
                    const Planes & neighbours,
                    float          weight,
                    const Plane &  inside,
                    const Box &    box,
                    const Planes & dissent)
{
  const auto  clusters = static_cast<int>(distances.size());
  const Index width = box.Size(0);
  Vector      nearness[MaxClusters];
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      const float * present = inside.At(box.lo[0], y, z);
      const Index   start = distances[0].At(box.lo[0], y, z) - distances[0].data; // All have one layout.
      for (Index x = 0, i = start; x < width; x += Lanes, i += Lanes)
      {
        Vector sum = Splat(0);
        for (int c = 0; c < clusters; ++c)
        {
          Vector cost = Get(distances[c].data + i);
          cost = weight > 0 ? hn::MulAdd(Splat(weight), Get(neighbours[c].data + i), cost) : cost;
          nearness[c] = hn::Div(Splat(1), hn::Max(cost, Splat(1e-20F)));
          sum = hn::Add(sum, nearness[c]);
        }
        const Vector norm = hn::Div(Splat(1), sum);
        for (int c = 0; c < clusters; ++c)
        {
          const Vector doubt = hn::Sub(Splat(1), hn::Mul(nearness[c], norm));
          Put(ZeroOutside(Get(present + x), hn::Mul(doubt, doubt)), dissent[c].data + i);
        }
      }
    }
  }
}

void
CheapestInRowKernel(const Planes & costs, const Plane & inside, const Vec3 & start, Index count, std::uint8_t * labels)
{
  const hn::Rebind<std::int32_t, Floats> integers;
  const hn::Rebind<std::uint8_t, Floats> bytes;
  const float *                          present = inside.At(start[0], start[1], start[2]);
  const Index                            first = costs[0].At(start[0], start[1], start[2]) - costs[0].data;
  for (Index x = 0; x < count; x += Lanes)
  {
    Vector least = Get(costs[0].data + first + x);
    Vector label = Splat(1);
    for (std::size_t c = 1; c < costs.size(); ++c)
    {
      const Vector cost = Get(costs[c].data + first + x);
      label = hn::IfThenElse(hn::Lt(cost, least), Splat(static_cast<float>(c + 1)), label);
      least = hn::Min(cost, least);
    }
    hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(integers, ZeroOutside(Get(present + x), label))), bytes, labels + x);
  }
}

void
AddSquaredGradientKernel(const Plane & values, const Box & box, const Plane & sum)
{
  const auto add = [](Vector ahead, Vector behind, Vector before) HWY_ATTR {
    const Vector slope = hn::Mul(hn::Sub(ahead, behind), Splat(0.5F));
    return hn::MulAdd(slope, slope, before);
  };
  for (int axis = 0; axis < 2; ++axis)
  {
    MapPlanes(box, sum, add, Shifted(values, axis, 1), Shifted(values, axis, -1), sum);
  }
}

void
ConductanceKernel(const Plane & squaredGradient, float edge, const Plane & inside, const Box & box, const Plane & open)
{
  const auto conduct = [scale = 1 / std::max(edge * edge, 1e-30F)](Vector squared, Vector present) HWY_ATTR {
    const Vector ratio = hn::Min(hn::Mul(squared, Splat(scale)), Splat(2));
    return ZeroOutside(present, hn::Max(hn::NegMulAdd(hn::Mul(ratio, ratio), Splat(0.5F), Splat(1)), Splat(0)));
  };
  MapPlanes(box, open, conduct, squaredGradient, inside);
}

void
JoinLinksKernel(const Plane & parts, int axis, Index step, const Box & box, const Plane & links)
{
  const auto join = [](Vector one, Vector other) HWY_ATTR {
    const Vector both = hn::Mul(one, other);
    return hn::IfThenElseZero(hn::Gt(both, Splat(1e-4F)), both); // Keeps clear of subnormals.
  };
  MapPlanes(box, links, join, parts, Shifted(parts, axis, step));
}

void
DiffuseKernel(const Plane & values, const Plane & links, int axis, Index step, const Box & box, const Plane & output)
{
  const auto diffuse = [](Vector own, Vector ahead, Vector behind, Vector forward, Vector back) HWY_ATTR {
    const Vector flow = hn::MulAdd(forward, hn::Sub(ahead, own), hn::Mul(back, hn::Sub(behind, own)));
    return hn::MulAdd(flow, Splat(1.0F / 3), own);
  };
  MapPlanes(box,
            output,
            diffuse,
            values,
            Shifted(values, axis, step),
            Shifted(values, axis, -step),
            links,
            Shifted(links, axis, -step));
}

void
MoveTowardsKernel(const Plane & target, float limit, const Box & box, const Plane & values)
{
  const auto move = [limit](Vector to, Vector from) HWY_ATTR {
    return hn::Min(hn::Max(to, hn::Sub(from, Splat(limit))), hn::Add(from, Splat(limit)));
  };
  MapPlanes(box, values, move, target, values);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(UnshadeRowKernel);
HWY_EXPORT(ScaleKernel);
HWY_EXPORT(SquaredDistanceKernel);
HWY_EXPORT(UpdateDissentKernel);
HWY_EXPORT(CheapestInRowKernel);
HWY_EXPORT(AddSquaredGradientKernel);
HWY_EXPORT(ConductanceKernel);
HWY_EXPORT(JoinLinksKernel);
HWY_EXPORT(DiffuseKernel);
HWY_EXPORT(MoveTowardsKernel);

void
ScaleAndUnshade(const Plane &   seen,
                float           gain,
                const Shading * shading,
                const Vec3 &    imageSize,
                const Box &     box,
                const Plane &   values,
                Arena &         scratch)
{
  HWY_DYNAMIC_DISPATCH(ScaleKernel)(seen, gain, box, values);
  if (!shading)
  {
    return;
  }
  const Arena::Scope scope(scratch);
  const Plane        alongX = scratch.TakePlane(Box::OfSize({ box.Size(0), Shading::Degree + 1, 1 }));
  for (Index x = 0; x < box.Size(0); ++x)
  {
    const Shading::Polynomials polynomials = Shading::Legendre(box.lo[0] + x, imageSize[0]);
    for (int i = 0; i <= Shading::Degree; ++i)
    {
      *alongX.At(x, i, 0) = polynomials[i];
    }
  }
  ForEachRow(box, [&](Index y, Index z) {
    const Shading::Polynomials factors = shading->InRow(y, z, imageSize);
    HWY_DYNAMIC_DISPATCH(UnshadeRowKernel)
    (alongX.data, alongX.rowStride, factors.data(), *shading, box.Size(0), values.At(box.lo[0], y, z));
  });
}

void
SquaredDistance(const Planes & channels, const float * centre, const Box & box, const Plane & distance)
{
  HWY_DYNAMIC_DISPATCH(SquaredDistanceKernel)(channels, centre, box, distance);
}

void
UpdateDissent(const Planes & distances,
              const Planes & neighbours,
              float          weight,
              const Plane &  inside,
              const Box &    box,
              const Planes & dissent)
{
  HWY_DYNAMIC_DISPATCH(UpdateDissentKernel)(distances, neighbours, weight, inside, box, dissent);
}

void
CheapestInRow(const Planes & costs, const Plane & inside, const Vec3 & start, Index count, std::uint8_t * labels)
{
  HWY_DYNAMIC_DISPATCH(CheapestInRowKernel)(costs, inside, start, count, labels);
}

void
AddSquaredGradient(const Plane & values, const Box & box, const Plane & sum)
{
  HWY_DYNAMIC_DISPATCH(AddSquaredGradientKernel)(values, box, sum);
}

void
Conductance(const Plane & squaredGradient, float edge, const Plane & inside, const Box & box, const Plane & open)
{
  HWY_DYNAMIC_DISPATCH(ConductanceKernel)(squaredGradient, edge, inside, box, open);
}

void
JoinLinks(const Plane & parts, int axis, Index step, const Box & box, const Plane & links)
{
  HWY_DYNAMIC_DISPATCH(JoinLinksKernel)(parts, axis, step, box, links);
}

void
Diffuse(const Plane & values, const Plane & links, int axis, Index step, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(DiffuseKernel)(values, links, axis, step, box, output);
}

void
MoveTowards(const Plane & target, float limit, const Box & box, const Plane & values)
{
  HWY_DYNAMIC_DISPATCH(MoveTowardsKernel)(target, limit, box, values);
}
} // namespace stackseg
#endif
