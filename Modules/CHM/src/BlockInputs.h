// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_BlockInputs_h
#define stackseg_BlockInputs_h

#include "CascadePlan.h"

namespace stackseg
{
using MapPlanes = std::map<MapId, std::vector<Plane>>;

/** A classifier's inputs over one block. Features are computed into scratch; stencil taps only point into their maps.
 */
class BlockInputs
{
public:
  BlockInputs(const ClassifierInputs & classifierInputs,
              int                      classifier,
              const MapPlanes &        maps,
              const Box &              block,
              Arena &                  scratch);

  /** Writes the input vector of one voxel of the block. */
  void
  Gather(const Vec3 & voxel, float * inputs) const;

  /** Runs the network over the block, into a plane for each output. */
  void
  Classify(const Network & network, const Plane * outputs, Arena & scratch) const;

private:
  /** Neighbouring inputs whose planes have the same strides. */
  struct Run
  {
    Index first;
    Index end;
    Index rowStride;
    Index sectionStride;
  };

  /** The inputs that are read at one resolution, each as its address at box.lo. */
  struct Level
  {
    Box                        box;
    std::vector<const float *> origins;
    std::vector<Run>           runs;

    void
    Add(const Plane & plane, const Vec3 & offset);

    void
    PointAtRow(Index y, Index z, const float ** rows) const;
  };

  Pyramid            m_Pyramid;
  std::vector<Level> m_Levels; // From the classifier's own, upwards.
};
} // namespace stackseg

#endif
