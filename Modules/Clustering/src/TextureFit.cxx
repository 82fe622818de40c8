// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Fitting.h"

#include "CrispClusters.h"
#include "FitSample.h"
#include "LatticeKernels.h"
#include "RegionContrast.h"
#include "stackseg/Error.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** The default selection drops components whose between-cluster share is below this part of the best one's. */
constexpr double LeastRelevance = 0.3;

/** Features blur a boundary into a seam of its own, up to two superpixels wide, whose cohesion is below this. */
constexpr double LeastCohesion = 0.65;

/** A component whose spread is below this part of its mean is constant but for rounding. */
constexpr double ConstantBelow = 4e-6;

/** Components that are smoothed and averaged at a time, which bounds the copies made. */
constexpr int ComponentBatch = 4;

/** Superpixels share next to nothing through features and smoothing once three cells and this many pixels apart. */
constexpr Index FeatureWidth = 27;

/** The centres span one axis fewer than their number; two spare ones keep the weaker contrasts. */
int
AxesFor(int clusters)
{
  return clusters + 1;
}

/** In cells. A small image has to make do with less, since its regions are narrow too. */
Index
CoherenceLag(const SuperpixelGrid & grid, const Vec3 & size)
{
  const Index cell = grid.Cell()[0];
  return std::clamp<Index>(
    std::max(size[0], size[1]) / (5 * cell), 2, std::max<Index>(CeilDivide(FeatureWidth, cell), 3));
}

std::vector<int>
Range(int first, int count)
{
  std::vector<int> range(count);
  std::iota(range.begin(), range.end(), first);
  return range;
}

/** Mean and standard deviation of a component over the sites that are present. */
std::pair<double, double>
MomentsOf(const std::vector<Lattice> & blocks, int component)
{
  double origin = 0; // Some value, so that the squares don't cancel.
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const Lattice & block : blocks)
  {
    const float * values = block.Row(component);
    const float * weights = block.Weights();
    for (Index i = 0, end = block.Count(); i < end; ++i)
    {
      if (weights[i] > 0)
      {
        origin = count++ == 0 ? values[i] : origin;
        sum += values[i] - origin;
        squares += (values[i] - origin) * (values[i] - origin);
      }
    }
  }
  count = std::max(count, 1.0);
  return { origin + sum / count, std::sqrt(std::max(squares / count - sum * sum / (count * count), 0.0)) };
}

/** The steps from a sample's grains to a fit. */
class Fitter
{
public:
  Fitter(const ClusterSettings & settings, FitSample sample, int threads, Index lag, ClusterFit & fit)
    : m_Settings(settings)
    , m_Sample(std::move(sample))
    , m_Threads(threads)
    , m_Lag(lag)
    , m_Model(fit.model)
    , m_Report(fit.report)
    , m_Components(fit.report.features.back().first + fit.report.features.back().components)
    , m_Search{ settings.clusters, settings.cmeans, ValidityIndex::XB, m_Sample.threads, {} }
  {
    for (const Lattice & block : m_Sample.blocks)
    {
      m_Superpixels.emplace_back(block, m_Model.superpixels, m_Model.Graph().radius).LeaveOutSlivers(block);
    }
  }

  /** Makes the grid's cells into points whose components have mean 0 and variance 1, or are 0 if constant. */
  const PointSet &
  Standardise()
  {
    m_Mean.resize(m_Components);
    m_Gain.resize(m_Components);
    ParallelFor(m_Components, m_Threads, [&](Index k, int) {
      const auto [mean, spread] = MomentsOf(m_Sample.blocks, static_cast<int>(k));
      m_Mean[k] = static_cast<float>(mean);
      m_Gain[k] = spread > std::max(ConstantBelow * std::abs(mean), 1e-30) ? static_cast<float>(1 / spread) : 0;
    });
    m_Cells = AverageFeatures();
    for (int k = 0; k < m_Components; ++k)
    {
      const auto [mean, spread] = MomentsOf(m_Cells.blocks, k);
      const double gain = spread > 1e-4 ? 1 / spread : 0;
      for (Lattice & block : m_Cells.blocks)
      {
        std::transform(block.Row(k),
                       block.Row(k) + block.Count(),
                       block.Weights(),
                       block.Row(k),
                       [gain, mean = mean](float value, float present) {
                         return static_cast<float>((value - mean) * gain * present);
                       });
      }
      m_Gain[k] *= static_cast<float>(gain);
      if (gain > 0)
      {
        m_Report.chosen.push_back(k);
      }
    }
    m_Report.chosen.resize(std::max<std::size_t>(m_Report.chosen.size(), 1)); // A constant image still needs an axis.
    return m_Cells;
  }

