#include "Watershed.h"

#include <numeric>
#include <queue>
#include <unordered_map>
#include <utility>

namespace stackseg
{
namespace
{
/** What two regions share. Probabilities are summed as whole numbers, so that their order doesn't matter. */
struct Border
{
  static constexpr float Unit = 65535;

  Index length = 0;
  Index sum = 0;

  float
  Mean() const
  {
    return static_cast<float>(static_cast<double>(sum) / static_cast<double>(length) / Unit);
  }
};

/** The two sides of a border, the lower id in the high half. */
using Sides = std::uint64_t;

Sides
SidesOf(RegionId a, RegionId b)
{
  return Sides{ std::min(a, b) } << 32 | std::max(a, b);
}

class RegionGraph
{
public:
  RegionGraph(const Plane & probability, const RegionMap & basins)
    : m_Neighbours(basins.count + 1)
    , m_Sizes(basins.count + 1)
    , m_Parents(basins.count + 1)
  {
    std::iota(m_Parents.begin(), m_Parents.end(), 0);
    m_Borders.reserve(std::size_t{ 4 } * basins.count);
    const Vec3 size = probability.box.Size();
    const Vec3 strides{ 1, size[0], size[0] * size[1] };
    ForEachRow(probability.box, [&](Index y, Index z) {
      const RegionId * ids = &basins.ids[y * strides[1] + z * strides[2]];
      const float *    p = probability.At(0, y, z);
      const Vec3       counts{ size[0] - 1, y + 1 < size[1] ? size[0] : 0, z + 1 < size[2] ? size[0] : 0 };
      for (int axis = 0; axis < 3; ++axis)
      {
        for (Index x = 0; x < counts[axis]; ++x)
        {
          if (const RegionId next = ids[x + strides[axis]]; next != ids[x])
          {
            const float height = std::max(p[x], p[x + probability.Stride(axis)]);
            Extend(ids[x], next, { 1, static_cast<Index>(height * Border::Unit) });
          }
        }
      }
      for (Index start = 0, end = 0; start < size[0]; start = end)
      {
        end = std::find_if(ids + start, ids + size[0], [&](RegionId id) { return id != ids[start]; }) - ids;
        m_Sizes[ids[start]] += std::count_if(p + start, p + end, [](float value) { return value <= MembraneLevel; });
      }
    });
  }

  /** Joins the two sides of the weakest border that is below the threshold or bounds a small region, until there is
   *  none. */
  void
  JoinAll(double threshold, Index minSize)
  {
    using Candidate = std::pair<float, Sides>;
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
    const auto                                                             isDue = [&](float mean, Sides sides) {
      return mean < threshold || std::min(m_Sizes[sides >> 32], m_Sizes[static_cast<RegionId>(sides)]) < minSize;
    };
    const auto offer = [&](Sides sides, const Border & border) {
      if (isDue(border.Mean(), sides))
      {
        queue.emplace(border.Mean(), sides);
      }
    };
    for (const auto & [sides, border] : m_Borders)
    {
      offer(sides, border);
    }
    while (!queue.empty())
    {
      const auto [mean, sides] = queue.top();
      queue.pop();
      const auto shared = m_Borders.find(sides);
      if (shared == m_Borders.end() || shared->second.Mean() != mean || !isDue(mean, sides))
      {
        continue; // An earlier join changed this border, and offered it anew.
      }
      m_Borders.erase(shared);
      auto kept = static_cast<RegionId>(sides >> 32);
      auto gone = static_cast<RegionId>(sides);
      if (m_Neighbours[kept].size() < m_Neighbours[gone].size())
      {
        std::swap(kept, gone);
      }
      m_Parents[gone] = kept;
      m_Sizes[kept] += m_Sizes[gone];
      for (const RegionId neighbour : std::exchange(m_Neighbours[gone], {}))
      {
        if (const auto border = m_Borders.extract(SidesOf(gone, neighbour)))
        {
          offer(SidesOf(kept, neighbour), Extend(kept, neighbour, border.mapped()));
        }
      }
    }
  }

  void
  Renumber(RegionMap & basins)
  {
    std::vector<RegionId> cells(m_Parents.size());
    basins.count = 0;
    for (RegionId basin = 1; basin < cells.size(); ++basin)
    {
      RegionId & cell = cells[FindRoot(m_Parents, basin)];
      cells[basin] = cell = cell == 0 ? ++basins.count : cell;
    }
    std::transform(basins.ids, basins.ids + basins.voxels, basins.ids, [&](RegionId id) { return cells[id]; });
  }

private:
  const Border &
  Extend(RegionId a, RegionId b, const Border & more)
  {
    Border & border = m_Borders[SidesOf(a, b)];
    if (border.length == 0)
    {
      m_Neighbours[a].push_back(b);
      m_Neighbours[b].push_back(a);
    }
    border.length += more.length;
    border.sum += more.sum;
    return border;
  }

  std::unordered_map<Sides, Border>  m_Borders;
  std::vector<std::vector<RegionId>> m_Neighbours; // With those that have since been joined to others.
  std::vector<Index>                 m_Sizes;      // Without membranes, so that a thick one holds no cells.
  std::vector<RegionId>              m_Parents;
};
} // namespace

void
JoinBasins(const Plane & probability, const CellOptions & options, RegionMap & basins)
{
  RegionGraph graph(probability, basins);
  graph.JoinAll(options.threshold, options.minSize);
  graph.Renumber(basins);
}
} // namespace stackseg
