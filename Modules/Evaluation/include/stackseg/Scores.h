// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Scores_h
#define stackseg_Scores_h

#include "stackseg/Box.h"

#include <map>

/** The measures themselves, on counts. Evaluate.h applies them to images. */
namespace stackseg
{
/** How a found set of pixels overlaps the true one. A ratio of nothing to nothing is 0. */
struct Overlap
{
  Index hits = 0;
  Index found = 0;
  Index real = 0;
  Index pixels = 0;

  double
  Precision() const;

  double
  Recall() const;

  /** The harmonic mean of precision and recall, also called the Dice coefficient. */
  double
  FValue() const;

  /** The geometric mean of recall and the true negative rate. */
  double
  GMean() const;

  double
  Accuracy() const;
};

/** Counts probabilities by whether they should be high, which gives the overlap at every threshold in one pass. */
class ThresholdTally
{
public:
  /** The thresholds are 1 / Steps, 2 / Steps, ... A pixel is found if its probability is above the threshold. */
  static constexpr int Steps = 20;

  void
  Add(float probability, bool real)
  {
    const float scaled = probability * Steps;
    const int   whole = static_cast<int>(scaled);
    ++m_Counts[std::clamp(whole - (static_cast<float>(whole) == scaled), 0, Steps - 1)][real];
  }

  Overlap
  At(int step) const;

  /** The step with the highest F-value; of equals, the nearest to a half. */
  int
  BestStep() const;

private:
  std::array<std::array<Index, 2>, Steps> m_Counts{};
};

/** The number of pixels for each pair of a true and a found label. */
class Contingency
{
public:
  using Table = std::map<std::pair<std::int64_t, std::int64_t>, Index>;

  /** Counts the pixels whose true label is not `skipped`. */
  template <typename TTrue, typename TFound>
  void
  Add(const TTrue * truth, const TFound * found, Index count, TTrue skipped)
  {
    for (Index start = 0, end = 0; start < count; start = end)
    {
      while (end < count && truth[end] == truth[start] && found[end] == found[start])
      {
        ++end;
      }
      if (truth[start] != skipped)
      {
        m_Counts[{ truth[start], found[start] }] += end - start;
      }
    }
  }

  const Table &
  Counts() const
  {
    return m_Counts;
  }

  std::map<std::int64_t, Index>
  TrueCounts() const;

  std::map<std::int64_t, Index>
  FoundCounts() const;

  Index
  Pixels() const;

  /** The found label of each true one, in the one-to-one match under which most pixels agree. Where there are fewer
   *  found labels than true ones, some get none. */
  std::map<std::int64_t, std::int64_t>
  BestMatch() const;

  /** The Rand F-score of the ISBI 2012 challenge: 1 for equal partitions, lower with each split and merger. */
  double
  VRand() const;

  /** Its information-theoretic F-score: mutual information over the mean of the two entropies. */
  double
  VInfo() const;

private:
  Table m_Counts;
};
} // namespace stackseg

#endif
