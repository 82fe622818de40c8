// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Rays_h
#define stackseg_Rays_h

#include "stackseg/Feature.h"

namespace stackseg
{
/** Rays in all directions from each voxel, each the mean of about every second voxel out to `length`. The components
 * are the brightest and the darkest line (two opposite rays), then of all lines the brightest darker half and the
 * darkest brighter half, which tell whether a ridge goes on to both sides, and last the brightest and the darkest ray.
 */
std::unique_ptr<Feature>
NewRays(double length, const FeatureGrid & grid);

} // namespace stackseg

#endif
