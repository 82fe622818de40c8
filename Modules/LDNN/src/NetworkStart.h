// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_NetworkStart_h
#define stackseg_NetworkStart_h

#include "stackseg/NetworkTraining.h"

namespace stackseg
{
/** Takes a table's rows to zero mean and unit variance, with a constant 1 after the inputs for the bias. */
struct Standardisation
{
  std::vector<float> offset;
  std::vector<float> scale;

  /** Inputs that a symmetry exchanges get the same offset and scale. */
  Standardisation(const SampleTable & table, const Symmetries & symmetries, bool scaleEachInput);
};

/** The most samples of each side that k-means looks at. */
constexpr Index MaxStartSamples = 1500;

/** The paper's start: half-spaces between each positive and each negative k-means centre. Rows of table.Stride(). */
std::vector<float>
StartingWeights(const SampleTable &     table,
                const Standardisation & standard,
                int                     output,
                const NetworkOptions &  options);
} // namespace stackseg

#endif
