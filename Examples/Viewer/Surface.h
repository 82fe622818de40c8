// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Surface_h
#define stackseg_view_Surface_h

#include "Shading.h"

namespace stackseg::view
{
/** Draws the chosen class, or all objects, in 3D. It renders off screen, so a surface costs nothing while it doesn't
 * change. */
class Surface
{
public:
  /** `proportions` are a voxel's, as Navigation gives them. */
  explicit Surface(const Triple & proportions);
  ~Surface();

  /** By a drag of the mouse. */
  void
  Turn(const Point & shift);

  void
  ZoomBy(double factor);

  /** Valid until the next call. Throws without OpenGL. */
  const Picture &
  Draw(const std::shared_ptr<const Patch> & patch, const Shading & shading, const Rect & rect);

private:
  struct State;
  std::unique_ptr<State> m_State;
};
} // namespace stackseg::view

#endif
