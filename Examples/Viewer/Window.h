// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Window_h
#define stackseg_view_Window_h

#include <vtkSmartPointer.h>

class vtkRenderWindow;

namespace stackseg::view
{
class Viewer;

/** Throws if there is no display. */
vtkSmartPointer<vtkRenderWindow>
NewRenderWindow();

/** Shows the viewer's picture in a window, and hands it the user's input, until it is done. */
void
RunWindow(Viewer & viewer);
} // namespace stackseg::view

#endif
