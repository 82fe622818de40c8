// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PlaneMath_h
#define stackseg_PlaneMath_h

#include "stackseg/Plane.h"

/** Arithmetic on each voxel of a box. The output, which comes last, may be one of the inputs. */
namespace stackseg
{
/** factor · a + b */
void
AddScaled(float factor, const Plane & a, const Plane & b, const Box & box, const Plane & output);

void
Multiply(const Plane & a, const Plane & b, const Box & box, const Plane & output);

/** a / (b + floor) */
void
Divide(const Plane & a, const Plane & b, float floor, const Box & box, const Plane & output);

void
Absolute(const Plane & a, const Box & box, const Plane & output);

/** sqrt(a² + b²) */
void
Hypotenuse(const Plane & a, const Plane & b, const Box & box, const Plane & output);

/** max(meanSquare - mean², 0) */
void
VarianceFromMoments(const Plane & mean, const Plane & meanSquare, const Box & box, const Plane & output);

/** log(|a| + floor) */
void
LogMagnitude(const Plane & a, float floor, const Box & box, const Plane & output);
} // namespace stackseg

#endif
