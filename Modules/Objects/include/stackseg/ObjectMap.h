// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ObjectMap_h
#define stackseg_ObjectMap_h

#include "stackseg/LabelRuns.h"
#include "stackseg/Message.h"
#include "stackseg/Parallel.h"

#include <limits>
#include <optional>

namespace stackseg
{
/** The objects of an image, numbered from 1 to `count`. Each vector is empty, or has an entry for each number from 0.
 */
struct ObjectMap
{
  LabelRuns ids;
  RegionId  count = 0;

  /** 2 if each object lies in one section, and is measured by its area. */
  int dimensions = 2;

  /** The ids that the objects had in the user's labels. */
  std::vector<std::int64_t> userIds;

  /** The value of the class that each is a connected piece of. */
  std::vector<std::int64_t> classes;

  /** The mean probability of each. */
  std::vector<float> probabilities;

  std::int64_t
  UserId(RegionId id) const
  {
    return userIds.empty() ? id : userIds[id];
  }

  /** The memory that it holds. */
  Index
  Bytes() const;
};

/** What the values of a label image stand for. 0 is the background in both. */
enum class ValueKind
{
  Ids,    // Each value is one object, whether or not it is in one piece.
  Classes // Each piece of a value, connected through the voxels' faces, is an object. A mask has one class.
};

/** "ids" and "classes". */
const std::vector<std::string> &
ValueKindNames();

struct ObjectReading
{
  /** By default one value is a mask, over MaxClasses are ids, and those between are ids if they are in few pieces. */
  std::optional<ValueKind> kind;

  /** With 2, pieces don't reach across sections. */
  int dimensions = 3;

  /** Replaces each value before anything else. May be empty. */
  std::function<std::int64_t(std::int64_t)> translate;

  Index    memory = std::numeric_limits<Index>::max();
  Progress progress;
  Notifier notes;
};

/** Reads a label image once. Ids keep their order, and pieces are numbered in storage order. Where `mask` is 0, there
 *  are no objects. */
ObjectMap
ReadObjects(PixelSource & labels, const ObjectReading & options, PixelSource * mask = nullptr);
} // namespace stackseg

#endif
