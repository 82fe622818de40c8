// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkObjectsFromProbabilityImageFilter.h"

#include "../../Modules/Objects/src/Depths.h"
#include "../../Modules/Objects/src/RunMasks.h"
#include "TestVolumes.h"
#include "stackseg/Labels.h"
#include "stackseg/ObjectLabels.h"
#include "stackseg/Resources.h"

#include "itkCHMSegmentationFilter.h"
#include "itkCHMTrainer.h"
#include "itkStreamingImageFilter.h"

namespace stackseg::testing
{
namespace
{
using Probability = Voxels<float>;
constexpr std::array<double, 3> Cubic{ 10, 10, 10 };

FoundObjects
Find(Probability probability, const ObjectOptions & options = {})
{
  BufferSource source = probability.Source();
  return FindObjects(source, nullptr, options);
}

ObjectOptions
AsDrawn()
{
  ObjectOptions options;
  options.smoothing = 0;
  options.minSize = 0;
  options.split = options.fillHoles = false;
  return options;
}

TEST(Depths, EqualAnExhaustiveSearchUpToTheLimit)
{
  Random random(1);
  for (int trial = 0; trial < 30; ++trial)
  {
    const Box         whole = Box::OfSize({ 1 + random.Below(40), 1 + random.Below(12), 1 + random.Below(6) });
    const FeatureGrid grid{ 2 + trial % 2, { 1, random.Uniform(0.5, 2), random.Uniform(0.5, 4) } };
    Voxels<float>     mask(whole.Size(), [&](const Vec3 &) { return random.Below(40) != 0; });
    const Box         box = RandomBox(random, whole);
    Arena             arena;
    const Depths      depths(RunsOfMask(mask.Source().Fetch(whole), whole), whole, box, grid, 6, arena);
    ForEachVoxel(box, [&](Index x, Index y, Index z) {
      double nearest = 6;
      ForEachVoxel(grid.dimensions == 3 ? whole : whole.Section(z), [&](Index u, Index v, Index w) {
        const double distance = std::hypot(1.0 * (u - x), (v - y) * grid.step[1], (w - z) * grid.step[2]);
        nearest = mask.At({ u, v, w }) == 0 ? std::min(nearest, distance) : nearest;
      });
      ASSERT_NEAR(depths.Distance(*depths.Squares(x, y, z)), nearest, 0.01);
    });
  }
}

TEST(Objects, WithoutCleaningAreTheConnectedPiecesAcrossAllBlocks)
{
  Random random(2);
  for (const Vec3 & size :
       { Vec3{ 1, 1, 1 }, Vec3{ 1030, 9, 1 }, Vec3{ 7, 1030, 1 }, Vec3{ 180, 5, 85 }, Vec3{ 4, 360, 165 } })
  {
    Probability  noise(size, [&](const Vec3 &) { return random.Uniform() < (size[2] > 1 ? 0.33 : 0.55); }, Cubic);
    BufferSource source = noise.Source();
    EXPECT_EQ(Painted(Find(noise, AsDrawn()).objects.ids).values, Painted(ReadObjects(source, {}).ids).values)
      << Describe(size);
  }
}

TEST(Objects, TouchingBallsAreSplitAtTheirNeckOnAnyVoxelsAndAcrossBlocks)
{
  for (const double step : { 1.0, 2.5 })
  {
    const auto inBall = [step](const Vec3 & voxel, double x, double z) {
      return InEllipsoid(voxel, { x, 20, z / step }, { 14, 14, 14 / step });
    };
    const Probability balls(
      { 200, 40, static_cast<Index>(90 / step) },
      [&](const Vec3 & voxel) { return inBall(voxel, 85, 30) || inBall(voxel, 108, 30) || inBall(voxel, 108, 54); },
      { 10, 10, 10 * step });
    const FoundObjects found = Find(balls);
    ASSERT_EQ(found.objects.count, 3U);
    const std::vector<Index> sizes = SizesOf(found.objects.ids, 3);
    for (int id = 1; id <= 3; ++id)
    {
      EXPECT_NEAR(sizes[id] * step, 11200, 500);
    }
    ObjectOptions whole;
    whole.split = false;
    EXPECT_EQ(Find(balls, whole).objects.count, 1U);
  }
}

TEST(Objects, ALongOneWhoseWidthVariesStaysWhole)
{
  const auto tube = [](const Vec3 & voxel) {
    return voxel[0] > 5 && voxel[0] < 395 &&
           std::hypot(voxel[1] - 15.0, voxel[2] - 15.0) < 8 + std::sin(voxel[0] / 15.0);
  };
  EXPECT_EQ(Find({ { 400, 30, 30 }, tube, Cubic }).objects.count, 1U);
}

TEST(Objects, SpecksAreDroppedAndHolesFilled)
{
  const auto scene = [](const Vec3 & voxel) {
    return (InBall(voxel, { 25, 25, 25 }, 18) && !InBall(voxel, { 25, 25, 25 }, 4)) ||
           InBall(voxel, { 52, 8, 8 }, 2.3) || InBall(voxel, { 52, 40, 40 }, 5);
  };
  const FoundObjects found = Find({ { 60, 50, 50 }, scene, Cubic });
  EXPECT_EQ(found.objects.count, 2U);
  EXPECT_EQ(found.specks, 1);
  EXPECT_EQ(Painted(found.objects.ids).At({ 25, 25, 25 }), 1U);
  EXPECT_EQ(Painted(Find({ { 60, 50, 50 }, scene, Cubic }, AsDrawn()).objects.ids).At({ 25, 25, 25 }), 0U);
}

TEST(Objects, TheTrainingObjectsSetTheLeastSizeAtThisVoxelSize)
{
  ObjectOptions options;
  options.trained = TrainedObjects{ false, true, false, 3, 300, 5, { 20, 20, 20 } };
  EXPECT_EQ(Find({ { 4, 4, 4 }, [](const Vec3 &) { return 0; }, Cubic }, options).minSize, 800);
}

TEST(Objects, FarSectionsAreLinkedByOverlap)
{
  const auto drifting = [](const Vec3 & voxel) {
    const auto z = static_cast<double>(voxel[2]);
    return InBall(voxel, { 12 + 5 * z, 12, z }, 9) || InBall(voxel, { 12.0 + 30 * (voxel[2] % 2), 40, z }, 9);
  };
  EXPECT_EQ(Find({ { 60, 55, 6 }, drifting, { 4, 4, 100 } }).objects.count, 1 + 6U);
}

TEST(Objects, AnEmptyProbabilityHasNoneAndAFullOneHasOne)
{
  for (const Vec3 & size : { Vec3{ 1, 1, 1 }, Vec3{ 40, 30, 1 }, Vec3{ 190, 9, 20 } })
  {
    EXPECT_EQ(Find({ size, [](const Vec3 &) { return 0; }, Cubic }).objects.count, 0U);
    const FoundObjects full = Find({ size, [](const Vec3 &) { return 1; }, Cubic });
    ASSERT_EQ(full.objects.count, 1U);
    EXPECT_EQ(SizesOf(full.objects.ids, 1)[1], Box::OfSize(size).Count());
  }
}

TEST(Objects, IdsDependOnNeitherThreadsNorMemory)
{
  Random            random(3);
  const Probability noise({ 190, 180, 12 }, [&](const Vec3 &) { return random.Uniform(); }, Cubic);
  ObjectOptions     tight;
  tight.memory = 1;
  try
  {
    Find(noise, tight);
    FAIL();
  }
  catch (const TooLittleMemory & shortage)
  {
    tight.memory = 3 * shortage.least;
  }
  ObjectOptions ample;
  ample.threads = 3;
  EXPECT_EQ(Painted(Find(noise, tight).objects.ids).values, Painted(Find(noise, ample).objects.ids).values);
}

TEST(LabelRuns, ThoseInATemporaryFileReadLikeThoseInMemory)
{
  Random               random(4);
  Voxels<std::int16_t> labels({ 700, 300, 2 },
                              [&](const Vec3 &) { return static_cast<std::int16_t>(random.Below(50)); });
  BufferSource         source = labels.Source();
  ObjectReading        reading;
  reading.memory = 24 * MiB; // A sixteenth of it holds runs.
  const ObjectMap objects = ReadObjects(source, reading);
  EXPECT_LT(objects.Bytes(), 2 * MiB);
  const auto ids = Painted(objects.ids).values;
  EXPECT_TRUE(std::equal(
    ids.begin(), ids.end(), labels.values.begin(), [](auto a, auto b) { return a == static_cast<std::uint32_t>(b); }));
}

TEST(ObjectParts, ContactsLieWithinTwoVoxelsOfAnotherObjectAndNotAlongTheBackground)
{
  const std::array line{ 0, 1, 1, 1, 2, 2, 2, 2, 0, 3, 3, 0, 0, 4 };
  const std::array expected{ 0, 1, 2, 2, 2, 2, 1, 2, 0, 2, 1, 0, 0, 1 };
  for (int axis = 0; axis < 3; ++axis)
  {
    Vec3 size{ 2, 2, 2 };
    size[axis] = line.size();
    Voxels<std::uint8_t> ids(size, [&](const Vec3 & voxel) { return line[voxel[axis]]; });
    const auto           parts = PartsOfObjects(std::make_unique<BufferSource>(ids.Source()),
                                                { ObjectPart::Border, ObjectPart::Background, {}, true });
    ForEachVoxel(Box::OfSize(size), [&](Index x, Index y, Index z) {
      const Box voxel{ { x, y, z }, { x + 1, y + 1, z + 1 } };
      EXPECT_EQ(*static_cast<const std::int32_t *>(parts->Fetch(voxel).At(x, y, z)), expected[voxel.lo[axis]]);
    });
  }
}

TEST(ObjectParts, AnyBoxHasTheBordersThatTheWholeHas)
{
  Random               random(5);
  Voxels<std::uint8_t> ids({ 12, 9, 5 },
                           [&](const Vec3 & voxel) { return random.Below(30) == 0 ? 9 : (voxel[0] + voxel[2]) / 5; });
  const auto           parts = PartsOfObjects(std::make_unique<BufferSource>(ids.Source()),
                                              { ObjectPart::SectionBorder, ObjectPart::Background, 9 });
  const Box            whole = Box::OfSize(ids.shape.size);
  for (int trial = 0; trial < 30; ++trial)
  {
    const Box         box = RandomBox(random, whole);
    const PixelBuffer pixels = parts->Fetch(box);
    ForEachVoxel(box, [&](Index x, Index y, Index z) {
      const int  id = ids.At({ x, y, z });
      const auto differsAlong = [&](int axis) {
        bool differs = false;
        for (const Index step : { -1, 1 })
        {
          Vec3 next{ x, y, z };
          next[axis] = std::clamp<Index>(next[axis] + step, 0, whole.hi[axis] - 1);
          differs = differs || (ids.At(next) != id && ids.At(next) != 9);
        }
        return differs;
      };
      const int part = id == 9                              ? NoLabel
                       : id == 0                            ? 0
                       : differsAlong(0) || differsAlong(1) ? 2
                       : differsAlong(2)                    ? 3
                                                            : 1;
      ASSERT_EQ(*static_cast<const std::int32_t *>(pixels.At(x, y, z)), part);
    });
  }
}

TEST(ObjectsFromProbability, TakeTheTrainingObjectsFromTheModelUpstream)
{
  const auto idOf = [](Index x, Index y, Index) {
    return InBall({ x % 32, y % 32, 0 }, { 16, 16, 0 }, 10) ? 1 + x / 32 + y / 32 * 4 : 0;
  };
  Random     random(6);
  const auto image =
    Drawn({ 128, 128, 1 }, [&](Index x, Index y, Index z) { return (idOf(x, y, z) > 0) + 0.1 * random.Normal(); });
  const auto trainer = itk::CHMTrainer::New();
  trainer->AddTrainingPair(image, Drawn({ 128, 128, 1 }, idOf));
  trainer->SetPreset("fast");
  trainer->ForegroundIsObjectsOn();
  using Parts = itk::VectorImage<float, 3>;
  const auto segmenter = itk::CHMSegmentationFilter<Volume, Parts>::New();
  segmenter->SetInput(image);
  segmenter->SetModel(trainer->GetModel());
  const auto objects = itk::ObjectsFromProbabilityImageFilter<Parts>::New();
  objects->SetInput(segmenter->GetOutput());
  const std::vector<std::uint32_t> ids = Ids(objects);
  EXPECT_EQ(objects->GetNumberOfObjects(), 16U);
  EXPECT_EQ(ids[0], 0U);
}

TEST(ObjectsFromProbability, StreamsFollowsItsSettingsAndPrintsThem)
{
  const auto balls = Drawn({ 70, 36, 34 }, [](Index x, Index y, Index z) {
    return InBall({ x, y, z }, { 22, 17, 17 }, 14) || InBall({ x, y, z }, { 46, 17, 17 }, 14);
  });
  balls->SetSpacing(1e-5);
  const auto filter = itk::ObjectsFromProbabilityImageFilter<Volume>::New();
  filter->SetInput(balls);
  const auto streamer = itk::StreamingImageFilter<Labels, Labels>::New();
  streamer->SetInput(filter->GetOutput());
  streamer->SetNumberOfStreamDivisions(5);
  const std::vector<std::uint32_t> streamed = Ids(streamer);
  EXPECT_LT(filter->GetOutput()->GetBufferedRegion().GetSize(2), 34U);
  EXPECT_EQ(filter->GetNumberOfObjects(), 2U);
  filter->UpdateLargestPossibleRegion();
  EXPECT_EQ(Ids(filter), streamed);

  filter->SplitOff();
  EXPECT_EQ(CountOf(Ids(filter)), 2U); // With the background.
  filter->SetMinimumSize(100000);
  EXPECT_EQ(CountOf(Ids(filter)), 1U);
  std::ostringstream printed;
  filter->Print(printed);
  EXPECT_NE(printed.str().find("MinimumSize: 100000"), std::string::npos);
}
} // namespace
} // namespace stackseg::testing
