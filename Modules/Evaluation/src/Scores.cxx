// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Scores.h"

#include <cmath>
#include <limits>
#include <numeric>

namespace stackseg
{
namespace
{
double
Ratio(Index part, Index whole)
{
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

template <typename TCounts>
double
SumOfSquares(const TCounts & counts)
{
  double sum = 0;
  for (const auto & entry : counts)
  {
    sum += std::pow(static_cast<double>(entry.second), 2);
  }
  return sum;
}

template <typename TCounts>
double
Entropy(const TCounts & counts, Index pixels)
{
  double sum = 0;
  for (const auto & entry : counts)
  {
    sum -= Ratio(entry.second, pixels) * std::log(Ratio(entry.second, pixels));
  }
  return sum;
}

/** The Hungarian method: each column's row, or -1, such that the total cost is least. No fewer columns than rows. */
std::vector<int>
AssignRows(const std::vector<std::vector<Index>> & cost, int columns)
{
  constexpr Index    Far = std::numeric_limits<Index>::max();
  const int          root = columns; // A spare column that holds the row being placed.
  std::vector<int>   rowOf(columns + 1, -1);
  std::vector<Index> rowPrice(cost.size());
  std::vector<Index> columnPrice(columns + 1);
  for (int row = 0; row < static_cast<int>(cost.size()); ++row)
  {
    std::vector<Index> slack(columns + 1, Far);
    std::vector<int>   cameFrom(columns + 1, root);
    std::vector<bool>  reached(columns + 1);
    int                column = root;
    for (rowOf[root] = row; rowOf[column] >= 0;)
    {
      reached[column] = true;
      const int from = rowOf[column];
      int       nearest = root;
      for (int c = 0; c < columns; ++c)
      {
        const Index reduced = cost[from][c] - rowPrice[from] - columnPrice[c];
        if (!reached[c] && reduced < slack[c])
        {
          slack[c] = reduced;
          cameFrom[c] = column;
        }
        nearest = !reached[c] && slack[c] < slack[nearest] ? c : nearest;
      }
      const Index step = slack[nearest];
      for (int c = 0; c <= columns; ++c)
      {
        if (reached[c])
        {
          rowPrice[rowOf[c]] += step;
          columnPrice[c] -= step;
        }
        else
        {
          slack[c] -= step;
        }
      }
      column = nearest;
    }
    for (; column != root; column = cameFrom[column])
    {
      rowOf[column] = rowOf[cameFrom[column]];
    }
  }
  rowOf.pop_back();
  return rowOf;
}

std::vector<std::int64_t>
LabelsOf(const std::map<std::int64_t, Index> & counts)
{
  std::vector<std::int64_t> labels;
  labels.reserve(counts.size());
  for (const auto & entry : counts)
  {
    labels.push_back(entry.first);
  }
  return labels;
}
} // namespace

double
Overlap::Precision() const
{
  return Ratio(hits, found);
}

double
Overlap::Recall() const
{
  return Ratio(hits, real);
}

double
Overlap::FValue() const
{
  return Ratio(2 * hits, found + real);
}

double
Overlap::GMean() const
{
  return std::sqrt(Recall() * Ratio(pixels - real - found + hits, pixels - real));
}

double
Overlap::Accuracy() const
{
  return Ratio(pixels - real - found + 2 * hits, pixels);
}

Overlap
ThresholdTally::At(int step) const
{
  Overlap overlap;
  for (int bin = 0; bin < Steps; ++bin)
  {
    const auto [others, real] = m_Counts[bin];
    overlap.pixels += others + real;
    overlap.real += real;
    overlap.found += bin >= step ? others + real : 0;
    overlap.hits += bin >= step ? real : 0;
  }
  return overlap;
}

int
ThresholdTally::BestStep() const
{
  const auto merit = [this](int step) { return std::pair(At(step).FValue(), -std::abs(step - Steps / 2)); };
  int        best = 1;
  for (int step = 2; step < Steps; ++step)
  {
    best = merit(step) > merit(best) ? step : best;
  }
  return best;
}

std::map<std::int64_t, Index>
Contingency::TrueCounts() const
{
  std::map<std::int64_t, Index> counts;
  for (const auto & [labels, count] : m_Counts)
  {
    counts[labels.first] += count;
  }
  return counts;
}

std::map<std::int64_t, Index>
Contingency::FoundCounts() const
{
  std::map<std::int64_t, Index> counts;
  for (const auto & [labels, count] : m_Counts)
  {
    counts[labels.second] += count;
  }
  return counts;
}

Index
Contingency::Pixels() const
{
  return std::accumulate(
    m_Counts.begin(), m_Counts.end(), Index{ 0 }, [](Index sum, const auto & entry) { return sum + entry.second; });
}

std::map<std::int64_t, std::int64_t>
Contingency::BestMatch() const
{
  const std::vector<std::int64_t> rows = LabelsOf(TrueCounts());
  const std::vector<std::int64_t> columns = LabelsOf(FoundCounts());
  const auto                      width = static_cast<int>(std::max(rows.size(), columns.size()));
  const auto                      position = [](const std::vector<std::int64_t> & labels, std::int64_t label) {
    return std::lower_bound(labels.begin(), labels.end(), label) - labels.begin();
  };
  std::vector<std::vector<Index>> cost(rows.size(), std::vector<Index>(width));
  for (const auto & [labels, count] : m_Counts)
  {
    cost[position(rows, labels.first)][position(columns, labels.second)] = -count;
  }
  const std::vector<int>               rowOf = AssignRows(cost, width);
  std::map<std::int64_t, std::int64_t> match;
  for (std::size_t column = 0; column < columns.size(); ++column)
  {
    if (rowOf[column] >= 0)
    {
      match[rows[rowOf[column]]] = columns[column];
    }
  }
  return match;
}

double
Contingency::VRand() const
{
  return m_Counts.empty() ? 0 : 2 * SumOfSquares(m_Counts) / (SumOfSquares(TrueCounts()) + SumOfSquares(FoundCounts()));
}

double
Contingency::VInfo() const
{
  if (m_Counts.size() <= 1) // Both entropies are 0.
  {
    return static_cast<double>(m_Counts.size());
  }
  const Index  pixels = Pixels();
  const double apart = Entropy(TrueCounts(), pixels) + Entropy(FoundCounts(), pixels);
  return std::clamp(2 * (apart - Entropy(m_Counts, pixels)) / apart, 0.0, 1.0);
}
} // namespace stackseg
