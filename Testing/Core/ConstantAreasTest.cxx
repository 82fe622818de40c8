// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TestPlanes.h"

#include "stackseg/ConstantAreas.h"

#include <gtest/gtest.h>

#include <cstring>

using namespace stackseg;
using namespace stackseg::testing;

TEST(ConstantAreas, AnyBoxAgreesWithThePlainRule)
{
  Random random(1);
  Index  constant = 0;
  for (int trial = 0; trial < 30; ++trial)
  {
    const Box                 image = Box::OfSize(RandomBox(random, Box::OfSize({ 130, 130, 1 })).hi);
    const int                 channels = 1 + trial % 3;
    std::vector<std::uint8_t> values(image.Count() * channels);
    std::generate(values.begin(), values.end(), [&] { return random.Below(3); });
    const PixelBuffer pixels{ values.data(), ScalarType::UInt8, channels, image };
    for (int area = 0; area < 3; ++area)
    {
      ForEachVoxel(RandomBox(random, image), [&](Index x, Index y, Index z) {
        std::fill_n(static_cast<std::uint8_t *>(pixels.At(x, y, z)), channels, area);
      });
    }
    const auto inRun = [&](Index x, Index y, int axis) {
      Index length = 1;
      for (const Index step : { -1, 1 })
      {
        Vec3 at{ x, y, 0 };
        while ((at[axis] += step) >= 0 && at[axis] < image.hi[axis] &&
               std::memcmp(pixels.At(at[0], at[1], 0), pixels.At(x, y, 0), channels) == 0)
        {
          ++length;
        }
      }
      return length >= ConstantRun;
    };
    const Box                       box = RandomBox(random, image);
    const std::vector<ConstantMark> marks = MarkConstantAreas(pixels, image.hi, box);
    ForEachVoxel(box, [&](Index x, Index y, Index) {
      Index expected = 0;
      ForEachVoxel(Intersect({ { x - 2, y - 2, 0 }, { x + 3, y + 3, 1 } }, image), [&](Index u, Index v, Index) {
        const Index distance = std::max(std::abs(u - x), std::abs(v - y));
        expected = inRun(u, v, 0) || inRun(u, v, 1) ? std::max(expected, 3 - distance) : expected;
      });
      constant += expected == 3;
      ASSERT_EQ(marks.empty() ? 0 : Index(marks[(y - box.lo[1]) * box.Size(0) + x - box.lo[0]]), expected);
    });
  }
  EXPECT_GT(constant, 500);
}
