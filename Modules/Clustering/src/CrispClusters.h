// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CrispClusters_h
#define stackseg_CrispClusters_h

#include "stackseg/CMeans.h"

#include <optional>

namespace stackseg
{
/** Counts the clusters of pairs of points, to tell how much more often they are the same than chance would have it. */
class LabelPairs
{
public:
  explicit LabelPairs(int clusters)
    : m_Seen(clusters)
    , m_Gained(clusters)
    , m_Possible(clusters)
  {}

  void
  Add(int one, int other)
  {
    m_Gained[one] += one == other;
    m_Seen[one] += 0.5;
    m_Seen[other] += 0.5;
  }

  /** Chance is judged within the pairs that were added since the last call. */
  void
  EndGroup();

  /** Cohen's kappa of the groups, for all clusters or for one against the rest: 0 for chance and 1 for always. */
  double
  Kappa(std::optional<int> cluster = {}) const;

private:
  std::vector<double> m_Seen;
  std::vector<double> m_Gained;
  std::vector<double> m_Possible;
};

/** Statistics of a partition in which each point belongs wholly to its strongest cluster. Soft memberships would make
 *  them depend on m. The points may have other components than those that were clustered. */
class CrispClusters
{
public:
  CrispClusters(const PointSet & points, const Partition & partition);

  /** For each component of mean 0, the variance that lies between the clusters. */
  std::vector<double>
  BetweenVariances() const;

  /** See CountTrial. */
  double
  Overlap() const;

  double
  Cohesion() const;

  /** See ClusterReport. `lag` is in sites. */
  double
  Coherence(Index lag) const;

  const std::vector<double> &
  Sizes() const
  {
    return m_Sizes;
  }

  /** Of a block's sites; -1 where absent. */
  const std::vector<std::int8_t> &
  Labels(std::size_t block) const
  {
    return m_Labels[block];
  }

private:
  /** Calls visit(block, site's index, cluster) for each point that is present. */
  template <typename TVisit>
  void
  ForEachPoint(const TVisit & visit) const;

  const PointSet &                      m_Points;
  std::vector<std::vector<std::int8_t>> m_Labels; // -1 where absent.
  std::vector<double>                   m_Sizes;
  std::vector<std::vector<double>>      m_Means;
};
} // namespace stackseg

#endif
