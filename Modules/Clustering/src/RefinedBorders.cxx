// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "RefinedBorders.h"

#include "stackseg/Convolution.h"

#include <cmath>
#include <limits>

namespace stackseg
{
namespace
{
/** Gaussians' sigmas, in cells: of the features, of the superpixels' clusters, and of the grains' first choices. */
constexpr double FeatureSigma = 0.2;
constexpr double ClusterSigma = 0.5;
constexpr double ChoiceSigma = 0.35;

/** What the agreement of all grains around is worth, where features on one centre rather than the other are worth 1. */
constexpr float AgreementWeight = 1;

/** A grain is an outlier if its squared distance to each centre is this many times that between the centres. */
constexpr float OutlierDistance = 2;

/** A first choice that leads by this much is certain. */
constexpr float ClearLead = 0.25F;

constexpr float Excluded = -std::numeric_limits<float>::max();

Vec3
TileSize(const SuperpixelGrid & grid)
{
  return grid.dimensions == 3 ? Vec3{ 32, 16, 16 } : Vec3{ 64, 32, 1 };
}

/** A Gaussian that reaches `shortBy` grains less than a cell. It needn't sum to one. */
SeparableKernel
KernelWithinCell(const SuperpixelGrid & grid, double sigma, Index shortBy)
{
  SeparableKernel kernel;
  for (int axis = 0; axis < 3; ++axis)
  {
    if (grid.side[axis] > 1)
    {
      kernel[axis] = GaussianKernel(sigma * static_cast<double>(grid.side[axis]));
      kernel[axis].weights.resize(std::min(kernel[axis].Radius(), grid.side[axis] - shortBy) + 1);
    }
  }
  return kernel;
}

/** The grain whose centre a voxel has last passed, and how far it is on the way to the next. */
std::pair<Index, float>
BetweenCentres(Index voxel, Index grain)
{
  const Index twice = 2 * voxel + 1 + grain;
  return { twice / (2 * grain) - 1, static_cast<float>(twice % (2 * grain)) / static_cast<float>(2 * grain) };
}
} // namespace

/** Chooses anew for the grains of one box. */
class RefinedBorders::Tile
{
public:
  Tile(const Lattice &                   features,
       const std::vector<std::int32_t> & owners,
       const std::vector<std::uint8_t> & clusters,
       const ClusterModel &              model,
       RefinedBorders &                  result)
    : m_Features(features)
    , m_Owners(owners)
    , m_Clusters(clusters)
    , m_Centres(model.clusters.centres)
    , m_Wide(KernelWithinCell(model.superpixels, ClusterSigma, 0))
    , m_Narrow(KernelWithinCell(model.superpixels, ChoiceSigma, 1))
    , m_Result(result)
  {}

  void
  Refine(const Box & box, Arena & scratch)
  {
    const Arena::Scope             scope(scratch);
    const Box                      inner = Grow(box, RadiusOf(m_Narrow));
    const Box                      outer = Grow(inner, RadiusOf(m_Wide));
    std::array<Plane, MaxClusters> members{};
    ForEachPresent(outer, [&](const Vec3 & at, Index i) {
      Plane & plane = members[ClusterOf(i)];
      if (!plane.data)
      {
        plane = scratch.TakePlane(outer);
        Fill(plane, outer, 0);
      }
      Value(plane, at) = m_Features.Weights()[i];
    });
    for (int c = 0; c < MaxClusters; ++c)
    {
      if (members[c].data)
      {
        m_Options.push_back({ c, members[c], scratch.TakePlane(inner), scratch.TakePlane(box) });
      }
    }
    if (m_Options.size() < 2)
    {
      return;
    }
    for (const Option & option : m_Options)
    {
      Correlate(option.members, m_Wide, inner, option.nearby, scratch);
    }
    ForEachPresent(inner, [&](const Vec3 & at, Index i) { ChooseSoftly(at, i); });
    for (const Option & option : m_Options)
    {
      Correlate(option.members, m_Narrow, box, option.chosen, scratch);
    }
    ForEachPresent(box, [&](const Vec3 & at, Index i) { Choose(at, i); });
  }

private:
  /** A cluster that occurs around the box. */
  struct Option
  {
    int   cluster;
    Plane members;
    Plane nearby; // How much of it the superpixels around have.
    Plane chosen; // How much the grains around chose it at first.
    float score = 0;
  };

  static float &
  Value(const Plane & plane, const Vec3 & at)
  {
    return *plane.At(at[0], at[1], at[2]);
  }

  int
  ClusterOf(Index grain) const
  {
    return m_Clusters[m_Owners[grain]];
  }

