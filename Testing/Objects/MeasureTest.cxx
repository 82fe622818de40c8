// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkObjectMeasurementImageFilter.h"

#include "TestVolumes.h"
#include "stackseg/Meshes.h"

#include <map>

namespace stackseg::testing
{
namespace
{
constexpr double Pi = itk::Math::pi;

struct Measured
{
  explicit Measured(Voxels<std::int32_t> labels, const ObjectReading & reading = {}, const Geometry & geometry = {})
    : objects([&] {
      BufferSource source = labels.Source();
      return ReadObjects(source, reading);
    }())
  {
    ImageInfo info;
    info.shape = labels.shape;
    info.geometry = geometry;
    info.SetVoxelSize(labels.shape.voxelSize);
    measurements = Measure(objects, info, {});
  }

  /** The numbers in a row of the table. */
  std::map<std::string, double>
  Row(Index row) const
  {
    const Table             table = ObjectTable(objects, measurements);
    std::vector<TableValue> values;
    table.read(row, values);
    std::map<std::string, double> named;
    for (std::size_t i = 0; i < values.size(); ++i)
    {
      const auto * whole = std::get_if<std::int64_t>(&values[i]);
      named[table.columns[i].name] = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(values[i]);
    }
    return named;
  }

  std::vector<Mesh>
  Meshes() const
  {
    std::vector<Mesh> meshes(objects.count);
    const auto        keep = [&](RegionId id, const Mesh & mesh) {
      meshes[id - 1] = mesh;
      return std::string();
    };
    MakeMeshes(objects, measurements, { 2, 100 * MiB }, keep, [](RegionId, const std::string &) {});
    return meshes;
  }

