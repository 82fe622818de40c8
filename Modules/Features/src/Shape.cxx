// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

namespace stackseg
{
namespace
{
/** The K-distribution's shape v of the window's amplitudes x, as v / (1 + v) = 2 E[x²]² / E[x⁴]. The estimate of v
 *  itself has a pole at Rayleigh speckle and is negative beyond; this form passes through 1 there and ends at 2. */
class Shape : public WindowFeature
{
public:
  using WindowFeature::WindowFeature;

  bool
  NeedsTrueZero() const override
  {
    return true;
  }

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    const Plane power = scratch.TakePlane(Covered(box));
    Multiply(input, input, power.box, power);
    const Plane numerator = Average(power, box, scratch);
    Multiply(numerator, numerator, box, numerator);
    AddScaled(1, numerator, numerator, box, numerator);
    Divide(numerator, AverageSquare(power, box, scratch), 1e-24F, box, outputs[0]);
  }
};
} // namespace

std::unique_ptr<Feature>
NewShape(double scale, const FeatureGrid & grid)
{
  return NewFeature<Shape>(scale, grid);
}
} // namespace stackseg
