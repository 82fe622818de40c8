// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CascadePlan_h
#define stackseg_CascadePlan_h

#include "stackseg/Cascade.h"
#include "stackseg/Pyramid.h"

#include <map>

namespace stackseg
{
/** A cascade with its features built. The cascade must outlive it. */
class ClassifierInputs
{
public:
  explicit ClassifierInputs(const Cascade & model);

  /** Null for a stencil. */
  const Feature *
  FeatureOf(int classifier, std::size_t term) const
  {
    return m_Features[classifier][term].get();
  }

  /** How far a term reads around a voxel of its map. */
  Vec3
  Radius(int classifier, std::size_t term) const;

  /** The piece of an image that is classified at a time. Its features stay in the second-level cache. */
  Vec3
  BlockSize() const;

  /** An upper estimate of a thread's scratch for one block. */
  Index
  ScratchBytes() const;

  /** The level at which a map's source is computed. */
  int
  NativeLevel(int source) const
  {
    return source == MapId::Image ? 0 : cascade.classifiers[source].level;
  }

  int
  Last() const
  {
    return static_cast<int>(cascade.classifiers.size()) - 1;
  }

  const Cascade & cascade;
  const Pyramid   pyramid;

private:
  std::vector<std::vector<std::unique_ptr<Feature>>> m_Features;
};

/** What each map must cover for the last classifier to answer over a box. Early classifiers need the most. */
class CascadePlan
{
public:
  CascadePlan(const ClassifierInputs & classifierInputs, const Vec3 & imageSize, const Box & box);

  /** The boxes may reach beyond the image, which is mirrored there. */
  const std::map<MapId, Box> &
  Maps() const
  {
    return m_Maps;
  }

  /** The part of a map that is computed. Empty if nothing reads the map. */
  Box
  Inside(const MapId & map) const;

  /** Where a classifier is run. */
  Box
  Target(int classifier) const;

  Box
  ImageAt(int level) const
  {
    return m_Inputs.pyramid.Coarser(m_Image, level);
  }

  Index
  Bytes() const;

private:
  void
  Need(const MapId & map, const Box & box);

  void
  NeedNativeLevel(int source);

  const ClassifierInputs & m_Inputs;
  Box                      m_Image;
  Box                      m_Box;
  std::map<MapId, Box>     m_Maps;
};
} // namespace stackseg

#endif
