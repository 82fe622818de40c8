// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Shading is fitted to what is left of each pixel once its phase's centre is taken away, in turn with the phases. A
// plain blur of the image would instead follow the phases wherever they are large or unevenly spread.
#include "ShadingFit.h"

#include "LatticeKernels.h"
#include "PhaseStarts.h"

#include "itk_eigen.h"
#include ITK_EIGEN(Cholesky)

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr int TrialRounds = 3;
constexpr int MostRounds = 16;
constexpr int Starts = 3;

/** Rounds stop when one takes less than this share off the scatter within phases. Shading must take off as much. */
constexpr double LeastProgress = 0.005;

/** Keeps the field flat where no points hold it, as outside a mask. */
constexpr double Ridge = 1e-3;

/** Too few points for each term would fit their noise. */
constexpr Index LeastPointsPerTerm = 16;

/** The products of polynomials at a sample's points, less their means, in ascending order of degree. */
struct Terms
{
  std::vector<std::array<int, 3>> powers;
  std::vector<float>              means;
  Lattice                         rows;

  explicit Terms(const PhaseSample & sample)
  {
    const auto count = static_cast<Index>(sample.positions.size());
    for (int degree = 1; degree <= Shading::Degree; ++degree)
    {
      ForEachSite(Intersect(Box::OfSize({ degree + 1, degree + 1, degree + 1 }), Box::OfSize(sample.imageSize)),
                  [&](const Vec3 & power) {
                    if (power[0] + power[1] + power[2] == degree &&
                        LeastPointsPerTerm * static_cast<Index>(powers.size()) < count)
                    {
                      powers.push_back({ int(power[0]), int(power[1]), int(power[2]) });
                    }
                  });
    }
    rows = Lattice(Box::OfSize({ count, 1, 1 }), static_cast<int>(powers.size()));
    std::fill_n(rows.Weights(), count, 1.0F);
    for (Index i = 0; i < count; ++i)
    {
      const auto along = [&](int axis) { return Shading::Legendre(sample.positions[i][axis], sample.imageSize[axis]); };
      const std::array<Shading::Polynomials, 3> p{ along(0), along(1), along(2) };
      for (int j = 0; j < rows.Components(); ++j)
      {
        rows.Row(j)[i] = p[0][powers[j][0]] * p[1][powers[j][1]] * p[2][powers[j][2]];
      }
    }
    for (int j = 0; j < rows.Components(); ++j)
    {
      means.push_back(static_cast<float>(Dot(rows.Row(j), rows.Weights(), count) / static_cast<double>(count)));
      std::for_each_n(rows.Row(j), count, [mean = means.back()](float & value) { value -= mean; });
    }
  }

  int
  UpTo(int degree) const
  {
    return static_cast<int>(
      std::count_if(powers.begin(), powers.end(), [=](auto & p) { return p[0] + p[1] + p[2] <= degree; }));
  }
};

/** A shading, and the phases that it leaves. */
class Estimate
{
public:
  Estimate(const PointSet & seen, const Terms & terms)
    : m_Seen(&seen.blocks[0])
    , m_Terms(&terms)
    , m_Points(seen)
    , m_Shading(seen.Dimensions())
  {}

  void
  StartPhases(int clusters)
  {
    Adopt(TightestStart(m_Points, clusters, clusters > 1 ? Starts : 1, 0, 1));
  }

  void
  Improve(int degree)
  {
    for (int k = 0; k < m_Seen->Components(); ++k)
    {
      FitChannel(k, m_Terms->UpTo(degree));
    }
    Adopt(Settle(m_Points, m_Phases.clusters.centres, 3));
  }

  /** The share of the variance that lies within phases. The scatter alone would favour a field that swallows them. */
  double
  Scatter() const
  {
    return m_Scatter;
  }

  const std::vector<Shading> &
  Result() const
  {
    return m_Shading;
  }

private:
  void
  Adopt(Partition phases)
  {
    m_Phases = std::move(phases);
    const Lattice & points = m_Points.blocks[0];
    const auto      count = static_cast<double>(points.Count());
    m_Variance = 1e-12;
    for (int k = 0; k < points.Components(); ++k)
    {
      const double mean = Dot(points.Row(k), points.Weights(), points.Count()) / count;
      m_Variance += std::max(Dot(points.Row(k), points.Row(k), points.Count()) / count - mean * mean, 0.0);
    }
    m_Scatter = m_Phases.objective / count / m_Variance;
  }

