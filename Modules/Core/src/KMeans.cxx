// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/KMeans.h"

#include <limits>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "KMeans.cxx"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "Vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace stackseg::HWY_NAMESPACE
{
/** Hands to cluster `label` each point that is nearer to `centre` than to the centre that it has. */
void
Claim(const float * points,
      Index         count,
      Index         dimensions,
      const float * centre,
      int           label,
      float *       nearest,
      int *         labels)
{
  for (Index i = 0; i < count; ++i, points += dimensions)
  {
    Vector squares = Splat(0);
    Index  k = 0;
    for (; k + Lanes <= dimensions; k += Lanes)
    {
      const Vector difference = hn::Sub(Get(points + k), Get(centre + k));
      squares = hn::MulAdd(difference, difference, squares);
    }
    float distance = hn::GetLane(hn::SumOfLanes(Floats(), squares));
    for (; k < dimensions; ++k)
    {
      distance += (points[k] - centre[k]) * (points[k] - centre[k]);
    }
    if (distance < nearest[i])
    {
      nearest[i] = distance;
      labels[i] = label;
    }
  }
}
} // namespace stackseg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stackseg
{
HWY_EXPORT(Claim);

namespace
{
Index
DrawInProportion(const std::vector<float> & weights, Random & random)
{
  double left = random.Uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  Index  drawn = 0;
  while (left >= weights[drawn] && drawn + 1 < static_cast<Index>(weights.size()))
  {
    left -= weights[drawn++];
  }
  return drawn;
}

/** An empty cluster keeps its centre. */
void
MoveToMeans(const float * points, Index dimensions, const std::vector<int> & labels, std::vector<float> & centres)
{
  std::vector<double> sums(centres.size());
  std::vector<Index>  members(centres.size() / dimensions);
  for (const int label : labels)
  {
    ++members[label];
    for (Index k = 0; k < dimensions; ++k)
    {
      sums[label * dimensions + k] += *points++;
    }
  }
  for (std::size_t i = 0; i < centres.size(); ++i)
  {
    if (members[i / dimensions] > 0)
    {
      centres[i] = static_cast<float>(sums[i] / members[i / dimensions]);
    }
  }
}
} // namespace

std::vector<float>
KMeans(const float * points, Index count, Index dimensions, int clusters, int iterations, Random & random)
{
  constexpr float    Far = std::numeric_limits<float>::infinity();
  std::vector<float> centres(clusters * dimensions);
  std::vector<float> nearest(count, Far);
  std::vector<int>   labels(count);
  const auto         claim = [&](int cluster) {
    HWY_DYNAMIC_DISPATCH(Claim)
    (points, count, dimensions, &centres[cluster * dimensions], cluster, nearest.data(), labels.data());
  };
  for (int cluster = 0; cluster < clusters; ++cluster)
  {
    const Index seed = cluster == 0 ? random.Below(count) : DrawInProportion(nearest, random);
    std::copy_n(points + seed * dimensions, dimensions, &centres[cluster * dimensions]);
    claim(cluster);
  }
  for (std::vector<int> before; iterations > 0 && before != labels; --iterations)
  {
    before = labels;
    MoveToMeans(points, dimensions, labels, centres);
    std::fill(nearest.begin(), nearest.end(), Far);
    for (int cluster = 0; cluster < clusters; ++cluster)
    {
      claim(cluster);
    }
  }
  return centres;
}
} // namespace stackseg
#endif
