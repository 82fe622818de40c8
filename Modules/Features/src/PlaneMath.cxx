// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/PlaneMath.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "PlaneMath.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>

#include "PlaneMap-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
void
AddScaledKernel(float factor, const Plane & a, const Plane & b, const Box & box, const Plane & output)
{
  MapPlanes(box, output, [factor](Vector p, Vector q) HWY_ATTR { return hn::MulAdd(Splat(factor), p, q); }, a, b);
}

void
MultiplyKernel(const Plane & a, const Plane & b, const Box & box, const Plane & output)
{
  MapPlanes(box, output, [](Vector p, Vector q) HWY_ATTR { return hn::Mul(p, q); }, a, b);
}

void
DivideKernel(const Plane & a, const Plane & b, float floor, const Box & box, const Plane & output)
{
  MapPlanes(box, output, [floor](Vector p, Vector q) HWY_ATTR { return hn::Div(p, hn::Add(q, Splat(floor))); }, a, b);
}

void
AbsoluteKernel(const Plane & a, const Box & box, const Plane & output)
{
  MapPlanes(box, output, [](Vector p) HWY_ATTR { return hn::Abs(p); }, a);
}

void
HypotenuseKernel(const Plane & a, const Plane & b, const Box & box, const Plane & output)
{
  MapPlanes(box, output, [](Vector p, Vector q) HWY_ATTR { return hn::Sqrt(hn::MulAdd(p, p, hn::Mul(q, q))); }, a, b);
}

void
VarianceFromMomentsKernel(const Plane & mean, const Plane & meanSquare, const Box & box, const Plane & output)
{
  MapPlanes(
    box,
    output,
    [](Vector p, Vector q) HWY_ATTR { return hn::Max(hn::NegMulAdd(p, p, q), Splat(0)); },
    mean,
    meanSquare);
}

void
LogMagnitudeKernel(const Plane & a, float floor, const Box & box, const Plane & output)
{
  MapPlanes(
    box, output, [floor](Vector p) HWY_ATTR { return hn::Log(Floats(), hn::Add(hn::Abs(p), Splat(floor))); }, a);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(AddScaledKernel);
HWY_EXPORT(MultiplyKernel);
HWY_EXPORT(DivideKernel);
HWY_EXPORT(AbsoluteKernel);
HWY_EXPORT(HypotenuseKernel);
HWY_EXPORT(VarianceFromMomentsKernel);
HWY_EXPORT(LogMagnitudeKernel);

void
AddScaled(float factor, const Plane & a, const Plane & b, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(AddScaledKernel)(factor, a, b, box, output);
}

void
Multiply(const Plane & a, const Plane & b, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(MultiplyKernel)(a, b, box, output);
}

void
Divide(const Plane & a, const Plane & b, float floor, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(DivideKernel)(a, b, floor, box, output);
}

void
Absolute(const Plane & a, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(AbsoluteKernel)(a, box, output);
}

void
Hypotenuse(const Plane & a, const Plane & b, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(HypotenuseKernel)(a, b, box, output);
}

void
VarianceFromMoments(const Plane & mean, const Plane & meanSquare, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(VarianceFromMomentsKernel)(mean, meanSquare, box, output);
}

void
LogMagnitude(const Plane & a, float floor, const Box & box, const Plane & output)
{
  HWY_DYNAMIC_DISPATCH(LogMagnitudeKernel)(a, floor, box, output);
}
} // namespace stackseg
#endif
