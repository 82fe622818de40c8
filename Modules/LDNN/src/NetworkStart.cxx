// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "NetworkStart.h"

#include "stackseg/KMeans.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr Index MomentSamples = 16384;
constexpr int   LloydIterations = 8;

/** An input that barely varies in training must not be magnified: it could vary later. */
constexpr double LeastVariance = 1e-4;

std::vector<float>
Centres(const SampleTable &     table,
        const Standardisation & standard,
        int                     output,
        bool                    positive,
        int                     count,
        Random &                random)
{
  const Index        stride = table.Stride();
  std::vector<float> points(MaxStartSamples * stride);
  Index              found = 0;
  for (Index row = 0; row < table.Rows() && found < MaxStartSamples; ++row)
  {
    const float share = positive ? table.Target(row, output) : 1 - table.Target(row, output);
    if (table.Weight(row) > 0 && random.Uniform() < share)
    {
      table.Load(row, 1, standard.offset.data(), standard.scale.data(), &points[found++ * stride]);
    }
  }
  // A side without samples, as at a coarse level that one class fills, starts from the mean of all.
  return KMeans(points.data(), std::max<Index>(found, 1), stride, count, LloydIterations, random);
}
} // namespace

Standardisation::Standardisation(const SampleTable & table, const Symmetries & symmetries, bool scaleEachInput)
  : offset(table.Stride(), 0)
  , scale(table.Stride(), 1)
{
  const Index         inputs = table.Inputs();
  std::vector<float>  row(table.Stride());
  std::vector<double> sums(inputs);
  std::vector<double> squares(inputs);
  double              count = 0;
  for (Index i = 0; i < table.Rows() && count < MomentSamples; ++i)
  {
    if (table.Weight(i) > 0)
    {
      table.Load(i, 1, offset.data(), scale.data(), row.data());
      for (Index k = 0; k < inputs; ++k)
      {
        sums[k] += row[k];
        squares[k] += static_cast<double>(row[k]) * row[k];
      }
      ++count;
    }
  }

  std::vector<double> variances(inputs);
  for (Index k = 0; k < inputs; ++k)
  {
    const auto pooled = [&](const std::vector<double> & totals) {
      double total = symmetries.empty() ? totals[k] : 0;
      for (const std::vector<int> & order : symmetries)
      {
        total += totals[order[k]] / symmetries.size();
      }
      return total / std::max(count, 1.0);
    };
    offset[k] = static_cast<float>(pooled(sums));
    variances[k] = pooled(squares) - pooled(sums) * pooled(sums);
  }
  const double common = std::accumulate(variances.begin(), variances.end(), 0.0) / inputs;
  for (Index k = 0; k < inputs; ++k)
  {
    const double variance = scaleEachInput ? variances[k] : common;
    scale[k] = variances[k] > 1e-12 ? static_cast<float>(1 / std::sqrt(std::max(variance, LeastVariance))) : 0;
  }
  offset[inputs] = -1;
}

std::vector<float>
StartingWeights(const SampleTable & table, const Standardisation & standard, int output, const NetworkOptions & options)
{
  Random             random(options.seed, 1000 + output);
  const Index        stride = table.Stride();
  const auto         positives = Centres(table, standard, output, true, options.groups, random);
  const auto         negatives = Centres(table, standard, output, false, options.groupSize, random);
  std::vector<float> weights(options.groups * options.groupSize * stride);
  for (int unit = 0; unit < options.groups * options.groupSize; ++unit)
  {
    const float * positive = &positives[unit / options.groupSize * stride];
    const float * negative = &negatives[unit % options.groupSize * stride];
    float *       row = &weights[unit * stride];
    std::transform(positive, positive + table.Inputs(), negative, row, std::minus<>());
    const double length = std::sqrt(std::inner_product(row, row + table.Inputs(), row, 1e-12));
    double       atMidpoint = 0;
    for (Index k = 0; k < table.Inputs(); ++k)
    {
      row[k] = static_cast<float>(row[k] * options.startLength / length);
      atMidpoint += row[k] * (positive[k] + negative[k]) / 2;
    }
    row[table.Inputs()] = static_cast<float>(-atMidpoint);
  }
  return weights;
}
} // namespace stackseg
