// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ObjectTraining_h
#define stackseg_ObjectTraining_h

#include "stackseg/CascadeTraining.h"

namespace stackseg
{
/** Trains on the classes of some pairs. */
using ClassTraining = std::function<Cascade(const std::vector<TrainingPair> &, const TrainingOptions &)>;

/** Calls `train`, and lets the cascade remember the objects in the labels. With ForegroundKind::Objects, it gets their
 *  ObjectParts as its classes. */
Cascade
TrainOnObjects(const std::vector<TrainingPair> & pairs,
               const TrainingOptions &           options,
               const Notifier &                  notes,
               const ClassTraining &             train);
} // namespace stackseg

#endif
