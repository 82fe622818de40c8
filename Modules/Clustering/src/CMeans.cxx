// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/CMeans.h"

#include "LatticeKernels.h"
#include "stackseg/Error.h"

#include <cmath>
#include <limits>

namespace stackseg
{
namespace
{
/** Points are standardised, so this is far below any real spread, and above rounding. */
constexpr double LeastGamma = 1e-8;

bool
IsPossibilistic(ClusterMethod method)
{
  return method == ClusterMethod::PFLICM || method == ClusterMethod::PFCM;
}

bool
IsSpatial(ClusterMethod method)
{
  return method == ClusterMethod::PFLICM || method == ClusterMethod::FLICM;
}

/** The updates, for one block of points. */
class Block
{
public:
  Block(const Lattice & points, const NeighbourGraph & graph, const CMeansSettings & settings, int clusters)
    : m_Points(points)
    , m_Settings(settings)
    , m_Typicality(points.Sites(), clusters)
    , m_Rows{ m_Typicality, m_Typicality, m_Typicality, m_Typicality }
  {
    for (std::size_t i = 0; IsSpatial(settings.method) && i < graph.edges.size(); ++i)
    {
      m_Links.push_back({ points.Step(graph.edges[i].offset), static_cast<float>(1 / (graph.edges[i].distance + 1)) });
    }
  }

  void
  MeasureDistances(const std::vector<float> & centres)
  {
    SquaredDistances(m_Points, centres, m_Rows.distance);
  }

  /** G needs earlier memberships, so the first update goes without. */
  MembershipChange
  UpdateMemberships(bool first)
  {
    return m_Settings.method == ClusterMethod::KMeans
             ? UpdateCrispMemberships(m_Points, m_Rows)
             : stackseg::UpdateMemberships(
                 m_Points, first ? std::vector<Link>() : m_Links, static_cast<float>(m_Settings.m), m_Rows);
  }

  void
  UpdateTypicalities(int cluster, double gamma)
  {
    const auto scale = static_cast<float>(m_Settings.b / gamma);
    ComputeTypicalities(
      m_Points, m_Rows.distance.Row(cluster), scale, static_cast<float>(m_Settings.q), m_Typicality.Row(cluster));
  }

  void
  AddTypicalPull(int cluster)
  {
    const auto share = static_cast<float>(m_Settings.b / m_Settings.a);
    stackseg::AddTypicalPull(
      m_Typicality.Row(cluster), m_Points.Count(), share, static_cast<float>(m_Settings.q), m_Rows.pull.Row(cluster));
  }

  /** Component -1 gives the total pull. */
  double
  PulledSum(int cluster, int component) const
  {
    return Dot(m_Rows.pull.Row(cluster), m_Points.Row(component), m_Points.Count());
  }

  double
  PulledDistance(int cluster) const
  {
    return Dot(m_Rows.pull.Row(cluster), m_Rows.distance.Row(cluster), m_Points.Count());
  }

