// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// The kernels of the learned cascade's training, each against a plain statement of it.
#include "Backpropagation.h"
#include "ExampleKernels.h"
#include "MapKernels.h"
#include "Muon.h"
#include "PlainLearned.h"

#include "itk_eigen.h"
#include ITK_EIGEN(SVD)

#include <gtest/gtest.h>

using namespace stackseg;
using namespace stackseg::testing;

namespace
{
constexpr Index Side = 12;

/** A batch with random pixels, targets and weights, and its loss from the plain cascade. */
struct RandomBatch
{
  RandomBatch(const LearnedShape & chosen, Random & random)
    : shape(chosen)
    , layers(TrainingLayers(shape))
    , pixels(shape.cellSize * shape.cellSize)
  {
    for (const Layer & layer : layers)
    {
      std::vector<double> & each = weights.emplace_back((layer.inputs + 1) * layer.sums);
      std::generate(
        each.begin(), each.end(), [&] { return static_cast<float>(random.Normal() / std::sqrt(layer.inputs)); });
    }
    for (int slot = 0; slot < 2; ++slot)
    {
      Example & example = examples.emplace_back(shape, Side);
      std::generate_n(
        example.image.At(), shape.Planes() * example.imageSide * example.imageSide, [&] { return random.Normal(); });
      for (Index i = 0; i < Side * Side * pixels; ++i)
      {
        *example.weights.At(i) = static_cast<float>(random.Below(3)) / 2;
        const Index which = random.Below(std::max(shape.outputs, 2));
        for (int output = 0; output < shape.outputs; ++output)
        {
          *example.targets.At((i / pixels * shape.outputs + output) * pixels + i % pixels) = which == output;
        }
      }
    }
    dice.assign(shape.outputs, { 0.4F, 0.9F });
    dice[0].slope = 0.3F;
  }

  /** Every level answers for every pixel, the coarse ones by their cell. */
  double
  Loss() const
  {
    double loss = 0;
    for (const Example & example : examples)
    {
      const Index margin = shape.cellSize / 2;
      const auto  image = [&](Index x, Index y, int plane) {
        return *example.image.At((plane * example.imageSide + y + margin) * example.imageSide + x + margin);
      };
      const std::vector<PlainMap> maps = PlainMaps(shape, layers, weights, image, Side, Side);
      for (std::size_t i = 0; i < layers.size(); ++i)
      {
        for (Index k = 0; layers[i].kind == Layer::Kind::Answers && k < Side * Side * pixels; ++k)
        {
          const Index cell = k / pixels;
          const int   level = layers[i].level;
          const auto  p = PlainAnswers(maps[i],
                                       cell % Side >> level,
                                       cell / Side >> level,
                                       level > 0 ? 0 : k % pixels,
                                       layers[i].pixels,
                                       shape.outputs);
          for (int output = 0; output < shape.outputs; ++output)
          {
            const double target = *example.targets.At((cell * shape.outputs + output) * pixels + k % pixels);
            for (int unit = 0; unit < LdnnUnits; ++unit)
            {
              const Index  index = (output * LdnnUnits + unit) * layers[i].pixels + (level > 0 ? 0 : k % pixels);
              const double sum = maps[i].At(cell % Side >> level, cell / Side >> level, index);
              loss += (level > 0 ? Backpropagation::CoarseLossFactor : 1) * *example.weights.At(k) * ExcessCost / 2 *
                      std::pow(std::max(std::abs(sum) - LargestFreeSum, 0.0), 2);
            }
            const double rest = shape.outputs == 1 ? (1 - target) * std::log(1 - p[0]) : 0;
            loss +=
              (level > 0 ? Backpropagation::CoarseLossFactor : 1) * *example.weights.At(k) *
              (p[output] * (dice[output].offset - dice[output].slope * target) - target * std::log(p[output]) - rest);
          }
        }
      }
    }
    return loss;
  }

  std::vector<std::vector<float>>
  Gradient(Word word) const
  {
    Backpropagation                 backpropagation(shape, Side, 2, word);
    Backpropagation::Workspace      workspace(backpropagation);
    std::vector<std::vector<float>> gradient;
    for (const std::vector<double> & each : weights)
    {
      backpropagation.SetWeights(static_cast<int>(gradient.size()),
                                 std::vector<float>(each.begin(), each.end()).data());
      gradient.emplace_back(each.size(), NAN);
    }
    std::vector<DiceSums> overlaps(shape.outputs);
    for (int slot = 0; slot < 2; ++slot)
    {
      backpropagation.Forward(examples[slot], workspace);
      backpropagation.Backward(examples[slot], dice.data(), slot, workspace, overlaps.data());
    }
    for (const Backpropagation::Part & part : backpropagation.Parts())
    {
      backpropagation.WeightGradient(part, gradient[part.layer].data());
    }
    return gradient;
  }

