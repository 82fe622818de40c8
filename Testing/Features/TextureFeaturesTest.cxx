// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Feature.h"

#include "TestPlanes.h"

#include <cmath>
#include <complex>
#include <functional>
#include <numeric>

namespace stackseg::testing
{
namespace
{
const double Pi = std::acos(-1.0);
using Values = std::vector<double>;

/** The input as seen from one voxel. */
struct Site
{
  const Plane &       input;
  const FeatureGrid & grid;
  double              scale;
  Vec3                at;

  double
  operator()(const Vec3 & offset = {}) const
  {
    return *input.At(at[0] + offset[0], at[1] + offset[1], at[2] + offset[2]);
  }

  Site
  Moved(int axis, Index by) const
  {
    Site moved = *this;
    moved.at[axis] += by;
    return moved;
  }

  Index
  Reach(int axis) const
  {
    return std::max<Index>(std::lround(scale / grid.step[axis]), 1);
  }

  /** Visits the sites, and their offsets, within radius(step) voxels along each axis. */
  void
  Around(const std::function<double(double)> &                   radius,
         const std::function<void(const Site &, const Vec3 &)> & visit) const
  {
    Vec3 reach{};
    for (int axis = 0; axis < grid.dimensions; ++axis)
    {
      reach[axis] = static_cast<Index>(radius(grid.step[axis]));
    }
    ForEachVoxel(Grow(Box::OfSize({ 1, 1, 1 }), reach),
                 [&](Index x, Index y, Index z) { visit(Moved(0, x).Moved(1, y).Moved(2, z), { x, y, z }); });
  }

  double
  WindowMean(const std::function<double(const Site &)> & term) const
  {
    double sum = 0;
    double count = 0;
    Around([&](double step) { return std::round(scale / step); },
           [&](const Site & site, const Vec3 &) {
             sum += term(site);
             ++count;
           });
    return sum / count;
  }

  double
  Moment(int order) const
  {
    return WindowMean([&](const Site & site) { return std::pow(std::abs(site()), order); });
  }

  std::complex<double>
  GaussianMean(double sigma, const std::function<std::complex<double>(const Site &, const Vec3 &)> & term) const
  {
    std::complex<double> sum;
    double               total = 0;
    Around([&](double step) { return std::ceil(2.5 * sigma / step); },
           [&](const Site & site, const Vec3 & o) {
             const double distance = std::hypot(o[0] * grid.step[0], o[1] * grid.step[1], o[2] * grid.step[2]);
             const double weight = std::exp(-distance * distance / (2 * sigma * sigma));
             sum += weight * term(site, o);
             total += weight;
           });
    return sum / total;
  }

  std::vector<std::array<double, 3>>
  Directions(int planar) const
  {
    const double                       d = 1 / std::sqrt(2.0);
    std::vector<std::array<double, 3>> all{ { 1, 0, 0 }, { 0, 1, 0 },  { 0, 0, 1 }, { d, d, 0 }, { -d, d, 0 },
                                            { d, 0, d }, { -d, 0, d }, { 0, d, d }, { 0, -d, d } };
    if (grid.dimensions == 2)
    {
      all.resize(planar);
      for (int i = 0; i < planar; ++i)
      {
        all[i] = { std::cos(Pi * i / planar), std::sin(Pi * i / planar), 0 };
      }
    }
    return all;
  }

