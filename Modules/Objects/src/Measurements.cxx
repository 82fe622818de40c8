// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Measurements.h"

#include "RunMasks.h"

#include "stackseg/Labels.h"
#include "stackseg/Resources.h"

#include "itkMath.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** The rows with a voxel's earlier neighbours, as steps in y and z. */
constexpr std::array<std::array<Index, 2>, 4> EarlierRows{ { { -1, 0 }, { -1, -1 }, { 0, -1 }, { 1, -1 } } };

/** Crofton's formula gives a surface from the number of lines that enter it, as ITK's shape measures do. The lines run
 *  between neighbouring voxels, in 13 directions, or in 2D in 4. Each stands for the directions that are nearest to it,
 *  which depends on the voxel's shape. */
class CroftonWeights
{
public:
  explicit CroftonWeights(const Measurements & grid)
  {
    const Triple &      step = grid.step;
    const bool          isVolume = grid.dimensions == 3;
    std::vector<Triple> lines{ { step[0], 0, 0 } };
    for (std::size_t row = 0; row < (isVolume ? EarlierRows.size() : 1); ++row)
    {
      for (const double x : { -1, 0, 1 })
      {
        lines.push_back({ x * step[0], EarlierRows[row][0] * step[1], EarlierRows[row][1] * step[2] });
      }
    }
    std::vector<double> lengths(lines.size());
    std::transform(lines.begin(), lines.end(), lengths.begin(), [](const Triple & line) {
      return std::hypot(line[0], line[1], line[2]);
    });
    const int samples = isVolume ? 8000 : 720;
    for (int i = 0; i < samples; ++i) // Evenly over a half sphere, along a spiral; or over a half circle.
    {
      const double z = isVolume ? (i + 0.5) / samples : 0;
      const double angle = itk::Math::pi * (isVolume ? i * (3 - std::sqrt(5.0)) : (i + 0.5) / samples);
      const Triple way{ std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z };
      std::size_t  nearest = 0;
      double       best = 0;
      for (std::size_t line = 0; line < lines.size(); ++line)
      {
        const double cosine =
          std::abs(std::inner_product(way.begin(), way.end(), lines[line].begin(), 0.0)) / lengths[line];
        nearest = cosine > best ? line : nearest;
        best = std::max(best, cosine);
      }
      m_Weights[nearest] += (isVolume ? 4 : itk::Math::pi) * grid.VoxelVolume() / lengths[nearest] / samples;
    }
  }

  double
  AlongRow() const
  {
    return m_Weights[0];
  }

  /** Towards one of EarlierRows, a step of -1, 0 or 1 along x. */
  double
  Towards(std::size_t row, int x) const
  {
    return m_Weights[2 + 3 * row + x];
  }

private:
  std::array<double, 13> m_Weights{};
};

void
AddRun(ObjectSums & sums, const Run & run, Index y, Index z)
{
  if (sums.voxels == 0)
  {
    sums.anchor = { run.begin, static_cast<std::int32_t>(y), static_cast<std::int32_t>(z) };
    sums.low = { sums.anchor[0], sums.anchor[1] };
  }
  sums.low = { std::min(sums.low[0], run.begin), std::min(sums.low[1], static_cast<std::int32_t>(y)) };
  sums.high = { std::max(sums.high[0], run.end),
                std::max(sums.high[1], static_cast<std::int32_t>(y + 1)),
                static_cast<std::int32_t>(z + 1) };
  sums.voxels += run.Length();

  const auto   count = static_cast<double>(run.Length());
  const Triple middle{ run.begin - sums.anchor[0] + (count - 1) / 2,
                       static_cast<double>(y - sums.anchor[1]),
                       static_cast<double>(z - sums.anchor[2]) };
  for (int axis = 0; axis < 3; ++axis)
  {
    sums.first[axis] += count * middle[axis];
    sums.second[axis] += count * middle[axis] * middle[axis];
  }
  sums.second[0] += count * (count * count - 1) / 12;
  sums.second[3] += count * middle[0] * middle[1];
  sums.second[4] += count * middle[0] * middle[2];
  sums.second[5] += count * middle[1] * middle[2];
}

