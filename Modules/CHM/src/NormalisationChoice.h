// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_NormalisationChoice_h
#define stackseg_NormalisationChoice_h

#include "TrainingSet.h"

namespace stackseg
{
/** What the options leave open follows the labels. The set's crops have not been normalised yet. */
Normalisation
ChooseNormalisation(const TrainingSet & set, const Classes & classes, const TrainingOptions & options, int threads);
} // namespace stackseg

#endif
