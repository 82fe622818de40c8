// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_RegionContrast_h
#define stackseg_RegionContrast_h

#include "stackseg/CMeans.h"

namespace stackseg
{
/** Finds the mixtures of components that vary much over the image but little within a region, as a minimum noise
 *  fraction transform does. Differences between nearby points stand in for the scatter within clusters, so it needs no
 *  partition and can't lock in a wrong one. Components must have mean 0 and variance 1. */
class RegionContrast
{
public:
  explicit RegionContrast(const PointSet & points, int dimensions);

  /** The `count` best mixtures of some components, each scaled to unit scatter within regions. */
  Projection
  Axes(const std::vector<int> & components, int count) const;

private:
  int                 m_Components;
  std::vector<double> m_Total;
  std::vector<double> m_Local;
};

/** The median squared distance between points next to each other along x or y. */
double
TypicalStep(const PointSet & points);
} // namespace stackseg

#endif
