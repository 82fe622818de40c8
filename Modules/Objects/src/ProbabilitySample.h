// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ProbabilitySample_h
#define stackseg_ProbabilitySample_h

#include "stackseg/Probabilities.h"

namespace stackseg
{
/** The objects' radius in pixels, from a fixed sample of the probability; 0 if that has none. */
double
SampleRadius(PixelSource & probability, const ProbabilityChannel & channel, float threshold);

/** Whether exact zeros mark padding and blank areas, as they do in what `predict` writes. They don't if a fixed sample
 *  shows them to belong to the tissue: in a drawn mask, in clipped noise, or where the probability fades to them. */
bool
ZeroIsBlank(PixelSource & probability, const ProbabilityChannel & channel);
} // namespace stackseg

#endif
