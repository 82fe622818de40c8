// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Prediction with learned cascades, and the normalisation of format 2.
#include "Calibration.h"
#include "LearnedWeights.h"
#include "PlainLearned.h"
#include "TestCascades.h"

#include <gmock/gmock.h>

using namespace stackseg;
using namespace stackseg::testing;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

namespace
{
LearnedCascade
RandomLearned(const LearnedShape & shape, Random & random)
{
  std::vector<LayerWeights>       weights;
  std::vector<std::vector<float>> largest;
  for (const Layer & layer : PredictionLayers(shape))
  {
    LayerWeights & each = weights.emplace_back((layer.inputs + 1) * layer.sums);
    std::generate(each.begin(), each.end(), [&] { return random.Normal() / std::sqrt(layer.inputs); });
    std::vector<float> & peaks = largest.emplace_back(layer.features);
    std::generate(peaks.begin(), peaks.end(), [&] { return random.Uniform(3, 6); });
  }
  return Quantise(shape, weights, largest);
}

/** Of every cell size, with and without neighbouring sections, channels and several classes. */
Cascade
RandomModel(int trial, bool greedyToo = false)
{
  const int classes = trial % 4 == 1 ? 3 : 2;
  Cascade model = RandomCascade(trial % 2 ? Dimensions::Sections : Dimensions::Two, 1 + trial / 3 % 2, classes, trial);
  model.classifiers.resize(greedyToo ? model.classifiers.size() : 0);
  model.normalisation = {};
  LearnedShape shape{ 2 << trial % 3, { 16, 32, 16 }, 1 + trial / 4 % 2, { 0 }, model.channels, OutputsFor(classes) };
  shape.widths.resize(3 - trial / 2 % 3);
  shape.sections = trial % 2 ? std::vector{ 0, -2, 1 } : shape.sections;
  Random random(trial);
  model.learned = RandomLearned(shape, random);
  return model;
}

/** With these, a value v is normalised to v / (1 + |v| / 8). */
void
MakeAbsolute(Cascade & model)
{
  model.normalisation.intensity = IntensityMode::Absolute;
  model.normalisation.constantAreas = ConstantAreas::Content;
  model.normalisation.calibrations.resize(model.channels);
}

template <typename T>
std::vector<float>
ProbabilitiesOf(const Cascade &           model,
                const std::vector<T> &    values,
                const Box &               box,
                const PredictionOptions & options = {})
{
  const PixelBuffer pixels{ const_cast<T *>(values.data()), ScalarTypeOf<T>(), 1, box };
  TestImage         result(box.hi, 1);
  Segmenter(model, BufferSource(pixels).Shape(), options)
    .Segment(pixels, {}, box, { result.Buffer(), {}, {} }, Plenty, {});
  return result.values;
}

double
MeanDifference(const std::vector<float> & a, const std::vector<float> & b)
{
  return std::inner_product(
           a.begin(), a.end(), b.begin(), 0.0, std::plus<>(), [](float x, float y) { return std::abs(x - y); }) /
         a.size();
}
} // namespace

TEST(LearnedCascade, AgreesWithAPlainOneAndGivesTheSameBitsOnEveryInstructionSet)
{
  for (int trial = 0; trial < 6; ++trial)
  {
    Cascade model = RandomModel(trial);
    MakeAbsolute(model);
    const LearnedCascade & learned = *model.learned;
    const LearnedShape &   shape = learned.shape;
    TestImage              image({ 53, 37, 3 }, model.channels);
    Random                 random(trial);
    std::generate(image.values.begin(), image.values.end(), [&] { return random.Normal(); });
    TestImage found = Probabilities(model, image, image.box);
    OnEverySimdTarget([&] { EXPECT_EQ(Probabilities(model, image, image.box).values, found.values); });

    const std::vector<Layer>         layers = PredictionLayers(shape);
    std::vector<std::vector<double>> weights;
    for (std::size_t i = 0; i < layers.size(); ++i)
    {
      const LayerWeights each = Dequantise(learned, layers[i], i);
      weights.emplace_back(each.begin(), each.end());
    }
    const auto pixel = [&](Index x, Index y, int plane) {
      const Index  z = Mirror(shape.sections[plane / shape.channels], 3);
      const double value =
        image.box.Contains({ { x, y, z }, { x + 1, y + 1, z + 1 } }) ? image.At(x, y, z, plane % shape.channels) : 0;
      return std::floor(16 * value / (1 + std::abs(value) / 8) + 0.5) / 16;
    };
    const auto store = [&](std::size_t layer, Index feature, double value) {
      const double unit = learned.layers[layer].featureUnits[feature];
      return std::min(std::round(value / unit), 255.0) * unit;
    };
    const Index    cell = shape.cellSize;
    const auto     cells = [&](Index length) { return RoundUp(length, shape.CoarsestCell()) / cell; };
    const PlainMap sums = PlainMaps(shape, layers, weights, pixel, cells(53), cells(37), store).back();
    double         error = 0;
    ForEachVoxel(image.box.Section(0), [&](Index x, Index y, Index) {
      const double expected =
        PlainAnswers(sums, x / cell, y / cell, y % cell * cell + x % cell, cell * cell, shape.outputs).back();
      ASSERT_NEAR(found.At(x, y, 0, found.channels - 1), expected, 0.03); // A feature may round the other way.
      error += std::abs(found.At(x, y, 0, found.channels - 1) - expected) / (53 * 37);
    });
    EXPECT_LT(error, 1e-3);
    EXPECT_GT(*std::max_element(found.values.begin(), found.values.end()) -
                *std::min_element(found.values.begin(), found.values.end()),
              0.3);
  }
}

