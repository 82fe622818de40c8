// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "PhaseCentres.h"

#include "CrispClusters.h"
#include "Fitting.h"
#include "LatticeKernels.h"
#include "PhaseStarts.h"
#include "stackseg/Convolution.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace stackseg
{
namespace
{
/** The Gaussians to choose from. The first leaves the pixels as they are, and volumes do without the last. */
constexpr std::array Sigmas{ MinFeatureScale, 0.6, 0.8, 1.1, EdgeSmoothing, 2.0, 2.8, 4.0 };

/** More smoothing must cut the clusters' overlap by this factor, since it costs detail that the overlap doesn't show.
 */
constexpr double OverlapGain = 0.9;

/** With less overlap the phases are exact, as in a drawing, and any further cluster would come from smoothing alone. */
constexpr double DrawnOverlap = 0.002;

/** No more smoothing is tried once the noise is below this share of the least contrast. */
constexpr double NegligibleNoise = 0.08;

/** The noise, as a share of the least contrast, that neighbours can vote down after the least smoothing. */
constexpr double TolerableNoise2D = 0.36;
constexpr double TolerableNoise3D = 0.5;

/** The cost of disagreeing with all neighbours: in variances of the noise, and its range in squared contrasts. At the
 *  least, a lone pixel keeps its cluster if it lies on the centre. */
constexpr double CostPerVariance = 60;
constexpr double LeastCost = 0.5;
constexpr double MostCost = 8;

/** How far beyond the outermost centres values count, as a share of the least contrast. A bright tail, such as the
 *  glare at a rim or a few intense nuclei, would otherwise drag the border between phases with it. */
constexpr float TailShare = 0.3F;

/** Values are evened out if this share of the pixels lies midway between two phases on flat ground, and edges are this
 * many times as steep as the usual pixel. */
constexpr double LeastPlateauShare = 0.1;
constexpr double LeastEdgeRatio = 2.5;

/** More noise than this share of the least contrast breaks the edges up, and evening would leak through them. */
constexpr double MostNoiseForEdges = 0.25;

/** An image whose noise and pattern are under this share of the least contrast has little texture to go by, so its
 *  phases count as this much more distinct. Otherwise objects with their surroundings would pass for a texture. */
constexpr double QuietBelow = 0.1;
constexpr double QuietCredit = 1.4;

double
Median(std::vector<float> values)
{
  const auto middle = values.begin() + static_cast<Index>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/** The sum over all offsets of the product of two Gaussians' weights. */
double
KernelProduct(double sigma, double other, const FeatureGrid & grid)
{
  const SeparableKernel a = GaussianKernel(sigma, grid);
  const SeparableKernel b = GaussianKernel(other, grid);
  double                product = 1;
  for (int axis = 0; axis < 3; ++axis)
  {
    const std::vector<float> & p = a[axis].weights;
    const std::vector<float> & q = b[axis].weights;
    product *=
      2 * std::inner_product(p.begin(), p.begin() + std::min(p.size(), q.size()), q.begin(), 0.0) - p[0] * q[0];
  }
  return product;
}

/** The variance of the white noise that would give a channel its median difference between two Gaussians. Differences
 *  between pixels would miss noise that is a little coarser, as in CT. */
double
NoiseVariance(const PhaseSample & sample, int channel, const FeatureGrid & grid)
{
  constexpr double   fine = Sigmas[1];
  constexpr double   coarse = Sigmas[3];
  const float *      sharp = sample.At(fine).points.blocks[0].Row(channel);
  const float *      smooth = sample.At(coarse).points.blocks[0].Row(channel);
  std::vector<float> differences(sample.gradients.Count());
  std::transform(
    sharp, sharp + differences.size(), smooth, differences.begin(), [](float a, float b) { return std::abs(a - b); });
  return std::pow(1.4826 * Median(differences), 2) /
         (KernelProduct(fine, fine, grid) + KernelProduct(coarse, coarse, grid) -
          2 * KernelProduct(fine, coarse, grid));
}

std::vector<std::int8_t>
NearestCentres(const Lattice & points, const Clusters & clusters)
{
  Lattice distances(points.Sites(), clusters.Count());
  SquaredDistances(points, clusters.centres, distances);
  std::vector<std::int8_t> labels(points.Count());
  for (int c = 1; c < clusters.Count(); ++c)
  {
    for (Index i = 0; i < points.Count(); ++i)
    {
      labels[i] = distances.Row(c)[i] < distances.Row(labels[i])[i] ? static_cast<std::int8_t>(c) : labels[i];
    }
  }
  return labels;
}

/** A fit of some number of phases to a sample that has no shading left. */
class PhaseFitter
{
public:
  PhaseFitter(PhaseSample             sample,
              const ClusterSettings & settings,
              const ClusterModel &    model,
              int                     clusters,
              int                     threads)
    : m_Sample(std::move(sample))
    , m_Settings(settings)
    , m_Fit{ model, {}, {} }
  {
    const PointSet & first = m_Sample.At(ShadingSmoothing(model.grid)).points;
    const Partition  start = TightestStart(first, clusters, settings.cmeans.starts, settings.cmeans.seed, threads);
    m_Fit.model.channels = clusters;
    for (int k = 0; k < first.Dimensions(); ++k)
    {
      m_Noise = std::max(m_Noise, NoiseVariance(m_Sample, k, model.grid));
    }
    FitCentres(ChooseClearestLevel(start.clusters, threads));
    const PhaseSample::Level & applied = ChooseSmoothing();
    ChooseEvening();
    Describe(applied);
  }

  std::pair<ClusterFit, CountTrial>
  Result() const
  {
    const int        clusters = m_Fit.model.channels;
    const CountTrial trial{ clusters, m_Fit.report.validity.xb, m_Fit.report.overlap, m_LeastCoherence };
    return { m_Fit, m_Clusters.Count() == clusters ? trial : CountTrial{ clusters } };
  }

private:
  /** The deviation of the noise that a Gaussian leaves, as a share of the least contrast. */
  double
  NoiseAfter(double sigma, const Clusters & clusters) const
  {
    return std::sqrt(m_Noise * KernelProduct(sigma, sigma, m_Fit.model.grid) / std::max(clusters.Separation(), 1e-12));
  }

  /** Finds the smoothing at which the phases overlap least, and returns their centres there. */
  std::vector<float>
  ChooseClearestLevel(const Clusters & start, int threads)
  {
    const auto quiet = std::find_if(m_Sample.levels.begin() + 1, m_Sample.levels.end() - 1, [&](const auto & level) {
      return NoiseAfter(level.sigma, start) < NegligibleNoise;
    });
    std::vector<std::pair<double, std::vector<float>>> trials(quiet + 1 - m_Sample.levels.begin());
    ParallelFor(static_cast<Index>(trials.size()), threads, [&](Index i, int) {
      const PointSet & points = m_Sample.levels[i].points;
      const Partition  phases = Settle(points, start.centres, 8);
      const double     overlap = CrispClusters(points, phases).Overlap();
      const bool       counts = phases.clusters.Count() == start.Count() || (i == 0 && overlap < DrawnOverlap);
      trials[i] = { counts ? overlap : Validity::WorstIndex, phases.clusters.centres };
    });
    std::size_t best = trials[0].first < DrawnOverlap || NoiseAfter(Sigmas[0], start) < NegligibleNoise ? 0 : 1;
    for (std::size_t i = 1; i < trials.size(); ++i)
    {
      best = trials[i].first < OverlapGain * trials[best].first ? i : best;
    }
    m_Clearest = &m_Sample.levels[best];
    m_Fit.report.overlap = trials[best].first;

    // Enough smoothing turns textures of unlike mean into phases, so the two are compared where pixels still count.
    const double mostSigma = m_Fit.model.grid.dimensions == 3 ? Sigmas[3] : EdgeSmoothing;
    m_Compared = &m_Sample.At(std::min(m_Clearest->sigma, mostSigma));
    m_ComparedOverlap = trials[m_Compared - m_Sample.levels.data()].first;
    return trials[best].second;
  }

  PointSet
  WithoutTails(const Clusters & clusters) const
  {
    PointSet    clipped = m_Clearest->points;
    Lattice &   points = clipped.blocks[0];
    const float tail = TailShare * static_cast<float>(std::sqrt(clusters.Separation()));
    for (int k = 0; k < points.Components(); ++k)
    {
      float low = clusters.centres[k];
      float high = low;
      for (std::size_t i = k; i < clusters.centres.size(); i += points.Components())
      {
        low = std::min(low, clusters.centres[i]);
        high = std::max(high, clusters.centres[i]);
      }
      std::for_each_n(points.Row(k), points.Count(), [least = low - tail, most = high + tail](float & value) {
        value = value < least ? least : value > most ? most : value;
      });
    }
    return clipped;
  }

  void
  FitCentres(std::vector<float> centres)
  {
    m_Clusters = Settle(m_Clearest->points, std::move(centres), 1).clusters;
    for (int round = 0; round < 4; ++round)
    {
      m_Clusters = Settle(WithoutTails(m_Clusters), m_Clusters.centres, 2).clusters;
    }
    const Partition fuzzy = RunCMeans(WithoutTails(m_Clusters), m_Clusters.centres, m_Settings.cmeans);
    m_Fit.report.iterations = fuzzy.iterations;
    m_Fit.report.converged = fuzzy.converged;
    const bool merged = fuzzy.clusters.Separation() < m_Clusters.Separation() / 16;
    m_Clusters = merged ? m_Clusters : fuzzy.clusters;
    m_Labels = NearestCentres(m_Clearest->points.blocks[0], m_Clusters);
    m_Sizes.resize(m_Clusters.Count());
    std::for_each(m_Labels.begin(), m_Labels.end(), [&](int label) { ++m_Sizes[label]; });
  }

  /** How far a level lies from the clearest in the phase where that is most, as a share of the least contrast. It sees
   *  a pattern that only one phase has, which the median noise doesn't. */
  double
  PatternAt(const PhaseSample::Level & level) const
  {
    const Lattice &     clear = m_Clearest->points.blocks[0];
    std::vector<double> squares(m_Sizes.size());
    for (int k = 0; k < clear.Components(); ++k)
    {
      const float * values = level.points.blocks[0].Row(k);
      for (Index i = 0; i < clear.Count(); ++i)
      {
        squares[m_Labels[i]] += (values[i] - clear.Row(k)[i]) * (values[i] - clear.Row(k)[i]) / m_Sizes[m_Labels[i]];
      }
    }
    return std::sqrt(*std::max_element(squares.begin(), squares.end()) / std::max(m_Clusters.Separation(), 1e-12));
  }

  /** The less smoothing, the finer the outlines, and the less of a third phase between a dark and a bright one. So the
   *  neighbours get all the noise that they can vote down. They help less once smoothing has made it coarse. */
  const PhaseSample::Level &
  ChooseSmoothing()
  {
    const double tolerable = m_Fit.model.grid.dimensions == 3 ? TolerableNoise3D : TolerableNoise2D;
    const auto   suffices = [&](const PhaseSample::Level & level) {
      const double noise = std::max(NoiseAfter(level.sigma, m_Clusters), PatternAt(level));
      return &level == m_Clearest ||
             (level.sigma >= Sigmas[1] && noise * std::pow(level.sigma / Sigmas[1], 0.3) <= tolerable);
    };
    const PhaseSample::Level & level = m_Settings.smoothing > 0
                                         ? m_Sample.At(m_Settings.smoothing)
                                         : *std::find_if(m_Sample.levels.begin(), m_Sample.levels.end(), suffices);
    m_Fit.model.features = { { "gaussian", level.sigma } };
    const double cost =
      std::clamp(CostPerVariance * std::pow(NoiseAfter(level.sigma, m_Clusters), 2), LeastCost, MostCost);
    m_Fit.model.phases->neighbourCost = static_cast<float>(cost * m_Clusters.Separation());
    return level;
  }

  /** Relief, charging and phase contrast show phases clearly at their edges, and leave their insides alike. The sign
   *  is flat ground whose value lies midway between two phases, where elsewhere such values lie on steep edges. */
  void
  ChooseEvening()
  {
    const Lattice & points = m_Sample.At(EdgeSmoothing).points.blocks[0];
    Lattice         distances(points.Sites(), m_Clusters.Count());
    SquaredDistances(points, m_Clusters.centres, distances);
    std::vector<float> gradients(points.Count());
    std::vector<float> midway;
    double             squares = 1e-30;
    double             cubes = 0;
    for (Index i = 0; i < points.Count(); ++i)
    {
      float nearest = std::numeric_limits<float>::max();
      float second = nearest;
      for (int c = 0; c < m_Clusters.Count(); ++c)
      {
        second = std::min(second, std::max(nearest, distances.Row(c)[i]));
        nearest = std::min(nearest, distances.Row(c)[i]);
      }
      for (int k = 0; k < points.Components(); ++k)
      {
        gradients[i] += m_Sample.gradients.Row(k)[i];
      }
      gradients[i] = std::sqrt(gradients[i]);
      if (second - nearest < m_Clusters.Separation() / 2) // The middle half of the way.
      {
        midway.push_back(gradients[i]);
        squares += gradients[i] * gradients[i];
        cubes += gradients[i] * gradients[i] * gradients[i];
      }
    }
    const double edge = cubes / squares;
    const double usual = Median(gradients);
    const auto   flat =
      std::count_if(midway.begin(), midway.end(), [=](float gradient) { return gradient < 0.4 * edge; });
    if (flat >= LeastPlateauShare * points.Count() && edge > LeastEdgeRatio * usual &&
        NoiseAfter(Sigmas[1], m_Clusters) < MostNoiseForEdges)
    {
      m_Fit.model.phases->edgeGradient = static_cast<float>(std::min(edge, 4 * usual));
    }
  }

  /** The coherence of all clusters, and the least of any one, along the axis where they are lower: stripes agree along
   *  their length. */
  std::pair<double, double>
  CoherenceAt(const PhaseSample::Level & level) const
  {
    const std::vector<std::int8_t> labels = NearestCentres(level.points.blocks[0], m_Clusters);
    std::pair<double, double>      coherence{ 1, 1 };
    for (const Lattice & partners : level.partners)
    {
      const std::vector<std::int8_t> others = NearestCentres(partners, m_Clusters);
      LabelPairs                     pairs(m_Clusters.Count());
      for (std::size_t i = 0; i < labels.size(); ++i)
      {
        // Sections that merely differ in brightness would otherwise pass for perfect regions.
        if (i > 0 && m_Fit.model.grid.dimensions == 2 && m_Sample.positions[i][2] != m_Sample.positions[i - 1][2])
        {
          pairs.EndGroup();
        }
        pairs.Add(labels[i], others[i]);
      }
      pairs.EndGroup();
      coherence.first = std::min(coherence.first, pairs.Kappa());
      for (int c = 0; c < m_Clusters.Count(); ++c)
      {
        coherence.second = std::min(coherence.second, pairs.Kappa(c));
      }
    }
    return coherence;
  }

  void
  Describe(const PhaseSample::Level & applied)
  {
    ClusterModel &  model = m_Fit.model;
    ClusterReport & report = m_Fit.report;
    CMeansSettings  once = m_Settings.cmeans;
    once.maxIterations = 1; // Measures gamma, and leaves the centres.
    const Partition partition = RunCMeans(applied.points, m_Clusters.centres, once);
    report.lookFor = LookFor::Phases;
    report.features = model.Stack().Groups();
    report.points = applied.points.blocks[0].Count();
    report.validity = MeasureValidity(applied.points, partition);

    std::tie(report.coherence, m_LeastCoherence) = CoherenceAt(*m_Clearest);
    const double credit = NoiseAfter(Sigmas[0], m_Clusters) < QuietBelow ? QuietCredit : 1;
    report.distinctness = std::min(credit * Distinctness(CoherenceAt(*m_Compared).first, m_ComparedOverlap), 1.0);

    const auto                       channels = static_cast<int>(model.intensity.size());
    std::vector<std::vector<double>> centres(m_Sizes.size());
    for (int k = 0; k < channels; ++k)
    {
      report.chosen.push_back(k);
      for (std::size_t c = 0; c < centres.size(); ++c)
      {
        const double spreads = m_Clusters.centres[c * channels + k] / GainOf(model, k);
        centres[c].push_back(model.intensity[k].mean + spreads * model.intensity[k].spread);
      }
    }
    StoreInOrder({ m_Settings.cmeans, m_Clusters.centres, partition.clusters.gamma }, centres, m_Sizes, model, report);
  }

  PhaseSample                m_Sample;
  const ClusterSettings &    m_Settings;
  ClusterFit                 m_Fit;
  const PhaseSample::Level * m_Clearest = nullptr;
  Clusters                   m_Clusters;
  const PhaseSample::Level * m_Compared = nullptr;
  double                     m_ComparedOverlap = 0;
  std::vector<std::int8_t>   m_Labels; // At the clearest level.
  std::vector<double>        m_Sizes;
  double                     m_Noise = 0;
  double                     m_LeastCoherence = 1;
};
} // namespace

std::vector<double>
SigmasFor(const ClusterSettings & settings, const FeatureGrid & grid)
{
  std::vector<double> sigmas(Sigmas.begin(), Sigmas.end() - (grid.dimensions == 3 ? 1 : 0));
  if (settings.smoothing > 0 && std::count(sigmas.begin(), sigmas.end(), settings.smoothing) == 0)
  {
    sigmas.insert(std::upper_bound(sigmas.begin(), sigmas.end(), settings.smoothing), settings.smoothing);
  }
  return sigmas;
}

Projection
WeighChannels(const PhaseSample & sample, const FeatureGrid & grid)
{
  const int           channels = sample.gradients.Components();
  std::vector<double> noise(channels);
  for (int k = 0; k < channels; ++k)
  {
    noise[k] = std::max(std::sqrt(NoiseVariance(sample, k, grid)), 0.15); // In spreads. Less is as good as none.
  }
  Projection gains{ std::vector<float>(channels), std::vector<float>(channels * channels) };
  for (int k = 0; k < channels; ++k)
  {
    gains.matrix[k * (channels + 1)] = static_cast<float>(*std::min_element(noise.begin(), noise.end()) / noise[k]);
  }
  return gains;
}

std::pair<ClusterFit, CountTrial>
FitPhaseCentres(PhaseSample             sample,
                const ClusterSettings & settings,
                const ClusterModel &    model,
                int                     clusters,
                int                     threads)
{
  return PhaseFitter(std::move(sample), settings, model, clusters, threads).Result();
}
} // namespace stackseg
