// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "MarchingCubes.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** For each vertex: its runs, points, neighbours and triangles, and its bytes in the largest format. */
constexpr Index BytesPerVertex = 220;

/** A batch reads the sections of its objects once. Small ones reuse their memory, which is quicker than fresh pages. */
constexpr Index UsualBatchBytes = 96 * MiB;

Index
MeshBytes(const ObjectSums & sums)
{
  const Vec3 size = sums.Bounds().Size();
  return sums.faces * BytesPerVertex + 24 * (size[0] + 2) * (size[1] + 2) + 4 * size[1] * size[2];
}

/** Of the objects from `first` up to `end`, counted from their bounds. */
std::vector<std::vector<PlacedRun>>
GatherRuns(const ObjectMap & objects, const Measurements & measured, RegionId first, RegionId end)
{
  Box all;
  for (RegionId id = first; id < end; ++id)
  {
    all = Enclose(all, measured.objects[id].Bounds());
  }
  std::vector<std::vector<PlacedRun>> runs(end - first);
  RunRows                             rows;
  for (const Box & band : Split(all, { all.Size(0), std::max<Index>(MiB / all.Size(0), 1), 1 }))
  {
    objects.ids.Read(band, rows);
    ForEachRow(band, [&](Index y, Index z) {
      for (const Run & run : rows[y - band.lo[1]])
      {
        if (run.id >= first && run.id < end)
        {
          const Box  bounds = measured.objects[run.id].Bounds();
          const auto left = static_cast<std::int32_t>(bounds.lo[0]);
          const auto row = static_cast<RegionId>((z - bounds.lo[2]) * bounds.Size(1) + y - bounds.lo[1]);
          runs[run.id - first].push_back({ run.begin - left, run.end - left, row });
        }
      }
    });
  }
  return runs;
}
} // namespace

Geometry
MeshGeometry(const Measurements & measured)
{
  return measured.hasUnits ? measured.info.geometry : Geometry();
}

void
MakeMeshes(const ObjectMap &                                          objects,
           const Measurements &                                       measured,
           const Resources &                                          resources,
           const std::function<std::string(RegionId, const Mesh &)> & prepare,
           const std::function<void(RegionId, const std::string &)> & take,
           const Progress &                                           progress)
{
  if (objects.dimensions != 3)
  {
    throw Error("the objects of ",
                measured.info.shape.name,
                " lie in single sections, and have no surface. Leave out ",
                Option("mesh"),
                ".");
  }
  const Index held = objects.Bytes() + measured.Bytes();
  for (const ObjectSums & sums : measured.objects)
  {
    if (held + MeshBytes(sums) > resources.memory)
    {
      throw TooLittleMemory(held + MeshBytes(sums));
    }
  }
  const Geometry geometry = MeshGeometry(measured);
  const Index    batchBytes = std::min(UsualBatchBytes, (resources.memory - held) / 2);
  for (RegionId first = 1, end = 1; first <= objects.count; first = end)
  {
    Index bytes = 0;
    while (end <= objects.count && (bytes += MeshBytes(measured.objects[end]), end == first || bytes <= batchBytes))
    {
      ++end;
    }
    const auto               runs = GatherRuns(objects, measured, first, end);
    std::vector<std::string> prepared(end - first);
    ParallelFor(end - first, resources.threads, [&](Index i, int) {
      const ObjectSums & sums = measured.objects[first + i];
      prepared[i] = prepare(static_cast<RegionId>(first + i), MarchCubes(runs[i], sums.Bounds(), sums.faces, geometry));
    });
    for (RegionId id = first; id < end; ++id)
    {
      take(id, prepared[id - first]);
    }
    PartOf(progress, 0, 1)(static_cast<double>(end - 1) / objects.count);
  }
}

std::array<std::uint8_t, 3>
ColourOfId(std::int64_t id)
{
  const double hue =
    6 * std::fmod(static_cast<double>(static_cast<std::uint32_t>(id)) * 0.6180339887, 1.0); // Golden steps.
  const auto channel = [hue](double offset) {
    const double turn = std::fmod(offset + hue, 6.0);
    return static_cast<std::uint8_t>(245 - 175 * std::clamp(std::min(turn, 4 - turn), 0.0, 1.0));
  };
  return { channel(5), channel(3), channel(1) };
}
} // namespace stackseg
