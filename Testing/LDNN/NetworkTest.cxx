// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ReferenceNetwork.h"
#include "TestPlanes.h"

#include "stackseg/LDNNModel.h"

using namespace stackseg;
using namespace stackseg::testing;

namespace
{
/** A random network, and samples across the lanes. */
struct Problem
{
  Problem(Random & random, bool squareRoots)
    : network(
        RandomNetwork({ 1 + int(random.Below(5)), 1 + int(random.Below(5)), random.Below(2) ? 3 : 1, squareRoots },
                      1 + random.Below(9),
                      random))
    , count(MaxLanes * (1 + random.Below(7)))
    , inputs(RandomPlane(arena, Box::OfSize({ count, network.inputs, 1 }), random.Next()))
  {}

  std::vector<double>
  Sample(Index s) const
  {
    std::vector<double> x(network.inputs);
    for (Index k = 0; k < network.inputs; ++k)
    {
      x[k] = *inputs.At(s, k, 0);
    }
    return x;
  }

  float *
  Sums()
  {
    std::vector<const float *> rows(network.inputs);
    for (Index k = 0; k < network.inputs; ++k)
    {
      rows[k] = inputs.At(0, k, 0);
    }
    float * const sums = arena.Take(network.shape.Units() * count);
    network.Sum(rows.data(), count, sums, count);
    return sums;
  }

  Arena   arena;
  Network network;
  Index   count;
  Plane   inputs;
};
} // namespace

TEST(Network, OutputsMatchEquationTen)
{
  Random random(1);
  for (int trial = 0; trial < 30; ++trial)
  {
    Problem p(random, trial % 2 == 1);
    OnEverySimdTarget([&] {
      float * const outputs[] = { p.arena.Take(p.count), p.arena.Take(p.count), p.arena.Take(p.count) };
      Activate(p.network.shape, p.Sums(), p.count, p.count, outputs);
      for (Index s = 0; s < p.count; ++s)
      {
        const std::vector<double> expected = ReferenceOutputs(p.network, p.Sample(s));
        for (std::size_t output = 0; output < expected.size(); ++output)
        {
          ASSERT_NEAR(outputs[output][s], expected[output], expected.size() == 1 ? 2e-5 : 1e-3);
        }
      }
    });
  }
}

TEST(Network, GradientMatchesFiniteDifferences)
{
  Random random(2);
  for (int trial = 0; trial < 12; ++trial)
  {
    Problem              p(random, false);
    const NetworkShape & shape = p.network.shape;
    const Loss           loss = trial % 2 ? Loss::Quadratic : Loss::CrossEntropy;
    std::vector<float>   answers((shape.outputs + 1) * p.count); // Targets, then weights.
    std::generate(answers.begin(), answers.end(), [&] { return static_cast<float>(random.Below(3)) / 2; });
    const float * const weights = &answers[shape.outputs * p.count];

    const auto error = [&](std::size_t changed, double by) {
      std::vector<double> w(p.network.weights.begin(), p.network.weights.end());
      w[changed] += by;
      double total = 0;
      for (Index i = 0; i < shape.outputs * p.count; ++i)
      {
        const double f = ReferenceOutput(shape, w, p.Sample(i % p.count), static_cast<int>(i / p.count));
        const double y = answers[i];
        total += weights[i % p.count] *
                 (loss == Loss::Quadratic ? (y - f) * (y - f) : -y * std::log(f) - (1 - y) * std::log(1 - f));
      }
      return total;
    };
    for (int check = 0; check < 8; ++check)
    {
      const Index  unit = random.Below(shape.Units());
      const Index  k = check == 0 ? p.network.inputs : random.Below(p.network.inputs);
      const Index  index = unit * p.network.Stride() + k;
      const double expected = (error(index, 1e-4) - error(index, -1e-4)) / 2e-4;
      OnEverySimdTarget([&] {
        float * const deltas = p.Sums();
        Backpropagate(shape, loss, { p.count, answers.data(), weights }, deltas);
        double gradient = 0;
        for (Index s = 0; s < p.count; ++s)
        {
          gradient += deltas[unit * p.count + s] * (k == p.network.inputs ? 1 : *p.inputs.At(s, k, 0));
        }
        EXPECT_NEAR(gradient, expected, 1e-3);
      });
    }
  }
}

TEST(Network, ExtremeSumsGiveFiniteResults)
{
  const NetworkShape shape{ 24, 24, 1 };
  for (const float sum : { -1e30F, -200.0F, 200.0F, 1e30F })
  {
    std::vector<float> sums(shape.Units() * MaxLanes, sum);
    std::vector<float> answers(2 * MaxLanes, 1);
    std::vector<float> output(MaxLanes);
    float * const      rows = output.data();
    answers[0] = 0;
    Activate(shape, sums.data(), MaxLanes, MaxLanes, &rows);
    EXPECT_EQ(output[0], sum > 0 ? 1 : 0);
    Backpropagate(shape, Loss::CrossEntropy, { MaxLanes, answers.data(), &answers[MaxLanes] }, sums.data());
    EXPECT_TRUE(std::all_of(sums.begin(), sums.end(), [](float delta) { return std::abs(delta) <= 1.01F; }));
  }
}

TEST(Network, StartsHalfwayBetweenTheCentres)
{
  const std::vector<float>        x{ 10, 12, 30, 32 };
  const std::vector<std::int64_t> y{ 0, 0, 1, 1 };
  NetworkOptions                  options;
  options.groups = options.groupSize = 1;
  options.epochs = 0;
  const LDNNModel model = LDNNModel::Train({ x.data(), 4, 1, y.data() }, {}, options, 1, {});
  EXPECT_NEAR(ReferenceOutputs(model.network, { 21 - model.centre[0] })[0], 0.5, 1e-3);
  EXPECT_GT(model.network.weights[0], 0);
}
