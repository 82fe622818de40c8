// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TestPlanes.h"

#include "stackseg/Transpose.h"

using namespace stackseg;
using namespace stackseg::testing;

TEST(Transpose, SwapsRowsAndColumnsWithinItsRoom)
{
  constexpr float Untouched = 99;
  Random          random(1);
  for (int trial = 0; trial < 60; ++trial)
  {
    Arena                      arena;
    const Index                count = 1 + random.Below(40);
    const Index                width = 1 + random.Below(50);
    const Index                stride = count + (trial % 2 == 0 ? 0 : random.Below(20));
    const Plane                from = RandomPlane(arena, Box::OfSize({ width, count, 1 }), trial);
    std::vector<const float *> rows(count);
    for (Index i = 0; i < count; ++i)
    {
      rows[i] = from.At(0, i, 0);
    }
    OnEverySimdTarget([&] {
      const Index        room = RoundUp(width, MaxLanes) * stride + MaxLanes;
      std::vector<float> to(room + MaxLanes, Untouched);
      Transpose(rows.data(), count, width, to.data(), stride);
      ForEachVoxel(from.box, [&](Index x, Index i, Index) { ASSERT_EQ(to[x * stride + i], rows[i][x]); });
      EXPECT_EQ(std::count(to.begin() + room, to.end(), Untouched), MaxLanes);
    });
  }
}
