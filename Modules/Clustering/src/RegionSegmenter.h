// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_RegionSegmenter_h
#define stackseg_RegionSegmenter_h

#include "stackseg/ClusterSegmenter.h"

namespace stackseg
{
/** What ClusterSegmenter does differently for textures and for phases. The input's mask leaves out the padding. */
class RegionSegmenter
{
public:
  virtual ~RegionSegmenter() = default;

  /** Larger bands than this many voxels gain nothing. */
  virtual Index
  AmpleVoxels() const = 0;

  /** The voxels that Segment() reads for a box; they may reach beyond the image. */
  virtual Box
  InputBox(const Box & box) const = 0;

  /** Adds to `counts` the voxels of each label, from 0. */
  virtual void
  Segment(const Box & box, const ClusterOutputs & outputs, std::vector<Index> & counts, const Progress & progress) = 0;
};

/** Both keep a reference to the model, and throw if the budget is too small. */
std::unique_ptr<RegionSegmenter>
NewTextureSegmenter(const ClusterModel & model, ClusterInput input, const ClusterResources & resources, Lattice grains);

std::unique_ptr<RegionSegmenter>
NewPhaseSegmenter(const ClusterModel &     model,
                  ClusterInput             input,
                  const ClusterResources & resources,
                  std::vector<Shading>     shading);
} // namespace stackseg

#endif