  /** Each point's value for its phase. */
  template <typename TValue>
  void
  SpreadOverMembers(const TValue & valueOf, float * values) const
  {
    const Lattice & members = m_Phases.blocks[0].membership;
    std::fill_n(values, members.Count(), 0.0F);
    for (int c = 0; c < members.Components(); ++c)
    {
      AddRow(valueOf(c), members.Row(c), members.Count(), values);
    }
  }

  static void
  AddRow(float factor, const float * row, Index count, float * sum)
  {
    std::transform(row, row + count, sum, sum, [=](float value, float before) { return before + factor * value; });
  }

  /** The field for which `residual` is closest to `response` times it, by weighted least squares. */
  Eigen::VectorXd
  SolveField(const float * residual, const float * response, const float * weights, int terms) const
  {
    const Lattice & rows = m_Terms->rows;
    const Index     count = rows.Count();
    Lattice         work(rows.Sites(), 2);
    float *         once = work.Row(-1);
    float *         twice = work.Row(0);
    float *         term = work.Row(1);
    std::transform(weights, weights + count, response, once, std::multiplies<>());
    std::transform(once, once + count, response, twice, std::multiplies<>());
    std::transform(once, once + count, residual, once, std::multiplies<>());
    const double    ridge = Ridge * Dot(twice, rows.Weights(), count) + 1e-30;
    Eigen::MatrixXd products = ridge * Eigen::MatrixXd::Identity(terms, terms);
    Eigen::VectorXd sums(terms);
    for (int i = 0; i < terms; ++i)
    {
      std::transform(twice, twice + count, rows.Row(i), term, std::multiplies<>());
      sums[i] = Dot(once, rows.Row(i), count);
      for (int j = 0; j <= i; ++j)
      {
        products(i, j) += Dot(term, rows.Row(j), count);
      }
    }
    return products.ldlt().solve(sums);
  }

  /** Sets how the field acts on a phase: between alike on all, as stray light does, and in proportion to how much
   *  brighter it is than the darkest, as uneven lighting does. */
  static void
  FitResponse(const Lattice & rows, float darkest, Shading & shading)
  {
    double even = 1e-30; // The normal equations of the two kinds.
    double mixed = 0;
    double graded = 1e-30;
    double evenSum = 0;
    double gradedSum = 0;
    for (Index i = 0; i < rows.Count(); ++i)
    {
      const double field = rows.Row(Field)[i];
      const double weighted = rows.Weights()[i] * field;
      const double above = rows.Row(Centre)[i] - darkest;
      even += weighted * field;
      mixed += weighted * field * above;
      graded += weighted * field * above * above;
      evenSum += weighted * rows.Row(Residual)[i];
      gradedSum += weighted * rows.Row(Residual)[i] * above;
    }
    const double determinant = even * graded - mixed * mixed;
    double       slope = determinant > 1e-6 * even * graded ? (gradedSum * even - evenSum * mixed) / determinant : 0;
    slope = std::clamp(slope, 0.0, std::max(gradedSum / graded, 0.0));
    shading.slope = static_cast<float>(slope);
    shading.offset = static_cast<float>((evenSum - slope * mixed) / even - slope * darkest);
  }

  void
  FitChannel(int k, int terms)
  {
    const Clusters & phases = m_Phases.clusters;
    const Index      count = m_Seen->Count();
    const auto       centreOf = [&](int c) { return phases.centres[c * m_Seen->Components() + k]; };
    const float *    seen = m_Seen->Row(k);
    float *          corrected = m_Points.blocks[0].Row(k);
    Shading &        shading = m_Shading[k];

    // A quiet phase says most about the field, and a point far from its centre, as on a border, says little.
    Lattice rows(m_Seen->Sites(), RowCount);
    float * weights = rows.Weights();
    float * centres = rows.Row(Centre);
    float * residuals = rows.Row(Residual);
    float * responses = rows.Row(Response);
    SpreadOverMembers(centreOf, centres);
    SpreadOverMembers([&](int c) { return phases.gamma[c] + static_cast<float>(1e-4 * m_Variance); }, weights);
    for (Index i = 0; i < count; ++i)
    {
      weights[i] = 1 / (weights[i] + (corrected[i] - centres[i]) * (corrected[i] - centres[i]));
    }
    std::transform(seen, seen + count, centres, residuals, std::minus<>());
    std::transform(centres, centres + count, responses, [offset = shading.offset, slope = shading.slope](float centre) {
      return offset + slope * centre;
    });

    const Eigen::VectorXd factors = SolveField(residuals, responses, weights, terms);
    shading = {};
    for (int j = 0; j < terms; ++j)
    {
      const auto & [x, y, z] = m_Terms->powers[j];
      shading.field[z][y][x] = static_cast<float>(factors[j]);
      shading.field[0][0][0] -= shading.field[z][y][x] * m_Terms->means[j];
      AddRow(shading.field[z][y][x], m_Terms->rows.Row(j), count, rows.Row(Field));
    }
    FitResponse(rows, *std::min_element(centres, centres + count), shading);
    shading.Remove(seen, rows.Row(Field), count, corrected);
  }

