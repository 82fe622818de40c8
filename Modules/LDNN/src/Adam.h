// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Adam_h
#define stackseg_Adam_h

#include "stackseg/Box.h"

namespace stackseg
{
/** One step of Adam with decoupled weight decay (Loshchilov and Hutter, ICLR 2019). */
struct AdamStep
{
  static constexpr float MeanDecay = 0.9F;
  static constexpr float SquareDecay = 0.995F;

  float rate; // With the correction for the moments' start at zero.
  float keep; // 1 - rate · weight decay.
};

/** `state` holds `count` weights, then as many first moments, then second moments. */
void
ApplyAdam(const AdamStep & step, const float * gradient, Index count, float * state);
} // namespace stackseg

#endif