  /** Chooses the components, the axes, the number of clusters and, if asked, the parameters. */
  Projection
  Select(const Progress & progress)
  {
    m_Search.progress = PartOf(progress, 0, 0.2);
    const Projection axes =
      m_Settings.selection == FeatureSelection::Auto ? SelectByRelevance() : SelectByIndex(PartOf(progress, 0.2, 0.8));
    if (m_Settings.tune)
    {
      m_Report.grid = SearchParameters(
        m_Cells.Through(axes),
        { m_Search.clusters, m_Search.settings, *m_Settings.tune, m_Search.threads, PartOf(progress, 0.8, 1) });
      m_Search.settings = LowestOf(m_Report.grid)->settings;
    }
    return axes;
  }

  /** Makes these axes of the standardised components the model's, and grows superpixels in their space. */
  PointSet
  Adopt(Projection axes)
  {
    m_Model.positionWeight =
      static_cast<float>(std::max(m_Settings.compactness * TypicalStep(m_Cells.Through(axes)), 1e-6));
    axes.offset = m_Mean;
    for (std::size_t i = 0; i < axes.matrix.size(); ++i)
    {
      axes.matrix[i] *= m_Gain[i % m_Components];
    }
    m_Model.projection = std::move(axes);
    PointSet points{ {}, m_Model.Graph() };
    for (std::size_t i = 0; i < m_Sample.blocks.size(); ++i)
    {
      const Lattice smooth = SmoothGrains(m_Model.projection(m_Sample.blocks[i]), m_Model.superpixels, m_Threads);
      m_Superpixels[i] = Superpixels(smooth, m_Model.superpixels, points.graph.radius);
      m_Superpixels[i].LeaveOutSlivers(smooth);
      m_Superpixels[i].Adapt(smooth, m_Model.positionWeight, m_Threads);
      points.blocks.push_back(m_Superpixels[i].Average(smooth, m_Threads));
    }
    return points;
  }

  void
  Cluster(const PointSet & points)
  {
    m_Cells = {};
    m_Report.points = points.Count();
    const int       clusters = static_cast<int>(std::min<Index>(m_Search.clusters, m_Report.points));
    const Partition partition = FitCMeans(points, clusters, m_Search.settings, m_Search.threads);
    m_Report.iterations = partition.iterations;
    m_Report.converged = partition.converged;
    m_Report.validity = MeasureValidity(points, partition);
    m_Model.channels = m_Settings.clusters > 0 ? m_Settings.clusters : partition.clusters.Count();
    const CrispClusters crisp(points, partition);
    StoreInOrder(partition.clusters, CentresInFeatures(partition), crisp.Sizes(), m_Model, m_Report);
    m_Report.overlap = crisp.Overlap();
    m_Report.coherence = crisp.Coherence(m_Lag);
    m_Report.distinctness = Distinctness(m_Report.coherence, m_Report.overlap);

    if (partition.clusters.settings.m != m_Search.settings.m)
    {
      const double used = partition.clusters.settings.m;
      m_Report.notes.push_back(
        { Message("Centres merged with m = ", m_Search.settings.m, ", so the fit uses m = ", used, "."), true });
    }
  }

