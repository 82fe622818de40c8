// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Mouse_h
#define stackseg_view_Mouse_h

#include "Panes.h"
#include "Sidebar.h"

namespace stackseg::view
{
enum class Button
{
  Left,
  Middle,
  Right
};

/** What clicks, drags and the wheel do. */
class Mouse
{
public:
  /** The arguments must outlive this. */
  Mouse(ViewState & view, Painting & painting, const Sidebar & sidebar, Surface & surface);

  const Point &
  Pointer() const
  {
    return m_Pointer;
  }

  void
  Press(Button button, const Point & point);

  void
  Move(const Point & point);

  void
  Release();

  /** Returns whether there is anything to draw before the next section has been read. */
  bool
  Wheel(int steps, const Point & point, bool control);

private:
  void
  BeginWindowing(const Point & point);
  void
  BeginStroke(const Point & point);
  void
  BeginPanOrClick(View view, const Point & point);

  ViewState &     m_View;
  Painting &      m_Painting;
  const Sidebar & m_Sidebar;
  Surface &       m_Surface;
  Point           m_Pointer{ -1, -1 };

  /** What the button that is down does when the mouse moves, and when it is let go. */
  std::function<void(const Point & from, const Point & to)> m_Drag;
  std::function<void()>                                     m_Drop;
};
} // namespace stackseg::view

#endif