  template <typename TVisit>
  void
  ForEachPresent(const Box & box, const TVisit & visit) const
  {
    const Box known = Intersect(box, m_Features.Sites());
    ForEachRow(known, [&](Index y, Index z) {
      for (Index x = known.lo[0], i = m_Features.IndexOf({ x, y, z }); x < known.hi[0]; ++x, ++i)
      {
        if (m_Features.Weights()[i] > 0)
        {
          visit(Vec3{ x, y, z }, i);
        }
      }
    });
  }

  /** The best and the next best option by some measure. */
  template <typename TMeasure>
  std::pair<const Option *, const Option *>
  BestTwo(const TMeasure & measure) const
  {
    const Option * best = &m_Options[0];
    const Option * next = nullptr;
    for (auto option = m_Options.begin() + 1; option != m_Options.end(); ++option)
    {
      if (measure(*option) > measure(*best))
      {
        next = best;
        best = &*option;
      }
      else if (!next || measure(*option) > measure(*next))
      {
        next = &*option;
      }
    }
    return { best, next };
  }

  /** Sets the options' scores, unless only one cluster is nearby, or the grain is an outlier, which keeps its
   *  superpixel and so its low typicality. */
  bool
  Score(const Vec3 & at, Index grain, Plane Option::* agreement)
  {
    const auto [most, second] = BestTwo([&](const Option & option) { return Value(option.nearby, at); });
    if (Value(second->nearby, at) == 0)
    {
      return false;
    }
    const int axes = m_Features.Components();
    float     contrast = 1e-12F;
    float     total = 1e-12F;
    for (int k = 0; k < axes; ++k)
    {
      const float difference = m_Centres[most->cluster * axes + k] - m_Centres[second->cluster * axes + k];
      contrast += difference * difference;
    }
    for (const Option & option : m_Options)
    {
      total += Value(option.*agreement, at);
    }
    bool resembles = false;
    for (Option & option : m_Options)
    {
      float distance = 0;
      for (int k = 0; k < axes; ++k)
      {
        const float difference = m_Features.Row(k)[grain] - m_Centres[option.cluster * axes + k];
        distance += difference * difference;
      }
      const float score = AgreementWeight * Value(option.*agreement, at) / total - std::min(distance / contrast, 1e30F);
      option.score = Value(option.nearby, at) > 0 ? score : Excluded;
      resembles |= option.score != Excluded && distance < OutlierDistance * contrast;
    }
    return resembles;
  }

  void
  ChooseSoftly(const Vec3 & at, Index grain)
  {
    if (!Score(at, grain, &Option::nearby))
    {
      return;
    }
    const float best = BestTwo(std::mem_fn(&Option::score)).first->score;
    float       total = 0;
    for (Option & option : m_Options)
    {
      total += option.score = std::max(ClearLead + (option.score - best), 0.0F);
    }
    for (const Option & option : m_Options)
    {
      Value(option.members, at) = m_Features.Weights()[grain] * option.score / total;
    }
  }

  void
  Choose(const Vec3 & at, Index grain)
  {
    if (!Score(at, grain, &Option::chosen))
    {
      return;
    }
    const auto [best, next] = BestTwo(std::mem_fn(&Option::score));
    const int cluster = best->cluster;
    m_Result.m_Leads[grain] = std::clamp(best->score - next->score, 1e-6F, 1.0F);
    m_Result.m_Clusters[grain] = static_cast<std::uint8_t>(cluster);
    if (cluster == ClusterOf(grain))
    {
      return;
    }
    Index least = std::numeric_limits<Index>::max();
    ForEachPresent(Grow({ at, { at[0] + 1, at[1] + 1, at[2] + 1 } }, RadiusOf(m_Wide)),
                   [&](const Vec3 & other, Index i) {
                     const auto squared = [&](int axis) { return (other[axis] - at[axis]) * (other[axis] - at[axis]); };
                     const Index distance = squared(0) + squared(1) + squared(2);
                     if (distance < least && ClusterOf(i) == cluster)
                     {
                       least = distance;
                       m_Result.m_Owners[grain] = m_Owners[i];
                     }
                   });
  }

