// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_HoldingBack_h
#define stackseg_HoldingBack_h

#include "TrainingSet.h"

namespace stackseg
{
/** Marks about a twelfth of the labels as held back: whole images or sections if there are enough, and else cells.
 *  Nothing is held back where that would cost a class a quarter of its labels. */
void
HoldBack(TrainingSet & set, Dimensions dimensions);

/** Whether each class that is held back lies in so many places that a small change of the score means something. */
bool
HoldsBackManyObjects(const TrainingSet & set, double objectWidth);
} // namespace stackseg

#endif
