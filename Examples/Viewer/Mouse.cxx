// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Mouse.h"

#include <cmath>
#include <utility>

namespace stackseg::view
{
namespace
{
constexpr double ZoomStep = 1.189207115002721; // Four steps double.

/** A hand that moves less than this meant to click. */
constexpr int ClickPixels = 3;

/** A drag of this many pixels shifts the window by its width, or doubles it. */
constexpr float WindowPixels = 250;
} // namespace

Mouse::Mouse(ViewState & view, Painting & painting, const Sidebar & sidebar, Surface & surface)
  : m_View(view)
  , m_Painting(painting)
  , m_Sidebar(sidebar)
  , m_Surface(surface)
{}

void
Mouse::Press(Button button, const Point & point)
{
  m_Pointer = point;
  const View view = m_View.navigation.ViewAt(point);
  if (const auto control = m_Sidebar.ControlAt(point))
  {
    const auto slide = [used = *control](const Point &, const Point & to) {
      used.set(std::clamp((to[0] - used.rect.x) / (used.rect.width - 1.0), 0.0, 1.0));
    };
    m_Drag = control->isSlider ? slide : m_Drag;
    slide(point, point);
  }
  else if (view == SurfaceView)
  {
    m_Drag = [this](const Point & from, const Point & to) { m_Surface.Turn({ to[0] - from[0], to[1] - from[1] }); };
  }
  else if (view != ViewCount && button == Button::Right)
  {
    BeginWindowing(point);
  }
  else if (view == SectionView && button == Button::Left && m_Painting.brush)
  {
    BeginStroke(point);
  }
  else if (view != ViewCount)
  {
    BeginPanOrClick(view, point);
  }
}

void
Mouse::BeginWindowing(const Point & point)
{
  Shading & shading = m_View.shading;
  m_Drag = [&shading, point, black = shading.black, white = shading.white](const Point &, const Point & to) {
    const float level = (black + white) / 2 + (white - black) * (to[1] - point[1]) / WindowPixels;
    const float width = (white - black) * std::exp2((point[0] - to[0]) / WindowPixels);
    shading.black = level - width / 2;
    shading.white = level + width / 2;
  };
}

void
Mouse::BeginStroke(const Point & point)
{
  m_Painting.BeginStroke();
  m_View.overlayHidden = false;
  m_Drop = [this] { m_Painting.KeepStrokes(); };
  m_Drag = [this, value = *m_Painting.brush](const Point & from, const Point & to) {
    if (const auto start = m_View.VoxelSeenAt(from))
    {
      m_Painting.Paint(*start, m_View.navigation.VoxelAt(SectionView, to), value);
    }
  };
  m_Drag(point, point);
}

void
Mouse::BeginPanOrClick(View view, const Point & point)
{
  m_Drop = [this, view, point] { m_View.Click(view, point); };
  m_Drag = [this, view, point](const Point & from, const Point & to) {
    if (!m_Drop || std::hypot(to[0] - point[0], to[1] - point[1]) > ClickPixels)
    {
      const Point & start = std::exchange(m_Drop, {}) ? point : from;
      m_View.navigation.Pan(view, { to[0] - start[0], to[1] - start[1] });
    }
  };
}

void
Mouse::Move(const Point & point)
{
  const Point from = std::exchange(m_Pointer, point);
  if (m_Drag)
  {
    m_Drag(from, point);
  }
}

void
Mouse::Release()
{
  m_Drag = {};
  if (const auto drop = std::exchange(m_Drop, {}))
  {
    drop();
  }
}

bool
Mouse::Wheel(int steps, const Point & point, bool control)
{
  const View view = m_View.navigation.ViewAt(point);
  if (view == SurfaceView)
  {
    m_Surface.ZoomBy(std::pow(ZoomStep, -steps));
    return true;
  }
  if (view != ViewCount && (control || m_View.Shape().size[2] == 1))
  {
    m_View.navigation.ZoomBy(std::pow(ZoomStep, -steps), view, point);
    return true;
  }
  m_View.Page(view == ViewCount ? SectionView : view, steps);
  return m_View.Orthogonal();
}
} // namespace stackseg::view