  Assignment
  Finish(const std::vector<float> & gamma)
  {
    for (std::size_t c = 0; c < gamma.size(); ++c)
    {
      UpdateTypicalities(static_cast<int>(c), gamma[c]);
    }
    return { std::move(m_Rows.membership), std::move(m_Typicality) };
  }

private:
  const Lattice &        m_Points;
  const CMeansSettings & m_Settings;
  std::vector<Link>      m_Links;
  Lattice                m_Typicality;
  CMeansRows             m_Rows;
};

template <typename TTerm>
double
SumOver(const std::vector<Block> & blocks, const TTerm & term)
{
  double sum = 0;
  for (const Block & block : blocks)
  {
    sum += term(block);
  }
  return sum;
}

void
RequireWithin(const char * name, double value, bool inRange, const char * range)
{
  if (!inRange)
  {
    throw UsageError(name, Text(" must be ", range, ", not ", value, "."));
  }
}
} // namespace

const std::vector<std::string> &
ClusterMethodNames()
{
  static const std::vector<std::string> names{ "pflicm", "flicm", "pfcm", "fcm", "kmeans" };
  return names;
}

std::ostream &
operator<<(std::ostream & stream, ClusterMethod method)
{
  return stream << ClusterMethodNames()[static_cast<int>(method)];
}

void
CMeansSettings::Validate() const
{
  RequireWithin("the membership weight a", a, a >= 1e-3 && a <= 1e6, "from 0.001 to 1000000");
  RequireWithin("the typicality weight b", b, b >= 0 && b <= 1e6, "from 0 to 1000000");
  RequireWithin("the membership exponent m", m, static_cast<float>(m) > 1 && m <= 8, "above 1 and at most 8");
  RequireWithin("the typicality exponent q", q, static_cast<float>(q) > 1 && q <= 8, "above 1 and at most 8");
  RequireWithin("the tolerance", tolerance, tolerance >= 0 && tolerance < 1, "at least 0 and below 1");
  RequireWithin("the number of iterations", maxIterations, maxIterations >= 1, "at least 1");
  RequireWithin("the number of starts", starts, starts >= 1 && starts <= 1000, "from 1 to 1000");
}

NeighbourGraph
NeighbourGraph::Window(int radius, int dimensions, const std::array<double, 3> & spacing)
{
  NeighbourGraph graph{ { radius, radius, dimensions == 3 ? radius : 0 }, {} };
  const double   unit = *std::min_element(spacing.begin(), spacing.begin() + dimensions);
  ForEachSite(Grow(Box::OfSize({ 1, 1, 1 }), graph.radius), [&](const Vec3 & offset) {
    if (offset != Vec3{})
    {
      graph.edges.push_back(
        { offset, std::hypot(offset[0] * spacing[0], offset[1] * spacing[1], offset[2] * spacing[2]) / unit });
    }
  });
  return graph;
}

Index
PointSet::Count() const
{
  double count = 0;
  for (const Lattice & block : blocks)
  {
    count += Dot(block.Weights(), block.Weights(), block.Count());
  }
  return static_cast<Index>(count);
}

Partition
RunCMeans(const PointSet & points, std::vector<float> centres, const CMeansSettings & settings)
{
  const int          dimensions = points.Dimensions();
  const int          count = static_cast<int>(centres.size()) / dimensions;
  std::vector<float> gamma(count);
  std::vector<Block> blocks;
  blocks.reserve(points.blocks.size());
  for (const Lattice & block : points.blocks)
  {
    blocks.emplace_back(block, points.graph, settings, count);
  }

  Partition result;
  for (;;)
  {
    double change = 0;
    result.objective = 0;
    for (Block & block : blocks)
    {
      block.MeasureDistances(centres);
      const MembershipChange update = block.UpdateMemberships(result.iterations == 0); // Equations 3 and 5
      change = std::max(change, update.largest);
      result.objective += update.objective;
    }
    result.converged = ++result.iterations > 1 && change <= settings.tolerance;
    const bool last = result.converged || result.iterations >= settings.maxIterations;
    for (int c = 0; c < count; ++c)
    {
      const auto sum = [&](int k) {
        return SumOver(blocks, [&](const Block & block) { return block.PulledSum(c, k); });
      };
      const double spread = SumOver(blocks, [&](const Block & block) { return block.PulledDistance(c); });
      gamma[c] = static_cast<float>(std::max(spread / std::max(sum(-1), 1e-30), LeastGamma));
      for (std::size_t i = 0; !last && IsPossibilistic(settings.method) && i < blocks.size(); ++i)
      {
        blocks[i].UpdateTypicalities(c, gamma[c]); // Equation 6
        blocks[i].AddTypicalPull(c);
      }
      const double pull = sum(-1);
      for (int k = 0; !last && pull > 0 && k < dimensions; ++k)
      {
        centres[c * dimensions + k] = static_cast<float>(sum(k) / pull); // Equation 4
      }
    }
    if (last)
    {
      break;
    }
  }

  for (Block & block : blocks)
  {
    result.blocks.push_back(block.Finish(gamma));
  }
  result.clusters = { settings, std::move(centres), std::move(gamma) };
  return result;
}

Assignment
Assign(const Lattice & points, const NeighbourGraph & graph, const Clusters & clusters, int sweeps)
{
  Block block(points, graph, clusters.settings, clusters.Count());
  block.MeasureDistances(clusters.centres);
  for (int sweep = 0; sweep <= (IsSpatial(clusters.settings.method) ? sweeps : 0); ++sweep)
  {
    block.UpdateMemberships(sweep == 0);
  }
  return block.Finish(clusters.gamma);
}

Lattice
PullOf(const Assignment & assignment, const CMeansSettings & settings)
{
  Lattice pull(assignment.membership.Sites(), assignment.membership.Components());
  for (int c = 0; c < pull.Components(); ++c)
  {
    AddTypicalPull(assignment.membership.Row(c), pull.Count(), 1, static_cast<float>(settings.m), pull.Row(c));
    if (IsPossibilistic(settings.method))
    {
      AddTypicalPull(assignment.typicality.Row(c),
                     pull.Count(),
                     static_cast<float>(settings.b / settings.a),
                     static_cast<float>(settings.q),
                     pull.Row(c));
    }
  }
  return pull;
}
} // namespace stackseg
