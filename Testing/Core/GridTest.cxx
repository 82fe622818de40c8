// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TestPlanes.h"

#include "stackseg/Pixels.h"
#include "stackseg/Pyramid.h"

using namespace stackseg;
using namespace stackseg::testing;

TEST(Box, PiecesCoverEachVoxelOnce)
{
  Random random(1);
  for (int trial = 0; trial < 100; ++trial)
  {
    const Box box = RandomBox(random, { { -9, -9, -3 }, { 20, 20, 6 } });
    for (const auto & pieces :
         { Split(box, RandomBox(random, Box::OfSize({ 9, 9, 4 })).hi), SplitInStorageOrder(box, random.Below(400)) })
    {
      ForEachVoxel(box, [&](Index x, Index y, Index z) {
        const Box voxel{ { x, y, z }, { x + 1, y + 1, z + 1 } };
        ASSERT_EQ(std::count_if(pieces.begin(), pieces.end(), [&](const Box & piece) { return piece.Contains(voxel); }),
                  1);
      });
    }
  }
}

TEST(Plane, MirrorRepeatsTheEdgeAndFoldsBack)
{
  const std::vector<Index> expected{ 2, 2, 1, 0, 0, 1, 2, 2, 1, 0, 0 };
  for (Index i = -4; i <= 6; ++i)
  {
    EXPECT_EQ(Mirror(i, 3), expected[i + 4]);
    EXPECT_EQ(Mirror(i, 1), 0);
  }
}

TEST(Plane, MarginsMirrorTheImageEvenWhenWiderThanIt)
{
  Random random(2);
  for (int trial = 0; trial < 50; ++trial)
  {
    Arena       arena;
    const Vec3  size = RandomBox(random, Box::OfSize({ 12, 12, 4 })).hi;
    const Plane image = RandomPlane(arena, Box::OfSize(size), trial);
    const Plane plane =
      arena.TakePlane(Grow(RandomBox(random, image.box), { random.Below(15), random.Below(15), random.Below(5) }));
    Copy(image, plane, Intersect(plane.box, image.box));
    MirrorMargins(plane, size);
    ForEachVoxel(plane.box, [&](Index x, Index y, Index z) {
      ASSERT_EQ(*plane.At(x, y, z), *image.At(Mirror(x, size[0]), Mirror(y, size[1]), Mirror(z, size[2])));
    });
  }
}

TEST(Arena, ScopesGiveMemoryBack)
{
  Arena   arena;
  float * first = nullptr;
  {
    const Arena::Scope scope(arena);
    first = arena.Take(3);
    EXPECT_GE(arena.Take(5), first + 3 + MaxLanes - 1);
    arena.Take(1 << 22)[(1 << 22) - 1] = 1;
  }
  EXPECT_EQ(arena.Take(7), first);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(first) % 64, 0U);
}

TEST(Pyramid, PoolsTwoByTwo)
{
  Arena       arena;
  const Plane fine = arena.TakePlane(Box::OfSize({ 2, 2, 2 }));
  const Plane coarse = arena.TakePlane(Box::OfSize({ 1, 1, 1 }));
  ForEachVoxel(fine.box, [&](Index x, Index y, Index z) { *fine.At(x, y, z) = static_cast<float>(x + 2 * y + 4 * z); });
  const auto pooled = [&](int dimensions, Pyramid::Pooling pooling) {
    Pyramid{ dimensions }.Pool(fine, pooling, coarse.box, coarse);
    return *coarse.data;
  };
  EXPECT_EQ(pooled(2, Pyramid::Pooling::Mean), 1.5F);
  EXPECT_EQ(pooled(2, Pyramid::Pooling::Maximum), 3);
  EXPECT_EQ(pooled(3, Pyramid::Pooling::Mean), 3.5F);
  EXPECT_EQ(pooled(3, Pyramid::Pooling::Maximum), 7);
}

TEST(Pyramid, OddSizesRoundUp)
{
  EXPECT_EQ(Pyramid{ 2 }.Coarser(Box::OfSize({ 5, 1, 3 }), 1).hi, (Vec3{ 3, 1, 3 }));
  EXPECT_EQ(Pyramid{ 3 }.Coarser(Box::OfSize({ 5, 8, 3 }), 2).hi, (Vec3{ 2, 2, 1 }));
}

TEST(Pixels, FractionsSpanEachIntegerType)
{
  const float values[] = { 0, 0.25F, 1 };
  for (int type = 0; type <= static_cast<int>(ScalarType::Float64); ++type)
  {
    VisitType(static_cast<ScalarType>(type), [&](auto zero) {
      using T = decltype(zero);
      T stored[3];
      WriteFractionRow(values, {}, 3, 0, { stored, ScalarTypeOf<T>(), 1, Box::OfSize({ 3, 1, 1 }) });
      const T top = std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1;
      EXPECT_EQ(ScalarTypeOf<T>(), static_cast<ScalarType>(type));
      EXPECT_EQ(stored[0], 0);
      EXPECT_NEAR(static_cast<double>(stored[1]) / static_cast<double>(top), 0.25, 0.003);
      EXPECT_EQ(stored[2], top);
    });
  }
}