/** Adds the lines that enter a run: one for each voxel and direction, less those that come from its own object. Each of
 *  `earlier` moves on past the runs that no later one can touch. */
void
AddSurface(ObjectSums &            sums,
           const Run &             run,
           std::array<RunRow, 4> & earlier,
           std::size_t             rows,
           const CroftonWeights &  weights)
{
  double surface = weights.AlongRow();
  sums.faces += 2;
  for (std::size_t row = 0; row < rows; ++row)
  {
    RunRow & others = earlier[row];
    while (others.first != others.last && others.first->end < run.begin)
    {
      ++others.first;
    }
    std::array<Index, 3> entering{ run.Length(), run.Length(), run.Length() };
    for (const Run * other = others.first; other != others.last && other->begin <= run.end; ++other)
    {
      for (int x = -1; x <= 1 && other->id == run.id; ++x)
      {
        entering[x + 1] -= std::max(std::min(run.end + x, other->end) - std::max(run.begin + x, other->begin), 0);
      }
    }
    for (int x = -1; x <= 1; ++x)
    {
      surface += weights.Towards(row, x) * static_cast<double>(entering[x + 1]);
    }
    sums.faces += row % 2 == 0 ? 2 * entering[1] : 0;
  }
  sums.surface += surface;
}

/** `before` is the number of voxels that the sums are of so far. */
void
AddIntensities(IntensitySums & sums, Index before, const float * values, Index count)
{
  double deviations = 0;
  double squares = 0;
  sums.mean = before == 0 ? values[0] : sums.mean;
  for (Index i = 0; i < count; ++i)
  {
    const double deviation = values[i] - sums.mean;
    deviations += deviation;
    squares += deviation * deviation;
    sums.lowest = std::min(sums.lowest, values[i]);
    sums.highest = std::max(sums.highest, values[i]);
  }
  const double shift = deviations / static_cast<double>(before + count);
  sums.mean += shift;
  sums.squaredDeviations += squares - shift * deviations;
}

Index
CountInside(PixelSource * mask, const Box & band)
{
  if (mask == nullptr)
  {
    return band.Count();
  }
  const std::vector<Run> runs = RunsOfMask(mask->Fetch(band), band).runs;
  return std::accumulate(
    runs.begin(), runs.end(), Index{ 0 }, [](Index sum, const Run & run) { return sum + run.Length(); });
}

/** All but the sums. */
Measurements
Prepare(const ObjectMap & objects, const ImageInfo & info, const MeasureOptions & options)
{
  const ImageShape & shape = info.shape;
  Measurements       result;
  result.info = info;
  result.dimensions = objects.dimensions;
  result.hasUnits = options.mayUseUnits && HasUnits(shape, objects.dimensions);
  for (int axis = 0; axis < objects.dimensions && result.hasUnits; ++axis)
  {
    result.step[axis] = shape.voxelSize[axis] / 1000;
  }
  if (options.image != nullptr)
  {
    ImageShape labels = shape;
    labels.channels = 1;
    RequireCovers(labels, options.image->Shape());
    result.channels = options.image->Shape().channels;
  }
  if (options.mask != nullptr)
  {
    RequireCovers(options.mask->Shape(), shape);
  }
  const Index rows = Index{ objects.count } + 1;
  if (const auto bytes =
        static_cast<Index>(rows * (sizeof(ObjectSums) + result.channels * sizeof(IntensitySums))) + objects.Bytes();
      bytes > options.memory)
  {
    throw TooLittleMemory(bytes);
  }
  result.objects.resize(rows);
  result.intensities.resize(rows * result.channels);
  result.sectionVoxels.resize(shape.size[2]);
  for (RegionId id = 1; id <= objects.count; ++id)
  {
    ++result.classes[objects.classes.empty() ? 0 : objects.classes[id]].objects;
  }
  if (result.classes.empty())
  {
    result.classes[0];
  }
  for (auto & entry : result.classes)
  {
    entry.second.profile.resize(shape.size[2]);
  }
  return result;
}
} // namespace

Triple
ObjectSums::Centre() const
{
  const auto count = static_cast<double>(voxels);
  return { anchor[0] + first[0] / count, anchor[1] + first[1] / count, anchor[2] + first[2] / count };
}

