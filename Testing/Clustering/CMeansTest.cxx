// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Error.h"
#include "stackseg/Validity.h"

#include "TestPlanes.h"

#include <cmath>
#include <numeric>

namespace stackseg::testing
{
namespace
{
using Table = std::vector<std::vector<double>>;

template <typename TValue>
PointSet
MakePoints(const Vec3 & size, int components, int window, const TValue & value)
{
  PointSet  points{ {}, NeighbourGraph::Window(window, size[2] > 1 ? 3 : 2) };
  Lattice & block = points.blocks.emplace_back(Grow(Box::OfSize(size), points.graph.radius), components);
  ForEachSite(Box::OfSize(size), [&](const Vec3 & site) {
    block.Weights()[block.IndexOf(site)] = 1;
    for (int k = 0; k < components; ++k)
    {
      block.Row(k)[block.IndexOf(site)] = static_cast<float>(value(site, k));
    }
  });
  return points;
}

/** The corrected equations, as printed, in double precision. Tables are by cluster, then point. */
struct Reference
{
  CMeansSettings    s;
  int               window;
  std::vector<Vec3> sites;
  Table             x;
  Table             centres;
  Table             u;
  Table             t;

  double
  D(std::size_t c, std::size_t n) const
  {
    return std::pow(x[n][0] - centres[c][0], 2) + std::pow(x[n][1] - centres[c][1], 2);
  }

  double
  G(std::size_t c, std::size_t n) const
  {
    double g = 0;
    for (std::size_t k = 0; !u.empty() && k < x.size(); ++k)
    {
      const Vec3 d{ std::abs(sites[k][0] - sites[n][0]),
                    std::abs(sites[k][1] - sites[n][1]),
                    std::abs(sites[k][2] - sites[n][2]) };
      if (k != n && std::max({ d[0], d[1], d[2] }) <= window)
      {
        g += std::pow(1 - u[c][k], s.m) * D(c, k) / (std::hypot(d[0], d[1], d[2]) + 1);
      }
    }
    return g;
  }

  void
  UpdateMembershipsAndTypicalities()
  {
    Table next(centres.size(), std::vector<double>(x.size()));
    t = next;
    for (std::size_t c = 0; c < centres.size(); ++c)
    {
      double spread = 0;
      double mass = 0;
      for (std::size_t n = 0; n < x.size(); ++n)
      {
        double sum = 0;
        for (std::size_t k = 0; k < centres.size(); ++k)
        {
          sum += s.method == ClusterMethod::KMeans ? (D(k, n) < D(c, n) ? INFINITY : k == c)
                                                   : std::pow((D(c, n) + G(c, n)) / (D(k, n) + G(k, n)), 1 / (s.m - 1));
        }
        next[c][n] = 1 / sum;
        spread += std::pow(next[c][n], s.m) * D(c, n);
        mass += std::pow(next[c][n], s.m);
      }
      for (std::size_t n = 0; n < x.size(); ++n)
      {
        t[c][n] = 1 / (1 + std::pow(s.b / (spread / mass) * D(c, n), 1 / (s.q - 1)));
      }
    }
    u = next;
  }

  void
  UpdateCentres()
  {
    const double b = s.method == ClusterMethod::PFLICM || s.method == ClusterMethod::PFCM ? s.b : 0;
    for (std::size_t c = 0; c < centres.size(); ++c)
    {
      double sums[3] = {};
      for (std::size_t n = 0; n < x.size(); ++n)
      {
        const double w = s.a * std::pow(u[c][n], s.m) + b * std::pow(t[c][n], s.q);
        sums[0] += w * x[n][0];
        sums[1] += w * x[n][1];
        sums[2] += w;
      }
      centres[c] = { sums[0] / sums[2], sums[1] / sums[2] };
    }
  }