  ObjectMap    objects;
  Measurements measurements;
};

double
VolumeOf(const Mesh & mesh)
{
  double volume = 0;
  for (const auto & corners : mesh.triangles)
  {
    const auto at = [&](int corner, int axis) { return double{ mesh.vertices[corners[corner]][axis % 3] }; };
    for (int axis = 0; axis < 3; ++axis)
    {
      volume += at(0, axis) * (at(1, axis + 1) * at(2, axis + 2) - at(1, axis + 2) * at(2, axis + 1)) / 6;
    }
  }
  return volume;
}

TEST(Measure, AnEllipsoidAgreesWithTheFormulasOnAnyVoxels)
{
  for (const Triple & voxel : { Triple{ 10, 10, 10 }, Triple{ 8, 8, 30 }, Triple{ 6, 12, 9 } })
  {
    const Triple radii{ 200 / voxel[0], 400 / voxel[1], 200 / voxel[2] }; // A prolate one, of 0.2, 0.4 and 0.2 µm.
    const auto   row =
      Measured(
        { { 72, 104, 48 }, [&](const Vec3 & at) { return InEllipsoid(at, { 35.3, 51.1, 23.4 }, radii); }, voxel })
        .Row(0);
    const double eccentricity = std::sqrt(0.75);
    const double surface = 2 * Pi * 0.04 * (1 + 2 * std::asin(eccentricity) / eccentricity);
    EXPECT_NEAR(row.at("volume_um3") / (4 * Pi / 3 * 0.016), 1, 0.005);
    EXPECT_NEAR(row.at("surface_um2") / surface, 1, 0.03);
    EXPECT_NEAR(row.at("sphericity"), 0.929, 0.03);
    EXPECT_NEAR(row.at("major_axis_um"), 0.8, 0.005);
    EXPECT_NEAR(row.at("minor_axis_um"), 0.4, 0.005);
    EXPECT_NEAR(row.at("major_direction_y"), 1, 1e-3);
    EXPECT_NEAR(row.at("centre_z_um"), 23.4 * voxel[2] / 1000, 0.001);
    EXPECT_EQ(row.at("touches_edge"), 0);
  }
}

TEST(Measure, ADiscWithoutAPixelSizeIsMeasuredInPixels)
{
  const auto row =
    Measured({ { 70, 70, 1 }, [](const Vec3 & at) { return InBall(at, { 33.3, 35.1, 0 }, 30); } }).Row(0);
  EXPECT_EQ(row.count("area_um2"), 0U);
  EXPECT_NEAR(row.at("perimeter_px"), 60 * Pi, 1.5);
  EXPECT_NEAR(row.at("minor_axis_px"), 60, 0.2);
  EXPECT_NEAR(row.at("roundness"), 1, 0.01);
}

TEST(Measure, IdsKeepTheirValuesAndTheirBounds)
{
  Random                     random(1);
  const Voxels<std::int32_t> labels(
    { 17, 11, 6 }, [&](const Vec3 &) { return random.Below(4) == 0 ? 1000 * (random.Below(60) - 9) : 0; });
  std::map<std::int32_t, std::pair<Index, Box>> expected;
  ForEachVoxel(Box::OfSize(labels.shape.size), [&](Index x, Index y, Index z) {
    auto & [voxels, bounds] = expected[labels.At({ x, y, z })];
    ++voxels;
    bounds = Enclose(bounds, { { x, y, z }, { x + 1, y + 1, z + 1 } });
  });
  expected.erase(0);
  const Measured measured(labels);
  ASSERT_EQ(measured.objects.count, expected.size());
  RegionId id = 0;
  for (const auto & [value, object] : expected)
  {
    EXPECT_EQ(measured.objects.UserId(++id), value);
    EXPECT_EQ(measured.measurements.objects[id].voxels, object.first);
    EXPECT_EQ(measured.measurements.objects[id].Bounds(), object.second);
  }
}

TEST(Measure, ClassesAreCutIntoPiecesThatTouchByFaces)
{
  const Measured chequers(
    { { 4, 4, 2 }, [](const Vec3 & at) { return at[0] == 3 ? 7 : 5 * ((at[0] + at[1] + at[2]) % 2); } });
  EXPECT_EQ(chequers.measurements.classes.at(5).objects, 12);
  EXPECT_EQ(chequers.measurements.classes.at(7).objects, 1);
  EXPECT_EQ(chequers.measurements.classes.at(7).profile, (std::vector<Index>{ 4, 4 }));
}

TEST(Meshes, AreClosedAndOrientedForAnyVoxels)
{
  Random        random(2);
  ObjectReading ids;
  ids.kind = ValueKind::Ids;
  for (int trial = 0; trial < 40; ++trial)
  {
    const Vec3     size{ 1 + random.Below(14), 1 + random.Below(12), 2 + random.Below(9) };
    const double   share = random.Uniform(0.2, 0.9);
    const Measured measured({ size, [&](const Vec3 &) { return random.Uniform() < share ? 1 : random.Below(2) * 2; } },
                            ids);
    for (const Mesh & mesh : measured.Meshes())
    {
      std::set<std::pair<std::uint32_t, std::uint32_t>> edges;
      for (const auto & corners : mesh.triangles)
      {
        for (int i = 0; i < 3; ++i)
        {
          ASSERT_TRUE(edges.emplace(corners[i], corners[(i + 1) % 3]).second);
        }
      }
      ASSERT_TRUE(std::all_of(
        edges.begin(), edges.end(), [&](const auto & edge) { return edges.count({ edge.second, edge.first }) == 1; }));
      EXPECT_GT(VolumeOf(mesh), 0);
    }
  }
}

TEST(Meshes, ABallKeepsItsVolumeAndPlaceInAMirroredImage)
{
  const Geometry mirrored{ { 1, 1, 1 }, { 5, 6, 7 }, { { { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } } }, 1000 };
  const auto     ball = [](const Vec3 & at) { return InEllipsoid(at, { 22, 30, 12 }, { 20, 20, 10 }); };
  const Mesh     mesh = Measured({ { 45, 55, 25 }, ball, { 100, 100, 200 } }, {}, mirrored).Meshes().at(0);
  EXPECT_NEAR(VolumeOf(mesh) / (4 * Pi / 3 * 8), 1, 0.015);
  for (const auto & [x, y, z] : mesh.vertices)
  {
    ASSERT_NEAR(std::hypot(x - 8.0, y - 8.2, z - 9.4), 2, 0.12); // The voxels are 0.2 deep.
  }
}

TEST(ObjectMeasurement, FollowsItsInputsAndTheirPlace)
{
  const auto labels = Drawn({ 6, 5, 4 }, [](Index x, Index, Index) { return x < 2; });
  const auto image = Drawn({ 6, 5, 4 }, [](Index x, Index, Index) { return 1e6 + 2.0 * x; });
  const auto filter = itk::ObjectMeasurementImageFilter<Volume>::New();
  filter->SetInput(labels);
  filter->SetFeatureImage(image);
  EXPECT_EQ(filter->GetColumn("voxels"), std::vector{ 40.0 });
  EXPECT_EQ(filter->GetColumn("intensity_mean"), std::vector{ 1e6 + 1 });
  EXPECT_NEAR(filter->GetColumn("intensity_sd")[0], std::sqrt(40.0 / 39), 1e-9);
  EXPECT_THROW(filter->GetColumn("volume_um3"), Error);
  labels->SetSpacing(0.002);
  EXPECT_NEAR(filter->GetColumn("volume_um3")[0], 320, 1e-9);
  EXPECT_NEAR(filter->GetColumn("centre_x_um")[0], 2 * (3 + 0.5), 1e-9); // The image's first index is 3.
}
} // namespace
} // namespace stackseg::testing
