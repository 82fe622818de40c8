// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TrainingNotes_h
#define stackseg_TrainingNotes_h

#include "TrainingSet.h"

namespace stackseg
{
/** Tells of each choice that was made from the data, with the option that overrides it, and of what may not be as the
 *  user meant. */
void
NoteChoices(const TrainingOptions & options,
            const LabelSurvey &     survey,
            const TrainingSet &     set,
            const Notifier &        notes);
} // namespace stackseg

#endif
