// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Transpose.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Transpose.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Sorting the values into even and odd places, once for each bit of the lane's number, swaps rows and columns. */
template <Index VBit = 1>
HWY_INLINE void
StoreColumns(const Vector (&square)[Lanes], float * to, Index stride)
{
#if HWY_TARGET != HWY_SCALAR
  if constexpr (VBit < Lanes)
  {
    Vector sorted[Lanes];
    STACKSEG_UNROLL
    for (Index i = 0; i < Lanes / 2; ++i)
    {
      sorted[i] = hn::ConcatEven(Floats(), square[2 * i + 1], square[2 * i]);
      sorted[i + Lanes / 2] = hn::ConcatOdd(Floats(), square[2 * i + 1], square[2 * i]);
    }
    StoreColumns<2 * VBit>(sorted, to, stride);
  }
  else
#endif
  {
    STACKSEG_UNROLL
    for (Index i = 0; i < Lanes; ++i)
    {
      Put(square[i], to + i * stride);
    }
  }
}

void
TransposeKernel(const float * const * rows, Index count, Index width, float * to, Index stride)
{
  // Last rows first, so that what a short square writes past its rows' end is overwritten.
  for (Index first = RoundUp(count, Lanes) - Lanes; first >= 0; first -= Lanes)
  {
    const float * from[Lanes];
    for (Index i = 0; i < Lanes; ++i)
    {
      from[i] = rows[std::min(first + i, count - 1)];
    }
    for (Index x = 0; x < width; x += Lanes)
    {
      Vector square[Lanes];
      STACKSEG_UNROLL
      for (Index i = 0; i < Lanes; ++i)
      {
        square[i] = Get(from[i] + x);
      }
      StoreColumns(square, to + x * stride + first, stride);
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(TransposeKernel);

void
Transpose(const float * const * rows, Index count, Index width, float * to, Index stride)
{
  HWY_DYNAMIC_DISPATCH(TransposeKernel)(rows, count, width, to, stride);
}
} // namespace stackseg
#endif
