// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Lbp.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** How many of the ring's eight voxels are at least the centre, or 9 unless those form one arc. */
HWY_INLINE Vector
Pattern(const float * centre, Index across, Index down)
{
  const Index  ring[8] = { across, across + down, down, down - across, -across, -across - down, -down, across - down };
  const Vector value = Get(centre);
  Vector       previous = hn::IfThenElseZero(hn::Ge(Get(centre + ring[7]), value), Splat(1));
  Vector       ones = Splat(0);
  Vector       changes = Splat(0);
  for (const Index offset : ring)
  {
    const Vector bit = hn::IfThenElseZero(hn::Ge(Get(centre + offset), value), Splat(1));
    ones = hn::Add(ones, bit);
    changes = hn::Add(changes, hn::Abs(hn::Sub(bit, previous)));
    previous = bit;
  }
  return hn::IfThenElse(hn::Gt(changes, Splat(2)), Splat(9), ones);
}

void
MarkPatterns(const Plane & input, const Vec3 & radius, const Box & box, const Plane * outputs)
{
  const Vec3   step{ radius[0], radius[1] * input.rowStride, radius[2] * input.sectionStride };
  const int    rings = radius[2] > 0 ? 3 : 1;
  const Vector share = Splat(1.0F / static_cast<float>(rings));
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      const float * row = input.At(box.lo[0], y, z);
      float *       out[10];
      for (int bin = 0; bin < 10; ++bin)
      {
        out[bin] = outputs[bin].At(box.lo[0], y, z);
      }
      for (Index x = 0; x < box.Size(0); x += Lanes)
      {
        for (int ring = 0; ring < rings; ++ring)
        {
          const Vector pattern = Pattern(row + x, step[ring], step[(ring + 1) % 3]);
          for (int bin = 0; bin < 10; ++bin)
          {
            const Vector mark = hn::IfThenElseZero(hn::Eq(pattern, Splat(static_cast<float>(bin))), share);
            Put(ring == 0 ? mark : hn::Add(mark, Get(out[bin] + x)), out[bin] + x);
          }
        }
      }
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(MarkPatterns);

namespace
{
/** Which of the ten rotation-invariant uniform local binary patterns a voxel has, on a square ring whose radius is the
 *  scale. Averaged over a region, it is that region's histogram. In 3D, the three orthogonal rings count a third each.
 */
class Lbp : public Feature
{
public:
  Lbp(double scale, const FeatureGrid & grid)
    : m_Radius(InVoxels(scale, grid, 1))
  {}

  int
  Components() const override
  {
    return 10;
  }

  Vec3
  Radius() const override
  {
    return m_Radius;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena &) const override
  {
    HWY_DYNAMIC_DISPATCH(MarkPatterns)(input, m_Radius, box, outputs);
  }

private:
  Vec3 m_Radius;
};
} // namespace

std::unique_ptr<Feature>
NewLbp(double scale, const FeatureGrid & grid)
{
  return NewFeature<Lbp>(scale, grid);
}
} // namespace stackseg
#endif