double
Measurements::Sphericity(RegionId id) const
{
  const double size = static_cast<double>(objects[id].voxels) * VoxelVolume();
  const double ofRound =
    dimensions == 3 ? std::cbrt(36 * itk::Math::pi * size * size) : std::sqrt(4 * itk::Math::pi * size);
  return size > 0 ? ofRound / objects[id].surface : 0;
}

bool
Measurements::TouchesEdge(RegionId id) const
{
  const Box within = Grow(Box::OfSize(info.shape.size), { -1, -1, dimensions == 3 ? -1 : 0 });
  return within.Empty() || !within.Contains(objects[id].Bounds());
}

std::string
Measurements::SizeColumn() const
{
  return !hasUnits ? "" : dimensions == 3 ? "volume_um3" : "area_um2";
}

std::string
Measurements::NameOf(std::int64_t value) const
{
  const auto found = std::find_if(
    info.segments.begin(), info.segments.end(), [&](const Segment & segment) { return segment.value == value; });
  return found != info.segments.end() ? found->name : "";
}

Index
Measurements::Bytes() const
{
  return static_cast<Index>(objects.size() * sizeof(ObjectSums) + intensities.size() * sizeof(IntensitySums));
}

bool
HasUnits(const ImageShape & shape, int dimensions)
{
  return std::all_of(
    shape.voxelSize.begin(), shape.voxelSize.begin() + dimensions, [](double size) { return size > 0; });
}

Measurements
Measure(const ObjectMap & objects, const ImageInfo & info, const MeasureOptions & options)
{
  Measurements           result = Prepare(objects, info, options);
  const CroftonWeights   weights(result);
  const std::size_t      earlierRows = result.dimensions == 3 ? EarlierRows.size() : 1;
  const std::vector<Box> bands = objects.ids.Bands();
  std::array<RunRows, 2> sections; // This one and the one before, each with a row more on both sides.
  std::vector<float>     values(info.shape.size[0]);
  for (std::size_t i = 0; i < bands.size(); ++i)
  {
    const Box & band = bands[i];
    const Box   around = Grow(band, { 0, 1, 0 });
    if (band.Size(1) == info.shape.size[1] && i > 0)
    {
      std::swap(sections[0], sections[1]);
    }
    else
    {
      objects.ids.Read(around.Section(result.dimensions == 3 ? band.lo[2] - 1 : -1), sections[1]);
    }
    objects.ids.Read(around, sections[0]);
    const bool        readsImage = options.image != nullptr && !sections[0].runs.empty();
    const PixelBuffer pixels = readsImage ? options.image->Fetch(band) : PixelBuffer();
    ForEachRow(band, [&](Index y, Index z) {
      std::array<RunRow, 4> earlier;
      for (std::size_t row = 0; row < earlierRows; ++row)
      {
        earlier[row] = sections[-EarlierRows[row][1]][y + EarlierRows[row][0] - around.lo[1]];
      }
      for (const Run & run : sections[0][y - around.lo[1]])
      {
        ObjectSums & sums = result.objects[run.id];
        for (int channel = 0; channel < result.channels; ++channel)
        {
          ReadRow(pixels, { run.begin, y, z }, run.Length(), channel, values.data());
          AddIntensities(
            result.intensities[Index{ run.id } * result.channels + channel], sums.voxels, values.data(), run.Length());
        }
        AddRun(sums, run, y, z);
        AddSurface(sums, run, earlier, earlierRows, weights);
        result.classes[objects.classes.empty() ? 0 : objects.classes[run.id]].profile[z] += run.Length();
      }
    });
    result.sectionVoxels[band.lo[2]] += CountInside(options.mask, band);
    PartOf(options.progress, 0, 1)(static_cast<double>(i + 1) / static_cast<double>(bands.size()));
  }
  result.voxels = std::accumulate(result.sectionVoxels.begin(), result.sectionVoxels.end(), Index{ 0 });
  for (auto & [value, totals] : result.classes)
  {
    totals.voxels = std::accumulate(totals.profile.begin(), totals.profile.end(), Index{ 0 });
  }
  return result;
}
} // namespace stackseg
