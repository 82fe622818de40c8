// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_SampleTable_h
#define stackseg_SampleTable_h

#include "stackseg/Box.h"

#include <memory>

namespace stackseg
{
/** Training samples, as half floats and in shuffled order, so that training reads memory from end to end. Inputs should
 *  be of order one. */
class SampleTable
{
public:
  /** Keeps the memory that it has, if that is enough. */
  void
  Reset(Index rows, Index inputs, int outputs, std::uint64_t seed);

  static Index
  BytesPerRow(Index inputs, int outputs);

  /** Starts to bring the place of a sample into the cache, some time before it is stored. */
  void
  Prefetch(Index sample) const;

  /** `inputs` has Stride() readable values. Targets are from 0 to 1. Threads may store different samples at once. */
  void
  Store(Index sample, const float * inputs, const float * targets, float weight);

  /** Writes Stride() values of (x - offset) · scale for each of `count` rows, going round at the table's end. */
  void
  Load(Index firstRow, Index count, const float * offset, const float * scale, float * values) const;

  /** Writes a row of `count` targets for each output, and then one of weights, for the same samples as Load(). */
  void
  LoadAnswers(Index firstRow, Index count, float * answers) const;

  float
  Target(Index row, int output) const
  {
    return m_Answers[row * (m_Outputs + 1) + output];
  }

  float
  Weight(Index row) const
  {
    return Target(row, m_Outputs);
  }

  Index
  Rows() const
  {
    return static_cast<Index>(m_RowOfSample.size());
  }

  Index
  Inputs() const
  {
    return m_Inputs;
  }

  /** The inputs and one more for the bias, rounded up to whole vectors. */
  Index
  Stride() const;

  /** In values. The processor's own prefetching stops at each page's end. */
  static constexpr Index PrefetchDistance = 2048;

private:
  Index                            m_Inputs = 0;
  int                              m_Outputs = 0;
  Index                            m_Capacity = 0;
  std::unique_ptr<std::uint16_t[]> m_Halves;
  std::vector<float>               m_Answers;
  std::vector<std::uint32_t>       m_RowOfSample;
};
} // namespace stackseg

#endif
