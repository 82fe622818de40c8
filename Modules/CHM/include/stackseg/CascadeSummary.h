// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CascadeSummary_h
#define stackseg_CascadeSummary_h

#include "stackseg/Cascade.h"

namespace stackseg
{
/** A JSON object that describes a model to people and scripts: classes, dimensions, size, halo and least memory. */
std::string
Summary(const Cascade & cascade);
} // namespace stackseg

#endif
