// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ClassNames_h
#define stackseg_ClassNames_h

#include "stackseg/Cascade.h"
#include "stackseg/ImageInfo.h"

/** Names and colours, from the segments of a label image to a model and on to its labels. */
namespace stackseg
{
void
NameClasses(Cascade & cascade, const std::vector<Segment> & segments);

/** Those of the cascade's labels. 0 is no segment. */
std::vector<Segment>
SegmentsOf(const Cascade & cascade);
} // namespace stackseg

#endif
