// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Validity_h
#define stackseg_Validity_h

#include "stackseg/CMeans.h"
#include "stackseg/Parallel.h"

/** The Xie-Beni indices, and the paper's searches that minimise them. */
namespace stackseg
{
enum class ValidityIndex
{
  XB,
  VXB
};

/** As users write them, in the enum's order. */
inline std::vector<std::string>
ValidityIndexNames()
{
  return { "xb", "vxb" };
}

/** Lower is better. Where centres coincide, both indices are WorstIndex. */
struct Validity
{
  static constexpr double WorstIndex = 1e12;

  double numerator = 0; // Of XB.
  double denominator = 0;
  double xb = 0;  // Equation 7
  double vxb = 0; // Equation 8

  double
  operator[](ValidityIndex index) const
  {
    return index == ValidityIndex::XB ? xb : vxb;
  }
};

Validity
MeasureValidity(const PointSet & points, const Partition & partition);

/** An index over five runs from different starts, as in the paper. */
struct MeanIndex
{
  double mean = 0;
  double deviation = 0;
};

/** What the searches share. */
struct Search
{
  int            clusters = 2;
  CMeansSettings settings;
  ValidityIndex  index = ValidityIndex::XB;
  int            threads = 1;
  Progress       progress;
};

struct SelectionStep
{
  int       feature;
  MeanIndex score;
};

/** Section 3.3: adds, one at a time until none is left, the feature that gives the lowest index. `features` lists each
 *  one's components. */
std::vector<SelectionStep>
SelectForward(const PointSet & points, const std::vector<std::vector<int>> & features, const Search & search);

struct GridTrial
{
  CMeansSettings settings;
  MeanIndex      score;
};

/** Table 1 and Figure 2: m and q with a = 8, then a with the best of those; b is a / 10 throughout. */
std::vector<GridTrial>
SearchParameters(const PointSet & points, const Search & search);

/** Clusters that overlap more than the halves of an even ramp have no gap between them. */
constexpr double MostOverlap = 1.0 / 12;

struct CountTrial
{
  int    clusters = 0;
  double index = Validity::WorstIndex;

  /** XB for one pair of clusters, along the line between their means; that of the worst pair. Unlike XB it has a scale:
   *  halves of an even ramp give 1/12, and halves of a Gaussian 0.14. */
  double overlap = Validity::WorstIndex;

  /** The least share, in any cluster, of the links between neighbours that stay inside it. For phases, the
   *  least coherence of any cluster. */
  double cohesion = 0;
};

/** Fits each number of clusters from 2 to `search.clusters`, on the points that `pointsFor` gives for it. */
std::vector<CountTrial>
SearchClusterCounts(const std::function<PointSet(int)> & pointsFor, const Search & search);

int
CountOfLowestIndex(const std::vector<CountTrial> & trials);

/** The most clusters that all have gaps between them, and at least this cohesion. The lowest index would rather join
 * two similar textures whenever a third is far from both. */
int
MostSeparateClusters(const std::vector<CountTrial> & trials, double leastCohesion);

/** The step or trial of lowest mean. */
template <typename TTrial>
auto
LowestOf(const std::vector<TTrial> & trials)
{
  return std::min_element(trials.begin(), trials.end(), [](auto & a, auto & b) { return a.score.mean < b.score.mean; });
}
} // namespace stackseg

#endif
