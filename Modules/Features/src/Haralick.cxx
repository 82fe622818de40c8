// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Haralick.h"

#include "TextureFeatures.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Haralick.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Levels run from -GreyLevels / 2, which keeps their squares small. */
void
Quantise(const Plane & input, const Plane & levels)
{
  const auto level = [](Vector value) HWY_ATTR {
    return hn::Min(hn::Max(hn::Floor(hn::Add(value, value)), Splat(GreyLevels * -0.5F)), Splat(GreyLevels * 0.5F - 1));
  };
  MapPlanes(levels.box, levels, level, input);
}

/** Averages term(i, j) over each voxel's pairs with its next neighbour along each axis. */
template <typename TTerm>
HWY_INLINE void
AverageOverAxes(const Plane & levels, int dimensions, const Plane & output, const TTerm & term)
{
  const auto planar = [&](Vector i, Vector x, Vector y)
                        HWY_ATTR { return hn::Mul(hn::Add(term(i, x), term(i, y)), Splat(0.5F)); };
  const auto solid = [&](Vector i, Vector x, Vector y, Vector z) HWY_ATTR {
    return hn::Mul(hn::Add(hn::Add(term(i, x), term(i, y)), term(i, z)), Splat(1.0F / 3));
  };
  const Plane right = Shifted(levels, { 1, 0, 0 });
  const Plane below = Shifted(levels, { 0, 1, 0 });
  if (dimensions == 2)
  {
    MapPlanes(output.box, output, planar, levels, right, below);
  }
  else
  {
    MapPlanes(output.box, output, solid, levels, right, below, Shifted(levels, { 0, 0, 1 }));
  }
}

void
PairTerms(const Plane & levels, int dimensions, PairTerm term, const Plane & output)
{
  const auto squaredDifference = [](Vector i, Vector j) HWY_ATTR { return hn::Mul(hn::Sub(i, j), hn::Sub(i, j)); };
  switch (term)
  {
    case PairTerm::SquaredDifference:
      return AverageOverAxes(levels, dimensions, output, squaredDifference);
    case PairTerm::Closeness:
      return AverageOverAxes(levels, dimensions, output, [&](Vector i, Vector j) HWY_ATTR {
        return hn::Div(Splat(1), hn::Add(Splat(1), squaredDifference(i, j)));
      });
    case PairTerm::Mean:
      return AverageOverAxes(
        levels, dimensions, output, [](Vector i, Vector j) HWY_ATTR { return hn::Mul(hn::Add(i, j), Splat(0.5F)); });
    case PairTerm::MeanSquare:
      return AverageOverAxes(levels, dimensions, output, [](Vector i, Vector j) HWY_ATTR {
        return hn::Mul(hn::MulAdd(i, i, hn::Mul(j, j)), Splat(0.5F));
      });
  }
}

/** The share of each voxel's pairs whose levels are `low` and `high`, in either order. */
void
MarkPairs(const Plane & levels, int dimensions, float low, float high, const Plane & output)
{
  AverageOverAxes(levels, dimensions, output, [low, high](Vector i, Vector j) HWY_ATTR {
    return hn::IfThenElseZero(hn::And(hn::Eq(hn::Min(i, j), Splat(low)), hn::Eq(hn::Max(i, j), Splat(high))), Splat(1));
  });
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(Quantise);
HWY_EXPORT(PairTerms);
HWY_EXPORT(MarkPairs);

namespace
{
/** A statistic of the window's symmetric grey-level co-occurrence matrix P, pooled over the axes. All but energy are
 *  averages over pairs, so the matrix itself is never built. */
class Haralick : public WindowFeature
{
public:
  using WindowFeature::WindowFeature;

  Vec3
  Radius() const override
  {
    return RadiusWithNeighbours();
  }

protected:
  Plane
  Levels(const Plane & input, const Box & box, Arena & scratch) const
  {
    const Plane levels = scratch.TakePlane(Grow(box, Radius()));
    HWY_DYNAMIC_DISPATCH(Quantise)(input, levels);
    return levels;
  }

  /** The sum of P(i, j) · term(i, j). */
  Plane
  Expect(PairTerm term, const Plane & levels, const Box & box, Arena & scratch) const
  {
    const Plane terms = scratch.TakePlane(Covered(box));
    HWY_DYNAMIC_DISPATCH(PairTerms)(levels, Grid().dimensions, term, terms);
    return Average(terms, box, scratch);
  }
};

/** Contrast is the sum of P(i, j) (i - j)², and homogeneity that of P(i, j) / (1 + (i - j)²). */
template <PairTerm VTerm>
class Expectation : public Haralick
{
public:
  using Haralick::Haralick;

  float
  LogFloor() const override
  {
    return VTerm == PairTerm::SquaredDifference ? 0.1F : 0;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    Copy(Expect(VTerm, Levels(input, box, scratch), box, scratch), outputs[0], box);
  }
};

/** The correlation of i and j, which for a symmetric P is 1 - contrast / (2 variance). A flat window has 1. */
class Correlation : public Haralick
{
public:
  using Haralick::Haralick;

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane levels = Levels(input, box, scratch);
    const Plane variance = Expect(PairTerm::MeanSquare, levels, box, scratch);
    VarianceFromMoments(Expect(PairTerm::Mean, levels, box, scratch), variance, box, variance);
    const Plane ratio = Expect(PairTerm::SquaredDifference, levels, box, scratch);
    Divide(ratio, variance, 1e-5F, box, ratio);
    Fill(outputs[0], box, 1);
    AddScaled(-0.5F, ratio, outputs[0], box, outputs[0]);
  }
};

/** The sum of P(i, j)², the angular second moment. */
class Energy : public Haralick
{
public:
  using Haralick::Haralick;

  float
  LogFloor() const override
  {
    return 1e-3F;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane levels = Levels(input, box, scratch);
    const Plane marks = scratch.TakePlane(Covered(box));
    const Plane share = scratch.TakePlane(box);
    Fill(outputs[0], box, 0);
    for (int low = -GreyLevels / 2; low < GreyLevels / 2; ++low)
    {
      for (int high = low; high < GreyLevels / 2; ++high)
      {
        HWY_DYNAMIC_DISPATCH(MarkPairs)(
          levels, Grid().dimensions, static_cast<float>(low), static_cast<float>(high), marks);
        Average(marks, box, share, scratch);
        Multiply(share, share, box, share);
        AddScaled(low == high ? 1 : 0.5F, share, outputs[0], box, outputs[0]); // Off the diagonal, two entries of half.
      }
    }
  }
};
} // namespace

std::unique_ptr<Feature>
NewContrast(double scale, const FeatureGrid & grid)
{
  return NewFeature<Expectation<PairTerm::SquaredDifference>>(scale, grid);
}

std::unique_ptr<Feature>
NewHomogeneity(double scale, const FeatureGrid & grid)
{
  return NewFeature<Expectation<PairTerm::Closeness>>(scale, grid);
}

std::unique_ptr<Feature>
NewCorrelation(double scale, const FeatureGrid & grid)
{
  return NewFeature<Correlation>(scale, grid);
}

std::unique_ptr<Feature>
NewEnergy(double scale, const FeatureGrid & grid)
{
  return NewFeature<Energy>(scale, grid);
}
} // namespace stackseg
#endif
