// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "CrispClusters.h"

#include "stackseg/Validity.h"

#include <numeric>

namespace stackseg
{
void
LabelPairs::EndGroup()
{
  const double pairs = std::max(std::accumulate(m_Seen.begin(), m_Seen.end(), 0.0), 1.0);
  for (std::size_t c = 0; c < m_Seen.size(); ++c)
  {
    const double byChance = m_Seen[c] * m_Seen[c] / pairs;
    m_Gained[c] -= byChance;
    m_Possible[c] += m_Seen[c] - byChance;
    m_Seen[c] = 0;
  }
}

double
LabelPairs::Kappa(std::optional<int> cluster) const
{
  const double gained = cluster ? m_Gained[*cluster] : std::accumulate(m_Gained.begin(), m_Gained.end(), 0.0);
  const double possible = cluster ? m_Possible[*cluster] : std::accumulate(m_Possible.begin(), m_Possible.end(), 0.0);
  return possible > 0 ? gained / possible : 0;
}

template <typename TVisit>
void
CrispClusters::ForEachPoint(const TVisit & visit) const
{
  for (std::size_t block = 0; block < m_Labels.size(); ++block)
  {
    for (std::size_t i = 0; i < m_Labels[block].size(); ++i)
    {
      if (m_Labels[block][i] >= 0)
      {
        visit(block, i, m_Labels[block][i]);
      }
    }
  }
}

CrispClusters::CrispClusters(const PointSet & points, const Partition & partition)
  : m_Points(points)
  , m_Sizes(partition.clusters.Count())
  , m_Means(m_Sizes.size(), std::vector<double>(points.Dimensions()))
{
  for (std::size_t block = 0; block < points.blocks.size(); ++block)
  {
    auto & labels = m_Labels.emplace_back(points.blocks[block].Count());
    for (Index i = 0; i < points.blocks[block].Count(); ++i)
    {
      labels[i] = static_cast<std::int8_t>(
        points.blocks[block].Weights()[i] > 0 ? Strongest(partition.blocks[block].membership, i) : -1);
    }
  }
  ForEachPoint([&](std::size_t, std::size_t, int c) { ++m_Sizes[c]; });
  ForEachPoint([&](std::size_t block, std::size_t i, int c) {
    const double share = 1 / m_Sizes[c];
    for (int k = 0; k < points.Dimensions(); ++k)
    {
      m_Means[c][k] += share * points.blocks[block].Row(k)[i];
    }
  });
}

std::vector<double>
CrispClusters::BetweenVariances() const
{
  const double        count = std::accumulate(m_Sizes.begin(), m_Sizes.end(), 0.0);
  std::vector<double> variances(m_Points.Dimensions());
  for (std::size_t c = 0; c < m_Sizes.size(); ++c)
  {
    for (std::size_t k = 0; k < variances.size(); ++k)
    {
      variances[k] += m_Sizes[c] / count * m_Means[c][k] * m_Means[c][k];
    }
  }
  return variances;
}

double
CrispClusters::Overlap() const
{
  const std::size_t count = m_Sizes.size();
  if (*std::min_element(m_Sizes.begin(), m_Sizes.end()) < 2)
  {
    return Validity::WorstIndex;
  }
  std::vector<double> spreads(count * count); // Of each cluster towards each other, in their squared distance.
  ForEachPoint([&](std::size_t block, std::size_t i, std::size_t c) {
    for (std::size_t other = 0; other < count; ++other)
    {
      double along = 0;
      double squaredLength = 1e-30;
      for (int k = 0; k < m_Points.Dimensions(); ++k)
      {
        const double line = m_Means[other][k] - m_Means[c][k];
        along += line * (m_Points.blocks[block].Row(k)[i] - m_Means[c][k]);
        squaredLength += line * line;
      }
      spreads[c * count + other] += along * along / (squaredLength * squaredLength * m_Sizes[c]);
    }
  });
  double worst = 0;
  for (std::size_t i = 0; i < spreads.size(); ++i)
  {
    worst = std::max(worst, (spreads[i] + spreads[i % count * count + i / count]) / 2);
  }
  return std::min(worst, Validity::WorstIndex);
}

double
CrispClusters::Cohesion() const
{
  std::vector<double> inner(m_Sizes.size());
  std::vector<double> links(m_Sizes.size());
  ForEachPoint([&](std::size_t block, std::size_t i, int c) {
    for (const NeighbourGraph::Edge & edge : m_Points.graph.edges)
    {
      const bool adjacent =
        std::all_of(edge.offset.begin(), edge.offset.end(), [](Index step) { return step * step <= 1; });
      const std::int8_t other = m_Labels[block][i + m_Points.blocks[block].Step(edge.offset)];
      links[c] += adjacent && other >= 0;
      inner[c] += adjacent && other == c;
    }
  });
  double least = 1;
  for (std::size_t c = 0; c < links.size(); ++c)
  {
    least = std::min(least, links[c] > 0 ? inner[c] / links[c] : 1);
  }
  return least;
}

double
CrispClusters::Coherence(Index lag) const
{
  LabelPairs pairs(static_cast<int>(m_Sizes.size()));
  for (std::size_t block = 0; block < m_Labels.size(); ++block)
  {
    const Lattice & points = m_Points.blocks[block];
    const Box &     sites = points.Sites();
    for (int axis = 0; axis < 2; ++axis)
    {
      const Index step = lag * (axis == 0 ? 1 : sites.Size(0));
      ForEachSite(sites.With(axis, sites.lo[axis], sites.hi[axis] - lag), [&](const Vec3 & site) {
        const std::int8_t * label = &m_Labels[block][points.IndexOf(site)];
        if (label[0] >= 0 && label[step] >= 0)
        {
          pairs.Add(label[0], label[step]);
        }
      });
    }
  }
  pairs.EndGroup();
  return pairs.Kappa();
}
} // namespace stackseg
