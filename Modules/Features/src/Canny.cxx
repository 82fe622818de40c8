// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "DescriptorFeatures.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Canny.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
void
SquaredSlopes(const Plane & smooth, const std::array<float, 2> & factors, const Plane & output)
{
  const auto formula = [factors](Vector left, Vector right, Vector up, Vector down) HWY_ATTR {
    const Vector x = hn::Mul(hn::Sub(right, left), Splat(factors[0]));
    const Vector y = hn::Mul(hn::Sub(down, up), Splat(factors[1]));
    return hn::MulAdd(x, x, hn::Mul(y, y));
  };
  MapPlanes(output.box,
            output,
            formula,
            Shifted(smooth, { -1, 0, 0 }),
            Shifted(smooth, { 1, 0, 0 }),
            Shifted(smooth, { 0, -1, 0 }),
            Shifted(smooth, { 0, 1, 0 }));
}

/** Marks the voxels that are steeper than both neighbours along the gradient, if they pass the low threshold (`weak`)
 *  or the high one (`strong`). The two share one box. */
void
MarkCrests(const Plane & smooth, const Plane & squaredSlopes, const Plane & weak, const Plane & strong)
{
  // A step of height h gives a slope of 0.4 h, so these are steps of about 0.4 and 0.75 of the image's spread.
  constexpr float Low = 0.15F;
  constexpr float High = 0.3F;
  const Vector    eighthTurn = Splat(0.41421356F); // tan 22.5°
  const Box &     box = weak.box;
  const Index     down = squaredSlopes.rowStride;
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      for (Index x = box.lo[0]; x < box.hi[0]; x += Lanes)
      {
        const float * value = smooth.At(x, y, z);
        const float * slope = squaredSlopes.At(x, y, z);
        const Vector  dx = hn::Sub(Get(value + 1), Get(value - 1));
        const Vector  dy = hn::Sub(Get(value + smooth.rowStride), Get(value - smooth.rowStride));
        const auto    isLevel = hn::Le(hn::Abs(dy), hn::Mul(hn::Abs(dx), eighthTurn));
        const auto    isUpright = hn::Le(hn::Abs(dx), hn::Mul(hn::Abs(dy), eighthTurn));
        const auto    isFalling = hn::Gt(hn::Mul(dx, dy), Splat(0));
        const auto    neighbour = [&](Index side) HWY_ATTR {
          const Vector diagonal =
            hn::IfThenElse(isFalling, Get(slope + side * (down + 1)), Get(slope + side * (down - 1)));
          return hn::IfThenElse(
            isLevel, Get(slope + side), hn::IfThenElse(isUpright, Get(slope + side * down), diagonal));
        };
        const auto   isCrest = hn::And(hn::Gt(Get(slope), neighbour(-1)), hn::Ge(Get(slope), neighbour(1)));
        const Vector crest = hn::IfThenElseZero(isCrest, Get(slope));
        Put(hn::IfThenElseZero(hn::Gt(crest, Splat(Low * Low)), Splat(1)), weak.At(x, y, z));
        Put(hn::IfThenElseZero(hn::Gt(crest, Splat(High * High)), Splat(1)), strong.At(x, y, z));
      }
    }
  }
}

/** One step of hysteresis: the weak voxels that are edges or touch one. */
void
ExtendEdges(const Plane & edges, const Plane & weak, const Box & box, const Plane & output)
{
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      for (Index x = box.lo[0]; x < box.hi[0]; x += Lanes)
      {
        Vector touched = Splat(0);
        for (Index dy = -1; dy <= 1; ++dy)
        {
          const float * row = edges.At(x, y + dy, z);
          touched = hn::Max(hn::Max(touched, Get(row)), hn::Max(Get(row - 1), Get(row + 1)));
        }
        Put(hn::Min(touched, Get(weak.At(x, y, z))), output.At(x, y, z));
      }
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(SquaredSlopes);
HWY_EXPORT(MarkCrests);
HWY_EXPORT(ExtendEdges);

namespace
{
/** Canny follows weak edges without end, which would leave no finite halo. */
constexpr Index HysteresisSteps = 4;

/** The edges, and their density under the same Gaussian, doubled so that it is about a half on a straight edge. */
class Canny : public Feature
{
public:
  Canny(double scale, const FeatureGrid & grid)
    : m_Detector(scale, grid)
  {}

  int
  Components() const override
  {
    return 2;
  }

  Vec3
  Radius() const override
  {
    const Vec3 bell = RadiusOf(m_Detector.Smoothing());
    return SumOfRadii(SumOfRadii(bell, bell), CannyDetector::Reach());
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const SeparableKernel & bell = m_Detector.Smoothing();
    const Plane             edges = scratch.TakePlane(Grow(box, RadiusOf(bell)));
    const Plane             smooth = scratch.TakePlane(Grow(edges.box, CannyDetector::Reach()));
    Correlate(input, bell, smooth.box, smooth, scratch);
    m_Detector.Detect(smooth, edges.box, edges, scratch);
    Copy(edges, outputs[0], box);
    Correlate(edges, bell, box, outputs[1], scratch);
    AddScaled(1, outputs[1], outputs[1], box, outputs[1]);
  }

private:
  CannyDetector m_Detector;
};
} // namespace

CannyDetector::CannyDetector(double sigma, const FeatureGrid & grid)
  : m_Smoothing(GaussianKernel(sigma, WithinSections(grid)))
  , m_SlopeFactors{ static_cast<float>(0.5 * sigma / grid.step[0]), static_cast<float>(0.5 * sigma / grid.step[1]) }
{}

Vec3
CannyDetector::Reach()
{
  return { HysteresisSteps + 2, HysteresisSteps + 2, 0 };
}

void
CannyDetector::Detect(const Plane & smooth, const Box & box, const Plane & edges, Arena & scratch) const
{
  const Arena::Scope scope(scratch);
  const auto         grown = [&](Index margin) { return Grow(box, { margin, margin, 0 }); };
  const Plane        weak = scratch.TakePlane(grown(HysteresisSteps));
  Plane              strong = scratch.TakePlane(weak.box);
  Plane              spare = scratch.TakePlane(grown(HysteresisSteps + 1));
  HWY_DYNAMIC_DISPATCH(SquaredSlopes)(smooth, m_SlopeFactors, spare);
  HWY_DYNAMIC_DISPATCH(MarkCrests)(smooth, spare, weak, strong);
  for (Index margin = HysteresisSteps - 1; margin >= 0; --margin)
  {
    HWY_DYNAMIC_DISPATCH(ExtendEdges)(strong, weak, grown(margin), margin == 0 ? edges : spare);
    std::swap(strong, spare);
  }
}

std::unique_ptr<Feature>
NewCanny(double scale, const FeatureGrid & grid)
{
  return NewFeature<Canny>(scale, grid);
}
} // namespace stackseg
#endif
