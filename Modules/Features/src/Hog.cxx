// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Hog.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Each voxel gives its gradient's length to the bin whose direction is nearest. The bins share one box. */
void
VoteForOrientations(const Plane &                  input,
                    const FeatureGrid &            grid,
                    const std::vector<Direction> & directions,
                    const Plane *                  votes)
{
  const Box & box = votes[0].box;
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      const float * row = input.At(box.lo[0], y, z);
      const Index   start = votes[0].At(box.lo[0], y, z) - votes[0].data;
      for (Index x = 0; x < box.Size(0); x += Lanes)
      {
        Vector slope[3] = { Splat(0), Splat(0), Splat(0) };
        Vector squaredLength = Splat(0);
        for (int axis = 0; axis < grid.dimensions; ++axis)
        {
          const Vector rise = hn::Sub(Get(row + x + input.Stride(axis)), Get(row + x - input.Stride(axis)));
          slope[axis] = hn::Mul(rise, Splat(static_cast<float>(0.5 / grid.step[axis])));
          squaredLength = hn::MulAdd(slope[axis], slope[axis], squaredLength);
        }
        Vector best = Splat(-1);
        Vector nearest = Splat(0);
        for (std::size_t bin = 0; bin < directions.size(); ++bin)
        {
          Vector along = Splat(0);
          for (int axis = 0; axis < 3; ++axis)
          {
            along = hn::MulAdd(slope[axis], Splat(static_cast<float>(directions[bin][axis])), along);
          }
          nearest = hn::IfThenElse(hn::Gt(hn::Abs(along), best), Splat(static_cast<float>(bin)), nearest);
          best = hn::Max(best, hn::Abs(along));
        }
        const Vector length = hn::Sqrt(squaredLength);
        for (std::size_t bin = 0; bin < directions.size(); ++bin)
        {
          Put(hn::IfThenElseZero(hn::Eq(nearest, Splat(static_cast<float>(bin))), length), votes[bin].data + start + x);
        }
      }
    }
  }
}

void
NormaliseHistograms(const Plane * bins, int count, const Box & box, const Plane & norm)
{
  Fill(norm, box, FaintAmplitude * FaintAmplitude);
  for (int bin = 0; bin < count; ++bin)
  {
    MapPlanes(
      box, norm, [](Vector value, Vector sum) HWY_ATTR { return hn::MulAdd(value, value, sum); }, bins[bin], norm);
  }
  MapPlanes(box, norm, [](Vector sum) HWY_ATTR { return hn::Div(Splat(1), hn::Sqrt(sum)); }, norm);
  for (int bin = 0; bin < count; ++bin)
  {
    Multiply(bins[bin], norm, box, bins[bin]);
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(VoteForOrientations);
HWY_EXPORT(NormaliseHistograms);

namespace
{
/** The window's histogram of unsigned gradient orientations, in eight bins (nine in 3D), scaled to length one. */
class Hog : public WindowFeature
{
public:
  using WindowFeature::WindowFeature;

  int
  Components() const override
  {
    return static_cast<int>(m_Directions.size());
  }

  Vec3
  Radius() const override
  {
    return RadiusWithNeighbours();
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    std::vector<Plane> votes(Components());
    std::generate(votes.begin(), votes.end(), [&] { return scratch.TakePlane(Covered(box)); });
    HWY_DYNAMIC_DISPATCH(VoteForOrientations)(input, Grid(), m_Directions, votes.data());
    for (int bin = 0; bin < Components(); ++bin)
    {
      Average(votes[bin], box, outputs[bin], scratch);
    }
    HWY_DYNAMIC_DISPATCH(NormaliseHistograms)(outputs, Components(), box, votes[0]);
  }

private:
  std::vector<Direction> m_Directions = Orientations(Grid(), 8);
};
} // namespace

std::unique_ptr<Feature>
NewHog(double scale, const FeatureGrid & grid)
{
  return NewFeature<Hog>(scale, grid);
}
} // namespace stackseg
#endif