  Lattice
  ProjectedGrains() const
  {
    return m_Sample.whole && m_Sample.blocks.size() == 1 ? m_Model.projection(m_Sample.blocks[0]) : Lattice();
  }

private:
  /** Each superpixel's mean of all components, standardised. */
  PointSet
  AverageFeatures() const
  {
    PointSet points{ {}, m_Model.Graph() };
    for (const Lattice & block : m_Sample.blocks)
    {
      points.blocks.emplace_back(Grow(Coarsen(block.Sites(), m_Model.superpixels.side), points.graph.radius),
                                 m_Components);
    }
    const Index batches = CeilDivide(m_Components, ComponentBatch);
    ParallelFor(
      batches * static_cast<Index>(points.blocks.size()), std::min(m_Search.threads, 2), [&](Index task, int) {
        const Index i = task / batches;
        const int   first = static_cast<int>(task % batches) * ComponentBatch;
        Projection  batch =
          Projection::Picking(Range(first, std::min(ComponentBatch, m_Components - first)), m_Components);
        batch.offset = m_Mean;
        for (int k = 0; k < batch.Outputs(); ++k)
        {
          batch.matrix[k * m_Components + first + k] = m_Gain[first + k];
        }
        const Lattice means =
          m_Superpixels[i].Average(SmoothGrains(batch(m_Sample.blocks[i]), m_Model.superpixels, 1), 1);
        for (int k = first == 0 ? -1 : 0; k < means.Components(); ++k)
        {
          std::copy_n(means.Row(k), means.Count(), points.blocks[i].Row(first + k));
        }
      });
    return points;
  }

  void
  ChooseClusterCount(const std::function<Projection(int)> & axesFor)
  {
    if (m_Settings.clusters > 0)
    {
      return;
    }
    m_Search.clusters = m_Settings.mostClusters;
    m_Report.counts = SearchClusterCounts([&](int clusters) { return Adopt(axesFor(clusters)); }, m_Search);
    const bool byPaper = m_Settings.selection == FeatureSelection::XB || m_Settings.selection == FeatureSelection::VXB;
    const bool blurred = m_Model.superpixels.side != Vec3{ 1, 1, 1 };
    m_Search.clusters = byPaper ? CountOfLowestIndex(m_Report.counts)
                                : MostSeparateClusters(m_Report.counts, blurred ? LeastCohesion : 0);
  }

  Projection
  SelectByRelevance()
  {
    const RegionContrast contrast(m_Cells, m_Model.grid.dimensions);
    std::vector<int> &   chosen = m_Report.chosen;
    ChooseClusterCount([&](int clusters) { return contrast.Axes(chosen, AxesFor(clusters)); });

    // A rough partition is enough to tell which components follow it.
    CMeansSettings rough = m_Search.settings;
    rough.tolerance = std::max(rough.tolerance, 1e-2);
    const std::vector<int> varying = chosen;
    for (int round = 0; round < 2; ++round)
    {
      const PointSet points = m_Cells.Through(contrast.Axes(chosen, AxesFor(m_Search.clusters)));
      const auto &   shares = m_Report.relevance =
        CrispClusters(m_Cells, FitCMeans(points, m_Search.clusters, rough, m_Search.threads)).BetweenVariances();
      const double least = LeastRelevance * *std::max_element(shares.begin(), shares.end());
      chosen.clear();
      std::copy_if(
        varying.begin(), varying.end(), std::back_inserter(chosen), [&](int k) { return shares[k] >= least; });
    }
    return contrast.Axes(chosen, AxesFor(m_Search.clusters));
  }

  Projection
  SelectByIndex(const Progress & progress)
  {
    std::vector<int> & chosen = m_Report.chosen;
    m_Search.index = m_Settings.selection == FeatureSelection::VXB ? ValidityIndex::VXB : ValidityIndex::XB;
    ChooseClusterCount([&](int) { return Projection::Picking(chosen, m_Components); });
    if (m_Settings.selection != FeatureSelection::None)
    {
      std::vector<std::vector<int>> features;
      features.reserve(m_Report.features.size());
      for (const FeatureStack::Group & feature : m_Report.features)
      {
        features.push_back(Range(feature.first, feature.components));
      }
      m_Search.progress = progress;
      m_Report.progression = SelectForward(m_Cells, features, m_Search);
      chosen.clear();
      std::for_each(m_Report.progression.cbegin(), LowestOf(m_Report.progression) + 1, [&](const SelectionStep & step) {
        chosen.insert(chosen.end(), features[step.feature].begin(), features[step.feature].end());
      });
      std::sort(chosen.begin(), chosen.end());
    }
    return Projection::Picking(chosen, m_Components);
  }

