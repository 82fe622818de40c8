// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include "Phantoms.h"
#include "TestPlanes.h"

#include <gmock/gmock.h>

#include <map>

namespace stackseg::testing
{
namespace
{
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Clustering, FindsTheNumberOfTexturesAndTheirRegions)
{
  for (const Vec3 & size : { Vec3{ 320, 288, 1 }, Vec3{ 99, 90, 27 } })
  {
    for (int count = 2; count <= 5; ++count)
    {
      const Picture   truth = Wedges(size, count);
      const Picture   image = Textured(truth);
      ClusterSettings settings;
      settings.dimensions = size[2] > 1 ? 3 : 2;
      const Maps maps = Segment(ImageInput(image), settings);
      ASSERT_EQ(maps.membership.channels, count) << Describe(size);
      EXPECT_GT(Agreement(maps.labels, truth), 0.93) << Describe(size);
    }
  }
}

TEST(Clustering, ResultsDoNotDependOnRegionsThreadsOrMemory)
{
  struct Case
  {
    Vec3 size;
    int  dimensions;
    int  superpixelSize;
  };
  for (const auto & [size, dimensions, superpixelSize] :
       { Case{ { 701, 403, 1 }, 2, 16 }, { { 150, 131, 3 }, 2, 5 }, { { 70, 61, 1 }, 2, 1 }, { { 90, 21, 85 }, 3, 4 } })
  {
    SCOPED_TRACE(Describe(size));
    const Picture image = Textured(Wedges(size, 3));
    const Picture mask =
      Draw(size, [](const Vec3 & at) { return std::sin(0.11 * at[0] + 0.2 * at[2]) + std::sin(0.07 * at[1]) < 1.1; });
    const Box          all = Box::OfSize(size);
    const ClusterInput input{ image.Source(), nullptr, superpixelSize == 5 ? nullptr : mask.Source() };
    ClusterSettings    settings = SettingsFor(4); // One too many, so that memberships hang on their neighbours.
    settings.dimensions = dimensions;
    settings.superpixelSize = superpixelSize;
    settings.features = ParseFeatures("variance,gabor:4");
    settings.cmeans.maxIterations = 20;
    ClusterFit fit = FitClusters(input, settings, {});
    EXPECT_EQ(FitClusters(input, settings, { 3, 100 * MiB }).model.Encode(), fit.model.Encode());
    const Maps whole = Apply(fit.model, input, std::move(fit.prepared));
    ExpectSound(whole);

    Random           random(1);
    const Maps       pieces(size, 4);
    ClusterSegmenter segmenter(ClusterModel::Decode(fit.model.Encode(), "a fit"), input, { 3, 24 * MiB });
    std::vector<Box> boxes = Split(all, { size[0] / 4 + 1, size[1] / 2 + 3, size[2] / 3 + 1 });
    std::generate_n(std::back_inserter(boxes), 6, [&] { return RandomBox(random, all); });
    for (const Box & box : boxes)
    {
      segmenter.Segment(box, pieces.Outputs());
    }
    EXPECT_TRUE(pieces.superpixels.values == whole.superpixels.values);
    EXPECT_TRUE(pieces.membership.values == whole.membership.values);
    EXPECT_TRUE(pieces.typicality.values == whole.typicality.values);
    EXPECT_TRUE(pieces.labels.values == whole.labels.values);
  }
}

TEST(Clustering, ASampledFitWithFewSweepsAgreesWithAConvergedWholeFit)
{
  const Picture   image = Textured(Wedges({ 1152, 960, 1 }, 4));
  ClusterSettings settings = SettingsFor(4);
  settings.sweeps = MaxSweeps;
  const Maps converged = Segment(ImageInput(image), settings);
  settings = SettingsFor(4);
  settings.sampleSize = 2000;
  const ClusterFit fit = FitClusters(ImageInput(image), settings, {});
  EXPECT_TRUE(fit.report.sampled);
  EXPECT_GT(Agreement(Apply(fit.model, ImageInput(image)).labels, converged.labels), 0.99);
}

TEST(Clustering, SuperpixelsFollowAnEdgeThatCutsTheGrid)
{
  const Picture truth = Draw({ 256, 256, 1 }, [](const Vec3 & at) { return at[0] >= 104 && at[1] >= 88; });
  const Maps    maps = Segment({ nullptr, truth.Source(), nullptr }, SettingsFor(2));
  EXPECT_GT(Agreement(maps.labels, truth), 0.98); // Whole cells would reach 0.96.
  std::map<float, float> labelOf;
  for (std::size_t i = 0; i < truth.values.size(); ++i)
  {
    ASSERT_EQ(labelOf.emplace(maps.superpixels.values[i], maps.labels.values[i]).first->second, maps.labels.values[i]);
  }
  EXPECT_NEAR(labelOf.size(), 256, 16);
}

TEST(Clustering, RefinedBordersFollowAnEdgeToThePixel)
{
  for (const Vec3 & size : { Vec3{ 256, 256, 1 }, Vec3{ 72, 72, 45 } })
  {
    const Picture      truth = Draw(size, [&](const Vec3 & at) {
      return std::hypot(at[0] - 0.52 * size[0], at[1] - 0.47 * size[1], at[2] - 0.5 * size[2]) < 0.37 * size[0];
    });
    const ClusterInput input{ nullptr, truth.Source(), nullptr };
    ClusterSettings    settings = SettingsFor(2);
    settings.dimensions = size[2] > 1 ? 3 : 2;
    const double refined = 1 - Agreement(Segment(input, settings).labels, truth);
    settings.refineBorders = false;
    EXPECT_LT(refined, 0.4 * (1 - Agreement(Segment(input, settings).labels, truth))) << Describe(size);
  }
}

TEST(Clustering, ASmallBrightTargetIsTypicalOfNoCluster)
{
  for (int trial = 0; trial < 24; ++trial)
  {
    const int     textures = 1 + trial % 2;
    const int     clusters = 2 + trial / 2 % 2;
    const Index   width = trial < 12 ? 256 : 512;
    const Index   radius = 3 + trial / 4 % 3 * 2;
    const Vec3    target{ 60 + trial, 70, 0 };
    const Picture image = Textured(Wedges({ width, width, 1 }, textures), trial);
    ForEachSite(Grow({ target, target }, { radius, radius, 0 }).Section(0),
                [&](const Vec3 & at) { image.At(at) = 255; });
    const Maps maps = Segment(ImageInput(image), SettingsFor(clusters, LookFor::Textures));
    const auto best = [&](const Vec3 & at) {
      return *std::max_element(&maps.typicality.At(at), &maps.typicality.At(at) + clusters);
    };
    std::vector<float> elsewhere = Draw(image.size, best).values;
    std::sort(elsewhere.begin(), elsewhere.end());
    EXPECT_LT(best(target), 0.2) << "trial " << trial;
    EXPECT_GT(elsewhere[elsewhere.size() / 2], 0.4) << "trial " << trial;
  }
}

TEST(Clustering, FLICMBeatsFuzzyCMeansOnSaltAndPepper)
{
  Random          random(4);
  const Picture   truth = Wedges({ 96, 96, 1 }, 2);
  const Picture   image = Draw(truth.size, [&](const Vec3 & at) {
    return random.Uniform() < 0.2 ? 255 * random.Below(2) : 70 + 110 * truth.At(at);
  });
  ClusterSettings settings = SettingsFor(2);
  settings.superpixelSize = 1;
  settings.cmeans.method = ClusterMethod::FLICM;
  EXPECT_GT(Agreement(Segment({ nullptr, image.Source(), nullptr }, settings).labels, truth), 0.95);
  settings.cmeans.method = ClusterMethod::FCM;
  EXPECT_LT(Agreement(Segment({ nullptr, image.Source(), nullptr }, settings).labels, truth), 0.92);
}

TEST(Clustering, TheDefaultSelectionDropsSmoothNoiseAndConstants)
{
  Random        random(5);
  const Picture truth = Wedges({ 384, 384, 1 }, 3);
  const Picture features{ truth.size, 11 };
  ForEachSite(Box::OfSize(truth.size), [&](const Vec3 & at) {
    features.At(at, 0) = (truth.At(at) == 1 ? 1.0F : 0.0F) + static_cast<float>(random.Normal());
    features.At(at, 1) = (truth.At(at) == 2 ? 1.0F : 0.0F) + static_cast<float>(random.Normal());
    features.At(at, 2) = 0.1F;
  });
  for (int wave = 0; wave < 8 * 6; ++wave)
  {
    const double x = 0.03 * random.Normal();
    const double y = 0.03 * random.Normal();
    ForEachSite(Box::OfSize(truth.size), [&](const Vec3 & at) {
      features.At(at, 3 + wave % 8) += static_cast<float>(std::sin(x * at[0] + y * at[1] + wave));
    });
  }
  const ClusterInput input{ nullptr, features.Source(), nullptr };
  ClusterSettings    settings = SettingsFor(3);
  const ClusterFit   fit = FitClusters(input, settings, {});
  EXPECT_EQ(fit.report.chosen, (std::vector{ 0, 1 }));
  EXPECT_GT(Agreement(Apply(fit.model, input).labels, truth), 0.97);
  const std::vector<double> & brightest = fit.report.centres[2];
  EXPECT_NEAR(brightest[0], 1, 0.1);
  EXPECT_NEAR(brightest[2], 0.1, 1e-6);
  settings.selection = FeatureSelection::None;
  EXPECT_LT(Agreement(Segment(input, settings).labels, truth), 0.9);
}

TEST(Clustering, DriftBetweenSectionsIsNoTexture)
{
  const Picture truth = Wedges({ 160, 160, 6 }, 2);
  const Picture clean = Textured(truth);
  const Picture image = Draw(truth.size, [&](const Vec3 & at) {
    return (clean.At(at) - 100) * (at[2] % 3 == 1 ? 2 : 1) + 100 + 40 * (at[2] % 2);
  });
  EXPECT_GT(Agreement(Segment(ImageInput(image), SettingsFor(2)).labels, truth), 0.95);
}

TEST(Clustering, AConstantImageIsOneCluster)
{
  for (const float value : { 0.0F, 0.1F, -3e38F })
  {
    for (int selection = 0; selection < 4; ++selection)
    {
      const Picture   image = Draw({ 37, 29, 1 }, [&](const Vec3 &) { return value; });
      ClusterSettings settings = SettingsFor(selection == 0 ? 0 : 3);
      settings.selection = static_cast<FeatureSelection>(selection);
      settings.features = ParseFeatures("shape,lacunarity,correlation,gabor");
      const Maps maps = Segment({ image.Source(), image.Source(), nullptr }, settings);
      ExpectSound(maps);
      EXPECT_THAT(maps.labels.values, ::testing::Each(1));
    }
  }
}

TEST(Clustering, OddSizesWildValuesAndExtremeSettingsStaySound)
{
  for (int trial = 0; trial < 60; ++trial)
  {
    SCOPED_TRACE(trial);
    Random        random(trial);
    const Vec3    size{ 3 + random.Below(30), 1 + random.Below(trial % 3 == 0 ? 2 : 30), 1 + random.Below(3) };
    const double  scale = std::pow(10, random.Uniform(-40, 37));
    const Picture image = Draw(
      size, [&](const Vec3 &) { return trial % 4 == 0 && random.Below(50) == 0 ? 3e38 : scale * random.Normal(); });
    ClusterSettings settings = SettingsFor(trial % 7 == 0 ? 0 : 3);
    settings.features = ParseTextureFeatures("paper");
    settings.dimensions = size[2] > 1 && trial % 2 == 0 ? 3 : 2;
    settings.window = trial % 3;
    settings.selection = trial % 5 < 2 ? FeatureSelection::None : FeatureSelection::Auto;
    settings.cmeans = { static_cast<ClusterMethod>(random.Below(5)),
                        trial % 2 == 0 ? 1e-3 : 1e6,
                        1e6 * random.Below(2),
                        trial % 4 < 2 ? 1.0001 : 8,
                        trial % 8 < 4 ? 1.0001 : 8,
                        0,
                        5,
                        2 };
    const ClusterInput input{ image.Source(), image.Source(), nullptr };
    ExpectSound(Apply(ClusterModel::Decode(FitClusters(input, settings, {}).model.Encode(), "a fit"), input));
  }
}

TEST(Clustering, WhatAMaskLeavesOutHasNoEffectAndMakesNoCluster)
{
  const Picture truth = Wedges({ 300, 300, 1 }, 3);
  const Picture image = Textured(truth);
  const Picture mask = Draw(truth.size, [](const Vec3 & at) { return std::hypot(at[0] - 150, at[1] - 150) < 140; });
  const Picture holed = Draw(truth.size, [&](const Vec3 & at) { return mask.At(at) != 0 ? image.At(at) : NAN; });
  const Maps    maps = Segment({ holed.Source(), nullptr, mask.Source() }, {});
  ExpectSound(maps);
  EXPECT_TRUE(maps.membership.values == Segment({ image.Source(), nullptr, mask.Source() }, {}).membership.values);
  EXPECT_GT(Agreement(maps.labels, Draw(truth.size, [&](const Vec3 & at) { return mask.At(at) * (1 + truth.At(at)); })),
            0.97);
}

TEST(Clustering, RefusalsNameTheirCause)
{
  const Picture image = Textured(Wedges({ 40, 40, 1 }, 2));
  const Picture blank{ image.size };
  const auto    fit = [](const ClusterInput & input, int clusters, Index memory = 64 * MiB) {
    return [=] { FitClusters(input, SettingsFor(clusters), { 1, memory }); };
  };
  EXPECT_THAT(fit({ image.Source(), nullptr, blank.Source() }, 2), ThrowsMessage<Error>(HasSubstr("0 everywhere")));
  EXPECT_THAT(fit(ImageInput(Picture{ { 2, 1, 1 } }), 3), ThrowsMessage<Error>(HasSubstr("too few for 3")));
  EXPECT_THAT(fit(ImageInput(image), 2, 1000), ThrowsMessage<Error>(HasSubstr("SetMemoryBudget()")));
  image.At({ 7, 9, 0 }) = NAN;
  EXPECT_THAT(fit(ImageInput(image), 2), ThrowsMessage<Error>(HasSubstr("NaN or infinite pixel at (7, 9, 0)")));
  EXPECT_THAT(fit({ nullptr, image.Source(), nullptr }, 2), ThrowsMessage<Error>(HasSubstr("NaN")));
}

TEST(Clustering, ASavedFitKeepsItsClustersMeaningOnAnotherImage)
{
  const Picture truth = Wedges({ 256, 256, 1 }, 3);
  const Picture image = Textured(truth);
  const auto model = ClusterModel::Decode(FitClusters(ImageInput(image), SettingsFor(3), {}).model.Encode(), "a fit");
  const Picture labels = Apply(model, ImageInput(image)).labels;
  for (const Vec3 & at : { Vec3{ 20, 20, 0 }, Vec3{ 240, 100, 0 }, Vec3{ 80, 240, 0 } })
  {
    const Picture other = Textured(Draw({ 100, 80, 1 }, [&](const Vec3 &) { return truth.At(at); }), 2);
    EXPECT_THAT(Apply(model, ImageInput(other)).labels.values, ::testing::Each(labels.At(at)));
  }
}

TEST(Clustering, AFitWhoseNumbersDoNotMatchItsHeaderIsRefused)
{
  const Picture image = Textured(Wedges({ 64, 64, 1 }, 2));
  Document      document;
  DecodeDocument(FitClusters(ImageInput(image), SettingsFor(2), {}).model.Encode(),
                 "a fit",
                 "pflicm",
                 2,
                 [&](const Document & read) { document = read; });
  document.numbers.pop_back();
  EXPECT_THAT([&] { ClusterModel::Decode(EncodeDocument(document), "a fit"); },
              ThrowsMessage<Error>(HasSubstr("a fit is damaged")));
}
} // namespace
} // namespace stackseg::testing
