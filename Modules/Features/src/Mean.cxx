// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TextureFeatures.h"

namespace stackseg
{
namespace
{
/** The window's mean. */
class Mean : public WindowFeature
{
public:
  using WindowFeature::WindowFeature;

  void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const override
  {
    Average(input, box, outputs[0], scratch);
  }
};
} // namespace

std::unique_ptr<Feature>
NewMean(double scale, const FeatureGrid & grid)
{
  return NewFeature<Mean>(scale, grid);
}
} // namespace stackseg
