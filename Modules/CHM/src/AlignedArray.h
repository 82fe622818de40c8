// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_AlignedArray_h
#define stackseg_AlignedArray_h

#include "stackseg/Plane.h"

#include <hwy/aligned_allocator.h>

namespace stackseg
{
/** Zeros at first, on a cache-line boundary, with room for a vector after them. */
template <typename T>
class AlignedArray
{
public:
  AlignedArray() = default;

  explicit AlignedArray(Index count)
    : m_Values(hwy::AllocateAligned<T>(count + MaxLanes))
  {
    if (!m_Values)
    {
      throw std::bad_alloc();
    }
    std::fill_n(m_Values.get(), count + MaxLanes, T());
  }

  T *
  At(Index i = 0) const
  {
    return m_Values.get() + i;
  }

private:
  hwy::AlignedFreeUniquePtr<T[]> m_Values;
};
} // namespace stackseg

#endif
