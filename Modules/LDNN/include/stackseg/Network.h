// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Network_h
#define stackseg_Network_h

#include "stackseg/Box.h"

namespace stackseg
{
/** The size of a set of LDNNs that share their inputs: one network per output, each N groups of M sigmoids. */
struct NetworkShape
{
  int groups = 4;    // N, the conjunctions.
  int groupSize = 4; // M, the half-spaces in each.
  int outputs = 1;   // One for two classes; otherwise one per class, against all others.

  /** Each node's output is square-rooted, which compensates for dropout in training. */
  bool squareRoots = false;

  int
  Units() const
  {
    return outputs * groups * groupSize;
  }
};

constexpr int MaxGroups = 64;
constexpr int MaxInputs = 1 << 16;

inline int
OutputsFor(int classes)
{
  return classes == 2 ? 1 : classes;
}

/** Logistic disjunctive normal networks (Seyedhosseini, Sajjadi and Tasdizen, ICCV 2013). */
struct Network
{
  NetworkShape shape;
  Index        inputs = 0;

  /** A row per unit (by output, group, member): a weight for each input, then the bias. */
  std::vector<float> weights;

  Index
  Stride() const
  {
    return inputs + 1;
  }

  /** Writes `stride` apart each unit's weighted sums of `width` samples, given a row of them for each input. */
  void
  Sum(const float * const * rows, Index width, float * sums, Index stride) const;

  /** Makes a network that was trained on (x - offset) · scale take x itself. */
  void
  AbsorbStandardisation(const std::vector<float> & offset, const std::vector<float> & scale);
};

/** out[u][x] = start[u][x] + the sum over t of weights[u][t] · rows[t][x].
 *
 * With shifted image rows as `rows` this is a stencil followed by a linear layer. Training uses it for both of its
 * matrix products. Each sum runs over t in order, so it doesn't depend on `width` or on where x starts. */
struct RowProduct
{
  enum class Start
  {
    Zero,
    Constant, // start[u * startStride]
    Doubled   // start[u * startStride + (x + parity) / 2]: sums from the next coarser level.
  };

  const float * const * rows = nullptr;
  Index                 depth = 0;
  Index                 width = 0; // Rounded up to whole vectors.
  const float *         weights = nullptr;
  Index                 weightStride = 0;
  Index                 units = 0;
  float *               out = nullptr;
  Index                 outStride = 0;
  Start                 startKind = Start::Zero;
  const float *         start = nullptr;
  Index                 startStride = 0;
  Index                 parity = 0;
};

void
Multiply(const RowProduct & product);

/** Equations 9 and 10, from each unit's row of weighted sums to each output's row. Several outputs sum to one. */
void
Activate(const NetworkShape & shape, const float * sums, Index sumStride, Index width, float * const * outputs);
} // namespace stackseg

#endif
