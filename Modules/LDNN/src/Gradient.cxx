// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Gradient.h"

#include "Adam.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Gradient.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Conjunction-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** One network on one vector of samples. It works with odds, which stay exact where probabilities round to 0 or 1. */
HWY_INLINE void
BackpropagateVector(const NetworkShape & shape, Loss loss, Vector target, Vector weight, float * sums, Index stride)
{
  const Vector one = Splat(1);
  Vector       againstGroup[MaxGroups]; // (1 - g) / g
  Vector       f = Splat(0);
  Vector       notF = one;
  float *      unit = sums;
  for (int i = 0; i < shape.groups; ++i)
  {
    Vector against = Splat(0);
    for (int j = 0; j < shape.groupSize; ++j, unit += stride)
    {
      const Vector odds = OddsAgainst(Get(unit));
      against = hn::Min(hn::MulAdd(against, odds, against + odds), Splat(1e15F));
      Put(odds / (one + odds), unit); // 1 - sigma
    }
    const Vector g = one / (one + against);
    againstGroup[i] = against;
    f = hn::MulAdd(g, notF, f); // (10)
    notF = hn::Max(notF * g * against, Splat(1e-15F));
  }

  // dE/df · (1 - f). Times g / (1 - g), that is the product over the other groups, times g, of (13).
  const Vector pull =
    weight * (loss == Loss::Quadratic ? Splat(-2) * (target - f) * notF : one - target - target * notF / f);
  unit = sums;
  for (int i = 0; i < shape.groups; ++i)
  {
    const Vector groupPull = pull / againstGroup[i];
    for (int j = 0; j < shape.groupSize; ++j, unit += stride)
    {
      const Vector derivative = groupPull * Get(unit);                                // (13)
      Put(hn::IfThenElseZero(hn::Abs(derivative) > Splat(1e-12F), derivative), unit); // Denormals are slow.
    }
  }
}

void
BackpropagateKernel(const NetworkShape & shape, Loss loss, const Batch & batch, float * sums)
{
  for (int output = 0; output < shape.outputs; ++output, sums += shape.groups * shape.groupSize * batch.count)
  {
    for (Index s = 0; s < batch.count; s += Lanes)
    {
      const Vector target = Get(batch.targets + output * batch.count + s);
      BackpropagateVector(shape, loss, target, Get(batch.weights + s), sums + s, batch.count);
    }
  }
}

void
AdamKernel(const AdamStep & step, const float * gradient, Index count, float * state)
{
  const Vector rate = Splat(step.rate);
  const Vector keep = Splat(step.keep);
  for (Index k = 0; k < count; k += Lanes, state += Lanes)
  {
    const Vector g = Get(gradient + k) + Splat(1e-18F); // Keeps idle moments from fading into denormals.
    const Vector mean = hn::MulAdd(Get(state + count) - g, Splat(AdamStep::MeanDecay), g);
    const Vector square = hn::MulAdd(Get(state + 2 * count) - g * g, Splat(AdamStep::SquareDecay), g * g);
    Put(mean, state + count);
    Put(square, state + 2 * count);
    Put(hn::NegMulAdd(rate, mean / (hn::Sqrt(square) + Splat(1e-6F)), Get(state) * keep), state);
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(BackpropagateKernel);
HWY_EXPORT(AdamKernel);

void
Backpropagate(const NetworkShape & shape, Loss loss, const Batch & batch, float * sums)
{
  HWY_DYNAMIC_DISPATCH(BackpropagateKernel)(shape, loss, batch, sums);
}

void
ApplyAdam(const AdamStep & step, const float * gradient, Index count, float * state)
{
  HWY_DYNAMIC_DISPATCH(AdamKernel)(step, gradient, count, state);
}
} // namespace stackseg
#endif