TEST(LearnedCascade, AnyBoxThreadsMemoryAndInstructionSetGiveTheSameBits)
{
  Random random(7);
  for (int trial = 0; trial < 14; ++trial)
  {
    Cascade model = RandomModel(trial, trial % 5 == 4);
    model.normalisation.intensity = trial % 7 < 5 ? IntensityMode::Local : static_cast<IntensityMode>(trial % 7 - 4);
    model.oddsFactors.assign(OutputsFor(model.classes.Count()), 1.5F);
    model.mirroring = trial % 4 == 3 ? Mirroring::InTurns : trial % 6 == 0 ? Mirroring::InPairs : Mirroring::None;
    Vec3 size = RandomBox(random, Box::OfSize(trial < 3 ? Vec3{ 3, 3, 2 } : Vec3{ 800, 300, 3 })).hi;
    size[2] += model.mirroring == Mirroring::InTurns ? trial : model.dimensions != Dimensions::Two;
    TestImage image = TestImage::Textured(size, model.channels, trial);
    TestImage mask(size, 1);
    ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
      std::fill_n(&image.At(x, y, z), trial % 2 == 0 && x + 2 * y < size[0] / 2 ? image.channels : 0, 0); // Padding.
      mask.At(x, y, z) = (x / 9 + y / 7) % 5 != 0;
    });
    const TestImage * inside = trial % 3 == 0 ? &mask : nullptr;
    TestImage         whole = Probabilities(model, image, image.box, Plenty, inside);
    for (int piece = 0; piece < 3; ++piece)
    {
      const Box          box = piece == 0 ? image.box : RandomBox(random, image.box);
      const BufferSource source(image.Buffer());
      const Index        least =
        Segmenter(model, source.Shape()).LeastMemory(box, { ScalarType::Float32, {}, {} }, inside ? &source : nullptr);
      PinSimdTarget(model.classifiers.empty() ? SimdTargets()[(trial + piece) % SimdTargets().size()] : "");
      TestImage part = Probabilities(model, image, box, { 1 + piece, piece < 2 ? least : 3 * least }, inside);
      PinSimdTarget("");
      ExpectSame(whole, part, box);
    }
  }
}

TEST(LearnedCascade, WhatLiesBeyondTheHaloCannotChangeAPixel)
{
  const Cascade model = RandomModel(0);
  TestImage     image = TestImage::Textured({ 1000, 900, 1 }, 1, 0);
  const Box     box{ { 480, 440, 0 }, { 495, 451, 1 } };
  TestImage     before = Probabilities(model, image, box);
  const Box     near = Grow(box, Halo(model));
  ASSERT_LT(near.Count(), image.box.Count() / 2);
  ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
    image.At(x, y, z) *= near.Contains({ { x, y, z }, { x + 1, y + 1, 1 } }) ? 1 : x < 100 ? 0 : 40;
  });
  TestImage after = Probabilities(model, image, box);
  ExpectSame(before, after, box);
}

