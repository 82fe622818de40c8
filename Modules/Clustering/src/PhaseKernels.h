// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PhaseKernels_h
#define stackseg_PhaseKernels_h

#include "stackseg/ImageSurvey.h"

namespace stackseg
{
using Planes = std::vector<Plane>;

/** Multiplies a channel by `gain` and then, unless `shading` is null, takes that out. */
void
ScaleAndUnshade(const Plane &   seen,
                float           gain,
                const Shading * shading,
                const Vec3 &    imageSize,
                const Box &     box,
                const Plane &   values,
                Arena &         scratch);

void
SquaredDistance(const Planes & channels, const float * centre, const Box & box, const Plane & distance);

/** Equation 5 with m = 2 on each cluster's cost, which is its distance plus `weight` times its `neighbours`, and then
 *  dissent = (1 - u)², or 0 outside. The clusters' planes all have one box. */
void
UpdateDissent(const Planes & distances,
              const Planes & neighbours,
              float          weight,
              const Plane &  inside,
              const Box &    box,
              const Planes & dissent);

/** The number, from 1, of the cluster of least cost, or 0 outside. It may write MaxLanes bytes too many. */
void
CheapestInRow(const Planes & costs, const Plane & inside, const Vec3 & start, Index count, std::uint8_t * labels);

/** Adds the square of the gradient within the section, by central differences. */
void
AddSquaredGradient(const Plane & values, const Box & box, const Plane & sum);

/** From 1 on flat ground down to 0 on an edge of this gradient or somewhat more, and 0 outside. */
void
Conductance(const Plane & squaredGradient, float edge, const Plane & inside, const Box & box, const Plane & open);

/** links(p) = parts(p) · parts(p + step along the axis) */
void
JoinLinks(const Plane & parts, int axis, Index step, const Box & box, const Plane & links);

/** Moves each value a third of the way to those `step` ahead and behind, as far as its links to them conduct. */
void
Diffuse(const Plane & values, const Plane & links, int axis, Index step, const Box & box, const Plane & output);

/** Moves values to the target, by `limit` at most. */
void
MoveTowards(const Plane & target, float limit, const Box & box, const Plane & values);
} // namespace stackseg

#endif
