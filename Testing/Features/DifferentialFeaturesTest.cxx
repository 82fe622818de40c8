// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TestPlanes.h"

#include "stackseg/Error.h"
#include "stackseg/Feature.h"

#include "itk_eigen.h"
#include ITK_EIGEN(Eigenvalues)

#include <functional>

using namespace stackseg;
using namespace stackseg::testing;

namespace
{
using Field = std::function<double(const Vec3 &)>;
using Values = std::vector<double>;

Vec3
Moved(Vec3 at, int axis, Index by)
{
  at[axis] += by;
  return at;
}

Field
Smoothed(Field field, double sigma, const FeatureGrid & grid)
{
  for (int axis = 0; axis < grid.dimensions; ++axis)
  {
    field = [field, axis, width = sigma / grid.step[axis]](const Vec3 & at) {
      double sum = 0;
      double total = 0;
      for (auto i = -static_cast<Index>(std::ceil(2.5 * width)); i <= std::ceil(2.5 * width); ++i)
      {
        const double weight = std::exp(-0.5 * i * i / (width * width));
        sum += weight * field(Moved(at, axis, i));
        total += weight;
      }
      return sum / total;
    };
  }
  return field;
}

Field
Slope(const Field & field, int axis, double unit)
{
  return [=](const Vec3 & at) { return unit * (field(Moved(at, axis, 1)) - field(Moved(at, axis, -1))) / 2; };
}

Values
Eigenvalues(int dimensions, const std::function<double(int, int)> & entry)
{
  Eigen::Matrix3d matrix = Eigen::Vector3d(0, 0, -1e3).asDiagonal(); // In 2D the third comes last, and is dropped.
  for (int i = 0; i < dimensions * dimensions; ++i)
  {
    matrix(i / dimensions, i % dimensions) = entry(i / dimensions, i % dimensions);
  }
  const Eigen::Vector3d values =
    Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>().computeDirect(matrix).eigenvalues().reverse();
  return { values.data(), values.data() + dimensions };
}

/** Compares a feature with its definition at a few voxels. */
void
ExpectDefinition(const FeatureSpec &                                        spec,
                 const FeatureGrid &                                        grid,
                 const std::function<Values(const Field &, const Vec3 &)> & define)
{
  Arena              arena;
  const auto         feature = MakeFeature(spec, grid);
  const Box          box{ { 3, -2, 1 }, { 90, 1, 3 } };
  const Plane        input = RandomPlane(arena, Grow(box, feature->Radius()), 5);
  std::vector<Plane> outputs(feature->Components());
  std::generate(outputs.begin(), outputs.end(), [&] { return arena.TakePlane(box); });
  for (const Vec3 & at : { box.lo, Vec3{ 40, 0, 1 }, Vec3{ 89, 0, 2 } })
  {
    const Values expected = define([&](const Vec3 & p) { return *input.At(p[0], p[1], p[2]); }, at);
    ASSERT_EQ(expected.size(), outputs.size());
    OnEverySimdTarget([&] {
      feature->Compute(input, box, outputs.data(), arena);
      for (std::size_t i = 0; i < outputs.size(); ++i)
      {
        EXPECT_NEAR(*outputs[i].At(at[0], at[1], at[2]), expected[i], 2e-5) << spec.name << ' ' << i;
      }
    });
  }
}

const FeatureGrid Grids[] = { { 2, { 1, 1, 1 } }, { 3, { 1, 1, 1.5 } } };
} // namespace

