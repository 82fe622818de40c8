// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Objects_h
#define stackseg_Objects_h

#include "stackseg/ObjectMap.h"
#include "stackseg/Message.h"
#include "stackseg/Parallel.h"
#include "stackseg/Probabilities.h"
#include "stackseg/TrainedObjects.h"

#include <limits>

namespace stackseg
{
/** What finding objects and finding cells both take. */
struct RegionOptions
{
  /** The channel of the objects or membranes, unless the model has learnt borders. */
  int channel = 0;

  /** From the model that made the probability. */
  std::optional<TrainedObjects> trained;

  /** 2 labels each section alone, and 3 the volume. 0 chooses from the image. */
  int dimensions = 0;

  int      threads = 1;
  Index    memory = std::numeric_limits<Index>::max();
  Progress progress;
  Notifier notes;
};

/** Where the objects or membranes are in the probability. */
inline ProbabilityChannel
ChannelFor(const RegionOptions & options)
{
  if (options.trained && options.trained->hasBorders)
  {
    return { options.trained->hasBackground ? 1 : 0, options.trained->hasSectionBorders ? 3 : 2 };
  }
  return { options.channel };
}

/** What is left unset follows the objects that the model was trained on, or else those in the probability. */
struct ObjectOptions : RegionOptions
{
  double threshold = 0.5;

  /** Sigma in pixels; 0 for none. */
  std::optional<double> smoothing;

  /** Objects with fewer voxels join one that they touch, or else are dropped. By default, somewhat larger ones
   *  are dropped too if their probability is low. */
  std::optional<Index> minSize;

  bool split = true;
  bool fillHoles = true;
};

/** Ids run from 1, in the storage order of the objects' first voxels. */
struct FoundObjects
{
  ObjectMap objects;

  /** The settings that were used. */
  double smoothing = 0;
  Index  minSize = 0;

  /** How many were dropped. */
  Index specks = 0;
};

/** Smooths and thresholds a probability, fills holes, splits touching objects and drops specks. It reads the
 *  probability once, and the result doesn't depend on the threads or the memory. Where `mask`, which may be null, is 0,
 *  there are no objects. */
FoundObjects
FindObjects(PixelSource & probability, PixelSource * mask, const ObjectOptions & options);
} // namespace stackseg

#endif
