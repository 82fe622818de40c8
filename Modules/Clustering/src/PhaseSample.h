// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PhaseSample_h
#define stackseg_PhaseSample_h

#include "stackseg/ClusterModel.h"

namespace stackseg
{
/** The sigma, in pixels, at which edges are told from noise. */
constexpr double EdgeSmoothing = 1.5;

/** The sigma at which phases are first looked for, and shading is measured. A volume averages more voxels. */
inline double
ShadingSmoothing(const FeatureGrid & grid)
{
  return grid.dimensions == 3 ? 1.5 : 2;
}

/** Pixels from all over an image, with their channels smoothed by each of several Gaussians. */
struct PhaseSample
{
  struct Level
  {
    double sigma = 0;

    /** One block of one row, without neighbours. */
    PointSet points;

    /** For each point, a pixel along x and one along y that lie just beyond the Gaussian's reach. */
    std::array<Lattice, 2> partners;
  };

  Vec3               imageSize{};
  std::vector<Vec3>  positions;
  std::vector<Level> levels;

  /** Each channel's squared gradient within the section, at EdgeSmoothing if that is among the levels. */
  Lattice gradients;

  const Level &
  At(double sigma) const;

  /** Multiplies each channel by the model's gain for it. */
  void
  Scale(const ClusterModel & model);

  void
  Unshade(const std::vector<Shading> & shading);

  /** The points of all, one after another. */
  static PhaseSample
  Join(const std::vector<PhaseSample> & samples);
};

struct PhaseSampling
{
  std::vector<double> sigmas;

  /** About how many pixels to keep, and from how many. */
  Index points = 0;
  Index voxels = 0;

  /** The usual numbers for the model's dimensions and channels. */
  PhaseSampling(const ClusterModel & model, std::vector<double> levels);

  /** What the sample and a fit of this many clusters on it hold at most. */
  Index
  Bytes(const ClusterModel & model, int clusters) const;
};

/** Values are standardised by the model's intensity. Which blocks are read depends on the size and the mask alone. */
PhaseSample
ReadPhaseSample(const ClusterInput &     input,
                const Padding &          padding,
                const ClusterModel &     model,
                const PhaseSampling &    sampling,
                const ClusterResources & resources);

/** The diagonal of a fit of phases' projection. */
inline float
GainOf(const ClusterModel & model, int channel)
{
  return model.projection.matrix[channel * (model.intensity.size() + 1)];
}

/** Whether an image's neighbouring sections are as alike as pixels two apart within a section. */
bool
SectionsAreContinuous(const ClusterInput & input);
} // namespace stackseg

#endif
