// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Panes.h"

#include "stackseg/Error.h"

#include <cmath>

namespace stackseg::view
{
namespace
{
/** Text that stays legible over any image. */
void
Caption(Canvas & canvas, const std::string & text, const Rect & pane)
{
  const int width = std::min(canvas.WidthOf(text), pane.width - 12);
  canvas.Fill({ pane.x, pane.y, width + 12, Line + 2 }, Backdrop, 190);
  canvas.Write(text, { pane.x + 6, pane.y + 1, width, Line }, Ink);
}

/** The greatest of 1, 2 and 5 times a power of ten that is at most `length`. */
double
RoundLength(double length)
{
  const double power = std::pow(10.0, std::floor(std::log10(length)));
  return power * (length >= 5 * power ? 5 : length >= 2 * power ? 2 : 1);
}

std::string
DescribeLength(double nanometres)
{
  return nanometres < 1e3   ? Text(nanometres, " nm")
         : nanometres < 1e6 ? Text(nanometres / 1e3, " µm")
         : nanometres < 1e9 ? Text(nanometres / 1e6, " mm")
                            : Text(nanometres / 1e9, " m");
}
} // namespace

Panes::Panes(const ViewState & view, const Painting & painting, Canvas & canvas)
  : surface(view.navigation.Proportions())
  , m_View(view)
  , m_Painting(painting)
  , m_Canvas(canvas)
{}

void
Panes::DrawPlanes()
{
  DrawPlane(SectionView);
  if (m_View.Orthogonal())
  {
    DrawPlane(XzView);
    DrawPlane(YzView);
  }
  DrawScaleBar();
}

void
Panes::DrawGuides(const Point & pointer)
{
  for (const View view : { SectionView, XzView, YzView })
  {
    if (m_View.Orthogonal())
    {
      DrawCrosshair(view);
    }
  }
  DrawPlace();
  DrawBrush(pointer);
}

void
Panes::DrawPlace()
{
  const auto image = m_View.Loaded(SectionView, Layer::Image);
  if (!m_View.place || !image || image->lattice.box.lo[2] != m_View.place->lo[2] || m_View.overlayHidden)
  {
    return;
  }
  const Pane pane = m_View.navigation.PaneOf(SectionView);
  const auto onScreen = [&](int axis) {
    const auto ends =
      std::minmax({ pane.ScreenAt(axis, m_View.place->lo[axis]), pane.ScreenAt(axis, m_View.place->hi[axis]) });
    return std::pair(static_cast<int>(std::clamp(ends.first, -1.0, 1e6)) - 1,
                     static_cast<int>(std::clamp(ends.second, -1.0, 1e6)));
  };
  const auto [left, right] = onScreen(0);
  const auto [top, bottom] = onScreen(1);
  const int width = right - left + 1;
  const int height = bottom - top + 1;
  for (const Rect & side :
       { Rect{ left, top, width, 1 }, { left, bottom, width, 1 }, { left, top, 1, height }, { right, top, 1, height } })
  {
    m_Canvas.Fill(side.Within(pane.rect), { 255, 255, 255 });
  }
}

void
Panes::DrawPlane(View view)
{
  const Pane    pane = m_View.navigation.PaneOf(view);
  const Frame & frame = m_View.Loaded().frames[view];
  const Tiles   none;
  const Tiles & strokes = m_View.overlayHidden ? none : m_Painting.Painted();
  Shading       shading = m_View.shading;
  shading.overlay = m_View.overlayHidden ? Overlay() : shading.overlay;

  Shaded & last = m_Shaded[view];
  if (!(pane == last.pane && frame == last.frame && shading.ColoursLike(last.shading) && strokes == last.strokes))
  {
    last = { pane, frame, shading, strokes, ShadePane(pane, frame, shading, strokes, m_Painting.Brushes()) };
  }
  m_Canvas.Paste(last.picture, { pane.rect.x, pane.rect.y });
}

void
Panes::DrawCrosshair(View view)
{
  const Pane   pane = m_View.navigation.PaneOf(view);
  const Rect & rect = pane.rect;
  const auto   crossing = [&](int direction) {
    const double place = pane.ScreenAt(direction, m_View.navigation.Crossing()[pane.axes[direction]] + 0.5);
    return static_cast<int>(std::clamp(place, -1.0, 1e6));
  };
  if (rect.Contains({ crossing(0), rect.y }))
  {
    m_Canvas.Fill({ crossing(0), rect.y, 1, rect.height }, Ink, 128);
  }
  if (rect.Contains({ rect.x, crossing(1) }))
  {
    m_Canvas.Fill({ rect.x, crossing(1), rect.width, 1 }, Ink, 128);
  }
  const auto   image = m_View.Loaded(view, Layer::Image);
  const char * names = "xyz";
  const bool   guessed = view != SectionView && m_View.Shape().voxelSize[2] == 0;
  Caption(m_Canvas,
          Text(view == XzView   ? "xz"
               : view == YzView ? "yz"
                                : "xy",
               image ? Text(" at ", names[pane.Normal()], " ", image->lattice.box.lo[pane.Normal()]) : "",
               guessed ? " (z step unknown)" : ""),
          rect);
}

void
Panes::DrawSurface(bool figure)
{
  const Rect rect = m_View.navigation.PaneOf(SurfaceView).rect;
  const auto patch = m_View.surfaceShown ? m_View.Loaded(SurfaceView, m_View.shading.overlay.layer) : nullptr;
  m_Canvas.Fill(rect, Backdrop);
  if (patch)
  {
    const Shading & shading = m_View.shading;
    m_Canvas.Paste(surface.Draw(patch, shading, rect), { rect.x, rect.y });
    Caption(m_Canvas, shading.classes.empty() ? Text("Object ", shading.chosen.value) : NameOf(shading.chosen), rect);
  }
  else if (!figure)
  {
    const bool waiting = m_View.shading.overlay.style != Overlay::Nothing;
    Caption(m_Canvas,
            !m_View.surfaceShown ? "v shows a 3D surface"
            : waiting            ? "3D"
                                 : "A surface needs an overlay",
            rect);
  }
}

void
Panes::DrawScaleBar()
{
  const Rect        rect = m_View.navigation.PaneOf(SectionView).rect;
  const double      nanometres = m_View.Shape().voxelSize[0];
  const double      perPixel = (nanometres > 0 ? nanometres : 1) / m_View.navigation.Zoom();
  const double      length = RoundLength(perPixel * rect.width / 5);
  const std::string label = nanometres > 0 ? DescribeLength(length) : Text(length, " px");
  const auto        bar = static_cast<int>(std::lround(length / perPixel));
  const int         width = std::max(bar, m_Canvas.WidthOf(label));
  const Rect box{ rect.x + rect.width - width - 2 * Margin, rect.y + rect.height - Line - 2 * Margin, width, Line };
  m_Canvas.Fill({ box.x - 8, box.y - 2, width + 16, Line + 14 }, Backdrop, 190);
  m_Canvas.Write(label, { box.x + (width - m_Canvas.WidthOf(label)) / 2, box.y, width, Line }, Ink);
  m_Canvas.Fill({ box.x + (width - bar) / 2, box.y + Line + 1, bar, 4 }, { 255, 255, 255 });
}

void
Panes::DrawBrush(const Point & pointer)
{
  const Pane pane = m_View.navigation.PaneOf(SectionView);
  if (!m_Painting.brush || !pane.rect.Contains(pointer))
  {
    return;
  }
  constexpr int Dots = 360;
  for (int dot = 0; dot < Dots; ++dot)
  {
    const double angle = dot * 2 * std::acos(-1.0) / Dots;
    const Point  point{
      pointer[0] + static_cast<int>(std::lround((m_Painting.brushRadius + 0.5) * pane.scale[0] * std::cos(angle))),
      pointer[1] + static_cast<int>(std::lround((m_Painting.brushRadius + 0.5) * pane.scale[1] * std::sin(angle)))
    };
    if (pane.rect.Contains(point))
    {
      m_Canvas.Fill({ point[0], point[1], 1, 1 }, dot / 15 % 2 == 0 ? Ink : Backdrop);
    }
  }
}
} // namespace stackseg::view
