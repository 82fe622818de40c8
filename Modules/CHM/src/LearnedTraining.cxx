// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LearnedTraining.h"

#include "Adam.h"
#include "ExampleSource.h"
#include "LearnedWeights.h"
#include "Muon.h"

#include <cmath>
#include <map>
#include <mutex>
#include <numeric>
#include <thread>

namespace stackseg
{
namespace
{
/** On validation sections, half or twice these rates lost up to 0.007 of F. */
constexpr double MuonRate = 0.025;
constexpr double AdamRate = 0.015;
constexpr double Decay = 0.0006;

/** A layer's weights, and the state of their descent. Features learn by Muon; biases and LDNNs by Adam. */
class LayerDescent
{
public:
  LayerDescent(const Layer & layer, const LayerWeights & start)
    : weights(static_cast<Index>(start.size()))
    , gradient(static_cast<Index>(start.size()))
    , count(static_cast<Index>(start.size()))
    , m_ByAdam(layer.kind == Layer::Kind::Answers ? count : layer.sums)
    , m_Adam(3 * m_ByAdam)
  {
    std::copy(start.begin(), start.end(), weights.At());
    std::copy_n(weights.At(count - m_ByAdam), m_ByAdam, m_Adam.At());
    if (m_ByAdam < count)
    {
      m_Muon.emplace((count - m_ByAdam) / layer.features, layer.features);
    }
  }

  /** `step` counts from 1. */
  void
  Step(Index step, double pace)
  {
    if (m_Muon)
    {
      m_Muon->Step(
        gradient.At(), static_cast<float>(MuonRate * pace), static_cast<float>(1 - Decay * pace), weights.At());
    }
    const double unbiased =
      std::sqrt(1 - std::pow(AdamStep::SquareDecay, step)) / (1 - std::pow(AdamStep::MeanDecay, step));
    ApplyAdam(
      { static_cast<float>(AdamRate * pace * unbiased), 1 }, gradient.At(count - m_ByAdam), m_ByAdam, m_Adam.At());
    std::copy_n(m_Adam.At(), m_ByAdam, weights.At(count - m_ByAdam));
  }

  AlignedArray<float> weights;
  AlignedArray<float> gradient;
  Index               count;

private:
  Index               m_ByAdam;
  AlignedArray<float> m_Adam;
  std::optional<Muon> m_Muon;
};

/** A short warm-up, then full pace, then down to nothing over the last 90 %. */
double
Pace(double done)
{
  return std::min(20 * done + 0.05, 1.0) * std::min(1.0, (1 - done) / 0.9);
}
} // namespace

struct LearnedTrainer::State
{
  /** What one thread works in. */
  struct ThreadMemory
  {
    explicit ThreadMemory(const State & state)
      : example(state.design.shape, state.design.side)
      , maps(state.backpropagation)
    {}

    Example                    example;
    Backpropagation::Workspace maps;
    Arena                      scratch;
  };

  State(const LearnedDesign & chosen, const TrainingSet & set, std::uint64_t randomSeed, int threadCount)
    : design(chosen)
    , seed(randomSeed)
    , threads(threadCount)
    , source(set, design.shape, design.side, design.symmetry, design.taughtWeight)
    , backpropagation(design.shape, design.side, design.batch, FastestFloatWord())
    , parts(backpropagation.Parts())
    , tallies(design.batch)
    , recent{ 0, std::vector<DiceSums>(design.shape.outputs) }
    , dice(design.shape.outputs)
  {}

  /** Each thread keeps its own, so that the maps stay in its core's cache. */
  ThreadMemory &
  OwnMemory()
  {
    const std::lock_guard lock(mutex);
    return memories.try_emplace(std::this_thread::get_id(), *this).first->second;
  }

  void
  RunExample(Index step, int slot, bool heldBackToo)
  {
    ThreadMemory & memory = OwnMemory();
    source.Draw(Random(seed, 1000 + step * design.batch + slot), heldBackToo, memory.example, memory.scratch);
    const Index pixels = design.side * design.side * design.shape.cellSize * design.shape.cellSize;
    tallies[slot] = { std::reduce(memory.example.weights.At(), memory.example.weights.At(pixels)),
                      std::vector<DiceSums>(design.shape.outputs) };
    backpropagation.Forward(memory.example, memory.maps);
    backpropagation.Backward(memory.example, dice.data(), slot, memory.maps, tallies[slot].overlaps.data());
  }

  /** The gradient of 1 - Dice needs sums over many examples. Those of the last few steps serve, so that no example has
   *  to wait for the others. */
  void
  UpdateDice()
  {
    constexpr double Keep = 0.95;
    const auto       add = [this](double & total, auto member) {
      total = std::accumulate(tallies.begin(), tallies.end(), Keep * total, [&](double sum, const Tally & tally) {
        return sum + member(tally);
      });
    };
    add(recent.weight, [](const Tally & tally) { return tally.weight; });
    for (std::size_t k = 0; k < dice.size(); ++k)
    {
      DiceSums & overlap = recent.overlaps[k];
      for (double DiceSums::* const sum : { &DiceSums::found, &DiceSums::real, &DiceSums::both })
      {
        add(overlap.*sum, [&](const Tally & tally) { return tally.overlaps[k].*sum; });
      }
      const double size = overlap.found + overlap.real + 0.005 * recent.weight + 1e-9;
      const double factor = design.diceWeight / dice.size() * recent.weight / size;
      dice[k] = { static_cast<float>(factor * 2 * overlap.both / size), static_cast<float>(2 * factor) };
    }
  }

