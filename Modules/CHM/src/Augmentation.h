// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Augmentation_h
#define stackseg_Augmentation_h

#include "TrainingSet.h"

namespace stackseg
{
/** Adds up to `copies` copies of each crop, within `maxPixels` in all, as another section might show the same tissue:
 *  turned, slightly scaled, and with other brightness, contrast, focus and noise. Held-back pixels stay out of them. */
void
AddDistortedCopies(TrainingSet & set, int copies, Index maxPixels, Symmetry symmetry, std::uint64_t seed, int threads);
} // namespace stackseg

#endif