  LearnedShape                     shape;
  std::vector<Layer>               layers;
  Index                            pixels;
  std::vector<std::vector<double>> weights;
  std::vector<Example>             examples;
  std::vector<DiceTerm>            dice;
};

double
Dot(const std::vector<float> & a, const std::vector<float> & b)
{
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}
} // namespace

TEST(WordProduct, BytesGiveExactSums)
{
  Random random(1);
  for (int trial = 0; trial < 40; ++trial)
  {
    const Index               rows = 1 + random.Below(20);
    const Index               depth = 1 + random.Below(30);
    const Index               width = 16 * (1 + trial % 8);
    std::vector<std::uint8_t> left(2004);
    std::vector<std::int8_t>  right(4 * depth * width);
    std::vector<std::int32_t> offsets(rows + depth);
    std::generate(left.begin(), left.end(), [&] { return trial == 0 ? 255 : random.Below(256); });
    std::generate(right.begin(), right.end(), [&] { return trial == 0 ? -63 : random.Below(127) - 63; });
    std::generate(offsets.begin(), offsets.end(), [&] { return random.Below(1000); });
    std::vector<std::int32_t> expected(rows * width);
    for (Index i = 0; i < rows * width; ++i)
    {
      for (Index k = 0; k < 4 * depth; ++k)
      {
        expected[i] +=
          left[offsets[i / width] + offsets[rows + k / 4] + k % 4] * right[(k / 4 * width + i % width) * 4 + k % 4];
      }
    }
    OnEverySimdTarget([&] {
      std::vector<std::int32_t> found(rows * width);
      Multiply({ Word::FourBytes,
                 left.data(),
                 offsets.data(),
                 rows,
                 &offsets[rows],
                 depth,
                 right.data(),
                 width,
                 found.data() });
      EXPECT_EQ(found, expected);
    });
  }
}

TEST(WordProduct, ShortsDoNotOverflowWhereAllProductsAreLargest)
{
  constexpr Index Width = 16;
  for (const Index depth : { 2, 288, 16384 })
  {
    const std::vector<float>   inputs(depth, -7);
    const std::vector<float>   weights(depth * Width, 0.3F);
    const NumberFormat         ofInputs = NumberFormat::Spanning(Word::TwoShorts, inputs.data(), depth);
    const NumberFormat         ofWeights = NumberFormat::ForWeights(Word::TwoShorts, weights.data(), depth, Width, 1);
    std::vector<std::uint32_t> left(depth / 2);
    std::vector<std::uint32_t> right(depth / 2 * Width);
    const auto                 offsets = EvenOffsets(depth / 2, 4);
    OnEverySimdTarget([&] {
      StoreNumbers(ofInputs, inputs.data(), depth, left.data());
      StoreWords(ofWeights, weights.data(), weights.data(), depth / 2 * Width, right.data());
      std::vector<float> sums(Width, 1);
      Multiply({ Word::TwoShorts,
                 left.data(),
                 offsets.data(),
                 1,
                 offsets.data(),
                 depth / 2,
                 right.data(),
                 Width,
                 sums.data(),
                 sums.data(),
                 Width,
                 ofInputs.unit * ofWeights.unit });
      EXPECT_NEAR(sums.back(), 1 - 2.1 * depth, 0.05 * depth);
    });
  }
}

TEST(Backpropagation, AgreesWithFiniteDifferences)
{
  Random random(2);
  for (const LearnedShape & shape :
       { LearnedShape{ 2, { 16, 32, 16 }, 1, { 0, 1 }, 1, 3 }, LearnedShape{ 4, { 16, 16 }, 2 } })
  {
    RandomBatch batch(shape, random);
    const auto  gradient = batch.Gradient(Word::Float);
    for (std::size_t layer = 0; layer < gradient.size(); ++layer)
    {
      // A direction through all of a layer's weights and biases, partly along the gradient so that the slope is large.
      const double       length = std::sqrt(Dot(gradient[layer], gradient[layer]));
      std::vector<float> direction = gradient[layer];
      for (float & value : direction)
      {
        value = static_cast<float>(value / length + random.Normal());
      }
      const std::vector<double> middle = batch.weights[layer];
      const auto                lossAt = [&](double step) {
        std::transform(
          middle.begin(), middle.end(), direction.begin(), batch.weights[layer].begin(), [=](double w, float d) {
            return w + step * d;
          });
        return batch.Loss();
      };
      EXPECT_NEAR((lossAt(1e-8) - lossAt(-1e-8)) / 2e-8, Dot(gradient[layer], direction), 0.003 * length) << layer;
      batch.weights[layer] = middle;
    }
  }
}

