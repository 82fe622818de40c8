// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Convolution_h
#define stackseg_Convolution_h

#include "stackseg/Feature.h"

namespace stackseg
{
/** Half of an even or odd kernel: the weights at distance 0, 1, 2, ... An odd kernel's weights at negative offsets are
 *  the opposite of these. */
struct Kernel
{
  std::vector<float> weights{ 1 };
  bool               odd = false;

  Index
  Radius() const
  {
    return static_cast<Index>(weights.size()) - 1;
  }
};

/** One kernel for each axis. The default leaves an axis alone. */
using SeparableKernel = std::array<Kernel, 3>;

/** A sampled Gaussian that sums to one, cut at ceil(2.5 sigma). Sigma is in voxels. */
Kernel
GaussianKernel(double sigma);

/** A Gaussian along each axis of the grid. Sigma is in the grid's unit. */
SeparableKernel
GaussianKernel(double sigma, const FeatureGrid & grid);

Vec3
RadiusOf(const SeparableKernel & kernel);

/** output(p) = the sum over offsets i along the axis of weight(i) · input(p + i), for each p in `box`. */
void
Correlate(const Plane & input, const Kernel & kernel, int axis, const Box & box, const Plane & output);

/** The same along all axes. */
void
Correlate(const Plane & input, const SeparableKernel & kernel, const Box & box, const Plane & output, Arena & scratch);
} // namespace stackseg

#endif
