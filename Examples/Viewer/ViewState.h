// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_ViewState_h
#define stackseg_view_ViewState_h

#include "Shading.h"

namespace stackseg::view
{
struct FirstView
{
  Index                       section = 0;
  std::optional<double>       zoom;
  std::string                 overlay;
  std::optional<std::int64_t> chosenClass;
  bool                        orthogonal = false;
  bool                        surface = false;
};

/** What the user has chosen to see, and the patches that have been loaded for it so far. */
class ViewState
{
public:
  /** The scene must outlive this. `area` is the part of the window that the panes share. */
  ViewState(Scene & scene, Model model, const FirstView & first, const Rect & area);

  Navigation navigation;
  Shading    shading;
  bool       overlayHidden = false;
  bool       surfaceShown = false;

  /** The place that was suggested last, which is outlined. */
  std::optional<Box> place;

  const ImageShape &
  Shape() const
  {
    return m_Scene.Info().shape;
  }

  bool
  Orthogonal() const
  {
    return m_Orthogonal;
  }

  void
  LayOut(const Rect & area, bool orthogonal);

  /** Moves the plane of a view along its normal. */
  void
  Page(View view, Index steps);

  /** Makes a box in a section the place, and shows it in the middle. */
  void
  GoTo(const Box & box);

  /** The voxel under a point of the section that is seen, even if the next is on its way. Empty before the first. */
  std::optional<Vec3>
  VoxelSeenAt(const Point & point) const;

  /** Moves the planes' crossing to a point of the window, and chooses the object there if objects are shown. */
  void
  Click(View view, const Point & point);

  const std::vector<Overlay> &
  Overlays() const
  {
    return m_Overlays;
  }

  void
  ShowOverlay(const std::string & key);

  void
  ShowNextOverlay();

  /** Shows the predictions of a new model. */
  void
  ShowModel(Model model);

  void
  ChooseClass(std::int64_t value);

  void
  ChooseNextClass();

  /** Has the loader fetch what is in view now. */
  void
  Request();

  /** Takes in what has been loaded. Returns whether there is anything new to draw. */
  bool
  Update();

  const Loader::Result &
  Loaded() const
  {
    return m_Loaded;
  }

  /** Null until it is loaded. */
  std::shared_ptr<const Patch>
  Loaded(View view, Layer layer) const;

  /** Whether the loader has been at work for long enough that the user notices. */
  bool
  IsWaiting() const
  {
    return !m_Loaded.complete && !m_WaitingSince;
  }

  /** The position and each layer's value at a point of the window. */
  std::string
  Readout(const Point & point) const;

private:
  void
  ListClasses();

  const Scene &                           m_Scene;
  Model                                   m_Model;
  std::vector<Overlay>                    m_Overlays;
  std::optional<std::int64_t>             m_ChosenClass;
  std::map<Layer, std::set<std::int64_t>> m_LabelsSeen;
  bool                                    m_Orthogonal = false;
  Loader::Result                          m_Loaded;

  /** Of the newest request, until the wait has become noticeable. */
  std::optional<std::chrono::steady_clock::time_point> m_WaitingSince;

  Loader m_Loader;
};
} // namespace stackseg::view

#endif
