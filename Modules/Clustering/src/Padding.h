// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Padding_h
#define stackseg_Padding_h

#include "stackseg/ClusterModel.h"

namespace stackseg
{
/** Tells padding and data bars from constant areas that are content. Where it reads depends on the image's size alone.
 */
Padding
FindPadding(const ClusterInput & input, PaddingRule rule);

/** The same input, with the padding taken out of its mask. */
ClusterInput
WithoutPadding(ClusterInput input, const Padding & padding);

/** How much further than it is asked to such an input reads. */
Vec3
ReachOf(const Padding & padding);
} // namespace stackseg

#endif