  /** Builds the co-occurrence matrix, and sums term(i, j, P(i, j)). */
  double
  OverMatrix(const std::function<double(int, int, double)> & term) const
  {
    const auto   level = [](const Site & site) { return static_cast<int>(std::clamp((site() + 2) * 2, 0.0, 7.0)); };
    double       matrix[8][8] = {};
    const double pairs = 2 * grid.dimensions;
    double       count = 0;
    WindowMean([&](const Site & site) {
      for (int axis = 0; axis < grid.dimensions; ++axis)
      {
        ++matrix[level(site)][level(site.Moved(axis, 1))];
        ++matrix[level(site.Moved(axis, 1))][level(site)];
      }
      return count += pairs;
    });
    double sum = 0;
    for (int i = 0; i < 64; ++i)
    {
      sum += term(i / 8, i % 8, matrix[i / 8][i % 8] / count);
    }
    return sum;
  }
};

void
ExpectDefinition(const std::string & name, double scale, const std::function<Values(const Site &)> & definition)
{
  for (const FeatureGrid & grid : { FeatureGrid{}, FeatureGrid{ 3, { 1, 1, 1 } }, FeatureGrid{ 3, { 1, 1.25, 2 } } })
  {
    Arena              arena;
    const auto         feature = MakeFeature({ name, scale }, grid);
    const Box          box{ { 3, -2, 1 }, { 22, 0, 3 } };
    const Plane        input = RandomPlane(arena, Grow(box, feature->Radius()), 5);
    std::vector<Plane> outputs(feature->Components());
    std::generate(outputs.begin(), outputs.end(), [&] { return arena.TakePlane(box); });
    OnEverySimdTarget([&] {
      feature->Compute(input, box, outputs.data(), arena);
      ForEachVoxel(box, [&](Index x, Index y, Index z) {
        const Values expected = definition({ input, grid, scale, { x, y, z } });
        ASSERT_EQ(expected.size(), outputs.size());
        for (std::size_t i = 0; i < expected.size(); ++i)
        {
          ASSERT_NEAR(*outputs[i].At(x, y, z), expected[i], 5e-5)
            << name << " component " << i << " in " << grid.dimensions << "D";
        }
      });
    });
  }
}

TEST(TextureFeatures, WindowStatisticsMatchTheirDefinitions)
{
  const auto mean = [](const Site & s) { return s.WindowMean([](const Site & p) { return p(); }); };
  ExpectDefinition("mean", 3, [&](const Site & s) { return Values{ mean(s) }; });
  ExpectDefinition("variance", 2, [&](const Site & s) { return Values{ s.Moment(2) - mean(s) * mean(s) }; });
  ExpectDefinition(
    "lacunarity", 2, [](const Site & s) { return Values{ s.Moment(2) / std::pow(s.Moment(1), 2) - 1 }; });
  ExpectDefinition("shape", 2, [](const Site & s) {
    const double shape = 1 / (s.Moment(4) / (2 * std::pow(s.Moment(2), 2)) - 1);
    return Values{ shape / (1 + shape) };
  });
}

TEST(TextureFeatures, HaralickStatisticsMatchAnExplicitMatrix)
{
  ExpectDefinition("contrast", 2, [](const Site & s) {
    return Values{ s.OverMatrix([](int i, int j, double p) { return p * (i - j) * (i - j); }) };
  });
  ExpectDefinition("homogeneity", 2, [](const Site & s) {
    return Values{ s.OverMatrix([](int i, int j, double p) { return p / (1 + (i - j) * (i - j)); }) };
  });
  ExpectDefinition(
    "energy", 2, [](const Site & s) { return Values{ s.OverMatrix([](int, int, double p) { return p * p; }) }; });
  ExpectDefinition("correlation", 2, [](const Site & s) {
    const double mean = s.OverMatrix([](int i, int, double p) { return p * i; });
    return Values{ s.OverMatrix([&](int i, int j, double p) { return p * (i - mean) * (j - mean); }) /
                   s.OverMatrix([&](int i, int, double p) { return p * (i - mean) * (i - mean); }) };
  });
}

TEST(TextureFeatures, SobelMatchesItsStencil)
{
  for (const double scale : { 1, 2 })
  {
    ExpectDefinition("sobel", scale, [](const Site & s) {
      std::array<double, 3> slope{};
      s.Around([](double) { return 1; },
               [&](const Site &, const Vec3 & o) {
                 const double value = s({ o[0] * s.Reach(0), o[1] * s.Reach(1), o[2] * s.Reach(2) });
                 const double weight =
                   std::pow(0.5, s.grid.dimensions - 1 + std::abs(o[0]) + std::abs(o[1]) + std::abs(o[2]));
                 for (int axis = 0; axis < 3; ++axis)
                 {
                   slope[axis] += o[axis] * weight * value / (s.Reach(axis) * s.grid.step[axis]);
                 }
               });
      return Values{ std::hypot(slope[0], slope[1], slope[2]) };
    });
  }
}

TEST(TextureFeatures, LaplacianOfGaussianMatchesItsDefinition)
{
  ExpectDefinition("log", 1.5, [](const Site & s) {
    const auto laplacian = [](const Site & p, const Vec3 &) {
      double sum = 0;
      for (int axis = 0; axis < p.grid.dimensions; ++axis)
      {
        sum += (p.Moved(axis, 1)() - 2 * p() + p.Moved(axis, -1)()) / std::pow(p.grid.step[axis], 2);
      }
      return sum;
    };
    return Values{ s.scale * s.scale * s.GaussianMean(s.scale, laplacian).real() };
  });
}

TEST(TextureFeatures, GaborMatchesADirectComplexSum)
{
  ExpectDefinition("gabor", 3, [](const Site & s) {
    const auto mean = s.GaussianMean(s.scale / 2, [](const Site & p, const Vec3 &) { return p(); });
    Values     amplitudes;
    for (const auto & d : s.Directions(6))
    {
      amplitudes.push_back(std::abs(s.GaussianMean(s.scale / 2, [&](const Site & p, const Vec3 & o) {
        const double along = d[0] * o[0] * s.grid.step[0] + d[1] * o[1] * s.grid.step[1] + d[2] * o[2] * s.grid.step[2];
        return (p() - mean) * std::polar(1.0, 2 * Pi * along / s.scale);
      })));
    }
    return amplitudes;
  });
}

TEST(TextureFeatures, HogMatchesACountedHistogram)
{
  ExpectDefinition("hog", 2, [](const Site & s) {
    const auto directions = s.Directions(8);
    Values     bins(directions.size());
    double     count = 0;
    s.WindowMean([&](const Site & p) {
      std::array<double, 3> g{};
      for (int axis = 0; axis < p.grid.dimensions; ++axis)
      {
        g[axis] = (p.Moved(axis, 1)() - p.Moved(axis, -1)()) / (2 * p.grid.step[axis]);
      }
      const auto along = [&](const auto & d) {
        return std::abs(std::inner_product(d.begin(), d.end(), g.begin(), 0.0));
      };
      const auto nearest = std::max_element(
        directions.begin(), directions.end(), [&](const auto & a, const auto & b) { return along(a) < along(b); });
      bins[nearest - directions.begin()] += std::hypot(g[0], g[1], g[2]);
      return ++count;
    });
    const double norm =
      std::sqrt(std::inner_product(bins.begin(), bins.end(), bins.begin(), std::pow(0.02 * count, 2)));
    std::transform(bins.begin(), bins.end(), bins.begin(), [&](double bin) { return bin / norm; });
    return bins;
  });
}

TEST(TextureFeatures, LbpMatchesTheUniformPatterns)
{
  ExpectDefinition("lbp", 2, [](const Site & s) {
    const int rings = s.grid.dimensions == 3 ? 3 : 1;
    Values    bins(10);
    for (int a = 0; a < rings; ++a)
    {
      const int b = (a + 1) % 3;
      int       code = 0;
      for (int i = 0; i < 8; ++i)
      {
        const Site neighbour = s.Moved(a, std::lround(std::cos(Pi * i / 4)) * s.Reach(a))
                                 .Moved(b, std::lround(std::sin(Pi * i / 4)) * s.Reach(b));
        code = 2 * code + (neighbour() >= s() ? 1 : 0);
      }
      int least = code; // A uniform pattern turns into 0...01...1.
      for (int turn = 1; turn < 8; ++turn)
      {
        least = std::min(least, (code << turn | code >> (8 - turn)) & 255);
      }
      bins[(least & (least + 1)) == 0 ? std::lround(std::log2(least + 1)) : 9] += 1.0 / rings;
    }
    return bins;
  });
}
} // namespace
} // namespace stackseg::testing
