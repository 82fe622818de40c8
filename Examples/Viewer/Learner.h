// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Learner_h
#define stackseg_view_Learner_h

#include "Scene.h"
#include "Strokes.h"

namespace stackseg::view
{
/** Trains on strokes: `quickly` with the fast preset, or else with the default. It goes on from `start` unless that is
 *  null. `brushes` name the classes. */
Model
Learn(const Scene &                scene,
      const Tiles &                tiles,
      const std::vector<Segment> & brushes,
      const Model &                start,
      bool                         quickly,
      const Progress &             progress);
} // namespace stackseg::view

#endif
