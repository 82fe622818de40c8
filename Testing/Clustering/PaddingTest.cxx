// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Phantoms.h"

#include <gmock/gmock.h>

namespace stackseg::testing
{
namespace
{
constexpr Vec3 Size{ 320, 300, 1 };

/** The share of the pixels that have label 0 where `padded` holds, and the right cluster elsewhere. */
template <typename TPadded>
double
AccuracyOutside(const TPadded & padded, const Picture & labels, const Picture & truth)
{
  Index clustered = 0;
  ForEachSite(Box::OfSize(truth.size), [&](const Vec3 & at) { clustered += padded(at) && labels.At(at) != 0; });
  EXPECT_LT(clustered, 50); // A sharp corner has no long run of equal pixels.
  return Agreement(labels, Draw(truth.size, [&](const Vec3 & at) { return padded(at) ? 0 : 1 + truth.At(at); }));
}

TEST(Padding, OfAnyShapeAndValueTakesNoCluster)
{
  const std::function<bool(const Vec3 &)> shapes[] = {
    [](const Vec3 & at) { return at[0] < 5 || at[1] >= 297; },
    [](const Vec3 & at) { return at[1] < 120; },
    [](const Vec3 & at) { return std::abs(at[0] - 160) + std::abs(at[1] - 150) > 190; },
    [](const Vec3 & at) { return std::hypot(at[0] - 160, at[1] - 150) > 140; },
    [](const Vec3 & at) { return at[0] / 100 == 1 && at[1] / 100 == 1; },
  };
  int trial = 0;
  for (const auto & padded : shapes)
  {
    for (const float value : { 0.0F, 125.0F, 65535.0F })
    {
      SCOPED_TRACE(trial);
      const bool       textures = trial++ % 2 == 0;
      const Picture    truth = textures ? Draw(Size, [](const Vec3 & at) { return at[0] > 170; }) : Blobs(Size, 2, 8);
      const Picture    specimen = textures ? Textured(truth) : Phases(truth, 0.3, 0.1);
      const float      fill = textures && value == 125 ? 100 : value;
      const Picture    image = Draw(Size, [&](const Vec3 & at) { return padded(at) ? fill : specimen.At(at); });
      const ClusterFit fit = FitClusters(ImageInput(image), SettingsFor(2), {});
      EXPECT_GT(AccuracyOutside(padded, Apply(fit.model, ImageInput(image)).labels, truth), 0.97);
      EXPECT_THAT(fit.report.notes.back().message.Spelled(), ::testing::HasSubstr("as padding"));
    }
  }
}

TEST(Padding, ADataBarIsLeftOutWithItsText)
{
  const Picture truth = Blobs(Size, 2, 8);
  const Picture specimen = Phases(truth, 0.3);
  const auto    inBar = [](const Vec3 & at) { return at[1] >= 272; };
  const Picture image = Draw(Size, [&](const Vec3 & at) {
    const bool ink = at[1] > 278 && at[1] < 292 && at[0] % 90 < 60 && (at[0] + at[1] / 5) % 7 < 2;
    return inBar(at) ? 255.0F * ink : specimen.At(at);
  });
  EXPECT_GT(AccuracyOutside(inBar, Segment(ImageInput(image), SettingsFor(2)).labels, truth), 0.98);
}

TEST(Padding, ASavedFitFindsEachImagesOwnUnlessToldNotTo)
{
  const Picture truth = Blobs(Size, 2, 8);
  const Picture specimen = Phases(truth, 0.3);
  const auto    padded = [](const Vec3 & at) { return at[0] > 250; };
  const Picture image = Draw(Size, [&](const Vec3 & at) { return padded(at) ? 0 : specimen.At(at); });
  ClusterModel  model = FitClusters(ImageInput(specimen), SettingsFor(2), {}).model;
  EXPECT_GT(AccuracyOutside(padded, Apply(model, ImageInput(image)).labels, truth), 0.98);
  model.padding = PaddingRule::None;
  EXPECT_THAT(Apply(model, ImageInput(image)).labels.values, ::testing::Each(::testing::Ge(1)));
}

TEST(Padding, ClippedSaturatedAndNoiseFreePhasesAreContent)
{
  const Picture blobs = Blobs(Size, 2, 14);
  const Picture noisy = Phases(blobs, 0.15);
  const auto    depth = [](const Vec3 & at) { return 24 - std::hypot(at[0] % 110 - 55, at[1] % 100 - 50); };
  const Picture discs = Draw(Size, [&](const Vec3 & at) { return depth(at) > 0; });
  const auto    blurred = [&](const Vec3 & at) { return 100 / (1 + std::exp(-depth(at) / 1.5)); };
  Random        random(1);
  const std::pair<const Picture *, Picture> cases[] = {
    { &blobs, Phases(blobs, 0) },
    { &blobs, Draw(Size, [&](const Vec3 & at) { return std::max(noisy.At(at), 115.0F); }) },
    { &blobs, Draw(Size, [&](const Vec3 & at) { return std::min(noisy.At(at), 130.0F); }) },
    { &discs, Draw(Size, [&](const Vec3 & at) { return std::round(blurred(at)); }) },
    { &discs, Draw(Size, [&](const Vec3 & at) { return std::max(blurred(at) - 12 + 3 * random.Normal(), 0.0); }) },
    { &discs, Draw(Size, [&](const Vec3 & at) { return discs.At(at) * (100 + 10 * random.Normal()); }) },
  };
  int trial = 0;
  for (const auto & [truth, image] : cases)
  {
    SCOPED_TRACE(trial++);
    const Picture labels = Segment(ImageInput(image), SettingsFor(2)).labels;
    EXPECT_EQ(std::count(labels.values.begin(), labels.values.end(), 0), 0);
    EXPECT_GT(Agreement(labels, *truth), 0.985);
  }

  ClusterSettings settings = SettingsFor(2);
  settings.padding = PaddingRule::Constant;
  EXPECT_EQ(Segment(ImageInput(cases[5].second), settings).labels.At({ 3, 3, 0 }), 0);
}
} // namespace
} // namespace stackseg::testing
