// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TextureFeatures_h
#define stackseg_TextureFeatures_h

#include "stackseg/Convolution.h"
#include "stackseg/PlaneMath.h"

namespace stackseg
{
/** For LogFloor(): amplitudes below a fiftieth of the image's spread are mostly rounding. */
constexpr float FaintAmplitude = 0.02F;

using Direction = std::array<double, 3>;

/** Unit vectors that cover all orientations: `planarCount` even turns from x towards y, or in 3D the three axes and
 *  then the two diagonals of the xy, xz and yz planes. */
std::vector<Direction>
Orientations(const FeatureGrid & grid, int planarCount);

/** A distance as a whole number of voxels along each axis of the grid, at least `least`. */
Vec3
InVoxels(double distance, const FeatureGrid & grid, Index least);

/** The same values, addressed so that At(p) is the original's At(p + offset). */
Plane
Shifted(Plane plane, const Vec3 & offset);

/** A statistic of the box-shaped window whose radius is the feature's scale. */
class WindowFeature : public Feature
{
public:
  WindowFeature(double scale, const FeatureGrid & grid);

  int
  Components() const override
  {
    return 1;
  }

  Vec3
  Radius() const override
  {
    return RadiusOf(m_Window);
  }

protected:
  /** Averages a plane that covers Covered(box) over the window around each voxel of the box. */
  void
  Average(const Plane & values, const Box & box, const Plane & output, Arena & scratch) const
  {
    Correlate(values, m_Window, box, output, scratch);
  }

  Plane
  Average(const Plane & values, const Box & box, Arena & scratch) const;

  Plane
  AverageSquare(const Plane & values, const Box & box, Arena & scratch) const;

  Box
  Covered(const Box & box) const
  {
    return Grow(box, RadiusOf(m_Window));
  }

  /** The radius of a window of values that each look one voxel further. */
  Vec3
  RadiusWithNeighbours() const;

  const FeatureGrid &
  Grid() const
  {
    return m_Grid;
  }

private:
  FeatureGrid     m_Grid;
  SeparableKernel m_Window;
};

using FeatureMaker = std::unique_ptr<Feature>(double scale, const FeatureGrid & grid);

FeatureMaker NewSobel;
FeatureMaker NewHog;
FeatureMaker NewLbp;
FeatureMaker NewMean;
FeatureMaker NewVariance;
FeatureMaker NewShape;
FeatureMaker NewContrast;
FeatureMaker NewCorrelation;
FeatureMaker NewEnergy;
FeatureMaker NewHomogeneity;
FeatureMaker NewGabor;
FeatureMaker NewLacunarity;
FeatureMaker NewLaplacianOfGaussian;
} // namespace stackseg

#endif