  const Lattice &                   m_Features;
  const std::vector<std::int32_t> & m_Owners;
  const std::vector<std::uint8_t> & m_Clusters;
  const std::vector<float> &        m_Centres;
  SeparableKernel                   m_Wide;
  SeparableKernel                   m_Narrow;
  RefinedBorders &                  m_Result;
  std::vector<Option>               m_Options;
};

RefinedBorders::RefinedBorders(const Lattice &                   grains,
                               const std::vector<std::int32_t> & owners,
                               const std::vector<std::uint8_t> & clusters,
                               const ClusterModel &              model,
                               int                               threads)
  : m_Grains(grains)
  , m_Grain(model.superpixels.grain)
  , m_Owners(owners)
  , m_Clusters(owners.size())
  , m_Leads(owners.size())
{
  std::transform(owners.begin(), owners.end(), m_Clusters.begin(), [&](std::int32_t owner) { return clusters[owner]; });
  std::transform(grains.Weights(), grains.Weights() + grains.Count(), m_Leads.begin(), [](float weight) {
    return weight > 0 ? 1.0F : 0.0F;
  });
  const Lattice          features = SmoothGrains(grains, model.superpixels, threads, FeatureSigma);
  const std::vector<Box> tiles = Split(grains.Sites(), TileSize(model.superpixels));
  std::vector<Arena>     arenas(threads);
  ParallelFor(static_cast<Index>(tiles.size()), threads, [&](Index i, int worker) {
    Tile(features, owners, clusters, model, *this).Refine(tiles[i], arenas[worker]);
  });
}

Index
RefinedBorders::ScratchBytes(const ClusterModel & model)
{
  const Vec3 side = model.superpixels.side;
  const Box  outer =
    Grow(Box::OfSize(TileSize(model.superpixels)), { 2 * side[0] - 1, 2 * side[1] - 1, 2 * side[2] - 2 });
  return (2 * model.channels + 2) * static_cast<Index>(Arena::PlaneBytes(outer));
}

void
RefinedBorders::RefineRow(const Vec3 & start, std::vector<std::int32_t> & owners) const
{
  struct Corner
  {
    Index grain;
    float weight;
  };
  const Box & sites = m_Grains.Sites();
  const auto  clamped = [&](Index grain, int axis) { return std::clamp(grain, sites.lo[axis], sites.hi[axis] - 1); };

  // The two or four rows of grains around this one, each by its grain at x = 0.
  std::array<Corner, 4> rows{};
  std::size_t           count = 0;
  const auto [y, alongY] = BetweenCentres(start[1], m_Grain[1]);
  const auto [z, alongZ] = BetweenCentres(start[2], m_Grain[2]);
  for (int corner = 0; corner < 4; ++corner)
  {
    const float weight = (corner % 2 == 0 ? 1 - alongY : alongY) * (corner < 2 ? 1 - alongZ : alongZ);
    if (weight > 0)
    {
      rows[count++] = { m_Grains.IndexOf({ 0, clamped(y + corner % 2, 1), clamped(z + corner / 2, 2) }), weight };
    }
  }

  const Index end = start[0] + static_cast<Index>(owners.size());
  const Index ownRow = m_Grains.IndexOf({ 0, start[1] / m_Grain[1], start[2] / m_Grain[2] });
  for (Index left = BetweenCentres(start[0], m_Grain[0]).first; left * m_Grain[0] + m_Grain[0] / 2 < end; ++left)
  {
    const std::array<Index, 2> columns{ clamped(left, 0), clamped(left + 1, 0) };
    const std::uint8_t         first = m_Clusters[rows[0].grain + columns[0]];
    if (std::all_of(rows.begin(), rows.begin() + count, [&](const Corner & row) {
          return m_Clusters[row.grain + columns[0]] == first && m_Clusters[row.grain + columns[1]] == first;
        }))
    {
      continue;
    }
    const Index from = left * m_Grain[0] + m_Grain[0] / 2;
    for (Index x = std::max(from, start[0]); x < std::min(from + m_Grain[0], end); ++x)
    {
      const float           alongX = BetweenCentres(x, m_Grain[0]).second;
      std::array<Corner, 8> votes{};
      for (std::size_t i = 0; i < 2 * count; ++i)
      {
        const Index grain = rows[i / 2].grain + columns[i % 2];
        votes[i] = { grain, rows[i / 2].weight * (i % 2 == 0 ? 1 - alongX : alongX) * m_Leads[grain] };
      }
      const auto votesFor = [&](Index grain) {
        float sum = 0;
        for (std::size_t i = 0; i < 2 * count; ++i)
        {
          sum += m_Clusters[votes[i].grain] == m_Clusters[grain] ? votes[i].weight : 0;
        }
        return sum;
      };
      Index winner = ownRow + x / m_Grain[0];
      float most = votesFor(winner);
      for (std::size_t i = 0; i < 2 * count; ++i)
      {
        if (votes[i].weight > 0 && m_Clusters[votes[i].grain] != m_Clusters[winner] && votesFor(votes[i].grain) > most)
        {
          winner = votes[i].grain;
          most = votesFor(winner);
        }
      }
      owners[x - start[0]] = m_Owners[winner];
    }
  }
}
} // namespace stackseg
