// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TrainedObjects_h
#define stackseg_TrainedObjects_h

#include "stackseg/Box.h"

#include <optional>

namespace stackseg
{
/** The classes that `train --foreground objects` makes of ids. */
enum class ObjectPart
{
  Background,
  Inside,
  Border,       // An object's voxel that is next to another id, or to the background.
  SectionBorder // Where sections lie far apart: one that has such a neighbour only in the section before or after.
};

/** Under which an ITK image's dictionary holds TrainedObjects::ToJson(). */
constexpr const char * TrainedObjectsKey = "stackseg_objects";

/** What a model knows of the objects in its training labels. Its probability carries it on to objects and cells. */
struct TrainedObjects
{
  /** The probability has a channel for ObjectPart::Inside and ObjectPart::Border, and for the other parts that the next
   *  two name. Otherwise it is the probability of the objects alone. */
  bool hasBorders = false;
  bool hasBackground = true;
  bool hasSectionBorders = false;

  /** 2 if the objects were measured in single sections, or 3. */
  int dimensions = 2;

  /** In voxels: the size that nine in ten objects exceed, of those that the image's edge doesn't cut. */
  double smallSize = 0;

  /** In pixels: that of a ball as thick as the objects. */
  double radius = 0;

  /** Of the training images, in nanometres; 0 where unknown. */
  std::array<double, 3> voxelSize{};

  /** Whether ObjectPart::Border lies only where two objects meet, and not along the background. */
  bool bordersAreContacts = false;

  /** Of the probability. */
  int
  Channels() const
  {
    return hasBorders ? 2 + int{ hasBackground } + int{ hasSectionBorders } : 1;
  }

  /** One line of JSON. */
  std::string
  ToJson() const;

  /** Empty unless the text is what ToJson() gives, with sensible values. */
  static std::optional<TrainedObjects>
  FromJson(const std::string & text);
};
} // namespace stackseg

#endif
