// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_NetworkTraining_h
#define stackseg_NetworkTraining_h

#include "stackseg/Gradient.h"
#include "stackseg/Parallel.h"
#include "stackseg/SampleTable.h"

#include <optional>
#include <tuple>

namespace stackseg
{
/** As users write them, in the enum's order. */
inline std::vector<std::string>
LossNames()
{
  return { "cross_entropy", "quadratic" };
}

struct NetworkOptions
{
  /** N, the number of conjunctions, and M, the half-spaces in each. From 1 to 64. */
  int groups = 8;
  int groupSize = 8;

  Loss loss = Loss::CrossEntropy;

  /** The paper's dropout: each step trains half of the groups, and half of the members of each. */
  bool dropout = false;

  /** Passes over the samples. By default 40: more for a small table, to see a million samples, and down to 3 for a
   * large one, to take about a second. With 0 the network is left at its k-means start. */
  std::optional<double> epochs;

  /** Adam's step at the start, for standardised inputs. It falls to zero. Sensible from 0.002 to 0.05. */
  double learningRate = 0.01;

  /** The share of each weight that a step takes away, per unit of learning rate. Sensible from 0 to 1. */
  double weightDecay = 0.01;

  /** The standard deviation of noise added to the standardised inputs, against overfitting. Sensible up to 0.5. */
  double inputNoise = 0;

  /** The length of the starting weight vectors. The paper has 1, which starts many sigmoids saturated. */
  double startLength = 0.3;

  /** Scales each input by its own spread. Turn it off where inputs share a unit: all then get one scale.
   */
  bool scaleEachInput = true;

  std::uint64_t seed = 0;

  /** Throws if a value is out of range. */
  void
  Validate() const;

  bool
  operator==(const NetworkOptions & other) const
  {
    const auto members = [](const NetworkOptions & s) {
      return std::tie(s.groups,
                      s.groupSize,
                      s.loss,
                      s.dropout,
                      s.epochs,
                      s.learningRate,
                      s.weightDecay,
                      s.inputNoise,
                      s.startLength,
                      s.scaleEachInput,
                      s.seed);
    };
    return members(*this) == members(other);
  }
};

/** Orders of the inputs that leave the answer unchanged, such as a stencil's flips. They must form a group. */
using Symmetries = std::vector<std::vector<int>>;

/** Starts from k-means and descends the gradient. The result doesn't depend on `threads`. */
Network
TrainNetwork(const SampleTable &    table,
             int                    outputs,
             const NetworkOptions & options,
             const Symmetries &     symmetries,
             int                    threads,
             const Progress &       progress);

/** The working memory of TrainNetwork, beside the table. */
Index
NetworkTrainingBytes(Index inputs, int outputs, const NetworkOptions & options);
} // namespace stackseg

#endif
