// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/NetworkTraining.h"

#include "Adam.h"
#include "NetworkStart.h"

#include "stackseg/Error.h"
#include "stackseg/Plane.h"
#include "stackseg/Random.h"
#include "stackseg/Transpose.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
// A step takes some ten microseconds, too little to share between threads. So a fixed number of copies each descend on
// their own samples for a round, and are then averaged (local SGD). No sum then depends on the number of threads.
constexpr int    Replicas = 4;
constexpr Index  StepsPerRound = 16;
constexpr Index  BatchSize = 128;
constexpr Index  ColumnStride = BatchSize + MaxLanes; // Spreads the columns over the cache's sets.
constexpr Index  LeastRounds = 16;
constexpr Index  MultiplyAddsPerReport = Index{ 1 } << 29;
constexpr Index  NoiseValues = 1 << 14;
constexpr double WarmUpShare = 0.03;

/** What all replicas share. */
struct Course
{
  const SampleTable &    table;
  const NetworkOptions & options;
  const Symmetries &     symmetries;
  Standardisation        standard;
  NetworkShape           shape;
  Index                  steps; // Of each replica.
  std::vector<float>     noise;
};

NetworkShape
ActiveShape(NetworkShape shape, bool dropout)
{
  if (dropout)
  {
    shape.groups = (shape.groups + 1) / 2;
    shape.groupSize = (shape.groupSize + 1) / 2;
  }
  return shape;
}

/** A copy of the network with its own optimiser and working memory. */
class Replica
{
public:
  Replica(const Course & course, int number, const std::vector<float> & start)
    : m_Course(course)
    , m_Number(number)
    , m_Stride(course.table.Stride())
    , m_Active(ActiveShape(course.shape, course.options.dropout))
    , m_Random(course.options.seed, 1 + number)
    , m_Units(m_Active.Units())
    , m_Order(m_Stride)
    , m_State(Zeros(3 * course.shape.Units() * m_Stride))
    , m_Inputs(Zeros(BatchSize * m_Stride))
    , m_Answers(Zeros((course.shape.outputs + 1) * BatchSize))
    , m_Columns(Zeros(m_Stride * ColumnStride))
    , m_Sums(Zeros(m_Active.Units() * BatchSize))
    , m_Gradient(Zeros((m_Active.Units() + 1) * m_Stride))
    , m_ColumnRows(m_Stride)
    , m_Shared{ start, start }
  {
    std::iota(m_Units.begin(), m_Units.end(), 0);
    std::iota(m_Order.begin(), m_Order.end(), 0);
    for (Index s = 0; s < BatchSize; ++s)
    {
      m_SampleRows.push_back(m_Inputs + s * m_Stride);
    }
  }

  /** One unit's mean weights at the start of a round. */
  static void
  Average(const std::vector<Replica> & replicas, Index round, int unit, float * mean)
  {
    const Index stride = replicas[0].m_Stride;
    std::fill_n(mean, stride, 0.0F);
    for (const Replica & replica : replicas)
    {
      std::transform(
        mean, mean + stride, &replica.m_Shared[round % 2][unit * stride], mean, [](float sum, float weight) {
          return sum + weight * (1.0F / Replicas);
        });
    }
  }

  void
  Run(Index round, const std::vector<Replica> & replicas)
  {
    for (int unit = 0; unit < m_Course.shape.Units(); ++unit)
    {
      Average(replicas, round, unit, Weights(unit));
    }
    for (Index step = 0; step < StepsPerRound; ++step)
    {
      Step(round * StepsPerRound + step);
    }
    for (int unit = 0; unit < m_Course.shape.Units(); ++unit)
    {
      std::copy_n(Weights(unit), m_Stride, &m_Shared[(round + 1) % 2][unit * m_Stride]);
    }
  }

private:
  float *
  Weights(int unit) const
  {
    return m_State + 3 * unit * m_Stride;
  }

  void
  Step(Index step)
  {
    LoadBatch((step / StepsPerRound * Replicas + m_Number) * StepsPerRound + step % StepsPerRound);
    ChooseUnitsAndOrder();
    Forward();
    const Batch batch{ BatchSize, m_Answers, m_Answers + m_Active.outputs * BatchSize };
    Backpropagate(m_Active, m_Course.options.loss, batch, m_Sums);
    Multiply(
      { m_SampleRows.data(), BatchSize, m_Stride, m_Sums, BatchSize, m_Active.Units(), m_Gradient, m_Stride }); // (12)
    Descend(step);
  }

  float *
  Zeros(Index count)
  {
    return std::fill_n(m_Arena.Take(count), count, 0.0F) - count;
  }

