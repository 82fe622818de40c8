// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Navigation.h"

#include <cmath>

namespace stackseg::view
{
namespace
{
constexpr int    Gap = 4;
constexpr int    SideEighths = 3; // Of the shorter side of the area, for the side planes.
constexpr double GreatestZoom = 64;

/** Emulated OpenGL still turns the surface of this many cells smoothly. */
constexpr Index MostSurfaceCells = 1000000;
} // namespace

Navigation::Navigation(const ImageInfo & image)
  : m_Size(image.shape.size)
  , m_Crossing{ m_Size[0] / 2, m_Size[1] / 2, 0 }
{
  const Triple & voxel = image.shape.voxelSize;
  for (int axis = 0; axis < 3; ++axis)
  {
    const bool known = voxel[0] > 0 && voxel[axis] > 0;
    const bool flipped = axis < 2 && image.geometry.direction[axis][axis] < -0.5;
    m_Proportions[axis] = (known ? voxel[axis] / voxel[0] : 1) * (flipped ? -1 : 1);
  }
}

void
Navigation::LayOut(const Rect & area, bool orthogonal)
{
  m_Rects = { area };
  if (orthogonal)
  {
    const int side = std::min(area.width, area.height) * SideEighths / 8;
    const int width = std::max(area.width - side - Gap, 1);
    const int height = std::max(area.height - side - Gap, 1);
    const int right = area.x + width + Gap;
    const int bottom = area.y + height + Gap;
    m_Rects = { Rect{ area.x, area.y, width, height },
                Rect{ area.x, bottom, width, side },
                Rect{ right, area.y, side, height },
                Rect{ right, bottom, side, side } };
  }
  Settle();
}

Point
Navigation::AreaAround(const Point & section)
{
  const int side = (std::min(section[0], section[1]) + Gap) * SideEighths / (8 - SideEighths);
  return { section[0] + Gap + side, section[1] + Gap + side };
}

Pane
Navigation::PaneOf(View view) const
{
  Pane pane{ m_Rects[view], { view == YzView ? 2 : 0, view == XzView ? 2 : 1 } };
  for (const int direction : { 0, 1 })
  {
    pane.centre[direction] = m_Centre[pane.axes[direction]];
    pane.scale[direction] = m_Zoom * m_Proportions[pane.axes[direction]];
  }
  return pane;
}

View
Navigation::ViewAt(const Point & point) const
{
  const auto holds = [&](const Rect & rect) { return rect.Contains(point); };
  return static_cast<View>(std::find_if(m_Rects.begin(), m_Rects.end(), holds) - m_Rects.begin());
}

Vec3
Navigation::VoxelAt(View view, const Point & point) const
{
  const Pane pane = PaneOf(view);
  Vec3       voxel = m_Crossing;
  for (const int direction : { 0, 1 })
  {
    voxel[pane.axes[direction]] = static_cast<Index>(std::floor(pane.VoxelAt(direction, point[direction] + 0.5)));
  }
  return voxel;
}

Lattice
Navigation::Visible(View view) const
{
  const Pane pane = PaneOf(view);
  if (pane.rect.width <= 0 || pane.rect.height <= 0)
  {
    return {};
  }
  if (view == SurfaceView)
  {
    return SurfaceLattice();
  }
  Lattice lattice{ Box::OfSize(m_Size).With(pane.Normal(), m_Crossing[pane.Normal()], m_Crossing[pane.Normal()] + 1) };
  for (const int direction : { 0, 1 })
  {
    const int    axis = pane.axes[direction];
    const double voxelsPerPixel = 1 / std::abs(pane.scale[direction]);
    const double reach = voxelsPerPixel * pane.Length(direction) / 2;
    const Index  step = static_cast<Index>(std::clamp(voxelsPerPixel + 0.25, 1.0, static_cast<double>(m_Size[axis])));
    // Cells keep their place in the image, or panning would shimmer.
    const auto first = static_cast<Index>(std::max(m_Centre[axis] - reach, 0.0));
    const auto end = static_cast<Index>(std::min(std::ceil(m_Centre[axis] + reach), static_cast<double>(m_Size[axis])));
    lattice.box = lattice.box.With(axis, first / step * step, std::min(RoundUp(end, step), m_Size[axis]));
    lattice.step[axis] = step;
  }
  return lattice;
}

Lattice
Navigation::SurfaceLattice() const
{
  const Box depth = Visible(XzView).box;
  Lattice   lattice{ Visible(SectionView).box.With(2, depth.lo[2], depth.hi[2]) };
  while (lattice.Count() > MostSurfaceCells)
  {
    const auto length = [&](int axis) { return lattice.step[axis] * std::abs(m_Proportions[axis]); };
    const int  finest = std::min({ 0, 1, 2 }, [&](int a, int b) { return length(a) < length(b); });
    lattice.step[finest] += 1 + lattice.step[finest] / 8;
  }
  return lattice;
}

void
Navigation::MoveTo(const Vec3 & crossing)
{
  for (int axis = 0; axis < 3; ++axis)
  {
    m_Crossing[axis] = std::clamp<Index>(crossing[axis], 0, m_Size[axis] - 1);
  }
  Settle();
  // The side planes stay as they are, and needn't be read again, until the section leaves them.
  if (std::abs(m_Crossing[2] + 0.5 - m_Centre[2]) * m_Zoom * m_Proportions[2] > m_Rects[XzView].height / 2.0)
  {
    m_Centre[2] = m_Crossing[2] + 0.5;
    Settle();
  }
}

void
Navigation::Pan(View view, const Point & shift)
{
  const Pane pane = PaneOf(view);
  for (const int direction : { 0, 1 })
  {
    m_Centre[pane.axes[direction]] -= shift[direction] / pane.scale[direction];
  }
  m_Fitted = false;
  Settle();
}

void
Navigation::ZoomBy(double factor, View view, const Point & point)
{
  const Pane   pane = PaneOf(view);
  const double fitting = FittingZoom();
  const double zoom = std::clamp(m_Zoom * factor, std::min(fitting / 2, 1.0), std::max(fitting, GreatestZoom));
  for (const int direction : { 0, 1 })
  {
    const double anchor = pane.VoxelAt(direction, point[direction]);
    m_Centre[pane.axes[direction]] = anchor + (pane.centre[direction] - anchor) * m_Zoom / zoom;
  }
  m_Zoom = zoom;
  m_Fitted = false;
  MoveTo(m_Crossing);
}

void
Navigation::Fit()
{
  m_Fitted = true;
  MoveTo(m_Crossing);
}

double
Navigation::FittingZoom() const
{
  const Rect & rect = m_Rects[SectionView];
  return std::min(static_cast<double>(rect.width) / m_Size[0], rect.height / std::abs(m_Size[1] * m_Proportions[1]));
}

void
Navigation::Settle()
{
  m_Zoom = m_Fitted ? FittingZoom() : m_Zoom;
  for (const int axis : { 0, 1 })
  {
    m_Centre[axis] = m_Fitted ? m_Size[axis] / 2.0 : std::clamp<double>(m_Centre[axis], 0, m_Size[axis]);
  }
  const double reach =
    std::min(m_Rects[XzView].height / (m_Zoom * m_Proportions[2]), static_cast<double>(m_Size[2])) / 2;
  m_Centre[2] = std::clamp(m_Centre[2], reach, m_Size[2] - reach);
}
} // namespace stackseg::view
