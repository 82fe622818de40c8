// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_X11Events_h
#define stackseg_view_X11Events_h

#include "Canvas.h"

#include <functional>

class vtkRenderWindowInteractor;

namespace stackseg::view
{
/** On X11, VTK asks where the pointer is now rather than where it was when it moved, which under load joins separate
 *  strokes. This loop gives `move` each motion's own position, and VTK all other events. It calls `tick` every so many
 *  milliseconds until that returns false. Returns false at once if the window is not on X11. */
bool
RunX11Events(vtkRenderWindowInteractor &                interactor,
             int                                        milliseconds,
             const std::function<void(const Point &)> & move,
             const std::function<bool()> &              tick);
} // namespace stackseg::view

#endif
