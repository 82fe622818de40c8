#include "Watershed.h"

#include "stackseg/Convolution.h"
#include "stackseg/Parallel.h"

#include <cmath>
#include <utility>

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

/** Smoothing goes by bands, so that its passes need little memory. */
Vec3
BandOf(const Box & box)
{
  return { box.Size(0), std::min<Index>(box.Size(1), 128), 1 };
}

/** Calls visit(y, z) for each row, on several threads. */
template <typename TVisit>
void
ShareRows(const Box & box, int threads, const TVisit & visit)
{
  const std::vector<Box> bands = Split(box, BandOf(box));
  ParallelFor(static_cast<Index>(bands.size()), threads, [&](Index i, int) { ForEachRow(bands[i], visit); });
}

/** Replaces the voxel that each drains to by the id of the basin where it ends. */
RegionMap
NumberBasins(RegionId * drains, Index voxels)
{
  constexpr RegionId Numbered = RegionId{ 1 } << 31;
  static_assert(MaxRegionVoxels < Numbered);
  RegionMap basins{ drains, voxels, 0 };
  for (RegionId i = 0; i < voxels; ++i)
  {
    RegionId end = i;
    while (drains[end] < Numbered && drains[end] != end)
    {
      end = drains[end];
    }
    drains[end] = drains[end] == end ? Numbered + ++basins.count : drains[end];
    for (RegionId at = i; at != end;)
    {
      at = std::exchange(drains[at], drains[end]);
    }
  }
  std::transform(drains, drains + voxels, drains, [](RegionId id) { return id - Numbered; });
  return basins;
}

/** `relief` has a margin of infinite height. */
void
BuildRelief(const Plane &       probability,
            const FeatureGrid & grid,
            double              smoothing,
            const Plane &       relief,
            int                 threads,
            Arena &             scratch)
{
  const Arena::Scope scope(scratch);
  const Box &        box = probability.box;
  const Index        width = box.Size(0);
  const Plane        rough = scratch.TakePlane(Grow(box, MarginOf(grid, smoothing)));
  float * const      distances = relief.data; // It is not filled yet.
  const auto         distanceRow = [&](Index y, Index z) { return distances + (z * box.Size(1) + y) * width; };
  ShareRows(box, threads, [&](Index y, Index z) {
    const float * p = probability.At(0, y, z);
    std::transform(p, p + width, distanceRow(y, z), [](float value) { return value > MembraneLevel ? 0 : Far; });
  });
  SquaredDistances(distances, box.Size(), grid.step, nullptr, threads);
  ShareRows(box, threads, [&](Index y, Index z) {
    const float * p = probability.At(0, y, z);
    std::transform(p, p + width, distanceRow(y, z), rough.At(0, y, z), [](float value, float squared) {
      return value - Slope * std::sqrt(squared == Far ? 0 : squared);
    });
  });
  MirrorMargins(rough, box.Size());
  Fill(relief, relief.box, Far);
  const SeparableKernel bell = GaussianKernel(smoothing, grid);
  for (const Box & band : Split(box, BandOf(box)))
  {
    Correlate(rough, bell, band, relief, scratch);
  }
  ForEachRow(box, [&](Index y, Index z) { *relief.At(width, y, z) = Far; }); // Whole vectors were written.
}
} // namespace

Index
BasinScratchBytes(const Box & box, const FeatureGrid & grid, double smoothing)
{
  // The relief, its rough form or else the ids, and a band for each pass of the smoothing but the last.
  const Vec3 margin = MarginOf(grid, smoothing);
  const Box  band = Grow(Box::OfSize(BandOf(box)), { margin[0], margin[1], 0 });
  return static_cast<Index>(2 * Arena::PlaneBytes(Grow(box, margin)) + 2 * Arena::PlaneBytes(band));
}

RegionMap
FindBasins(const Plane & probability, const FeatureGrid & grid, double smoothing, int threads, Arena & scratch)
{
  const Box & box = probability.box;
  const Index width = box.Size(0);
  const Index area = width * box.Size(1);
  const Plane relief = scratch.TakePlane(Grow(box, { 1, 1, grid.dimensions == 3 ? 1 : 0 }));
  BuildRelief(probability, grid, smoothing, relief, threads, scratch);

  // Each voxel drains to its lowest neighbour. Of equals the earliest wins, so level ground drains too, and never in a
  // circle.
  auto * const drains = scratch.Take<RegionId>(box.Count());
  const Index  across = grid.dimensions == 3 ? relief.sectionStride : 0;
  const auto   down = static_cast<RegionId>(width);
  const auto   deeper = static_cast<RegionId>(grid.dimensions == 3 ? area : 0);
  ShareRows(box, threads, [&](Index y, Index z) {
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

  return NumberBasins(drains, box.Count());
}
} // namespace stackseg