  void
  UpdateLayer(Index step, int layer)
  {
    layers[layer].Step(step + 1, design.pace * Pace(static_cast<double>(step) / design.steps));
    backpropagation.SetWeights(layer, layers[layer].weights.At());
  }

  /** A step has three rounds: the examples, the parts of the gradient, and the layers. */
  void
  RunSteps(Index count, bool heldBackToo)
  {
    const auto tasks = static_cast<Index>(std::max({ parts.size(), layers.size() + 1, tallies.size() }));
    ParallelRounds(3 * count, tasks, threads, [&](Index round, Index i) {
      const Index step = done + round / 3;
      const auto  task = static_cast<std::size_t>(i);
      if (round % 3 == 0 && i < design.batch)
      {
        RunExample(step, static_cast<int>(i), heldBackToo);
      }
      else if (round % 3 == 1 && task < parts.size())
      {
        backpropagation.WeightGradient(parts[task], layers[parts[task].layer].gradient.At());
      }
      else if (round % 3 == 2 && task <= layers.size())
      {
        task < layers.size() ? UpdateLayer(step, largestFirst[task]) : UpdateDice();
      }
    });
    done += count;
  }

  struct Tally
  {
    double                weight;
    std::vector<DiceSums> overlaps;
  };

  const LearnedDesign                     design;
  const std::uint64_t                     seed;
  const int                               threads;
  const ExampleSource                     source;
  Backpropagation                         backpropagation;
  std::vector<Backpropagation::Part>      parts;
  std::vector<LayerDescent>               layers;
  std::vector<int>                        largestFirst;
  std::vector<Tally>                      tallies; // By example.
  Tally                                   recent;
  std::vector<DiceTerm>                   dice;
  Index                                   done = 0;
  std::mutex                              mutex;
  std::map<std::thread::id, ThreadMemory> memories;
};

LearnedTrainer::LearnedTrainer(const LearnedDesign &  design,
                               const TrainingSet &    set,
                               const LearnedCascade * start,
                               std::uint64_t          seed,
                               int                    threads)
  : m_State(std::make_unique<State>(design, set, seed, threads))
{
  const std::vector<Index> & counts = set.trainingCounts;
  std::vector<double>        priors(counts.end() - design.shape.outputs, counts.end());
  for (double & prior : priors)
  {
    prior /= std::accumulate(counts.begin(), counts.end(), 0.0);
  }
  State &                    state = *m_State;
  const std::vector<Layer> & layers = state.backpropagation.Layers();
  for (std::size_t i = 0; i < layers.size(); ++i)
  {
    const bool known = start && i < start->layers.size();
    state.layers.emplace_back(
      layers[i], known ? Dequantise(*start, layers[i], i) : RandomWeights(layers[i], priors, Random(seed, i)));
    state.backpropagation.SetWeights(static_cast<int>(i), state.layers[i].weights.At());
    state.largestFirst.push_back(static_cast<int>(i));
  }
  std::stable_sort(state.largestFirst.begin(), state.largestFirst.end(), [&](int a, int b) {
    return state.layers[a].count > state.layers[b].count;
  });
}

LearnedTrainer::~LearnedTrainer() = default;

void
LearnedTrainer::Train(double until, bool heldBackToo, const Progress & progress)
{
  constexpr Index StepsPerReport = 16;
  State &         state = *m_State;
  const auto      end = static_cast<Index>(until * state.design.steps);
  while (state.done < end)
  {
    state.RunSteps(std::min(StepsPerReport, end - state.done), heldBackToo);
    progress(static_cast<double>(state.done) / state.design.steps);
    if (static_cast<int>(state.memories.size()) >
        state.threads) // ITK's pool may have more threads than are used at once.
    {
      state.memories.clear();
    }
  }
}

LearnedCascade
LearnedTrainer::Result()
{
  constexpr Index                 Examples = 96;
  State &                         state = *m_State;
  const std::vector<Layer>        layers = PredictionLayers(state.design.shape);
  std::vector<LayerWeights>       weights;
  std::vector<std::vector<float>> largest;
  for (std::size_t i = 0; i < layers.size(); ++i)
  {
    weights.emplace_back(state.layers[i].weights.At(), state.layers[i].weights.At(state.layers[i].count));
    largest.emplace_back(layers[i].features);
  }
  std::mutex mutex;
  ParallelFor(Examples, state.threads, [&](Index i, int) {
    State::ThreadMemory & memory = state.OwnMemory();
    state.source.Draw(Random(state.seed + 1, i), true, memory.example, memory.scratch);
    state.backpropagation.Forward(memory.example, memory.maps);
    const std::lock_guard lock(mutex);
    for (std::size_t layer = 0; layer + 1 < layers.size(); ++layer)
    {
      state.backpropagation.TrackLargest(memory.maps, static_cast<int>(layer), largest[layer].data());
    }
  });
  return Quantise(state.design.shape, weights, largest);
}

std::pair<Index, Index>
LearnedTrainer::Bytes(const LearnedDesign & design)
{
  const auto [shared, perThread] = Backpropagation::Bytes(design.shape, design.side, design.batch);
  return { shared + (design.shape.outputs + 2) * MiB, perThread + 4 * MiB };
}
} // namespace stackseg
