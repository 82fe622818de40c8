// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/Intensity.h"
#include "stackseg/KMeans.h"
#include "stackseg/Labels.h"
#include "stackseg/Parallel.h"

#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <numeric>

using namespace stackseg;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

namespace
{
Classes
Resolved(const std::vector<std::int64_t> & values, const LabelRules & rules = {})
{
  LabelCensus census(rules);
  census.Add(values.data(), static_cast<Index>(values.size()));
  return Classes::Resolve(census, "labels");
}

/** Noise of spread 10 around 100, inside a border of `padding`. */
IntensityStatistics
MeasureNoise(Index border, float padding)
{
  const Index        side = 128 + 2 * border;
  std::vector<float> pixels(side * side, padding);
  Random             random(3);
  for (Index y = border; y < side - border; ++y)
  {
    std::generate_n(&pixels[y * side + border], 128, [&] { return static_cast<float>(100 + 10 * random.Normal()); });
  }
  BufferSource source({ pixels.data(), ScalarType::Float32, 1, Box::OfSize({ side, side, 1 }) });
  return MeasureIntensity(source, nullptr, 0, 1);
}
} // namespace

TEST(Labels, ZeroIsAClassOnlyWhereThatIsClear)
{
  EXPECT_THAT(Resolved({ 0, 9 }).values, ElementsAre(0, 9));
  EXPECT_THAT(Resolved({ 3, 1, 2 }).values, ElementsAre(1, 2, 3));
  EXPECT_THAT([] { Resolved({ 0, 1, 2 }); },
              ThrowsMessage<Error>(HasSubstr("SetAllPixelsLabelled(true) or SetUnlabelledValue(0)")));
  EXPECT_THAT(Resolved({ 0, 1, 2 }, { {}, 0, false }).values, ElementsAre(1, 2));
  EXPECT_THAT(Resolved({ 0, 1, 2 }, { {}, {}, true }).values, ElementsAre(0, 1, 2));
  EXPECT_EQ(Resolved({ 0, 1, 2 }, { 0, {}, false }).IndexOf(0), 1);
}

TEST(Labels, ObjectIdsNeedAForeground)
{
  std::vector<std::int64_t> ids(100);
  std::iota(ids.begin(), ids.end(), 1);
  EXPECT_THAT([&] { Resolved(ids); }, ThrowsMessage<Error>(HasSubstr("object ids")));
  const Classes classes = Resolved(ids, { 99, {}, false });
  EXPECT_THAT(classes.values, ElementsAre(0, 255));
  EXPECT_EQ(classes.IndexOf(99), 1);
  EXPECT_EQ(classes.IndexOf(98), 0);
}

TEST(Intensity, ConstantPaddingIsFoundAndLeftOut)
{
  EXPECT_TRUE(MeasureNoise(0, 0).padding.empty());
  for (const float padding : { 0.0F, 100.0F, 255.0F })
  {
    const IntensityStatistics statistics = MeasureNoise(20, padding);
    EXPECT_THAT(statistics.padding, ElementsAre(padding));
    EXPECT_NEAR(statistics.channels[0].mean, 100, 0.3);
    EXPECT_NEAR(statistics.channels[0].spread, 10, 0.3);
  }
}

TEST(Intensity, WhiteNoiseHasNoStructure)
{
  const IntensityStatistics statistics = MeasureNoise(0, 0);
  EXPECT_NEAR(statistics.structure, 0, 0.04);
  EXPECT_NEAR(statistics.channels[0].noise, 10 * std::sqrt(2), 0.4);
}

TEST(Document, AnyChangedOrMissingByteIsNoticed)
{
  const std::string bytes = EncodeDocument({ "chm", 1, "{}", { 1.5F, -2 } });
  const auto        decode = [](const std::string & text) {
    std::vector<float> numbers;
    DecodeDocument(text, "m", "chm", 1, [&](const Document & document) { numbers = document.numbers; });
    return numbers;
  };
  EXPECT_THAT(decode(bytes), ElementsAre(1.5F, -2));
  for (std::size_t i = 0; i < bytes.size(); ++i)
  {
    std::string changed = bytes;
    changed[i] ^= 2;
    EXPECT_THROW(decode(changed), Error) << i;
    EXPECT_THROW(decode(bytes.substr(0, i)), Error) << i;
  }
}

TEST(ParallelFor, RunsEachTaskOnceAndPassesOnExceptions)
{
  std::vector<std::atomic<int>> runs(1000);
  ParallelFor(1000, 3, [&](Index i, int worker) { runs[i] += worker < 3; });
  EXPECT_EQ(std::count(runs.begin(), runs.end(), 1), 1000);
  EXPECT_THAT([] { ParallelFor(100, 3, [](Index i, int) { i == 50 ? throw Error("fifty") : 0; }); },
              ThrowsMessage<Error>("fifty"));
}

TEST(KMeans, FindsSeparateClustersAndSurvivesTooFewPoints)
{
  const std::vector<float> points{ 0, 2, 100, 102, 200, 202 };
  Random                   random(0);
  EXPECT_THAT(KMeans(points.data(), 6, 1, 3, 10, random), ::testing::UnorderedElementsAre(1, 101, 201));
  EXPECT_THAT(KMeans(&points[1], 1, 1, 3, 10, random), ElementsAre(2, 2, 2));
}
