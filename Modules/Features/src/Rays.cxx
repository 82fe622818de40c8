// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Rays.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Rays.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** `offsets` has `points` for each line; the opposite ray has their negatives. VPoints repeats a small number, or is 0.
 */
template <Index VPoints>
void
RaysOfRow(const float * in, const std::vector<Index> & offsets, Index points, Index width, float * const * out)
{
  points = VPoints > 0 ? VPoints : points;
  const Index * const end = offsets.data() + offsets.size();
  for (Index x = 0; x < width; x += Lanes, in += Lanes)
  {
    Vector highs[3] = { Splat(-1e30F), Splat(-1e30F), Splat(-1e30F) };
    Vector lows[3] = { Splat(1e30F), Splat(1e30F), Splat(1e30F) };
    for (const Index * line = offsets.data(); line != end; line += points)
    {
      Vector ahead = Get(in + line[0]);
      Vector behind = Get(in - line[0]);
      for (Index i = 1; i < points; ++i)
      {
        ahead = ahead + Get(in + line[i]);
        behind = behind + Get(in - line[i]);
      }
      const Vector brighter = hn::Max(ahead, behind);
      const Vector darker = hn::Min(ahead, behind);
      highs[0] = hn::Max(highs[0], ahead + behind);
      lows[0] = hn::Min(lows[0], ahead + behind);
      highs[1] = hn::Max(highs[1], darker);
      lows[1] = hn::Min(lows[1], brighter);
      highs[2] = hn::Max(highs[2], brighter);
      lows[2] = hn::Min(lows[2], darker);
    }
    for (int i = 0; i < 3; ++i)
    {
      const Vector share = Splat((i == 0 ? 0.5F : 1.0F) / points);
      Put(highs[i] * share, out[2 * i] + x);
      Put(lows[i] * share, out[2 * i + 1] + x);
    }
  }
}
void
RaysKernel(const float * in, const std::vector<Index> & offsets, Index points, Index width, float * const * out)
{
  (points == 2 ? RaysOfRow<2> : points == 3 ? RaysOfRow<3> : RaysOfRow<0>)(in, offsets, points, width, out);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(RaysKernel);

namespace
{
using Direction = std::array<double, 3>;

/** One of each opposite pair: every 22.5° in a plane; in space, to the 26 neighbours. */
std::vector<Direction>
Lines(int dimensions)
{
  if (dimensions == 2)
  {
    const double c = 0.92387953;
    const double s = 0.38268343;
    return {
      { 1, 0, 0 }, { c, s, 0 }, { 1, 1, 0 }, { s, c, 0 }, { 0, 1, 0 }, { -s, c, 0 }, { -1, 1, 0 }, { -c, s, 0 }
    };
  }
  std::vector<Direction> lines;
  for (int i = 14; i < 27; ++i)
  {
    const std::array<int, 3> step{ i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1 };
    lines.push_back({ double(step[0]), double(step[1]), double(step[2]) });
  }
  return lines;
}

class Rays : public Feature
{
public:
  Rays(double length, const FeatureGrid & grid)
    : m_Points(static_cast<Index>(std::ceil(length / 2)))
  {
    for (const Direction & line : Lines(grid.dimensions))
    {
      for (Index i = 1; i <= m_Points; ++i)
      {
        const double distance = length * i / m_Points / std::hypot(line[0], line[1], line[2]);
        Vec3 &       tap = m_Taps.emplace_back();
        for (int axis = 0; axis < 3; ++axis)
        {
          tap[axis] = std::llround(distance * line[axis] / grid.step[axis]);
          m_Reach[axis] = std::max(m_Reach[axis], std::abs(tap[axis]));
        }
      }
    }
  }

  int
  Components() const override
  {
    return 6;
  }

  Vec3
  Radius() const override
  {
    return m_Reach;
  }

  bool
  IsIsotropic() const override
  {
    return true;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena &) const override
  {
    std::vector<Index> offsets;
    offsets.reserve(m_Taps.size());
    for (const Vec3 & tap : m_Taps)
    {
      offsets.push_back(tap[0] + tap[1] * input.rowStride + tap[2] * input.sectionStride);
    }
    ForEachRow(box, [&](Index y, Index z) {
      std::array<float *, 6> rows{};
      std::transform(
        outputs, outputs + 6, rows.begin(), [&](const Plane & plane) { return plane.At(box.lo[0], y, z); });
      HWY_DYNAMIC_DISPATCH(RaysKernel)(input.At(box.lo[0], y, z), offsets, m_Points, box.Size(0), rows.data());
    });
  }

private:
  Index m_Points;

  std::vector<Vec3> m_Taps;
  Vec3              m_Reach{};
};
} // namespace

std::unique_ptr<Feature>
NewRays(double length, const FeatureGrid & grid)
{
  return std::make_unique<Rays>(length, grid);
}
} // namespace stackseg
#endif
