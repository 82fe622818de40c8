// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Regions.h"
#include "stackseg/Scores.h"

#include "TestPlanes.h"

#include <cmath>
#include <numeric>

namespace stackseg::testing
{
namespace
{
Contingency
TableOf(const std::vector<int> & truth, const std::vector<int> & found)
{
  Contingency table;
  table.Add(truth.data(), found.data(), static_cast<Index>(truth.size()), -1);
  return table;
}

std::vector<int>
RandomLabels(Random & random, Index count, Index values)
{
  std::vector<int> labels(count);
  std::generate(labels.begin(), labels.end(), [&] { return static_cast<int>(random.Below(values)); });
  return labels;
}

TEST(Overlap, MatchesACountByHand)
{
  const Overlap overlap{ 3, 4, 6, 16 };
  EXPECT_DOUBLE_EQ(overlap.Precision(), 0.75);
  EXPECT_DOUBLE_EQ(overlap.Recall(), 0.5);
  EXPECT_DOUBLE_EQ(overlap.FValue(), 0.6);
  EXPECT_DOUBLE_EQ(overlap.GMean(), std::sqrt(0.5 * 0.9));
  EXPECT_DOUBLE_EQ(overlap.Accuracy(), 0.75);
  EXPECT_EQ((Overlap{ 0, 0, 6, 16 }.Precision()), 0);
}

TEST(ThresholdTally, FindsOnlyWhatIsAboveTheThreshold)
{
  ThresholdTally tally;
  tally.Add(0, false);
  tally.Add(0.5F, false);
  tally.Add(0.72F, false);
  tally.Add(0.9F, true);
  tally.Add(1, true);
  EXPECT_EQ(tally.At(10).found, 3);
  EXPECT_EQ(tally.At(9).found, 4);
  EXPECT_EQ(tally.BestStep(), 15);
}

TEST(Contingency, BestMatchEqualsTheBestPermutation)
{
  Random random(1);
  for (int trial = 0; trial < 200; ++trial)
  {
    const std::vector<int> truth = RandomLabels(random, 60, 1 + random.Below(5));
    const std::vector<int> found = RandomLabels(random, 60, 1 + random.Below(5));
    const Contingency      table = TableOf(truth, found);
    auto                   counts = table.Counts();
    std::array<int, 5>     order{ 0, 1, 2, 3, 4 };
    Index                  best = 0;
    do
    {
      Index hits = 0;
      for (int label = 0; label < 5; ++label)
      {
        hits += counts[{ label, order[label] }];
      }
      best = std::max(best, hits);
    } while (std::next_permutation(order.begin(), order.end()));
    for (const auto & pair : table.BestMatch())
    {
      best -= counts[pair];
    }
    ASSERT_EQ(best, 0);
  }
}

TEST(Contingency, VRandIsTheFValueOfPairsOfPixels)
{
  Random                 random(2);
  const std::vector<int> truth = RandomLabels(random, 50, 4);
  const std::vector<int> found = RandomLabels(random, 50, 6);
  Overlap                pairs;
  ForEachVoxel(Box::OfSize({ 50, 50, 1 }), [&](Index a, Index b, Index) {
    pairs.real += truth[a] == truth[b];
    pairs.found += found[a] == found[b];
    pairs.hits += truth[a] == truth[b] && found[a] == found[b];
  });
  EXPECT_DOUBLE_EQ(TableOf(truth, found).VRand(), pairs.FValue());
}

TEST(Contingency, VInfoMatchesBitsCountedByHand)
{
  EXPECT_DOUBLE_EQ(TableOf({ 0, 0, 1, 1, -1 }, { 5, 5, 3, 3, 5 }).VInfo(), 1);
  EXPECT_DOUBLE_EQ(TableOf({ 0, 0, 1, 1 }, { 0, 1, 2, 3 }).VInfo(), 1 / 1.5);
  EXPECT_NEAR(TableOf({ 0, 0, 1, 1 }, { 0, 1, 0, 1 }).VInfo(), 0, 1e-12);
  EXPECT_EQ(TableOf({ 0, 0 }, { 1, 1 }).VInfo(), 1);
}

TEST(Regions, PatchesAreJoinedBySidesButNotByCornersOrAcrossValues)
{
  std::vector<RegionId> section{ 7, 0, 7, 0, 7, //
                                 7, 0, 7, 7, 0, //
                                 7, 7, 7, 9, 7 };
  SeparatePatches(section, 5);
  EXPECT_EQ(section, (std::vector<RegionId>{ 1, 0, 1, 0, 2, 1, 0, 1, 1, 0, 1, 1, 1, 3, 4 }));
}

TEST(Regions, FillingEqualsAnExhaustiveSearch)
{
  Random random(3);
  for (int trial = 0; trial < 40; ++trial)
  {
    const Index           width = 1 + random.Below(12);
    const Index           count = width * (1 + random.Below(9));
    std::vector<RegionId> seeds(count);
    for (Index i = 0; i < 1 + count / 10; ++i)
    {
      const Index at = random.Below(count);
      seeds[at] = static_cast<RegionId>(at + 1);
    }
    std::vector<RegionId> filled = seeds;
    FillFromNearest(filled, width);
    const auto between = [&](Index a, Index b) { return std::hypot(a % width - b % width, a / width - b / width); };
    for (Index i = 0; i < count; ++i)
    {
      for (Index j = 0; j < count; ++j)
      {
        ASSERT_TRUE(seeds[j] == 0 || between(i, filled[i] - 1) <= between(i, j) + 1e-9);
      }
    }
  }
}
} // namespace
} // namespace stackseg::testing
