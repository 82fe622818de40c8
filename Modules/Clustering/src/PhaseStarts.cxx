// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "PhaseStarts.h"

#include "LatticeKernels.h"
#include "stackseg/KMeans.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
namespace
{
constexpr int StartIterations = 8;
}

Partition
Settle(const PointSet & points, std::vector<float> centres, int iterations)
{
  CMeansSettings crisp;
  crisp.method = ClusterMethod::KMeans;
  crisp.maxIterations = iterations;
  Partition          partition = RunCMeans(points, std::move(centres), crisp);
  const Lattice &    members = partition.blocks[0].membership;
  const int          channels = points.Dimensions();
  std::vector<float> filled;
  for (int c = 0; c < members.Components(); ++c)
  {
    if (Dot(members.Row(c), members.Row(c), members.Count()) > 0)
    {
      std::copy_n(&partition.clusters.centres[c * channels], channels, std::back_inserter(filled));
    }
  }
  return filled.size() == partition.clusters.centres.size() ? std::move(partition) : Settle(points, filled, 1);
}

Partition
TightestStart(const PointSet & points, int clusters, int starts, std::uint64_t seed, int threads)
{
  const Lattice &    all = points.blocks[0];
  const int          channels = all.Components();
  std::vector<float> rows(all.Count() * channels);
  for (Index i = 0; i < all.Count(); ++i)
  {
    for (int k = 0; k < channels; ++k)
    {
      rows[i * channels + k] = all.Row(k)[i];
    }
  }
  std::vector<std::pair<double, std::vector<float>>> settled(starts);
  ParallelFor(starts, threads, [&](Index i, int) {
    Random    random(seed, i);
    Partition partition =
      Settle(points, KMeans(rows.data(), all.Count(), channels, clusters, 0, random), StartIterations);
    settled[i] = { partition.objective, std::move(partition.clusters.centres) };
  });
  return Settle(points, std::min_element(settled.begin(), settled.end())->second, StartIterations);
}
} // namespace stackseg
