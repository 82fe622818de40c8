// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Viewer_h
#define stackseg_view_Viewer_h

#include "Mouse.h"
#include "Places.h"

namespace stackseg::view
{
constexpr Point DefaultSize{ 1280, 900 };

struct ViewerOptions : FirstView
{
  SceneOptions         scene;
  Path                 strokes;
  Path                 savedModel; // If empty, a free name beside the strokes.
  std::optional<Point> size;

  /** Draws the planes, the scale bar and the surface alone. */
  bool figure = false;
};

/** Joins the viewer's parts, and says what each key does. It knows nothing of the window. One thread uses it. */
class Viewer
{
public:
  explicit Viewer(const ViewerOptions & options);

  const Point &
  Size() const
  {
    return m_Size;
  }

  bool
  Done() const
  {
    return m_Done;
  }

  void
  Resize(const Point & size);

  /** Does something for the user, shows what it throws, and loads what is in view afterwards. */
  void
  Attempt(const std::function<void()> & action);

  /** `key` is an X11 key name, as VTK gives on every platform. */
  void
  Key(std::string key, bool control);

  void
  Press(Button button, const Point & point);

  void
  Move(const Point & point);

  void
  Release();

  void
  Wheel(int steps, const Point & point, bool control);

  /** Asks first if the strokes or the model are not saved. */
  void
  Close();

  /** Takes in what has been loaded and learnt. Returns whether there is anything new to draw. */
  bool
  Update();

  const Picture &
  Draw();

  /** The picture once all is loaded. Throws if anything is missing from it. */
  const Picture &
  Screenshot();

  std::string
  Title() const;

private:
  bool
  NavigateByKey(const std::string & key);
  bool
  PaintByKey(const std::string & key);
  void
  ShowByKey(const std::string & key);
  void
  AnswerClosing(const std::string & key);
  void
  DrawSurface();
  Rect
  AreaOfPanes() const;
  void
  TakeBackgroundWork();
  std::string
  Activity() const;
  std::string
  Question() const;
  std::string
  Problem() const;

  Status    m_Status;
  Scene     m_Scene;
  bool      m_IsFigure;
  Point     m_Size;
  Painting  m_Painting;
  ViewState m_View;
  Canvas    m_Canvas;
  Panes     m_Panes;
  Sidebar   m_Sidebar;
  Mouse     m_Mouse;
  Places    m_Places;

  std::string m_Activity;
  bool        m_HelpShown = false;
  bool        m_Closing = false;
  bool        m_Done = false;
  bool        m_Changed = true;
};
} // namespace stackseg::view

#endif