  enum Row
  {
    Centre,
    Residual,
    Response,
    Field,
    RowCount
  };

  const Lattice *      m_Seen;
  const Terms *        m_Terms;
  PointSet             m_Points;
  std::vector<Shading> m_Shading;
  Partition            m_Phases;
  double               m_Variance = 0;
  double               m_Scatter = 1;
};
} // namespace

Shading::Polynomials
Shading::Legendre(Index position, Index length)
{
  const auto  t = static_cast<float>(static_cast<double>(2 * position + 1 - length) / static_cast<double>(length));
  const float t2 = t * t;
  return { 1, t, 1.5F * t2 - 0.5F, (2.5F * t2 - 1.5F) * t, (4.375F * t2 - 3.75F) * t2 + 0.375F };
}

Shading::Polynomials
Shading::InRow(Index y, Index z, const Vec3 & imageSize) const
{
  const Polynomials alongY = Legendre(y, imageSize[1]);
  const Polynomials alongZ = Legendre(z, imageSize[2]);
  Polynomials       factors{};
  for (int k = 0; k <= (imageSize[2] > 1 ? Degree : 0); ++k)
  {
    for (int j = 0; j + k <= Degree; ++j)
    {
      for (int i = 0; i <= Degree; ++i)
      {
        factors[i] += field[k][j][i] * (alongZ[k] * alongY[j]);
      }
    }
  }
  return factors;
}

float
Shading::At(const Vec3 & position, const Vec3 & imageSize) const
{
  const Polynomials factors = InRow(position[1], position[2], imageSize);
  return std::inner_product(factors.begin(), factors.end(), Legendre(position[0], imageSize[0]).begin(), 0.0F);
}

void
Shading::Remove(const float * seen, const float * heights, Index count, float * values) const
{
  std::transform(seen, seen + count, heights, values, [even = offset, graded = slope](float value, float height) {
    const float gain = 1 + graded * height;
    return (value - even * height) / (gain > LeastGain ? gain : LeastGain);
  });
}

std::vector<Shading>
FitShading(const PhaseSample & sample, const FeatureGrid & grid, int clusters, int threads)
{
  if (static_cast<Index>(sample.positions.size()) < LeastPointsPerTerm * clusters)
  {
    return {};
  }
  const PointSet & seen = sample.At(ShadingSmoothing(grid)).points;
  const Terms      terms(sample);

  // Shading that is stronger than the contrast hides the phases, so two of the starts first flatten the whole image.
  constexpr std::array  firstDegrees{ 0, 1, Shading::Degree };
  std::vector<Estimate> estimates(firstDegrees.size(), Estimate(seen, terms));
  double                unshaded = 0;
  ParallelFor(firstDegrees.size(), threads, [&](Index i, int) {
    if (firstDegrees[i] > 0)
    {
      estimates[i].StartPhases(1);
      estimates[i].Improve(firstDegrees[i]);
    }
    estimates[i].StartPhases(clusters);
    if (firstDegrees[i] == 0)
    {
      unshaded = estimates[i].Scatter();
    }
    for (int round = 0; round < TrialRounds; ++round)
    {
      estimates[i].Improve(std::max(firstDegrees[i], 2));
    }
  });
  Estimate & best =
    *std::min_element(estimates.begin(), estimates.end(), [](auto & a, auto & b) { return a.Scatter() < b.Scatter(); });
  for (int round = 0; round < MostRounds; ++round)
  {
    const double before = best.Scatter();
    best.Improve(Shading::Degree);
    if (best.Scatter() > (1 - LeastProgress) * before)
    {
      break;
    }
  }
  return best.Scatter() < (1 - LeastProgress) * unshaded ? best.Result() : std::vector<Shading>();
}
} // namespace stackseg
