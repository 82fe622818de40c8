// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Navigation_h
#define stackseg_view_Navigation_h

#include "Canvas.h"
#include "Loader.h"

namespace stackseg::view
{
/** A plane through the stack, on the screen. Direction 0 runs across the screen and 1 down it. */
struct Pane
{
  Rect               rect;
  std::array<int, 2> axes{ 0, 1 };

  /** The position in voxels of the pane's middle, and pixels per voxel, which is negative along a flipped axis. */
  std::array<double, 2> centre{};
  std::array<double, 2> scale{ 1, 1 };

  int
  Normal() const
  {
    return 3 - axes[0] - axes[1];
  }

  int
  Length(int direction) const
  {
    return direction == 0 ? rect.width : rect.height;
  }

  double
  Middle(int direction) const
  {
    return (direction == 0 ? rect.x : rect.y) + Length(direction) / 2.0;
  }

  double
  VoxelAt(int direction, double screen) const
  {
    return centre[direction] + (screen - Middle(direction)) / scale[direction];
  }

  double
  ScreenAt(int direction, double voxel) const
  {
    return Middle(direction) + (voxel - centre[direction]) * scale[direction];
  }

  bool
  operator==(const Pane & other) const
  {
    return rect == other.rect && axes == other.axes && centre == other.centre && scale == other.scale;
  }
};

/** Where the user is looking. All panes share one scale, so that lengths are true and rows and columns line up. */
class Navigation
{
public:
  explicit Navigation(const ImageInfo & image);

  void
  LayOut(const Rect & area, bool orthogonal);

  /** The size of the area in which, with orthogonal planes, the section's pane has this size. */
  static Point
  AreaAround(const Point & section);

  /** Its rect is empty if it isn't shown. The surface's has no other meaning. */
  Pane
  PaneOf(View view) const;

  /** The view at a point of the window, or ViewCount. */
  View
  ViewAt(const Point & point) const;

  /** The voxel of a plane at a point of the window. It may lie outside the image. */
  Vec3
  VoxelAt(View view, const Point & point) const;

  /** What a view shows; for the surface, the box that the three planes span. */
  Lattice
  Visible(View view) const;

  /** The voxel where the planes meet. */
  const Vec3 &
  Crossing() const
  {
    return m_Crossing;
  }

  /** Each axis's length in units of x's, and negative where the file says that it runs left or up. */
  const Triple &
  Proportions() const
  {
    return m_Proportions;
  }

  double
  Zoom() const
  {
    return m_Zoom;
  }

  /** Stops at the image's edges. */
  void
  MoveTo(const Vec3 & crossing);

  void
  Pan(View view, const Point & shift);

  /** Keeps what is under `point` in place. */
  void
  ZoomBy(double factor, View view, const Point & point);

  /** Shows the whole section, also after later changes of layout. */
  void
  Fit();

private:
  double
  FittingZoom() const;

  void
  Settle();

  Lattice
  SurfaceLattice() const;

  Vec3                        m_Size;
  Triple                      m_Proportions{ 1, 1, 1 };
  Vec3                        m_Crossing{};
  Triple                      m_Centre{};
  double                      m_Zoom = 1; // Pixels per voxel along x.
  bool                        m_Fitted = true;
  std::array<Rect, ViewCount> m_Rects;
};
} // namespace stackseg::view

#endif