  void
  LoadBatch(Index batch)
  {
    const SampleTable & table = m_Course.table;
    table.Load(batch * BatchSize, BatchSize, m_Course.standard.offset.data(), m_Course.standard.scale.data(), m_Inputs);
    table.LoadAnswers(batch * BatchSize, BatchSize, m_Answers);
    for (Index s = 0; s < BatchSize && !m_Course.noise.empty(); ++s)
    {
      float * inputs = m_Inputs + s * m_Stride;
      std::transform(
        inputs, inputs + table.Inputs(), &m_Course.noise[m_Random.Below(NoiseValues)], inputs, std::plus<>());
    }
  }

  /** Calls visit for `count` distinct numbers below `limit`. */
  template <typename TVisit>
  void
  Choose(int count, int limit, TVisit && visit)
  {
    for (int i = 0; count > 0; ++i)
    {
      if (m_Random.Below(limit - i) < count)
      {
        visit(i);
        --count;
      }
    }
  }

  /** Reordering the weights turns the whole batch for the price of a few samples. */
  void
  ChooseUnitsAndOrder()
  {
    if (const Symmetries & all = m_Course.symmetries; !all.empty())
    {
      const std::vector<int> & order = all[m_Random.Below(static_cast<Index>(all.size()))];
      std::copy(order.begin(), order.end(), m_Order.begin());
    }
    const NetworkShape & whole = m_Course.shape;
    auto                 unit = m_Units.begin();
    for (int output = 0; m_Course.options.dropout && output < whole.outputs; ++output)
    {
      Choose(m_Active.groups, whole.groups, [&](int i) {
        Choose(m_Active.groupSize, whole.groupSize, [&](int j) {
          *unit++ = (output * whole.groups + i) * whole.groupSize + j;
        });
      });
    }
  }

  void
  Forward()
  {
    const Index depth = m_Course.table.Inputs() + 1;
    Transpose(m_SampleRows.data(), BatchSize, depth, m_Columns, ColumnStride);
    std::transform(
      m_Order.begin(), m_Order.end(), m_ColumnRows.begin(), [this](int k) { return m_Columns + k * ColumnStride; });
    RowProduct product{ m_ColumnRows.data(), depth,  BatchSize, Weights(0), 3 * m_Stride,
                        m_Active.Units(),    m_Sums, BatchSize };
    if (m_Course.options.dropout) // The chosen units' weights are gathered where their gradient will be.
    {
      for (std::size_t u = 0; u < m_Units.size(); ++u)
      {
        std::copy_n(Weights(m_Units[u]), depth, m_Gradient + u * m_Stride);
      }
      product.weights = m_Gradient;
      product.weightStride = m_Stride;
    }
    Multiply(product);
  }

  void
  Descend(Index step)
  {
    const double done = static_cast<double>(step + 1) / (m_Course.steps + 1);
    const double rate = m_Course.options.learningRate * std::min(done / WarmUpShare, 1.0) * (1 - done);
    const double correction =
      std::sqrt(1 - std::pow(AdamStep::SquareDecay, step + 1)) / (1 - std::pow(AdamStep::MeanDecay, step + 1));
    const AdamStep adam{ static_cast<float>(rate * correction),
                         static_cast<float>(1 - rate * m_Course.options.weightDecay) };
    float * __restrict reordered = m_Gradient + m_Active.Units() * m_Stride;
    for (std::size_t u = 0; u < m_Units.size(); ++u)
    {
      const float * gradient = m_Gradient + u * m_Stride;
      if (!m_Course.symmetries.empty())
      {
        std::transform(m_Order.begin(), m_Order.end(), reordered, [gradient](int k) { return gradient[k]; });
        gradient = reordered;
      }
      ApplyAdam(adam, gradient, m_Stride, Weights(m_Units[u]));
    }
  }

  const Course &             m_Course;
  int                        m_Number;
  Index                      m_Stride;
  NetworkShape               m_Active; // The part that dropout leaves in a step.
  Random                     m_Random;
  std::vector<int>           m_Units;
  std::vector<int>           m_Order;
  Arena                      m_Arena;
  float *                    m_State;
  float *                    m_Inputs;
  float *                    m_Answers;
  float *                    m_Columns; // The inputs, transposed.
  float *                    m_Sums;
  float *                    m_Gradient;
  std::vector<const float *> m_ColumnRows;
  std::vector<const float *> m_SampleRows;

  /** The weights for even and odd rounds to start from. The others read one while this replica writes the other. */
  std::array<std::vector<float>, 2> m_Shared;
};

