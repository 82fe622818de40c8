// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ObjectLabels_h
#define stackseg_ObjectLabels_h

#include "stackseg/ObjectMap.h"
#include "stackseg/TrainedObjects.h"

namespace stackseg
{
/** What training needs to know of labelled objects, gathered image by image. */
class ObjectSurvey
{
public:
  /** Takes the middle of a large image, and nothing once it has seen enough. `idOf` gives each value's object,
   *  or 0. */
  void
  Add(PixelSource & labels, const std::function<std::int64_t(std::int64_t)> & idOf);

  /** Without borders. They are of 3 dimensions if most objects go on from one section to the next. */
  TrainedObjects
  Statistics() const;

private:
  Index                 m_Voxels = 0;
  ChordTally            m_Chords;
  int                   m_Dimensions = 2;
  std::array<double, 3> m_VoxelSize{};
  std::vector<Index>    m_WholeSizes; // Of the objects that no edge cuts.
  std::vector<Index>    m_CutSizes;
};

struct BorderRule
{
  /** Of a voxel whose only neighbours with another id lie in the section before or after. */
  ObjectPart acrossSections = ObjectPart::Inside;

  /** Of the voxels that are 0. */
  ObjectPart background = ObjectPart::Background;

  /** Pixels of this value become NoLabel, and make no border. */
  std::optional<std::int64_t> unlabelled;

  /** Borders then lie within two voxels of another object, in place of next to any other id or the background. */
  bool onlyContacts = false;
};

/** Ids as the ObjectPart of each voxel, in int32. */
std::unique_ptr<PixelSource>
PartsOfObjects(std::unique_ptr<PixelSource> ids, const BorderRule & rule);
} // namespace stackseg

#endif
