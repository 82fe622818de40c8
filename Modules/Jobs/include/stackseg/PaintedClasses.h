// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PaintedClasses_h
#define stackseg_PaintedClasses_h

#include "stackseg/Cascade.h"
#include "stackseg/ImageInfo.h"

/** How a model's classes relate to those that a user paints, whose values run from 1 to 255. They match by name. */
namespace stackseg
{
/** Every class, with its value in the model's labels. One without a name gets the one that training knows it by. */
std::vector<Segment>
NamedClassesOf(const Cascade & model);

bool
IsNamedBackground(const Segment & segment);

/** The value of the class that is called background, or else of the one that the model gives to blank areas. */
std::int64_t
BackgroundOf(const Cascade & model);

/** The painted classes with all of the model's among them, ascending. A class of the model is the painted one of its
 *  name. Failing that, it gives its name to the one of its value; a background and a foreground count as 1 and 2. */
std::vector<Segment>
JoinClasses(const std::vector<Segment> & painted, const Cascade & model);
} // namespace stackseg

#endif
