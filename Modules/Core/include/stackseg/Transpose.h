// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Transpose_h
#define stackseg_Transpose_h

#include "stackseg/Box.h"

namespace stackseg
{
/** to[x * stride + i] = rows[i][x], for i below `count` and x below `width`.
 *
 * It works in whole vectors: `to` needs room for RoundUp(width, MaxLanes) * stride + MaxLanes values, any of which may
 * be overwritten. */
void
Transpose(const float * const * rows, Index count, Index width, float * to, Index stride);
} // namespace stackseg

#endif
