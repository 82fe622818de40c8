// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_FitSample_h
#define stackseg_FitSample_h

#include "stackseg/ClusterFit.h"

namespace stackseg
{
/** The features that a fit is made on. */
struct FitSample
{
  /** Whole images, or contiguous blocks of them, as grains. */
  std::vector<Lattice> blocks;
  bool                 whole = true;

  /** How many of the threads can cluster at once within the budget. */
  int threads = 1;
};

/** The superpixels that were asked for, or the largest usual ones of which images of these sizes have enough. */
SuperpixelGrid
ChooseSuperpixels(const ClusterSettings & settings, const FeatureGrid & grid, const std::vector<Vec3> & sizes);

/** Which blocks it takes depends on the images and settings alone. `axes` is the most that will be clustered. */
FitSample
ReadSample(std::size_t              images,
           const OpenClusterInput & open,
           const ClusterSettings &  settings,
           const ClusterModel &     model,
           int                      axes,
           const ClusterResources & resources,
           const Progress &         progress);
} // namespace stackseg

#endif
