// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Shading_h
#define stackseg_view_Shading_h

#include "Navigation.h"
#include "Strokes.h"
#include "Theme.h"

namespace stackseg::view
{
/** The segment's own, or else one from a palette that colour-blind people can tell apart. */
Colour
ColourOf(const Segment & segment);

std::string
NameOf(const Segment & segment);

/** A way to show a layer over the image. */
struct Overlay
{
  enum Style
  {
    Nothing,
    OneClass,  // The chosen class's channel.
    Strongest, // In each cell, the class whose channel is highest.
    Labels,
    Errors // The chosen class against the truth.
  };

  /** For --overlay, and for people. */
  std::string key;
  std::string title;
  Layer       layer = Layer::Image;
  Style       style = Nothing;
};

/** The overlays that the files, and the model if there is one, allow. The last is none. */
std::vector<Overlay>
OverlaysOf(const Scene & scene, bool hasModel);

/** All that decides how patches are coloured. */
struct Shading
{
  /** The window: the grey levels that are shown as black and as white. */
  float black = 0;
  float white = 0;

  /** Of an image that is neither grey nor RGB. */
  int channel = 0;

  Overlay overlay;
  double  opacity = 0.5;
  double  threshold = 0.5;

  /** The overlay's classes; none if its labels are object ids. */
  std::vector<Segment> classes;
  Segment              chosen;
  bool                 onlyChosen = false;

  /** The class that is left clear unless it is shown alone. */
  std::optional<std::int64_t> background;

  /** What the chosen class is in the truth. */
  std::int64_t                truthValue = 0;
  std::optional<std::int64_t> unlabelled;

  /** Sets the window to all but the outer 0.2 % of a patch's values. It is left empty if they are all the same. */
  void
  FitWindow(const Patch & image);

  /** How much each cell belongs to the chosen class, from 0 to 1. */
  std::vector<float>
  ShareOfChosen(const Patch & patch) const;

  /** The share from which a cell counts as of the chosen class. */
  float
  Cut() const;

  std::vector<Segment>
  Legend() const;

  /** Whether ShadePane() gives the same picture with both. */
  bool
  ColoursLike(const Shading & other) const;
};

/** The picture in a pane: the image, the overlay and the strokes. */
Picture
ShadePane(const Pane &                 pane,
          const Frame &                frame,
          const Shading &              shading,
          const Tiles &                strokes,
          const std::vector<Segment> & brushes);
} // namespace stackseg::view

#endif
