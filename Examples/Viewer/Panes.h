// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Panes_h
#define stackseg_view_Panes_h

#include "Painting.h"
#include "Surface.h"
#include "ViewState.h"

namespace stackseg::view
{
/** Draws the planes through the stack, and the surface. A plane is shaded again only when what it shows has changed. */
class Panes
{
public:
  /** The arguments must outlive this. */
  Panes(const ViewState & view, const Painting & painting, Canvas & canvas);

  Surface surface;

  /** The section with its scale bar, and the side planes if they are shown. */
  void
  DrawPlanes();

  /** The crosshairs, the planes' captions, the suggested place and the brush, none of which belong in a figure. */
  void
  DrawGuides(const Point & pointer);

  /** Throws without OpenGL. Unless it is for a `figure`, a caption says why there is none. */
  void
  DrawSurface(bool figure);

private:
  /** A plane's picture, and what it was made from. */
  struct Shaded
  {
    Pane    pane;
    Frame   frame;
    Shading shading;
    Tiles   strokes;
    Picture picture;
  };

  void
  DrawPlane(View view);

  void
  DrawCrosshair(View view);

  void
  DrawScaleBar();

  void
  DrawPlace();

  void
  DrawBrush(const Point & pointer);

  const ViewState &               m_View;
  const Painting &                m_Painting;
  Canvas &                        m_Canvas;
  std::array<Shaded, SurfaceView> m_Shaded;
};
} // namespace stackseg::view

#endif