TEST(DifferentialFeatures, InvariantsMatchTheirDefinition)
{
  for (const FeatureGrid & grid : Grids)
  {
    ExpectDefinition({ "gaussian", 1.2 }, grid, [&](const Field & image, const Vec3 & at) {
      return Values{ Smoothed(image, 1.2, grid)(at) };
    });
    ExpectDefinition({ "differential", 1.2 }, grid, [&](const Field & image, const Vec3 & at) {
      const Field smooth = Smoothed(image, 1.2, grid);
      const auto  unit = [&](int axis) { return 1.2 / grid.step[axis]; };
      Values      values = Eigenvalues(grid.dimensions, [&](int a, int b) {
        const double along = smooth(Moved(at, a, 1)) + smooth(Moved(at, a, -1)) - 2 * smooth(at);
        return a == b ? along * unit(a) * unit(a) : Slope(Slope(smooth, a, unit(a)), b, unit(b))(at);
      });
      double      gradient = 0;
      for (int axis = 0; axis < grid.dimensions; ++axis)
      {
        gradient = std::hypot(gradient, Slope(smooth, axis, unit(axis))(at));
      }
      values.insert(values.begin(), { smooth(at), gradient });
      return values;
    });
  }
}

TEST(DifferentialFeatures, StructureMatchesItsDefinition)
{
  for (const FeatureGrid & grid : Grids)
  {
    ExpectDefinition({ "structure", 0.8 }, grid, [&](const Field & image, const Vec3 & at) {
      const auto slope = [&](int axis) { return Slope(Smoothed(image, 0.4, grid), axis, 0.8 / grid.step[axis]); };
      Values     values = Eigenvalues(grid.dimensions, [&](int a, int b) {
        return Smoothed([u = slope(a), v = slope(b)](const Vec3 & p) { return u(p) * v(p); }, 0.8, grid)(at);
      });
      std::transform(values.begin(), values.end(), values.begin(), [](double value) { return std::sqrt(value); });
      return values;
    });
  }
}

TEST(DifferentialFeatures, RaysMatchTheirDefinition)
{
  for (const FeatureGrid & grid : Grids)
  {
    std::vector<Eigen::Vector3d> directions;
    for (int i = 0; i < (grid.dimensions == 2 ? 16 : 27); ++i)
    {
      const double          angle = i * std::atan(1.0) / 2;
      const Vec3            step{ i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1 };
      const Eigen::Vector3d neighbour(step[0], step[1], step[2]);
      if (grid.dimensions == 2 || i != 13)
      {
        directions.push_back(grid.dimensions == 2 ? Eigen::Vector3d(std::cos(angle), std::sin(angle), 0)
                                                  : neighbour.normalized());
      }
    }
    ExpectDefinition({ "rays", 5 }, grid, [&](const Field & image, const Vec3 & at) {
      const auto ray = [&](const Eigen::Vector3d & direction) {
        double mean = 0;
        for (int i = 1; i <= 3; ++i)
        {
          const Eigen::Vector3d tap = direction * 5 * i / 3;
          mean += image({ at[0] + std::llround(tap[0]),
                          at[1] + std::llround(tap[1]),
                          at[2] + std::llround(tap[2] / grid.step[2]) }) /
                  3;
        }
        return mean;
      };
      Values v{ -9, 9, -9, 9, -9, 9 };
      for (const Eigen::Vector3d & direction : directions)
      {
        const double a = ray(direction);
        const double b = ray(-direction);
        v = { std::max(v[0], (a + b) / 2),    std::min(v[1], (a + b) / 2), std::max(v[2], std::min(a, b)),
              std::min(v[3], std::max(a, b)), std::max(v[4], a),           std::min(v[5], a) };
      }
      return v;
    });
  }
}

TEST(FeatureRegistry, ListsAreReadAsPeopleTypeThem)
{
  const std::vector<FeatureSpec> expected{ { "rays", 5 }, { "gaussian", 0.5 } };
  for (const char * list : { "rays,gaussian:0.5", " Rays , GAUSSIAN : .5 ,", "rays:5.0,,gaussian:5e-1\r\n" })
  {
    EXPECT_EQ(ParseFeatures(list), expected) << list;
  }
  for (const char * list : { "ray", "rays:", "rays:0", "rays:nan", "rays:1,5", "rays:1 2", ":3", "rays:1000" })
  {
    EXPECT_THROW(ParseFeatures(list), UsageError) << list;
  }
}
