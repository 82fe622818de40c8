// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ShadingFit_h
#define stackseg_ShadingFit_h

#include "PhaseSample.h"

namespace stackseg
{
/** Each channel's shading in one image with this many phases; empty if correcting it wouldn't make them any tighter.
 *  It takes nothing from a fit's centres, so it comes out alike when the fit is made and whenever it is applied. */
std::vector<Shading>
FitShading(const PhaseSample & sample, const FeatureGrid & grid, int clusters, int threads);
} // namespace stackseg

#endif
