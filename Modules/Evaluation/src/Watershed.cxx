#include "Watershed.h"

#include "stackseg/Convolution.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr float Far = std::numeric_limits<float>::infinity();

/** How far the relief falls with each pixel of distance. */
constexpr float Slope = 0.02F;

Vec3
MarginOf(const FeatureGrid & grid, double smoothing)
{
  return RadiusOf(GaussianKernel(smoothing, grid));
}

/** `relief` has a margin of infinite height. */
void
BuildRelief(const Plane &       probability,
            const FeatureGrid & grid,
            double              smoothing,
            const Plane &       relief,
            Arena &             scratch)
{
  const Arena::Scope scope(scratch);
  const Box &        box = probability.box;
  const Index        width = box.Size(0);
  const Plane        rough = scratch.TakePlane(Grow(box, MarginOf(grid, smoothing)));
  {
    const Arena::Scope distanceScope(scratch);
    float * const      distances = scratch.Take(box.Count());
    const auto         distanceRow = [&](Index y, Index z) { return distances + (z * box.Size(1) + y) * width; };
    ForEachRow(box, [&](Index y, Index z) {
      const float * p = probability.At(0, y, z);
      std::transform(p, p + width, distanceRow(y, z), [](float value) { return value > MembraneLevel ? 0 : Far; });
    });
    SquaredDistances(distances, box.Size(), grid.step);
    ForEachRow(box, [&](Index y, Index z) {
      const float * p = probability.At(0, y, z);
      std::transform(p, p + width, distanceRow(y, z), rough.At(0, y, z), [](float value, float squared) {
        return value - Slope * std::sqrt(squared == Far ? 0 : squared);
      });
    });
  }
  MirrorMargins(rough, box.Size());
  Fill(relief, relief.box, Far);
  Correlate(rough, GaussianKernel(smoothing, grid), box, relief, scratch);
  ForEachRow(box, [&](Index y, Index z) { *relief.At(width, y, z) = Far; }); // Whole vectors were written.
}
} // namespace

Index
BasinScratchBytes(const Box & box, const FeatureGrid & grid, double smoothing)
{
  // The relief, its rough form, and a plane for each pass of the smoothing but the last.
  return static_cast<Index>((grid.dimensions + 1) * Arena::PlaneBytes(Grow(box, MarginOf(grid, smoothing))));
}

Partition
FindBasins(const Plane & probability, const FeatureGrid & grid, double smoothing, Arena & scratch)
{
  const Box & box = probability.box;
  const Index width = box.Size(0);
  const Index area = width * box.Size(1);
  const Plane relief = scratch.TakePlane(Grow(box, { 1, 1, grid.dimensions == 3 ? 1 : 0 }));
  BuildRelief(probability, grid, smoothing, relief, scratch);

  // Each voxel drains to its lowest neighbour. Of equals the earliest wins, so level ground drains too, and never in a
  // circle.
  std::vector<RegionId> drains(box.Count());
  const Index           across = grid.dimensions == 3 ? relief.sectionStride : 0;
  const auto            down = static_cast<RegionId>(width);
  const auto            deeper = static_cast<RegionId>(grid.dimensions == 3 ? area : 0);
  ForEachRow(box, [&](Index y, Index z) {
    const float * row = relief.At(0, y, z);
    const auto    first = static_cast<RegionId>(z * area + y * width);
    RegionId *    out = &drains[first];
    for (Index x = 0, stride = relief.rowStride; x < width; ++x)
    {
      const RegionId here = first + static_cast<RegionId>(x);
      float          lowest = row[x];
      RegionId       drain = here;
      const auto     consider = [&](float height, RegionId voxel, bool isEarlier) {
        drain = (isEarlier ? height <= lowest : height < lowest) ? voxel : drain;
        lowest = std::min(lowest, height);
      };
      consider(row[x - across], here - deeper, true);
      consider(row[x - stride], here - down, true);
      consider(row[x - 1], here - 1, true);
      consider(row[x + 1], here + 1, false);
      consider(row[x + stride], here + down, false);
      consider(row[x + across], here + deeper, false);
      out[x] = drain;
    }
  });

  Partition basins{ std::vector<RegionId>(box.Count()), 0 };
  for (RegionId i = 0; i < drains.size(); ++i)
  {
    const RegionId known = basins.ids[drains[i]];
    RegionId &     id = basins.ids[known != 0 ? drains[i] : FindRoot(drains, i)];
    basins.ids[i] = id = id == 0 ? ++basins.count : id;
  }
  return basins;
}
} // namespace stackseg
