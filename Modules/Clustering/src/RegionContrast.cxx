// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "RegionContrast.h"

#include "LatticeKernels.h"

#include "itk_eigen.h"
#include ITK_EIGEN(Eigenvalues)

#include <numeric>

namespace stackseg
{
namespace
{
/** Next-door superpixels share voxels through the features' windows, which would hide the scatter. */
constexpr Index Lag = 2;

/** Added to each component's scatter, so that a slow trend, such as uneven lighting, can't get unbounded weight. */
constexpr double LeastScatter = 0.02;

/** Sections differ in brightness and focus. That looks like a perfect region, so it must count for more than scatter.
 */
constexpr double DriftPenalty = 8;

/** The differences between points `lag` sites apart along an axis; its weights say where both are present. */
Lattice
Differences(const Lattice & points, int axis, Index lag)
{
  Lattice     differences(points.Sites(), points.Components());
  const Box & sites = points.Sites();
  Vec3        offset{};
  offset[axis] = lag;
  const Index step = points.Step(offset);
  float *     both = differences.Weights();
  ForEachSite(sites.With(axis, sites.lo[axis], sites.hi[axis] - lag), [&](const Vec3 & site) {
    const Index i = points.IndexOf(site);
    both[i] = points.Weights()[i] * points.Weights()[i + step];
  });
  for (int k = 0; k < points.Components(); ++k)
  {
    const float * values = points.Row(k);
    float *       out = differences.Row(k);
    for (Index i = 0, end = points.Count() - step; i < end; ++i)
    {
      out[i] = (values[i + step] - values[i]) * both[i];
    }
  }
  return differences;
}

/** Calls visit(differences, their squared lengths) for each block and axis. */
template <typename TVisit>
void
ForEachDifference(const PointSet & points, const Vec3 & lag, const TVisit & visit)
{
  const std::vector<float> origin(points.Dimensions());
  for (const Lattice & block : points.blocks)
  {
    for (int axis = 0; axis < 3 && lag[axis] > 0; ++axis)
    {
      Lattice differences = Differences(block, axis, lag[axis]);
      Lattice lengths(block.Sites(), 1);
      SquaredDistances(differences, origin, lengths);
      visit(differences, lengths.Row(0));
    }
  }
}

double
MedianSquaredDifference(const PointSet & points, const Vec3 & lag)
{
  std::vector<float> all;
  ForEachDifference(points, lag, [&](const Lattice & differences, const float * lengths) {
    for (Index i = 0; i < differences.Count(); ++i)
    {
      if (lengths[i] > 1e-8F) // Not absent, and not in a flat region such as padding.
      {
        all.push_back(lengths[i]);
      }
    }
  });
  if (all.empty())
  {
    return 0;
  }
  const auto middle = all.begin() + static_cast<Index>(all.size() / 2);
  std::nth_element(all.begin(), middle, all.end());
  return *middle;
}

/** Adds the rows' products to the lower triangle of a square matrix. */
void
AddProducts(const Lattice & rows, std::vector<double> & sums)
{
  for (int i = 0; i < rows.Components(); ++i)
  {
    for (int j = 0; j <= i; ++j)
    {
      sums[i * rows.Components() + j] += Dot(rows.Row(i), rows.Row(j), rows.Count());
    }
  }
}

/** The covariance, as a lower triangle, of what whole sections add to their points: half that of the mean difference
 *  between one section of a block and the next. */
std::vector<double>
SectionDrift(const PointSet & points)
{
  const int           components = points.Dimensions();
  std::vector<double> drift(components * components);
  std::vector<double> mean(components);
  double              pairs = 0;
  for (const Lattice & block : points.blocks)
  {
    const Lattice differences = block.Sites().Size(2) > 1 ? Differences(block, 2, 1) : Lattice();
    const Index   area = block.Step({ 0, 0, 1 });
    for (Index start = 0; start + area < differences.Count(); start += area)
    {
      const auto sum = [&](int k) {
        return std::accumulate(differences.Row(k) + start, differences.Row(k) + start + area, 0.0);
      };
      const double count = sum(-1);
      pairs += count;
      for (int i = 0; count > 0 && i < components; ++i)
      {
        mean[i] = sum(i) / count;
        for (int j = 0; j <= i; ++j)
        {
          drift[i * components + j] += count * mean[i] * mean[j];
        }
      }
    }
  }
  std::transform(
    drift.begin(), drift.end(), drift.begin(), [&](double sum) { return sum / (2 * std::max(pairs, 1.0)); });
  return drift;
}
} // namespace

RegionContrast::RegionContrast(const PointSet & points, int dimensions)
  : m_Components(points.Dimensions())
  , m_Total(m_Components * m_Components)
  , m_Local(m_Total)
{
  for (const Lattice & block : points.blocks)
  {
    AddProducts(block, m_Total);
  }

  const Vec3 lag{ Lag, Lag, dimensions == 3 ? Lag : 0 };

  // Pairs that straddle a boundary differ far more than the median, and count for little.
  const auto median = static_cast<float>(std::max(MedianSquaredDifference(points, lag), 1e-6));
  double     pairs = 0;
  ForEachDifference(points, lag, [&](Lattice & differences, const float * lengths) {
    const Index count = differences.Count();
    float *     roots = differences.Weights(); // Of the pairs' weights.
    std::transform(roots, roots + count, lengths, roots, [median](float both, float length) {
      const double ratio = length / median;
      return static_cast<float>(both / std::sqrt(1 + ratio * ratio));
    });
    for (int k = 0; k < m_Components; ++k)
    {
      std::transform(roots, roots + count, differences.Row(k), differences.Row(k), std::multiplies<>());
    }
    AddProducts(differences, m_Local);
    pairs += Dot(roots, roots, count);
  });

  const auto count = static_cast<double>(points.Count());
  const auto drift = dimensions == 2 ? SectionDrift(points) : std::vector<double>(m_Total.size());
  for (std::size_t i = 0; i < m_Total.size(); ++i)
  {
    m_Total[i] /= count;
    m_Local[i] = m_Local[i] / (2 * std::max(pairs, 1.0)) + DriftPenalty * drift[i];
  }
  for (int k = 0; k < m_Components; ++k)
  {
    // Few pairs for many components would find quiet mixtures by chance.
    m_Local[k * m_Components + k] += std::max(LeastScatter, 0.25 * m_Components / std::max(pairs, 1.0));
  }
}

Projection
RegionContrast::Axes(const std::vector<int> & components, int count) const
{
  const auto      size = static_cast<Index>(components.size());
  Eigen::MatrixXd total(size, size);
  Eigen::MatrixXd local(size, size);
  for (Index i = 0; i < size; ++i)
  {
    for (Index j = 0; j < size; ++j)
    {
      const auto [low, high] = std::minmax(components[i], components[j]);
      total(i, j) = m_Total[high * m_Components + low];
      local(i, j) = m_Local[high * m_Components + low];
    }
  }
  const Eigen::GeneralizedSelfAdjointEigenSolver<Eigen::MatrixXd> solver(total, local);

  const Index axes = std::min<Index>(count, size);
  Projection  projection{ std::vector<float>(m_Components), std::vector<float>(axes * m_Components) };
  for (Index axis = 0; axis < axes; ++axis)
  {
    for (Index i = 0; i < size; ++i)
    {
      projection.matrix[axis * m_Components + components[i]] =
        static_cast<float>(solver.eigenvectors()(i, size - 1 - axis));
    }
  }
  return projection;
}

double
TypicalStep(const PointSet & points)
{
  return MedianSquaredDifference(points, { 1, 1, 0 });
}
} // namespace stackseg