  double
  XieBeni(bool typical) const
  {
    double sum = 0;
    double least = INFINITY;
    for (std::size_t c = 0; c < centres.size(); ++c)
    {
      for (std::size_t n = 0; n < x.size(); ++n)
      {
        sum += std::pow(u[c][n] * (typical ? t[c][n] : 1), 2) * D(c, n);
      }
      for (std::size_t k = 0; k < c; ++k)
      {
        least =
          std::min(least, std::pow(centres[c][0] - centres[k][0], 2) + std::pow(centres[c][1] - centres[k][1], 2));
      }
    }
    return sum / (x.size() * least);
  }
};

TEST(CMeans, UpdatesAndIndicesMatchThePlainEquations)
{
  for (int trial = 0; trial < 20; ++trial)
  {
    SCOPED_TRACE(trial);
    Random         random(trial);
    const Vec3     size = trial % 2 == 0 ? Vec3{ 11, 5, 1 } : Vec3{ 5, 4, 3 };
    const int      window = 1 + trial / 10;
    CMeansSettings settings{ static_cast<ClusterMethod>(trial % 5),
                             random.Uniform(1, 14),
                             random.Uniform(0.2, 3),
                             random.Uniform(1.3, 3),
                             random.Uniform(1.3, 3),
                             0,
                             4 };
    PointSet points = MakePoints(size, 2, window, [&](const Vec3 & site, int k) { return random.Normal() + site[k]; });
    const bool spatial = settings.method == ClusterMethod::PFLICM || settings.method == ClusterMethod::FLICM;
    Reference  reference{ settings, spatial ? window : 0, {}, {}, { { 0, 0 }, { 4, 1 }, { 2, 3 } }, {}, {} };
    Lattice &  block = points.blocks[0];
    ForEachSite(Box::OfSize(size), [&](const Vec3 & site) {
      const Index i = block.IndexOf(site);
      block.Weights()[i] = random.Uniform() < 0.9 ? 1 : 0;
      if (block.Weights()[i] > 0)
      {
        reference.sites.push_back(site);
        reference.x.push_back({ block.Row(0)[i], block.Row(1)[i] });
      }
    });
    reference.UpdateMembershipsAndTypicalities();
    for (int iteration = 1; iteration < settings.maxIterations; ++iteration)
    {
      reference.UpdateCentres();
      reference.UpdateMembershipsAndTypicalities();
    }

    OnEverySimdTarget([&] {
      const Partition partition = RunCMeans(points, { 0, 0, 4, 1, 2, 3 }, settings);
      for (int c = 0; c < 3; ++c)
      {
        EXPECT_NEAR(partition.clusters.centres[2 * c], reference.centres[c][0], 1e-4);
        EXPECT_NEAR(partition.clusters.centres[2 * c + 1], reference.centres[c][1], 1e-4);
        for (std::size_t n = 0; n < reference.x.size(); ++n)
        {
          const Index i = block.IndexOf(reference.sites[n]);
          ASSERT_NEAR(partition.blocks[0].membership.Row(c)[i], reference.u[c][n], 2e-5);
          ASSERT_NEAR(partition.blocks[0].typicality.Row(c)[i], reference.t[c][n], 2e-5);
        }
      }
      const Validity validity = MeasureValidity(points, partition);
      EXPECT_NEAR(validity.xb / reference.XieBeni(false), 1, 1e-3);
      EXPECT_NEAR(validity.vxb / reference.XieBeni(true), 1, 1e-3);
    });
  }
}

TEST(CMeans, APointOnACentreBelongsToItAlone)
{
  const PointSet points = MakePoints({ 3, 1, 1 }, 1, 0, [](const Vec3 & site, int) { return site[0]; });
  const auto [membership, typicality] = Assign(points.blocks[0], points.graph, { {}, { 0, 2 }, { 1, 1 } }, 2);
  EXPECT_FLOAT_EQ(membership.Row(0)[0], 1);
  EXPECT_NEAR(membership.Row(1)[0], 0, 1e-15);
  EXPECT_FLOAT_EQ(membership.Row(0)[1], 0.5);
  EXPECT_FLOAT_EQ(typicality.Row(1)[2], 1);
}

TEST(CMeans, CentresThatWouldMergeAreKeptApartByALowerM)
{
  Random         random(3);
  const PointSet points = MakePoints(
    { 30, 30, 1 }, 40, 0, [&](const Vec3 & site, int k) { return random.Normal() + (k == site[0] / 10 ? 4 : 0); });
  Random start(0);
  EXPECT_LT(RunCMeans(points, DrawCentres(points, 3, start), {}).clusters.Separation(), 0.01);
  const Clusters clusters = FitCMeans(points, 3, {}, 1).clusters;
  EXPECT_EQ(clusters.Count(), 3);
  EXPECT_LT(clusters.settings.m, 1.8);
  EXPECT_GT(clusters.Separation(), 4);
}

TEST(CMeans, ClustersThatThePointsCannotFillAreDropped)
{
  const PointSet points = MakePoints({ 8, 8, 1 }, 1, 1, [](const Vec3 & site, int) { return site[0] < 4 ? 0 : 1; });
  for (int method = 0; method < 5; ++method)
  {
    EXPECT_LE(FitCMeans(points, 5, { static_cast<ClusterMethod>(method) }, 1).clusters.Count(), method < 2 ? 4 : 2);
  }
}

TEST(CMeans, RefusesImpossibleSettings)
{
  const PointSet points = MakePoints({ 2, 2, 1 }, 1, 1, [](const Vec3 & site, int) { return site[0]; });
  EXPECT_THROW(FitCMeans(points, 5, {}, 1), Error);
  for (const double exponent : { 1.0, 0.5, 1 + 1e-12, static_cast<double>(NAN), static_cast<double>(INFINITY) })
  {
    EXPECT_THROW(FitCMeans(points, 2, { ClusterMethod::PFLICM, 14, 1.4, exponent, 2 }, 1), UsageError);
    EXPECT_THROW(FitCMeans(points, 2, { ClusterMethod::PFLICM, 14, 1.4, 2, exponent }, 1), UsageError);
  }
}

/** Component 2 splits the points cleanly, 0 less so, and 1 is noise. */
PointSet
TwoHalves()
{
  Random random(2);
  return MakePoints({ 16, 12, 1 }, 3, 1, [&](const Vec3 & site, int k) {
    return k == 1 ? random.Normal() : (site[0] < 8 ? -1 : 1) + (k == 2 ? 0.05 : 0.3) * random.Normal();
  });
}

TEST(Validity, ForwardSelectionAddsTheCleanestFeatureFirstAndNoiseLast)
{
  for (const ValidityIndex index : { ValidityIndex::XB, ValidityIndex::VXB })
  {
    const auto steps = SelectForward(TwoHalves(), { { 0 }, { 1 }, { 2 } }, { 2, {}, index, 2, {} });
    ASSERT_EQ(steps.size(), 3U);
    EXPECT_EQ(steps[0].feature, 2);
    EXPECT_EQ(steps[2].feature, 1);
    EXPECT_EQ(LowestOf(steps), steps.begin());
  }
}

TEST(Validity, TheGridSearchCoversThePapersTable)
{
  const auto trials = SearchParameters(TwoHalves(), { 2, {}, ValidityIndex::XB, 2, {} });
  ASSERT_EQ(trials.size(), 7U * 9 + 6);
  EXPECT_EQ(trials[62].settings.m, 3);
  EXPECT_EQ(trials[62].settings.q, 2.8);
  EXPECT_EQ(trials.back().settings.b, 1.4);
  EXPECT_EQ(trials.back().settings.m, LowestOf(std::vector(trials.begin(), trials.begin() + 63))->settings.m);
}
} // namespace
} // namespace stackseg::testing
