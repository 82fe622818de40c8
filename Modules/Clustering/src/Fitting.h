// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Fitting_h
#define stackseg_Fitting_h

#include "stackseg/ClusterFit.h"

/** The two ways to fit, and what they share. */
namespace stackseg
{
/** The images that share a fit. */
struct FitImages
{
  OpenClusterInput     open;
  std::vector<Vec3>    sizes;
  std::vector<Padding> paddings;

  /** With its grid, features and intensity, and the settings that it keeps. */
  ClusterModel model;

  ClusterInput
  OpenWithoutPadding(std::size_t i) const;

  /** Throws if there are too few points, which are each a `unit`. */
  void
  RequirePoints(Index points, const char * unit, int clusters) const;
};

ClusterFit
FitTextures(const FitImages &        images,
            const ClusterSettings &  settings,
            const ClusterResources & resources,
            const Progress &         progress);

ClusterFit
FitPhases(const FitImages &        images,
          const ClusterSettings &  settings,
          const ClusterResources & resources,
          const Progress &         progress);

/** See ClusterReport. */
double
Distinctness(double coherence, double overlap);

/** Numbers the clusters in ascending order of `centres`, which are in the features' own units. */
void
StoreInOrder(const Clusters &                         clusters,
             const std::vector<std::vector<double>> & centres,
             const std::vector<double> &              sizes,
             ClusterModel &                           model,
             ClusterReport &                          report);
} // namespace stackseg

#endif
