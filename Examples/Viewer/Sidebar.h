// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Sidebar_h
#define stackseg_view_Sidebar_h

#include "Painting.h"
#include "ViewState.h"

namespace stackseg::view
{
/** The facts, sliders, buttons and legend at the window's left. */
class Sidebar
{
public:
  /** A part that responds to the mouse. `set` gets the position along it, from 0 to 1. */
  struct Control
  {
    Rect                        rect;
    std::function<void(double)> set;
    bool                        isSlider = false;
  };

  /** The arguments must outlive this. A button does what its key does, through `pressKey`. */
  Sidebar(ViewState &                              view,
          const Painting &                         painting,
          Canvas &                                 canvas,
          std::function<void(const std::string &)> pressKey);

  void
  Draw(bool helpShown);

  /** Of the last drawing. */
  std::optional<Control>
  ControlAt(const Point & point) const;

private:
  void
  Write(const std::string & text, const Colour & colour);
  void
  DrawFacts();
  void
  DrawSliders();
  void
  DrawSlider(const std::string & label, const std::string & value, double share, std::function<void(double)> set);
  void
  DrawPaintTools(bool helpShown);
  void
  DrawButton(const Rect & rect, const std::string & label, bool on, const std::string & key);
  void
  DrawOverlays();
  void
  DrawLegend();

  ViewState &                              m_View;
  const Painting &                         m_Painting;
  Canvas &                                 m_Canvas;
  std::function<void(const std::string &)> m_PressKey;
  std::vector<Control>                     m_Controls;
  Rect                                     m_Line; // Where drawing goes on.
};
} // namespace stackseg::view

#endif
