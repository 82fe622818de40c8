// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Feature.h"

#include "TestPlanes.h"

#include <cmath>
#include <functional>
#include <map>
#include <numeric>

namespace stackseg::testing
{
namespace
{
const double Pi = std::acos(-1.0);
using Values = std::vector<double>;
using Field = std::function<double(Index x, Index y)>;

const Box Probe{ { -3, 5, 2 }, { 18, 14, 3 } };

/** Blobs under noise, so that there are edges of every strength. */
Plane
Blobs(Arena & arena, const Box & box)
{
  const Plane plane = RandomPlane(arena, box, 7);
  ForEachVoxel(box, [&](Index x, Index y, Index z) {
    *plane.At(x, y, z) = static_cast<float>(0.8 * *plane.At(x, y, z) + std::sin(0.4 * x + z) * std::cos(0.3 * y));
  });
  return plane;
}

std::vector<Plane>
Computed(const Feature & feature, const Plane & input, const Box & box, Arena & arena)
{
  std::vector<Plane> outputs(feature.Components());
  std::generate(outputs.begin(), outputs.end(), [&] { return arena.TakePlane(box); });
  feature.Compute(input, box, outputs.data(), arena);
  return outputs;
}

Field
Remembered(const Field & field)
{
  return [field, known = std::make_shared<std::map<std::pair<Index, Index>, double>>()](Index x, Index y) {
    const auto found = known->find({ x, y });
    return found != known->end() ? found->second : (*known)[{ x, y }] = field(x, y);
  };
}

double
WindowSum(Index radius, const Field & term)
{
  double sum = 0;
  ForEachVoxel({ { -radius, -radius, 0 }, { radius + 1, radius + 1, 1 } },
               [&](Index x, Index y, Index) { sum += term(x, y); });
  return sum;
}

Field
Smoothed(const Field & field, double sigma)
{
  return Remembered([=](Index x, Index y) {
    const auto  radius = static_cast<Index>(std::ceil(2.5 * sigma));
    const Field bell = [=](Index i, Index j) {
      return std::exp(-0.5 * static_cast<double>(i * i + j * j) / (sigma * sigma));
    };
    return WindowSum(radius, [&](Index i, Index j) { return bell(i, j) * field(x + i, y + j); }) /
           WindowSum(radius, bell);
  });
}

std::pair<double, double>
LengthAndAngleOfGradient(const Field & f, Index x, Index y)
{
  const double dx = (f(x + 1, y) - f(x - 1, y)) / 2;
  const double dy = (f(x, y + 1) - f(x, y - 1)) / 2;
  return { std::hypot(dx, dy), std::atan2(dy, dx) };
}

Field
CannyEdges(const Field & smooth, double sigma)
{
  const Field crest = Remembered([=](Index x, Index y) {
    const auto [length, angle] = LengthAndAngleOfGradient(smooth, x, y);
    const double rounded = std::round(angle / (Pi / 4)) * Pi / 4;
    const Index  i = std::lround(std::cos(rounded));
    const Index  j = std::lround(std::sin(rounded));
    const bool   isCrest = length > LengthAndAngleOfGradient(smooth, x + i, y + j).first &&
                           length > LengthAndAngleOfGradient(smooth, x - i, y - j).first;
    return isCrest ? sigma * length : 0;
  });
  Field       edges = [=](Index x, Index y) { return crest(x, y) > 0.3; };
  for (int step = 0; step < 4; ++step)
  {
    edges = Remembered([=](Index x, Index y) {
      return crest(x, y) > 0.15 && WindowSum(1, [&](Index i, Index j) { return edges(x + i, y + j); }) > 0;
    });
  }
  return edges;
}

using Definition = std::function<Values(Index x, Index y)>;

void
ExpectDefinition(const FeatureSpec & spec, const std::function<Definition(const Field & image)> & define)
{
  Arena            arena;
  const auto       feature = MakeFeature(spec, {});
  const Plane      input = Blobs(arena, Grow(Probe, feature->Radius()));
  const Definition definition = define([&](Index x, Index y) { return *input.At(x, y, Probe.lo[2]); });
  OnEverySimdTarget([&] {
    const std::vector<Plane> outputs = Computed(*feature, input, Probe, arena);
    Values                   largest(outputs.size());
    ForEachVoxel(Probe, [&](Index x, Index y, Index z) {
      const Values expected = definition(x, y);
      ASSERT_EQ(expected.size(), outputs.size());
      for (std::size_t i = 0; i < outputs.size(); ++i)
      {
        ASSERT_NEAR(*outputs[i].At(x, y, z), expected[i], 1e-4) << "component " << i << " at " << x << ", " << y;
        largest[i] = std::max(largest[i], std::abs(expected[i]));
      }
    });
    EXPECT_GT(*std::min_element(largest.begin(), largest.end()), 0.05);
    EXPECT_LT(*std::max_element(largest.begin(), largest.end()), 10);
  });
}

TEST(DescriptorFeatures, HaarMatchesDifferencesOfRectangles)
{
  struct Band
  {
    Index  from;
    Index  to;
    double weight;
  };
  ExpectDefinition({ "haar", 8 }, [](const Field & image) {
    return [=](Index x, Index y) {
      Values values;
      for (const auto & [r, middle] : { std::pair<Index, Index>{ 8, 2 }, { 4, 1 } })
      {
        const std::vector<Band> profiles[] = {
          { { -r, r, 1 } },
          { { 1, r, 1 }, { -r, -1, -1 } },
          { { -middle, middle, 1 }, { -r, -middle - 1, -0.5 }, { middle + 1, r, -0.5 } }
        };
        for (int pairing = 1; pairing < 9; ++pairing)
        {
          double & sum = values.emplace_back();
          for (const Band & rows : profiles[pairing / 3])
          {
            for (const Band & columns : profiles[pairing % 3])
            {
              const Box    rectangle{ { columns.from, rows.from, 0 }, { columns.to + 1, rows.to + 1, 1 } };
              const double weight = rows.weight * columns.weight / static_cast<double>(rectangle.Count());
              ForEachVoxel(rectangle, [&](Index i, Index j, Index) { sum += weight * image(x + i, y + j); });
            }
          }
        }
      }
      return values;
    };
  });
}

TEST(DescriptorFeatures, SiftMatchesHistogramsOfAngles)
{
  ExpectDefinition({ "sift", 6 }, [](const Field & image) {
    return [=](Index x, Index y) {
      Values entries(32);
      for (int cell = 0; cell < 4; ++cell)
      {
        WindowSum(3, [&](Index i, Index j) {
          const auto [length, angle] =
            LengthAndAngleOfGradient(image, x + i + (cell % 2 == 0 ? -2 : 2), y + j + (cell < 2 ? -2 : 2));
          const double vote =
            length * static_cast<double>((4 - std::abs(i)) * (4 - std::abs(j))) / 256 / std::sin(Pi / 4);
          const auto below = static_cast<int>(std::floor(angle / (Pi / 4)));
          entries[8 * cell + (below + 8) % 8] += vote * std::sin((below + 1) * Pi / 4 - angle); // The law of sines.
          entries[8 * cell + (below + 9) % 8] += vote * std::sin(angle - below * Pi / 4);
          return 0;
        });
      }
      const auto norm = [&] {
        return std::sqrt(std::inner_product(entries.begin(), entries.end(), entries.begin(), 4e-4));
      };
      std::transform(
        entries.begin(), entries.end(), entries.begin(), [cap = 0.4 * norm()](double e) { return std::min(e, cap); });
      std::transform(
        entries.begin(), entries.end(), entries.begin(), [length = norm()](double e) { return e / length; });
      return entries;
    };
  });
}

TEST(DescriptorFeatures, CannyMatchesCrestsGrownFromStrongOnes)
{
  ExpectDefinition({ "canny", 1.5 }, [](const Field & image) {
    const Field edges = CannyEdges(Smoothed(image, 1.5), 1.5);
    return
      [edges, density = Smoothed(edges, 1.5)](Index x, Index y) { return Values{ edges(x, y), 2 * density(x, y) }; };
  });
}

TEST(DescriptorFeatures, RadonMatchesWalksBetweenEdges)
{
  ExpectDefinition({ "radon", 10 }, [](const Field & image) {
    const Field f = Smoothed(image, 1.5);
    const Field edges = CannyEdges(f, 1.5);
    const Field ridge = Remembered([=](Index x, Index y) {
      const double xx = f(x + 1, y) - 2 * f(x, y) + f(x - 1, y);
      const double yy = f(x, y + 1) - 2 * f(x, y) + f(x, y - 1);
      const double xy = (f(x + 1, y + 1) - f(x - 1, y + 1) - f(x + 1, y - 1) + f(x - 1, y - 1)) / 4;
      return 9 * ((xx + yy) / 2 + std::hypot((xx - yy) / 2, xy));
    });
    return [=](Index x, Index y) {
      Values means;
      for (int turn = 0; turn < 8; ++turn)
      {
        Values seen{ ridge(x, y) };
        for (const double angle : { turn * Pi / 8, turn * Pi / 8 + Pi })
        {
          for (int distance = 1; distance <= 10; ++distance)
          {
            const Index i = x + std::lround(distance * std::cos(angle));
            const Index j = y + std::lround(distance * std::sin(angle));
            if (edges(i, j) > 0)
            {
              break;
            }
            seen.push_back(ridge(i, j));
          }
        }
        means.push_back(std::accumulate(seen.begin(), seen.end(), 0.0) / static_cast<double>(seen.size()));
      }
      std::sort(means.begin(), means.end());
      return Values{ std::accumulate(means.begin(), means.end(), 0.0) / 8, means.front(), means.back() };
    };
  });
}

TEST(DescriptorFeatures, CannyDrawsOneLineAlongAStep)
{
  Arena       arena;
  const auto  canny = MakeFeature({ "canny", 1.5 }, {});
  const Plane input = arena.TakePlane(Grow(Probe, canny->Radius()));
  ForEachVoxel(input.box,
               [&](Index x, Index y, Index z) { *input.At(x, y, z) = static_cast<float>((x > 6) - (x < 6)); });
  const Plane edges = Computed(*canny, input, Probe, arena)[0];
  ForEachVoxel(Probe, [&](Index x, Index y, Index z) { EXPECT_EQ(*edges.At(x, y, z), x == 6); });
}

TEST(DescriptorFeatures, ValuesDependOnlyOnTheInputWithinTheRadius)
{
  const Box whole{ { 0, 0, 0 }, { 45, 23, 3 } };
  Random    random(3);
  for (const char * name : { "haar", "sift", "canny", "radon" })
  {
    for (const double scale : { MinFeatureScale, 1.5, 10.0 })
    {
      SCOPED_TRACE(Describe(FeatureSpec{ name, scale }));
      Arena      arena;
      const auto feature = MakeFeature({ name, scale }, { 3, { 1, 1.4, 2 } });
      ASSERT_EQ(feature->Radius()[2], 0);
      const Plane              input = Blobs(arena, Grow(whole, feature->Radius()));
      const std::vector<Plane> expected = Computed(*feature, input, whole, arena);
      for (int trial = 0; trial < 6; ++trial)
      {
        const Box   box = RandomBox(random, whole);
        const Box   needed = Grow(box, feature->Radius());
        const Plane part = arena.TakePlane(Grow(needed, { 2, 2, 1 }));
        Fill(part, part.box, std::nanf(""));
        Copy(input, part, needed);
        const std::vector<Plane> outputs = Computed(*feature, part, box, arena);
        for (std::size_t i = 0; i < outputs.size(); ++i)
        {
          ForEachVoxel(
            box, [&](Index x, Index y, Index z) { ASSERT_EQ(*outputs[i].At(x, y, z), *expected[i].At(x, y, z)); });
        }
      }
    }
  }
}
} // namespace
} // namespace stackseg::testing