  std::vector<std::vector<double>>
  CentresInFeatures(const Partition & partition) const
  {
    const PointSet                   points = AverageFeatures();
    std::vector<std::vector<double>> centres(partition.clusters.Count(), std::vector<double>(m_Components));
    std::vector<double>              totals(centres.size());
    for (std::size_t i = 0; i < points.blocks.size(); ++i)
    {
      const Lattice pull = PullOf(partition.blocks[i], partition.clusters.settings);
      for (int c = 0; c < pull.Components(); ++c)
      {
        for (int k = -1; k < m_Components; ++k)
        {
          (k < 0 ? totals[c] : centres[c][k]) += Dot(pull.Row(c), points.blocks[i].Row(k), pull.Count());
        }
      }
    }
    for (std::size_t c = 0; c < centres.size(); ++c)
    {
      for (int k = 0; k < m_Components; ++k)
      {
        centres[c][k] = m_Mean[k] + (m_Gain[k] > 0 && totals[c] > 0 ? centres[c][k] / totals[c] / m_Gain[k] : 0);
      }
    }
    return centres;
  }

  const ClusterSettings &  m_Settings;
  FitSample                m_Sample;
  int                      m_Threads;
  Index                    m_Lag;
  ClusterModel &           m_Model;
  ClusterReport &          m_Report;
  int                      m_Components;
  Search                   m_Search;
  std::vector<Superpixels> m_Superpixels;
  std::vector<float>       m_Mean;
  std::vector<float>       m_Gain;
  PointSet                 m_Cells;
};

std::vector<FeatureStack::Group>
ListFeatures(const ClusterModel & model, const std::vector<int> & givenSizes)
{
  const FeatureStack stack = model.Stack();
  const auto         sizes = givenSizes.empty() ? std::vector<int>(model.givenFeatures, 1) : givenSizes;
  if (std::accumulate(sizes.begin(), sizes.end(), Index{}) != model.givenFeatures)
  {
    throw UsageError("the features' sizes must add up to the feature image's ", model.givenFeatures, " channels.");
  }
  std::vector<FeatureStack::Group> features = stack.Groups();
  int                              channel = 0;
  for (const int size : sizes)
  {
    features.push_back({ Text("given:", channel), stack.Components() + channel, size });
    channel += size;
  }
  return features;
}
} // namespace

ClusterFit
FitTextures(const FitImages &        images,
            const ClusterSettings &  settings,
            const ClusterResources & resources,
            const Progress &         progress)
{
  ClusterFit fit{ images.model, {}, {} };
  fit.model.superpixels = ChooseSuperpixels(settings, fit.model.grid, images.sizes);
  fit.model.refinesBorders = settings.refineBorders;
  fit.report.features = ListFeatures(fit.model, settings.givenFeatureSizes);

  const int components = fit.model.Components();
  const int axes = settings.selection == FeatureSelection::Auto
                     ? AxesFor(settings.clusters > 0 ? settings.clusters : settings.mostClusters)
                     : components;
  FitSample sample = ReadSample(
    images.sizes.size(),
    [&](std::size_t i) { return images.OpenWithoutPadding(i); },
    settings,
    fit.model,
    std::max(std::min(axes, components), 2 * ComponentBatch),
    resources,
    PartOf(progress, 0, 0.4));
  fit.report.sampled = !sample.whole;

  Fitter fitter(
    settings, std::move(sample), resources.threads, CoherenceLag(fit.model.superpixels, images.sizes[0]), fit);
  images.RequirePoints(fitter.Standardise().Count(), "superpixel", settings.clusters);
  fitter.Cluster(fitter.Adopt(fitter.Select(PartOf(progress, 0.4, 0.9))));
  fit.prepared.grains = fitter.ProjectedGrains();
  return fit;
}
} // namespace stackseg
