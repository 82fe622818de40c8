// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Loops over planes, a vector at a time. Include it after <hwy/highway.h>; Highway reads it once for each target.
#if defined(stackseg_PlaneMap_inl_h) == defined(HWY_TARGET_TOGGLE)
#  ifdef stackseg_PlaneMap_inl_h
#    undef stackseg_PlaneMap_inl_h
#  else
#    define stackseg_PlaneMap_inl_h
#  endif

#  include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
template <typename TFormula, typename... TRows>
HWY_INLINE void
MapRow(Index width, float * out, const TFormula & formula, const TRows *... in)
{
  for (Index x = 0; x < width; x += Lanes)
  {
    Put(formula(Get(in + x)...), out + x);
  }
}

/** output = formula(inputs...) over a box. The output may be one of the inputs. */
template <typename TFormula, typename... TPlanes>
HWY_INLINE void
MapPlanes(const Box & box, const Plane & output, const TFormula & formula, const TPlanes &... inputs)
{
  for (Index z = box.lo[2]; z < box.hi[2]; ++z)
  {
    for (Index y = box.lo[1]; y < box.hi[1]; ++y)
    {
      MapRow(box.Size(0), output.At(box.lo[0], y, z), formula, inputs.At(box.lo[0], y, z)...);
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
