// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// What every kernel starts from. Include it after <hwy/highway.h>; Highway reads it once for each target.
#if defined(stackseg_Vectors_inl_h) == defined(HWY_TARGET_TOGGLE)
#  ifdef stackseg_Vectors_inl_h
#    undef stackseg_Vectors_inl_h
#  else
#    define stackseg_Vectors_inl_h
#  endif

#  include "stackseg/Plane.h"

#  include <hwy/highway.h>

// Arrays of vectors stay in registers only if their loops are unrolled in full.
#  undef STACKSEG_UNROLL
#  define STACKSEG_UNROLL HWY_UNROLL(24)

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, MaxLanes>;
using Vector = hn::Vec<Floats>;

constexpr Index Lanes = hn::MaxLanes(Floats());

HWY_INLINE Vector
Splat(float value)
{
  return hn::Set(Floats(), value);
}

HWY_INLINE Vector
Get(const float * from)
{
  return hn::LoadU(Floats(), from);
}

HWY_INLINE void
Put(Vector value, float * to)
{
  hn::StoreU(value, Floats(), to);
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
