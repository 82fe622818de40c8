// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Validity.h"

#include "CrispClusters.h"
#include "LatticeKernels.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr int RunsPerScore = 5;

/** An index settles long before memberships do. */
CMeansSettings
ForScoring(CMeansSettings settings)
{
  settings.tolerance = std::max(settings.tolerance, 1e-4);
  settings.maxIterations = std::min(settings.maxIterations, 100);
  return settings;
}

MeanIndex
Score(const PointSet & points, const CMeansSettings & settings, const Search & search)
{
  std::array<double, RunsPerScore> scores{};
  ParallelFor(RunsPerScore, search.threads, [&](Index run, int) {
    Random random(settings.seed, run);
    scores[run] = MeasureValidity(
      points, RunCMeans(points, DrawCentres(points, search.clusters, random), ForScoring(settings)))[search.index];
  });
  MeanIndex result{ std::accumulate(scores.begin(), scores.end(), 0.0) / RunsPerScore, 0 };
  for (const double score : scores)
  {
    result.deviation = std::hypot(result.deviation, (score - result.mean) / std::sqrt(RunsPerScore - 1.0));
  }
  return result;
}
} // namespace

Validity
MeasureValidity(const PointSet & points, const Partition & partition)
{
  Validity validity;
  double   typicalNumerator = 0;
  for (std::size_t i = 0; i < points.blocks.size(); ++i)
  {
    Lattice distances(points.blocks[i].Sites(), partition.clusters.Count());
    SquaredDistances(points.blocks[i], partition.clusters.centres, distances);
    const Index count = distances.Count();
    for (int c = 0; c < distances.Components(); ++c)
    {
      float *       terms = distances.Row(c);
      const float * u = partition.blocks[i].membership.Row(c);
      const float * t = partition.blocks[i].typicality.Row(c);
      std::transform(terms, terms + count, u, terms, std::multiplies<>());
      validity.numerator += Dot(terms, u, count);
      std::transform(
        terms, terms + count, t, terms, [](float term, float typicality) { return term * typicality * typicality; });
      typicalNumerator += Dot(terms, u, count);
    }
  }
  validity.denominator = static_cast<double>(points.Count()) * partition.clusters.Separation();
  const auto ratio = [&](double numerator) {
    return numerator < validity.denominator * Validity::WorstIndex ? numerator / validity.denominator
                                                                   : Validity::WorstIndex;
  };
  validity.xb = ratio(validity.numerator);
  validity.vxb = ratio(typicalNumerator);
  return validity;
}

std::vector<SelectionStep>
SelectForward(const PointSet & points, const std::vector<std::vector<int>> & features, const Search & search)
{
  std::vector<int> left(features.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<int>           chosen;
  std::vector<SelectionStep> steps;
  while (!left.empty())
  {
    std::vector<SelectionStep> candidates;
    for (const int feature : left)
    {
      std::vector<int> components = chosen;
      components.insert(components.end(), features[feature].begin(), features[feature].end());
      candidates.push_back(
        { feature,
          Score(points.Through(Projection::Picking(components, points.Dimensions())), search.settings, search) });
      PartOf(search.progress, 0, 1)((steps.size() + static_cast<double>(candidates.size()) / left.size()) /
                                    features.size());
    }
    steps.push_back(*LowestOf(candidates));
    const std::vector<int> & winner = features[steps.back().feature];
    chosen.insert(chosen.end(), winner.begin(), winner.end());
    left.erase(std::find(left.begin(), left.end(), steps.back().feature));
  }
  return steps;
}

std::vector<GridTrial>
SearchParameters(const PointSet & points, const Search & search)
{
  std::vector<GridTrial> trials;
  const auto             attempt = [&](double a, double m, double q) {
    CMeansSettings settings = search.settings;
    settings.a = a;
    settings.b = a / 10;
    settings.m = m;
    settings.q = q;
    trials.push_back({ settings, Score(points, settings, search) });
    PartOf(search.progress, 0, 1)(static_cast<double>(trials.size()) / 69);
  };
  for (int m = 12; m <= 30; m += 3)
  {
    for (int q = 12; q <= 28; q += 2)
    {
      attempt(8, m / 10.0, q / 10.0);
    }
  }
  const CMeansSettings best = LowestOf(trials)->settings;
  for (const double a : { 2, 4, 6, 10, 12, 14 }) // The paper's choice, 14, lies beyond its own table.
  {
    attempt(a, best.m, best.q);
  }
  return trials;
}

std::vector<CountTrial>
SearchClusterCounts(const std::function<PointSet(int)> & pointsFor, const Search & search)
{
  std::vector<CountTrial> trials;
  for (int clusters = 2; clusters <= search.clusters; ++clusters)
  {
    const PointSet points = pointsFor(clusters);
    CountTrial &   trial = trials.emplace_back(CountTrial{ clusters });
    if (points.Count() < clusters)
    {
      break;
    }
    const Partition partition = FitCMeans(points, clusters, ForScoring(search.settings), search.threads);
    if (partition.clusters.Count() == clusters)
    {
      const CrispClusters crisp(points, partition);
      trial = { clusters, MeasureValidity(points, partition)[search.index], crisp.Overlap(), crisp.Cohesion() };
    }
    PartOf(search.progress, 0, 1)(static_cast<double>(clusters) / search.clusters);
  }
  return trials;
}

int
CountOfLowestIndex(const std::vector<CountTrial> & trials)
{
  return std::min_element(trials.begin(), trials.end(), [](auto & a, auto & b) { return a.index < b.index; })->clusters;
}

int
MostSeparateClusters(const std::vector<CountTrial> & trials, double leastCohesion)
{
  const auto separate = [&](const CountTrial & trial) {
    return trial.overlap < MostOverlap && trial.cohesion >= leastCohesion;
  };
  const auto most = std::find_if(trials.rbegin(), trials.rend(), separate);
  return most != trials.rend() ? most->clusters : CountOfLowestIndex(trials);
}
} // namespace stackseg