TEST(LearnedCascade, AMirroredOneAnswersForTheMirrorImage)
{
  for (int trial = 0; trial < 6; ++trial)
  {
    Cascade model = RandomModel(trial);
    MakeAbsolute(model);
    const Vec3 size{ 64, 32, 4 };
    const Vec3 flips{ trial % 3 != 0, trial % 3 != 1, trial % 4 == 1 };
    TestImage  image(size, model.channels);
    TestImage  mirrored = image;
    Random     random(trial);
    const auto opposite = [&](TestImage & other, Index x, Index y, Index z) {
      return &other.At(flips[0] ? 63 - x : x, flips[1] ? 31 - y : y, flips[2] ? 3 - z : z);
    };
    std::generate(image.values.begin(), image.values.end(), [&] { return random.Normal(); });
    ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
      std::copy_n(&image.At(x, y, z), image.channels, opposite(mirrored, x, y, z));
    });
    TestImage expected = Probabilities(model, mirrored, image.box);
    model.learned = Mirrored(*model.learned, flips[0] != 0, flips[1] != 0, flips[2] != 0);
    TestImage found = Probabilities(model, image, image.box);
    ForEachVoxel(image.box,
                 [&](Index x, Index y, Index z) { ASSERT_EQ(found.At(x, y, z), *opposite(expected, x, y, z)); });
  }
}

TEST(LearnedCascade, MirrorImagesAreAveragedOrBlendedAndTheirDisagreementIsUncertain)
{
  for (const int trial : { 1, 3 })
  {
    Cascade                model = RandomModel(trial);
    const TestImage        image = TestImage::Textured({ 70, 41, 9 }, model.channels, 0);
    std::vector<TestImage> alone;
    for (const Vec3 & flips : { Vec3{ 0, 0, 0 }, { 1, 1, 1 }, { 0, 1, 0 }, { 1, 0, 1 } })
    {
      Cascade mirrored = model;
      mirrored.learned = Mirrored(*model.learned, flips[0] != 0, flips[1] != 0, flips[2] != 0);
      alone.push_back(Probabilities(mirrored, image, image.box));
    }
    TestImage uncertainty(image.box.hi, 1);
    Segmenter(model, BufferSource(image.Buffer()).Shape())
      .Segment(image.Buffer(), {}, image.box, { {}, {}, uncertainty.Buffer() }, Plenty, {});
    model.mirroring = Mirroring::InPairs;
    TestImage pairs = Probabilities(model, image, image.box);
    model.mirroring = Mirroring::InTurns;
    TestImage turns = Probabilities(model, image, image.box);

    ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
      const auto inTurn = [&](Index distance) {
        const Index section = Mirror(z + distance, 9);
        return alone[section % 4].At(x, y, section);
      };
      ASSERT_NEAR(pairs.At(x, y, z), (alone[0].At(x, y, z) + alone[1].At(x, y, z)) / 2, 1e-6);
      ASSERT_NEAR(turns.At(x, y, z), (inTurn(-2) + 2 * (inTurn(-1) + inTurn(0) + inTurn(1)) + inTurn(2)) / 8, 1e-6);

      const int     classes = pairs.channels;
      const float * first = &alone[0].At(x, y, z);
      const auto    winner = static_cast<int>(std::max_element(first, first + classes) - first);
      float         lead = 1;
      for (TestImage & each : alone)
      {
        for (int step = 1; step < classes; ++step)
        {
          lead = std::min(lead, each.At(x, y, z, winner) - each.At(x, y, z, (winner + step) % classes));
        }
      }
      ASSERT_NEAR(uncertainty.At(x, y, z), 1 - std::max(lead, 0.0F), 0.004);
    });
  }
}

TEST(LearnedCascade, SeveralCascadesGiveTheirWeightedMean)
{
  Cascade both = RandomModel(0, true);
  both.greedyShare = 0.25F;
  Cascade greedy = both;
  Cascade learned = both;
  greedy.learned.reset();
  learned.classifiers.clear();
  const TestImage          image = TestImage::Textured({ 70, 50, 2 }, 1, 0);
  const std::vector<float> found = Probabilities(both, image, image.box).values;
  const std::vector<float> first = Probabilities(greedy, image, image.box).values;
  const std::vector<float> second = Probabilities(learned, image, image.box).values;
  for (std::size_t i = 0; i < found.size(); ++i)
  {
    ASSERT_NEAR(found[i], 0.25 * first[i] + 0.75 * second[i], 1e-6);
  }
}