double
UsualEpochs(const SampleTable & table, int units)
{
  constexpr double Usual = 40;
  constexpr double LeastSamples = 1 << 20;  // With fewer, a small table's boundary stays nearly straight.
  constexpr double MostMultiplyAdds = 1e11; // About a second. Wide networks learn in few passes.
  constexpr double Least = 3;
  const auto       rows = static_cast<double>(table.Rows());
  const double     affordable = MostMultiplyAdds / (rows * units * static_cast<double>(table.Stride()));
  return std::max(std::min(std::max(Usual, LeastSamples / rows), affordable), Least);
}

std::vector<float>
NoiseBank(const NetworkOptions & options, Index inputs)
{
  std::vector<float> noise(options.inputNoise > 0 ? NoiseValues + inputs : 0);
  Random             random(options.seed, 999);
  for (float & value : noise)
  {
    value = static_cast<float>(options.inputNoise * random.Normal());
  }
  return noise;
}
} // namespace

void
NetworkOptions::Validate() const
{
  if (std::min(groups, groupSize) < 1 || std::max(groups, groupSize) > MaxGroups)
  {
    throw UsageError(
      Text("a network of ", groups, "×", groupSize, " is out of range: each side is from 1 to ", MaxGroups, "."));
  }
  const auto within = [](double value, double high) { return value >= 0 && value <= high; };
  if (!within(epochs.value_or(0), 1e6) || !within(learningRate, 1) || !within(weightDecay * learningRate, 1) ||
      !within(inputNoise, 10) || !within(startLength, 100))
  {
    throw UsageError("the epochs, learning rate, weight decay, input noise or start length is negative or too large.");
  }
}

Index
NetworkTrainingBytes(Index inputs, int outputs, const NetworkOptions & options)
{
  const Index stride = inputs + MaxLanes;
  const Index units = outputs * options.groups * options.groupSize + MaxLanes;
  const Index replica = 6 * units * stride + ColumnStride * (2 * stride + units);
  return (Replicas * (replica + MaxStartSamples * stride) + 2 * units * stride) * Index{ sizeof(float) };
}

Network
TrainNetwork(const SampleTable &    table,
             int                    outputs,
             const NetworkOptions & options,
             const Symmetries &     symmetries,
             int                    threads,
             const Progress &       progress)
{
  options.Validate();
  const double       epochs = options.epochs.value_or(UsualEpochs(table, outputs * options.groups * options.groupSize));
  const NetworkShape shape{ options.groups, options.groupSize, outputs, options.dropout && epochs > 0 };
  const Index        stride = table.Stride();
  const auto         wanted = static_cast<Index>(epochs * table.Rows() / (Replicas * StepsPerRound * BatchSize));
  const Index        rounds = epochs > 0 ? std::max(wanted, LeastRounds) : 0;
  const Course       course{ table,
                             options,
                             symmetries,
                             { table, symmetries, options.scaleEachInput },
                             shape,
                             rounds * StepsPerRound,
                             NoiseBank(options, table.Inputs()) };

  std::vector<float> weights(shape.Units() * stride);
  ParallelFor(outputs, std::min(threads, Replicas), [&](Index output, int) {
    const std::vector<float> start = StartingWeights(table, course.standard, static_cast<int>(output), options);
    std::copy(start.begin(), start.end(), &weights[output * start.size()]);
  });

  std::vector<Replica> replicas;
  replicas.reserve(Replicas);
  for (int number = 0; number < Replicas; ++number)
  {
    replicas.emplace_back(course, number, weights);
  }
  const Index perReport =
    CeilDivide(MultiplyAddsPerReport, Replicas * StepsPerRound * BatchSize * shape.Units() * stride);
  for (Index first = 0; first < rounds; first += perReport)
  {
    const Index end = std::min(first + perReport, rounds);
    ParallelRounds(end - first, Replicas, threads, [&](Index round, Index number) {
      replicas[number].Run(first + round, replicas);
    });
    PartOf(progress, 0, 1)(static_cast<double>(end) / rounds);
  }
  for (int unit = 0; unit < shape.Units(); ++unit)
  {
    Replica::Average(replicas, rounds, unit, &weights[unit * stride]);
  }

  Network network{ shape, table.Inputs(), {} };
  for (int unit = 0; unit < shape.Units(); ++unit)
  {
    network.weights.insert(network.weights.end(), &weights[unit * stride], &weights[unit * stride] + network.Stride());
  }
  network.AbsorbStandardisation(course.standard.offset, course.standard.scale);
  return network;
}
} // namespace stackseg
