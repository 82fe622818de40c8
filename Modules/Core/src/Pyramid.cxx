// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Pyramid.h"

#include <functional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Pyramid.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Plain loops, which the compiler vectorises for each target. */
template <typename TJoin>
void
PoolRows(const Plane & fine, int dimensions, const Box & box, const Plane & coarse, float factor, TJoin join)
{
  const Index width = box.Size(0);
  ForEachRow(box, [&](Index y, Index z) HWY_ATTR {
    float * __restrict out = coarse.At(box.lo[0], y, z);
    const float * first = fine.At(2 * box.lo[0], 2 * y, dimensions == 3 ? 2 * z : z);
    const auto    square = [join, down = fine.rowStride](const float * at)
                             HWY_ATTR { return join(join(at[0], at[down]), join(at[1], at[down + 1])); };
    if (dimensions == 2)
    {
      for (Index x = 0; x < width; ++x)
      {
        out[x] = square(first + 2 * x) * factor;
      }
    }
    else
    {
      for (Index x = 0; x < width; ++x)
      {
        out[x] = join(square(first + 2 * x), square(first + 2 * x + fine.sectionStride)) * factor;
      }
    }
  });
}

void
PoolKernel(const Plane & fine, int dimensions, Pyramid::Pooling pooling, const Box & box, const Plane & coarse)
{
  if (pooling == Pyramid::Pooling::Mean)
  {
    PoolRows(fine, dimensions, box, coarse, dimensions == 3 ? 0.125F : 0.25F, std::plus<>());
  }
  else
  {
    PoolRows(fine, dimensions, box, coarse, 1, [](float a, float b) { return a > b ? a : b; });
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(PoolKernel);

Box
Pyramid::Coarser(const Box & box, int levels) const
{
  const Vec3 last = Coarser(Vec3{ box.hi[0] - 1, box.hi[1] - 1, box.hi[2] - 1 }, levels);
  return { Coarser(box.lo, levels), { last[0] + 1, last[1] + 1, last[2] + 1 } };
}

void
Pyramid::Pool(const Plane & fine, Pooling pooling, const Box & box, const Plane & coarse) const
{
  HWY_DYNAMIC_DISPATCH(PoolKernel)(fine, dimensions, pooling, box, coarse);
}

void
Pyramid::Repeat(const Plane & coarse, int levels, const Box & box, const Plane & fine) const
{
  ForEachRow(box, [&](Index y, Index z) {
    const Vec3    start = Coarser(Vec3{ box.lo[0], y, z }, levels);
    const float * in = coarse.At(start[0], start[1], start[2]);
    float *       out = fine.At(box.lo[0], y, z);
    for (Index x = box.lo[0]; x < box.hi[0]; ++x)
    {
      *out++ = in[(x >> levels) - start[0]];
    }
  });
}
} // namespace stackseg
#endif
