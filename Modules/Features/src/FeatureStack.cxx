// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/FeatureStack.h"

#include "stackseg/Error.h"
#include "stackseg/Memory.h"
#include "stackseg/PlaneMath.h"
#include "stackseg/Transpose.h"
#include "stackseg/Volumes.h"

#include <hwy/cache_control.h>

#include <cmath>

namespace stackseg
{
namespace
{

/** How deep the image is mirrored into what a mask leaves out. Beyond that, kernels have little weight. */
constexpr Index MaskMirrorDepth = 8;

/** In spreads. Fourth powers of this still fit in a float. */
constexpr float BrightestValue = 1e6F;

/** Mirrors each run of known values in a line into the gaps beside it, and marks what it filled as known. */
void
MirrorIntoGaps(float * values, float * known, Index length, Index stride)
{
  Index runStart = 0; // Of the known run that ends where the gap starts.
  for (Index from = 0; from < length; ++from)
  {
    if (known[from * stride] != 0)
    {
      continue;
    }
    Index to = from;
    while (to < length && known[to * stride] == 0)
    {
      ++to;
    }
    Index runEnd = to;
    while (runEnd < std::min(length, to + MaskMirrorDepth) && known[runEnd * stride] != 0)
    {
      ++runEnd;
    }
    for (Index i = from; i < to; ++i)
    {
      const Index behind = from > 0 ? i - from : MaskMirrorDepth;
      const Index ahead = to < length ? to - 1 - i : MaskMirrorDepth;
      if (std::min(behind, ahead) < MaskMirrorDepth)
      {
        const Index source = behind <= ahead ? std::max(from - 1 - behind, runStart) : std::min(to + ahead, runEnd - 1);
        values[i * stride] = values[source * stride];
        known[i * stride] = 1;
      }
    }
    from = runStart = to;
  }
}

void
WriteChannel(const Plane & values, int channel, const PixelBuffer & output)
{
  const Box & box = values.box;
  ForEachRow(box, [&](Index y, Index z) {
    WriteFractionRow(values.At(box.lo[0], y, z), { box.lo[0], y, z }, box.Size(0), channel, output);
  });
}

/** Writes a plane for each channel to float pixels. */
void
Interleave(const std::vector<Plane> & planes, const PixelBuffer & output, Arena & scratch)
{
  constexpr Index      Run = 4 * MaxLanes;
  const Box &          box = planes[0].box;
  const Index          channels = output.channels;
  const float ** const rows = scratch.Take<const float *>(channels);
  float * const        pixels = scratch.Take(Run * channels);
  ForEachRow(box, [&](Index y, Index z) {
    for (Index x = box.lo[0]; x < box.hi[0]; x += Run)
    {
      const Index count = std::min(Run, box.hi[0] - x);
      std::transform(planes.begin(), planes.end(), rows, [&](const Plane & plane) { return plane.At(x, y, z); });
      Transpose(rows, channels, count, pixels, channels);
      std::copy_n(pixels, count * channels, static_cast<float *>(output.At(x, y, z)));
    }
  });
}

Vec3
ImageTileSize(const FeatureStack & stack)
{
  const Vec3 usual = stack.TileSize();
  if (usual[2] > 1)
  {
    return usual;
  }
  // Long rows keep the memory streaming, which is most of the work for a simple feature.
  const Index rows = std::clamp<Index>(8 * stack.Reach(false)[1], 64, usual[1]);
  return { std::max<Index>(RoundUp((1 << 16) / rows / stack.Components(), MaxLanes), 256), rows, 1 };
}

void
ComputeTile(const FeatureStack & stack,
            const MaskedPixels & input,
            const Box &          tile,
            const PixelBuffer &  output,
            Arena &              scratch)
{
  const Arena::Scope scope(scratch);
  const Plane        inside = scratch.TakePlane(tile);
  if (input.mask.data)
  {
    input.ReadMask(tile, inside);
  }
  std::vector<Plane> planes(output.channels > 1 ? output.channels : 0);
  std::generate(planes.begin(), planes.end(), [&] { return scratch.TakePlane(tile); });
  stack.Compute(input, tile, scratch, [&](int component, const Plane & values) {
    if (input.mask.data)
    {
      Multiply(values, inside, tile, values);
    }
    planes.empty() ? WriteChannel(values, 0, output) : Copy(values, planes[component], tile);
  });
  if (!planes.empty())
  {
    Interleave(planes, output, scratch);
  }
}

float
GainOf(const IntensityStatistics::Channel & channel)
{
  return 1 / std::max(channel.spread > 0 ? channel.spread : std::abs(channel.mean), 1e-30F);
}
} // namespace

std::vector<FeatureSpec>
ParseTextureFeatures(const std::string & list)
{
  std::vector<FeatureSpec> specs;
  std::istringstream       items(list);
  for (std::string item; std::getline(items >> std::ws, item, ',');)
  {
    for (const FeatureSpec & spec : ParseFeatures(item == "default" ? DefaultTextureFeatures
                                                  : item == "paper" ? PaperTextureFeatures
                                                                    : item))
    {
      if (std::find(specs.begin(), specs.end(), spec) == specs.end())
      {
        specs.push_back(spec);
      }
    }
  }
  return specs;
}

FeatureGrid
TextureGridFor(const ImageShape & shape, int dimensions)
{
  if (dimensions != 0 && dimensions != 2 && dimensions != 3)
  {
    throw UsageError("the number of dimensions must be 2 or 3, not ", dimensions, ".");
  }
  if (dimensions == 3 && shape.size[2] == 1)
  {
    throw Error(shape.name, " has one section, so it can't be worked on in 3D. Use 2 dimensions.");
  }
  const auto & size = shape.voxelSize;
  const bool   solid = ReasonAgainst3D(shape) == nullptr;
  FeatureGrid  grid{ dimensions != 0 ? dimensions : solid ? 3 : 2, { 1, 1, 1 } };
  for (int axis = 1; axis < grid.dimensions; ++axis)
  {
    grid.step[axis] = size[0] > 0 && size[axis] > 0 ? std::clamp(size[axis] / size[0], 1e-3, 1e3) : 1;
  }
  // Scales count the finest axis's voxels, so that no kernel is longer than its scale says.
  const double finest = *std::min_element(grid.step.begin(), grid.step.begin() + grid.dimensions);
  std::for_each_n(grid.step.begin(), grid.dimensions, [finest](double & step) { step /= finest; });
  return grid;
}

MaskedPixels
MaskedPixels::Fetch(PixelSource & image, PixelSource * mask, const Box & box)
{
  const Box inside = Intersect(box, Box::OfSize(image.Shape().size));
  return { &image.Shape(), image.Fetch(inside), mask ? mask->Fetch(inside) : PixelBuffer() };
}

void
MaskedPixels::ReadMask(const Box & box, const Plane & inside) const
{
  if (mask.data == nullptr)
  {
    Fill(inside, box, 1);
    return;
  }
  ForEachRow(box, [&](Index y, Index z) {
    float * row = inside.At(box.lo[0], y, z);
    ReadRow(mask, { box.lo[0], y, z }, box.Size(0), 0, row);
    std::transform(row, row + box.Size(0), row, [](float value) { return value != 0 ? 1.0F : 0.0F; });
  });
}

void
MaskedPixels::ReadChannel(int channel, const Box & box, const Plane & inside, const Plane & values) const
{
  const bool  floating = pixels.type == ScalarType::Float32 || pixels.type == ScalarType::Float64;
  const Index width = box.Size(0);
  ForEachRow(box, [&](Index y, Index z) {
    float * row = values.At(box.lo[0], y, z);
    // A tile's rows lie too far apart for the processor to foresee.
    const auto * upcoming = static_cast<const char *>(pixels.At(box.lo[0], std::min(y + 2, box.hi[1] - 1), z));
    for (Index byte = 0; channel == 0 && byte < width * pixels.PixelBytes(); byte += 64)
    {
      hwy::Prefetch(upcoming + byte);
    }
    ReadRow(pixels, { box.lo[0], y, z }, width, channel, row);
    if (mask.data != nullptr)
    {
      std::transform(
        row, row + width, inside.At(box.lo[0], y, z), row, [](float value, float in) { return in != 0 ? value : 0; });
    }
    if (floating && !AllFinite(row, width))
    {
      const float * bad = std::find_if(row, row + width, [](float value) { return !std::isfinite(value); });
      RefuseNonFinite(shape->name, { box.lo[0] + (bad - row), y, z });
    }
  });
}

FeatureStack::FeatureStack(const std::vector<FeatureSpec> &          specs,
                           const FeatureGrid &                       grid,
                           std::vector<IntensityStatistics::Channel> intensity,
                           bool                                      logarithmic)
  : m_Grid(grid)
  , m_Intensity(std::move(intensity))
  , m_Logarithmic(logarithmic)
{
  for (const FeatureSpec & spec : specs)
  {
    m_Features.push_back(MakeFeature(spec, grid));
    m_Radius = Enclose({ { -1, -1, -1 }, m_Radius }, { { -1, -1, -1 }, m_Features.back()->Radius() }).hi;
  }
  for (std::size_t channel = 0; channel < m_Intensity.size(); ++channel)
  {
    for (std::size_t i = 0; i < specs.size(); ++i)
    {
      const std::string name = Describe(specs[i]) + (m_Intensity.size() > 1 ? Text(" of channel ", channel) : "");
      m_Groups.push_back({ name, Components(), m_Features[i]->Components() });
    }
  }
}

Vec3
FeatureStack::Reach(bool masked) const
{
  Vec3 reach = m_Radius;
  for (int axis = 0; masked && axis < m_Grid.dimensions; ++axis)
  {
    reach[axis] += 2 * MaskMirrorDepth;
  }
  return reach;
}

Vec3
FeatureStack::TileSize() const
{
  return m_Grid.dimensions == 3 ? Vec3{ 63, 27, 18 } : Vec3{ 128, 128, 1 };
}

Index
FeatureStack::ScratchBytes(const Vec3 & tileSize, bool masked) const
{
  const Box tile = Box::OfSize(tileSize);
  return static_cast<Index>(3 * Arena::PlaneBytes(Grow(tile, Reach(masked))) +
                            4 * Arena::PlaneBytes(Grow(tile, m_Radius)) + 28 * Arena::PlaneBytes(tile));
}

void
FeatureStack::Load(const MaskedPixels & input, int channel, const Plane & values, Arena & scratch) const
{
  const Arena::Scope scope(scratch);
  const Box          box = Intersect(values.box, Box::OfSize(input.shape->size));
  const Plane        inside = scratch.TakePlane(values.box);
  const bool         masked = input.mask.data != nullptr;
  if (masked)
  {
    input.ReadMask(box, inside);
  }
  input.ReadChannel(channel, box, inside, values);
  ForEachRow(box, [&, mean = m_Intensity[channel].mean, gain = GainOf(m_Intensity[channel])](Index y, Index z) {
    Rescale(values.At(box.lo[0], y, z), box.Size(0), mean, gain, BrightestValue);
  });
  if (masked)
  {
    Multiply(values, inside, box, values);
  }
  for (int axis = 0; masked && axis < m_Grid.dimensions; ++axis)
  {
    const Box starts = box.With(axis, box.lo[axis], box.lo[axis] + 1);
    ForEachRow(starts, [&](Index y, Index z) {
      for (Index x = starts.lo[0]; x < starts.hi[0]; ++x)
      {
        MirrorIntoGaps(values.At(x, y, z), inside.At(x, y, z), box.Size(axis), values.Stride(axis));
      }
    });
  }
  MirrorMargins(values, input.shape->size);
}

void
FeatureStack::Compute(const MaskedPixels &                            input,
                      const Box &                                     box,
                      Arena &                                         scratch,
                      const std::function<void(int, const Plane &)> & visit) const
{
  int component = 0;
  for (std::size_t channel = 0; channel < m_Intensity.size(); ++channel)
  {
    const Arena::Scope channelScope(scratch);
    const Plane        centred = scratch.TakePlane(Grow(box, Reach(input.mask.data != nullptr)));
    Load(input, static_cast<int>(channel), centred, scratch);
    for (const auto & feature : m_Features)
    {
      const Arena::Scope featureScope(scratch);
      Plane              source = centred;
      if (feature->NeedsTrueZero())
      {
        const float mean = m_Intensity[channel].mean * GainOf(m_Intensity[channel]);
        source = scratch.TakePlane(Grow(box, feature->Radius()));
        Fill(source, source.box, std::clamp(mean, -BrightestValue, BrightestValue));
        AddScaled(1, centred, source, source.box, source);
      }
      std::vector<Plane> outputs(feature->Components());
      std::generate(outputs.begin(), outputs.end(), [&] { return scratch.TakePlane(box); });
      feature->Compute(source, box, outputs.data(), scratch);
      for (const Plane & output : outputs)
      {
        if (m_Logarithmic && feature->LogFloor() > 0)
        {
          LogMagnitude(output, feature->LogFloor(), box, output);
        }
        visit(component++, output);
      }
    }
  }
}

Index
FeatureImageScratchBytes(const FeatureStack & stack)
{
  const Vec3 size = ImageTileSize(stack);
  return stack.ScratchBytes(size, true) + stack.Components() * static_cast<Index>(Arena::PlaneBytes(Box::OfSize(size)));
}

void
ComputeFeatureImage(const FeatureStack & stack,
                    PixelSource &        image,
                    PixelSource *        mask,
                    const PixelBuffer &  output,
                    int                  threads,
                    const Progress &     progress)
{
  const MaskedPixels input = MaskedPixels::Fetch(image, mask, Grow(output.box, stack.Reach(mask != nullptr)));
  PreferLargePages(output.data, output.box.Count() * output.PixelBytes());
  const std::vector<Box> tiles = Split(output.box, ImageTileSize(stack));
  const auto             count = static_cast<Index>(tiles.size());
  const Index            batch = Index{ 256 } * threads; // Between reports of progress.
  std::vector<Arena>     arenas(threads);
  for (Index first = 0; first < count; first += batch)
  {
    ParallelFor(std::min(batch, count - first), threads, [&](Index i, int worker) {
      ComputeTile(stack, input, tiles[first + i], output, arenas[worker]);
    });
    PartOf(progress, 0, 1)(std::min(static_cast<double>(first + batch) / static_cast<double>(count), 1.0));
  }
}

void
PickChannels(PixelSource & image, PixelSource * mask, const std::vector<int> & channels, const PixelBuffer & output)
{
  const MaskedPixels input = MaskedPixels::Fetch(image, mask, output.box);
  Arena              scratch;
  for (const Box & row : Split(output.box, { output.box.Size(0), 1, 1 }))
  {
    const Arena::Scope scope(scratch);
    const Plane        inside = scratch.TakePlane(row);
    const Plane        values = scratch.TakePlane(row);
    input.ReadMask(row, inside);
    for (std::size_t i = 0; i < channels.size(); ++i)
    {
      input.ReadChannel(channels[i], row, inside, values);
      WriteChannel(values, static_cast<int>(i), output);
    }
  }
}
} // namespace stackseg