TEST(Backpropagation, EveryInstructionSetAndPrecisionGivesNearlyOneGradient)
{
  Random            random(3);
  const RandomBatch batch({ 8, { 48, 16, 32 }, 1, { 0 }, 2, 1 }, random);
  const auto        expected = batch.Gradient(Word::Float);
  OnEverySimdTarget([&] {
    for (const Word word : { Word::Float, Word::TwoBrainFloats, Word::TwoShorts })
    {
      const auto found = batch.Gradient(word);
      for (std::size_t i = 0; i < found.size(); ++i)
      {
        const double square = Dot(expected[i], expected[i]);
        const double error = square - 2 * Dot(expected[i], found[i]) + Dot(found[i], found[i]);
        EXPECT_LT(error / square, word == Word::Float ? 1e-4 : 1e-2) << i;
      }
    }
  });
}

TEST(AnswerGradient, DrawsBackSumsThatAreRightButHuge)
{
  Layer layer{};
  layer.sums = 16;
  const std::array<float, 32> sums{ 500, 500, -500, 3 };
  const float                 one = 1;
  const DiceTerm              dice;
  std::array<float, 32>       gradient{};
  DiceSums                    overlap;
  AnswerGradient(layer, 1, sums.data(), 1, { &one, &one, &dice, 1 }, gradient.data(), &overlap);
  EXPECT_NEAR(gradient[0], 490 * ExcessCost, 1e-5);
  EXPECT_NEAR(gradient[2], -490 * ExcessCost, 1e-5);
  EXPECT_NEAR(gradient[3], 0, 1e-5);
}

TEST(Muon, StepsAgainstTheGradientWithSingularValuesNearOne)
{
  using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Random random(4);
  Matrix gradient(72, 32);
  for (Index i = 0; i < gradient.size(); ++i)
  {
    gradient.data()[i] = static_cast<float>(500 * random.Normal() / (1 + i % 32 / 2.0));
  }
  OnEverySimdTarget([&] {
    Matrix weights = Matrix::Ones(72, 32);
    Matrix spent = gradient;
    Muon(72, 32).Step(spent.data(), 0.25F, 0.5F, weights.data());
    const Matrix                   step = (Matrix::Constant(72, 32, 0.5F) - weights) / 0.25F;
    const Eigen::JacobiSVD<Matrix> svd(gradient, Eigen::ComputeThinU | Eigen::ComputeThinV);
    const Matrix                   turned = svd.matrixU().transpose() * step * svd.matrixV();
    EXPECT_LT((turned - Matrix::Identity(32, 32)).cwiseAbs().maxCoeff(), 0.35);
    EXPECT_TRUE(turned.isDiagonal(0.01F));
  });
}

TEST(Resample, InterpolatesASlopeExactlyAndMarksWhatLiesBeyond)
{
  constexpr Index           Width = 30;
  constexpr Index           Height = 20;
  constexpr Index           Count = 21 * 21;
  std::vector<std::int16_t> section(Width * (Height + 1) + 2);
  for (Index i = 0; i < Width * Height; ++i)
  {
    section[i] = static_cast<std::int16_t>(7 * (i % Width) - 11 * (i / Width));
  }
  OnEverySimdTarget([&] {
    Arena           arena;
    const Footprint footprint{
      21, arena.Take<std::int32_t>(Count), arena.Take<std::int32_t>(Count), arena.Take(Count), arena.Take(Count)
    };
    float * const values = arena.Take(Count);
    Locate({ 9.1F, 0.8F, -0.6F }, { -3.2F, 0.6F, 0.8F }, Width, Height, footprint);
    Resample(section.data(), Width, 0.5F, footprint, values);
    ForEachVoxel(Box::OfSize({ 21, 21, 1 }), [&](Index u, Index v, Index) {
      const double x = 9.1 + 0.8 * u - 0.6 * v;
      const double y = -3.2 + 0.6 * u + 0.8 * v;
      if (x > 0 && x < Width - 1 && y > 0 && y < Height - 1)
      {
        EXPECT_NEAR(values[v * 21 + u], 0.5 * (7 * x - 11 * y), 1e-3);
        EXPECT_NEAR(footprint.nearest[v * 21 + u] % Width, x, 0.501);
      }
      EXPECT_TRUE(footprint.nearest[v * 21 + u] < 0 || (x > -0.51 && y > -0.51 && y < Height - 0.49));
    });
  });
}