TEST(LearnedCascade, SurvivesItsFileWholeAndIsRefusedIfUnsound)
{
  Cascade model = RandomModel(3, true);
  MakeAbsolute(model);
  model.oddsFactors = { 0.7F };
  model.mirroring = Mirroring::InTurns;
  model.training = { Preset::Accurate, Symmetry::Mirror, true, 0.75, true };
  model.normalisation.familiar = { { 2, 3, 0.1F }, { 3, 4, 0.2F }, { 4, 5, 0.3F } };
  const Cascade loaded = Cascade::Decode(model.Encode(), "m");
  const auto    image = TestImage::Textured({ 20, 9, 4 }, 2, 0);
  EXPECT_EQ(loaded.Encode(), model.Encode());
  EXPECT_EQ(Probabilities(loaded, image, image.box).values, Probabilities(model, image, image.box).values);

  const std::vector<std::function<void(Cascade &)>> faults{
    [](Cascade & c) { c.learned->shape.cellSize = 6; },
    [](Cascade & c) { c.learned->shape.widths[0] = 24; },
    [](Cascade & c) { c.learned->shape.sections[1] = 99; },
    [](Cascade & c) { c.learned->layers[1].weights[0] = 64; },
    [](Cascade & c) { c.learned->layers[1].featureUnits[0] = 0; },
    [](Cascade & c) { c.learned->layers.pop_back(); },
    [](Cascade & c) { c.oddsFactors.push_back(1); },
    [](Cascade & c) { c.normalisation.calibrations.pop_back(); },
    [](Cascade & c) { c.normalisation.familiar.pop_back(); },
  };
  for (const auto & fault : faults)
  {
    Cascade damaged = model;
    fault(damaged);
    EXPECT_THAT([&] { Cascade::Decode(damaged.Encode(), "m"); }, ThrowsMessage<Error>(HasSubstr("m is damaged")));
  }
}

TEST(Normalisation, GainOffsetAndInversionChangeNothing)
{
  for (const IntensityMode mode : { IntensityMode::Local, IntensityMode::Section, IntensityMode::Stack })
  {
    Cascade model = RandomModel(0);
    model.normalisation.intensity = mode;
    const TestImage          image = TestImage::Textured({ 150, 140, 2 }, 1, 0);
    const std::vector<float> expected = ProbabilitiesOf(model, image.values, image.box);
    for (const auto & [gain, offset] : { std::pair{ 8.0, 20000.0 }, { 1e-6, 0.0 }, { 1.0, 1e13 }, { -1.0, 255.0 } })
    {
      std::vector<double> values(image.values.begin(), image.values.end());
      std::for_each(values.begin(), values.end(), [gain = gain, offset = offset](double & value) {
        value = gain * value + offset;
      });
      EXPECT_LT(MeanDifference(ProbabilitiesOf(model, values, image.box, { gain < 0, {} }), expected), 1e-3) << offset;
    }
  }
}

TEST(Normalisation, AHoleIsBackgroundWithItsBlendedRimWhateverItsValue)
{
  const Cascade model = RandomModel(0);
  const auto    withHole = [&](float value) {
    TestImage image = TestImage::Textured({ 200, 150, 1 }, 1, 0);
    ForEachVoxel({ { 80, 50, 0 }, { 121, 100, 1 } }, [&](Index x, Index y, Index z) {
      image.At(x, y, z) = x == 120 ? (value + image.At(x, y, z)) / 2 : value;
    });
    return Probabilities(model, image, image.box);
  };
  TestImage dark = withHole(-20000);
  EXPECT_EQ(dark.At(100, 70, 0, 1) + dark.At(120, 70, 0, 1), 0);
  EXPECT_GT(dark.At(79, 70, 0, 1) * dark.At(121, 70, 0, 1), 0);
  EXPECT_EQ(dark.values, withHole(900).values);
}

TEST(Calibration, MovesTheBestThresholdToAHalf)
{
  Classes classes;
  classes.values = { 0, 255 };
  classes.foreground = 1;
  ScoredPixels pixels(classes);
  Random       random(5);
  for (int i = 0; i < 20000; ++i) // The classes part at log odds of 1.
  {
    const auto p = static_cast<float>(1 / (1 + std::exp(-(i % 2 ? 2 : 0) - 0.4 * random.Normal())));
    pixels.Add(i % 2, 1, &p);
  }
  const std::vector<float> factors = pixels.BestFactors();
  EXPECT_NEAR(std::log(factors[0]), -1, 0.13);
  EXPECT_NEAR(*pixels.Score({ 1 }), 0.8, 0.01);
  EXPECT_GT(*pixels.Score(factors), 0.99);

  std::array<float, 16> row{ 0.731F, 0, 1, 0.25F };
  float * const         rows[] = { row.data() };
  ApplyOddsFactors({ std::exp(-1.0F) }, rows, 3);
  EXPECT_THAT(std::vector(row.begin(), row.begin() + 4),
              ::testing::Pointwise(::testing::FloatNear(1e-3F),
                                   std::vector{ 0.5F, LeastProbability, 1 - LeastProbability, 0.25F }));
}
