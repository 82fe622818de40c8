// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Where c-means starts from, and what is done when it ends badly.
#include "LatticeKernels.h"
#include "stackseg/CMeans.h"
#include "stackseg/Error.h"
#include "stackseg/KMeans.h"
#include "stackseg/Parallel.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace stackseg
{
namespace
{
/** So few points may be outliers, which should get low typicality rather than a cluster. */
constexpr double OutlierShare = 0.01;

/** Centres have merged if their squared distance is below this share of their clusters' gamma. */
constexpr double MergedBelow = 0.02;
constexpr int    SharperTries = 3;

constexpr int   CrispIterations = 12;
constexpr Index MostSeedCandidates = 4096;

double
SquaredDistance(const float * a, const float * b, Index dimensions)
{
  return std::inner_product(
    a, a + dimensions, b, 0.0, std::plus<>(), [](double p, double q) { return (p - q) * (p - q); });
}

/** An even selection of the points, row by row, without the most remote. */
std::vector<float>
SeedCandidates(const PointSet & points)
{
  const int          dimensions = points.Dimensions();
  const double       share = static_cast<double>(MostSeedCandidates) / static_cast<double>(points.Count());
  Random             random(0);
  std::vector<float> rows;
  for (const Lattice & block : points.blocks)
  {
    for (Index i = 0; i < block.Count(); ++i)
    {
      const bool taken = block.Weights()[i] > 0 && random.Uniform() < share;
      for (int k = 0; taken && k < dimensions; ++k)
      {
        rows.push_back(block.Row(k)[i]);
      }
    }
  }
  const Index              count = static_cast<Index>(rows.size()) / dimensions;
  const std::vector<float> mean = KMeans(rows.data(), count, dimensions, 1, 1, random);
  std::vector<double>      remoteness(count);
  for (Index i = 0; i < count; ++i)
  {
    remoteness[i] = SquaredDistance(&rows[i * dimensions], mean.data(), dimensions);
  }
  std::vector<double> ranked = remoteness;
  const auto          limit = ranked.end() - 1 - static_cast<Index>(OutlierShare * count);
  std::nth_element(ranked.begin(), limit, ranked.end());
  const bool restIsFlat = *limit == *std::min_element(ranked.begin(), limit + 1); // Then the remote are all there is.
  std::vector<float> kept;
  for (Index i = 0; i < count; ++i)
  {
    if (remoteness[i] <= *limit || restIsFlat)
    {
      kept.insert(kept.end(), &rows[i * dimensions], &rows[i * dimensions] + dimensions);
    }
  }
  return kept;
}

std::vector<float>
DrawFrom(const std::vector<float> & candidates, int dimensions, int clusters, Random & random)
{
  return KMeans(candidates.data(), static_cast<Index>(candidates.size()) / dimensions, dimensions, clusters, 0, random);
}

/** Each cluster's total membership. */
std::vector<double>
SizesOf(const PointSet & points, const Partition & partition)
{
  std::vector<double> sizes(partition.clusters.Count());
  for (std::size_t i = 0; i < points.blocks.size(); ++i)
  {
    for (int c = 0; c < partition.clusters.Count(); ++c)
    {
      sizes[c] += Dot(partition.blocks[i].membership.Row(c), points.blocks[i].Weights(), points.blocks[i].Count());
    }
  }
  return sizes;
}

/** The centres that are neither empty nor merged with an earlier one. */
std::vector<float>
DistinctCentres(const PointSet & points, const Partition & partition)
{
  const Clusters &          clusters = partition.clusters;
  const std::vector<double> sizes = SizesOf(points, partition);
  const Index               dimensions = points.Dimensions();
  std::vector<int>          kept;
  std::vector<float>        centres;
  for (int c = 0; c < clusters.Count(); ++c)
  {
    const float * centre = &clusters.centres[c * dimensions];
    const auto    merged = [&](int other) {
      return SquaredDistance(centre, &clusters.centres[other * dimensions], dimensions) <
             MergedBelow * std::min(clusters.gamma[c], clusters.gamma[other]);
    };
    if (sizes[c] > 1e-3 && std::none_of(kept.begin(), kept.end(), merged))
    {
      kept.push_back(c);
      centres.insert(centres.end(), centre, centre + dimensions);
    }
  }
  return centres;
}

/** Settles each start with k-means, which is ten times cheaper, and returns the centres of the tightest. */
std::vector<float>
BestStart(const PointSet & points, int clusters, const CMeansSettings & settings, int threads)
{
  struct Start
  {
    std::pair<bool, double> rank; // Whether a cluster holds mere outliers, then the objective.
    std::vector<float>      centres;
  };
  CMeansSettings crisp = settings;
  crisp.method = ClusterMethod::KMeans;
  crisp.maxIterations = CrispIterations;
  const std::vector<float> candidates = SeedCandidates(points);
  const double             few = OutlierShare * static_cast<double>(points.Count()) / clusters;
  std::vector<Start>       starts(settings.starts);
  ParallelFor(settings.starts, threads, [&](Index i, int) {
    Random          random(settings.seed, i);
    const Partition partition = RunCMeans(points, DrawFrom(candidates, points.Dimensions(), clusters, random), crisp);
    const std::vector<double> sizes = SizesOf(points, partition);
    starts[i] = { { *std::min_element(sizes.begin(), sizes.end()) < few, partition.objective },
                  partition.clusters.centres };
  });
  return std::min_element(
           starts.begin(), starts.end(), [](const Start & a, const Start & b) { return a.rank < b.rank; })
    ->centres;
}
} // namespace

double
Clusters::Separation() const
{
  const Index dimensions = static_cast<Index>(centres.size()) / Count();
  double      least = Count() > 1 ? std::numeric_limits<double>::max() : 0;
  for (int c = 0; c < Count(); ++c)
  {
    for (int other = 0; other < c; ++other)
    {
      least = std::min(least, SquaredDistance(&centres[c * dimensions], &centres[other * dimensions], dimensions));
    }
  }
  return least;
}

std::vector<float>
DrawCentres(const PointSet & points, int clusters, Random & random)
{
  return DrawFrom(SeedCandidates(points), points.Dimensions(), clusters, random);
}

Partition
FitCMeans(const PointSet & points, int clusters, const CMeansSettings & settings, int threads)
{
  settings.Validate();
  if (clusters < 1 || clusters > std::min<Index>(points.Count(), MaxClusters))
  {
    throw Error(Text(clusters, " clusters can't be made of ", points.Count(), " points."));
  }
  const std::vector<float> start = BestStart(points, clusters, settings, threads);
  CMeansSettings           sharper = settings;
  std::vector<float>       best;
  CMeansSettings           bestSettings = settings;
  for (int attempt = 0; attempt <= SharperTries && static_cast<float>(sharper.m) > 1; ++attempt)
  {
    Partition                partition = RunCMeans(points, start, sharper);
    const std::vector<float> distinct = DistinctCentres(points, partition);
    if (distinct.size() == start.size())
    {
      return partition;
    }
    if (distinct.size() > best.size())
    {
      best = distinct;
      bestSettings = sharper;
    }
    sharper.m = 1 + (sharper.m - 1) / 2;
  }
  return RunCMeans(points, best, bestSettings);
}
} // namespace stackseg
