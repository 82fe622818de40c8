// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Gradient_h
#define stackseg_Gradient_h

#include "stackseg/Network.h"

namespace stackseg
{
enum class Loss
{
  CrossEntropy,
  Quadratic // The paper's equation 11.
};

/** Samples across the lanes: each array has a row of `count` values, a multiple of MaxLanes, per unit or output. */
struct Batch
{
  Index         count;
  const float * targets;
  const float * weights; // One row.
};

/** Replaces each unit's weighted sums by the derivative of the weighted loss with respect to them (equation 13).
 *  Multiplied by the inputs, that gives equation 12. */
void
Backpropagate(const NetworkShape & shape, Loss loss, const Batch & batch, float * sums);
} // namespace stackseg

#endif
