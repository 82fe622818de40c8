// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// The sigmoid's core, shared by inference and training.
#if defined(stackseg_Conjunction_inl_h) == defined(HWY_TARGET_TOGGLE)
#  ifdef stackseg_Conjunction_inl_h
#    undef stackseg_Conjunction_inl_h
#  else
#    define stackseg_Conjunction_inl_h
#  endif

#  include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** exp(-sum), which is 1 / sigma - 1, within 4e-6 of itself between 2^-40 and 2^40. Half the work of a full exp. */
HWY_INLINE Vector
OddsAgainst(Vector sum)
{
  const hn::RebindToSigned<Floats> integers;
  const Vector                     power = hn::Min(hn::Max(sum * Splat(-1.44269504F), Splat(-40)), Splat(40));
  const Vector                     rounder = Splat(0x1.8p23F); // Adding it leaves the nearest integer in the low bits.
  const Vector                     whole = power + rounder;
  const Vector                     part = power - (whole - rounder);
  Vector                           series = hn::MulAdd(Splat(0.00960042F), part, Splat(0.05591706F));
  series = hn::MulAdd(series, part, Splat(0.24023719F));
  series = hn::MulAdd(series, part, Splat(0.69312197F));
  series = hn::MulAdd(series, part, Splat(1));
  return hn::BitCast(Floats(), hn::BitCast(integers, series) + hn::ShiftLeft<23>(hn::BitCast(integers, whole)));
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
