// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "RegionGraph.h"

#include "stackseg/Error.h"

#include <limits>
#include <queue>
#include <utility>

namespace stackseg
{
namespace
{
/** A neck that is narrower by less than this many pixels may be the grid's doing. */
constexpr float NeckTolerance = 0.5F;

/** Round objects are split at a tenth of the narrowing that long ones need. */
constexpr float MostNeckDiscount = 10;

// The cautious rule's numbers were chosen on held-back halves of training volumes, of serial and of isotropic EM.

/** Each border counts as if it had so many more voxels of this height. */
constexpr float PriorLength = 20;
constexpr float PriorHeight = 0.7F;

/** A small fragment's borders count as weaker by the relief. Those between large cells count as stronger by up to the
 *  weight, and by half of it at this many cubed pixels. */
constexpr float SmallCellRelief = 0.1F;
constexpr float LargeCellWeight = 0.3F;
constexpr float LargeCell = 200000;
} // namespace

RegionGraph::RegionGraph()
  : m_Nodes(1)
  , m_Parents(1)
{}

RegionId
RegionGraph::Add(const Region & region)
{
  if (m_Parents.size() == std::numeric_limits<RegionId>::max())
  {
    throw Error("there are more objects than 32 bits can number. Label the image in parts.");
  }
  m_Nodes.push_back({ region });
  m_Parents.push_back(static_cast<RegionId>(m_Parents.size()));
  return m_Parents.back();
}

void
RegionGraph::Connect(RegionId a, RegionId b, const Border & border, std::int32_t block)
{
  const Edge      edge{ { a, b }, {}, border, block };
  std::uint32_t & slot = m_Index.Find(edge.Key(), m_Edges);
  if (slot == PairIndex::None)
  {
    slot = static_cast<std::uint32_t>(m_Edges.size());
    m_Edges.push_back(edge);
  }
  else
  {
    m_Edges[slot].border.Absorb(border);
  }
}

float
RegionGraph::Strength(const Edge & edge, const JoinRule & rule) const
{
  const Region & a = m_Nodes[edge.sides[0]].region;
  const Region & b = m_Nodes[edge.sides[1]].region;
  const Border & border = edge.border;
  if (rule.isCautious)
  {
    const float smaller = static_cast<float>(std::min(a.size, b.size)) * rule.voxelVolume;
    return (border.height + PriorLength * PriorHeight) / (border.length + PriorLength) +
           LargeCellWeight * smaller / (smaller + LargeCell) - SmallCellRelief;
  }
  const float height = border.height / border.length;
  if (rule.neckWeight == 0)
  {
    return height;
  }
  const auto ballsIn = [&](const Region & region) {
    const float disc = 3.14F * region.radius * region.radius;
    return static_cast<float>(region.size) * rule.voxelVolume /
           (rule.dimensions == 3 ? 1.33F * region.radius * disc : disc);
  };
  const float narrowing = 1 - (border.neck + NeckTolerance) / std::min(a.radius, b.radius);
  if (narrowing < 0) // No neck. A slice that a block's side has cut off still goes with its widest neighbour first.
  {
    return height + narrowing / 1000;
  }
  const float balls = std::max(ballsIn(a), ballsIn(b));
  return height + rule.neckWeight * narrowing / std::clamp(balls * balls, 1.0F, MostNeckDiscount);
}

template <typename TChanged>
void
RegionGraph::Contract(std::uint32_t edge, std::vector<std::uint32_t> & degrees, const TChanged & changed)
{
  auto [kept, gone] = m_Edges[edge].sides;
  if (degrees[kept] < degrees[gone])
  {
    std::swap(kept, gone);
  }
  m_Parents[gone] = kept;
  m_Nodes[kept].region.Absorb(m_Nodes[gone].region);

  // An edge that is gone stays in its other side's list, with `next[0]` leading on through that one.
  const auto remove = [this](std::uint32_t i, int stayingSide) {
    m_Edges[i].next[0] = m_Edges[i].next[stayingSide];
    m_Edges[i].sides = {};
  };
  for (std::uint32_t next = m_Nodes[gone].firstEdge; next != PairIndex::None;)
  {
    const std::uint32_t i = next;
    Edge &              moved = m_Edges[i];
    const int           side = moved.sides[1] == gone;
    const RegionId      neighbour = moved.sides[1 - side];
    next = moved.next[side];
    if (neighbour == 0)
    {
      continue;
    }
    if (neighbour == kept)
    {
      remove(i, 1 - side);
      continue;
    }
    std::uint32_t & slot = m_Index.Find(Edge{ { kept, neighbour }, {}, {}, 0 }.Key(), m_Edges);
    if (slot == PairIndex::None)
    {
      slot = i;
      moved.sides[side] = kept;
      moved.next[side] = std::exchange(m_Nodes[kept].firstEdge, i);
      ++degrees[kept];
    }
    else
    {
      m_Edges[slot].border.Absorb(moved.border);
      m_Edges[slot].block = std::min(m_Edges[slot].block, moved.block);
      remove(i, 1 - side);
    }
    changed(slot);
  }
}

void
RegionGraph::Join(const JoinRule & rule, std::int32_t nextBlock, std::int32_t oldestBlock)
{
  using Candidate = std::pair<float, std::uint32_t>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  const auto isDue = [&](const Edge & edge, float strength) {
    return strength < rule.threshold ||
           std::min(m_Nodes[edge.sides[0]].region.size, m_Nodes[edge.sides[1]].region.size) < rule.minSize;
  };
  const auto offer = [&](std::uint32_t i) {
    if (m_Edges[i].sides[0] == 0)
    {
      return;
    }
    if (const float strength = Strength(m_Edges[i], rule); isDue(m_Edges[i], strength))
    {
      queue.emplace(strength, i);
    }
  };
  std::vector<std::uint32_t> degrees(m_Parents.size());
  for (std::uint32_t i = 0; i < m_Edges.size(); ++i)
  {
    for (int side = 0; side < 2; ++side)
    {
      const RegionId id = m_Edges[i].sides[side];
      m_Edges[i].next[side] = degrees[id]++ == 0 ? PairIndex::None : m_Nodes[id].firstEdge;
      m_Nodes[id].firstEdge = i;
    }
    offer(i);
  }

  std::vector<bool> waits(m_Parents.size());
  const auto        isIncomplete = [&](RegionId id) { return m_Nodes[id].region.lastBlock >= nextBlock; };
  for (bool hasJoined = false; !queue.empty() || (hasJoined && rule.neckWeight > 0);)
  {
    if (queue.empty()) // An object that has grown longer weakens all its necks.
    {
      hasJoined = false;
      for (std::uint32_t i = 0; i < m_Edges.size(); ++i)
      {
        offer(i);
      }
      continue;
    }
    const auto [offered, i] = queue.top();
    queue.pop();
    const auto [a, b] = m_Edges[i].sides;
    if (a == 0)
    {
      continue;
    }
    const float strength = Strength(m_Edges[i], rule);
    const bool  eitherWaits = waits[a] || waits[b];
    if (strength > offered)
    {
      offer(i); // A join has made one of its sides thicker, or the border longer.
    }
    else if (!isDue(m_Edges[i], strength))
    {
      continue;
    }
    else if (isIncomplete(a) || isIncomplete(b) || (eitherWaits && m_Edges[i].block >= oldestBlock))
    {
      waits[a] = waits[b] = true;
    }
    else
    {
      Contract(i, degrees, offer);
      hasJoined = true;
      waits[a] = waits[b] = eitherWaits;
    }
  }

  const auto isFinal = [&](RegionId id) { return id == 0 || (!waits[id] && !isIncomplete(id)); };
  m_Edges.erase(std::remove_if(m_Edges.begin(),
                               m_Edges.end(),
                               [&](const Edge & edge) { return isFinal(edge.sides[0]) || isFinal(edge.sides[1]); }),
                m_Edges.end());
  m_Index.Rebuild(m_Edges);
}

std::vector<RegionId>
RegionGraph::Append(RegionGraph & other)
{
  const RegionId        before = Count();
  std::vector<RegionId> ids(other.m_Parents.size());
  for (RegionId id = 1; id < ids.size(); ++id)
  {
    const RegionId root = other.Root(id);
    ids[id] = ids[root] = ids[root] != 0 ? ids[root] : Add(other[root]) - before;
  }
  for (const Edge & edge : other.m_Edges)
  {
    Connect(before + ids[edge.sides[0]], before + ids[edge.sides[1]], edge.border, edge.block);
  }
  return ids;
}

Index
RegionGraph::Bytes() const
{
  constexpr std::size_t PerNode = sizeof(Node) + 3 * sizeof(RegionId);
  constexpr std::size_t PerEdge = sizeof(Edge) + 24; // With the index and the queue.
  return static_cast<Index>(m_Nodes.size() * PerNode + m_Edges.size() * PerEdge);
}
} // namespace stackseg
