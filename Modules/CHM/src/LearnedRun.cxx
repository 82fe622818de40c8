// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LearnedRun.h"

#include "CellAnswers.h"
#include "MapKernels.h"

#include <cstring>

namespace stackseg
{
namespace
{
/** A row of this many positions' sums stays in the first-level cache. */
constexpr Vec3 FeatureBlock{ 128, 16, 1 };

Box
Scaled(const Box & box, Index factor)
{
  return { { box.lo[0] * factor, box.lo[1] * factor, box.lo[2] },
           { box.hi[0] * factor, box.hi[1] * factor, box.hi[2] } };
}

/** The cells that cover a box at or beyond the origin. */
Box
CellsOver(const Box & box, Index side)
{
  return { { box.lo[0] / side, box.lo[1] / side, box.lo[2] },
           { CeilDivide(box.hi[0], side), CeilDivide(box.hi[1], side), box.hi[2] } };
}

void
FillOutside(const ByteMap & map, const Box & inside, int value)
{
  for (Index y = map.box.lo[1]; y < map.box.hi[1]; ++y)
  {
    const bool  crossed = y >= inside.lo[1] && y < inside.hi[1];
    const Index from = crossed ? inside.lo[0] : map.box.hi[0];
    const Index to = crossed ? inside.hi[0] : map.box.hi[0];
    std::memset(map.At(map.box.lo[0], y), value, (from - map.box.lo[0]) * map.features);
    std::memset(map.At(to, y), value, (map.box.hi[0] - to) * map.features);
  }
}

template <Index VCell>
void
SpreadCells(const float * cells, Index cellStride, Index count, const Plane & plane, const Vec3 & corner)
{
  for (Index y = 0; y < VCell; ++y)
  {
    float * const row = plane.At(corner[0], corner[1] + y, corner[2]);
    for (Index cell = 0; cell < count; ++cell)
    {
      std::memcpy(row + cell * VCell, cells + cell * cellStride + y * VCell, VCell * sizeof(float));
    }
  }
}
} // namespace

LearnedPlan::LearnedPlan(const LearnedShape &       shape,
                         const std::vector<Layer> & layers,
                         const Vec3 &               imageSize,
                         const Box &                box)
  : positions(layers.size())
  , maps(layers.size())
{
  const Box top = CellsOver(Box::OfSize(imageSize), shape.CoarsestCell());
  for (int i = static_cast<int>(layers.size()) - 1; i >= 0; --i)
  {
    const Layer & layer = layers[i];
    const bool    last = layer.kind == Layer::Kind::Answers;
    Box written = last ? CellsOver(box, shape.cellSize)
                       : Intersect(maps[i].box, Scaled(top, Index{ 1 } << (shape.Levels() - 1 - layer.level)));
    positions[i] = written;
    if (layer.kind == Layer::Kind::Finer)
    {
      positions[i] = CellsOver(written, 2);
      written = Scaled(positions[i], 2);
      maps[i].box = Enclose(maps[i].box, written);
    }
    maps[i].features = layer.features;
    Box & input = layer.input == Layer::None ? image : maps[layer.input].box;
    input = Enclose(input, layer.Reads(positions[i]));
    if (layer.addend != Layer::None)
    {
      maps[layer.addend].box = Enclose(maps[layer.addend].box, written);
    }
  }
  const auto [first, last] = std::minmax_element(shape.sections.begin(), shape.sections.end());
  image = Grow(image, { 0, 0, std::max(-*first, *last) });
}

Index
LearnedPlan::Bytes() const
{
  Index bytes = 0;
  for (const ByteMap & map : maps)
  {
    bytes += map.Bytes();
  }
  return bytes;
}

ByteImage::ByteImage(const NormalisedImage & image,
                     const Vec3 &            imageSize,
                     int                     channels,
                     const Box &             box,
                     const ThreadTeam &      team,
                     Arena &                 memory)
  : m_Sections(imageSize[2])
  , m_FirstSection(std::max<Index>(box.lo[2], 0))
  , m_Channels(channels)
  , m_First{ memory.Take<std::uint8_t>(Bytes(imageSize, channels, box)), box.Section(0) }
{
  const Box inside = Intersect(box, Box::OfSize(imageSize));
  for (Index i = 0; i < inside.Size(2) * channels; ++i)
  {
    FillOutside(PlaneAt(inside.lo[2] + i / channels, static_cast<int>(i % channels)), inside, ImageByteZero);
  }
  team.ForEach(Split(inside, { std::max<Index>(1024 / channels, 32), 32, 1 }), [&](const Box & block, Arena & scratch) {
    std::vector<Plane> planes(channels);
    std::generate(planes.begin(), planes.end(), [&] { return scratch.TakePlane(block); });
    image.Read(block, planes.data(), scratch);
    for (int channel = 0; channel < channels; ++channel)
    {
      const ByteMap bytes = PlaneAt(block.lo[2], channel);
      ForEachRow(block, [&](Index y, Index z) {
        ImageToBytes(planes[channel].At(block.lo[0], y, z), block.Size(0), bytes.At(block.lo[0], y));
      });
    }
  });
}

Index
ByteImage::Bytes(const Vec3 & imageSize, int channels, const Box & box)
{
  return ByteMap{ nullptr, box.Section(0) }.Bytes() * Intersect(box, Box::OfSize(imageSize)).Size(2) * channels;
}

ByteMap
ByteImage::PlaneAt(Index section, int channel) const
{
  ByteMap plane = m_First;
  plane.data += ((Mirror(section, m_Sections) - m_FirstSection) * m_Channels + channel) * m_First.Bytes();
  return plane;
}

/** Multiplies a layer's weights with the windows of a row of positions. */
struct LearnedRun::Reader
{
  const Layer &             layer;
  ByteMap                   input;
  std::vector<std::int32_t> window;
  std::vector<std::int32_t> positions = EvenOffsets(FeatureBlock[0], Index{ layer.stride } * layer.inputFeatures);

  void
  Sum(const Weights & weights, Index x, Index y, Index count, std::int32_t * sums) const
  {
    Multiply({ Word::FourBytes,
               input.At(x * layer.stride - layer.margin, y * layer.stride - layer.margin),
               positions.data(),
               count,
               window.data(),
               static_cast<Index>(window.size()),
               weights.words,
               static_cast<Index>(weights.gains.size()),
               sums });
  }
};

LearnedRun::LearnedRun(const LearnedCascade & cascade)
  : m_Shape(cascade.shape)
  , m_Layers(PredictionLayers(cascade.shape))
  , m_Weights(m_Layers.size())
{
  for (std::size_t i = 0; i < m_Layers.size(); ++i)
  {
    const Index width = m_Layers[i].sums / (m_Layers[i].kind == Layer::Kind::Finer ? 2 : 1);
    for (Index first = 0; first < m_Layers[i].sums; first += width)
    {
      m_Weights[i].push_back(Prepare(cascade, i, first, width));
    }
  }
}

LearnedRun::Weights
LearnedRun::Prepare(const LearnedCascade & cascade, std::size_t index, Index firstSum, Index width) const
{
  const Layer &        layer = m_Layers[index];
  const LearnedLayer & learned = cascade.layers[index];
  Weights              weights;
  weights.storage.resize(layer.inputs / 4 * width + MaxLanes);
  void *      aligned = weights.storage.data();
  std::size_t space = 4 * weights.storage.size();
  auto *      bytes = static_cast<std::int8_t *>(std::align(64, 0, aligned, space));
  weights.words = static_cast<const std::uint32_t *>(aligned);
  std::vector<int> totals(width);
  for (Index k = 0; k < layer.inputs; ++k)
  {
    const std::int8_t * row = &learned.weights[k * layer.sums + firstSum];
    for (Index n = 0; n < width; ++n)
    {
      bytes[(k / 4 * width + n) * 4 + k % 4] = row[n];
      totals[n] += row[n];
    }
  }
  for (Index n = firstSum; n < firstSum + width; ++n)
  {
    const Index feature = n % layer.features;
    const float unit = learned.featureUnits.empty() ? 1 : learned.featureUnits[feature];
    const int   zeros = layer.input == Layer::None ? ImageByteZero * totals[n - firstSum] : 0;
    weights.gains.push_back(learned.weightUnits[n] / unit);
    weights.offsets.push_back((learned.biases[n] - static_cast<float>(zeros) * learned.weightUnits[n]) / unit);
    weights.addendGains.push_back(
      layer.addend == Layer::None ? 0 : cascade.layers[layer.addend].featureUnits[feature] / unit);
  }
  return weights;
}

Vec3
LearnedRun::AnswerBlock() const
{
  return { std::clamp<Index>(8192 / m_Layers.back().sums / 8 * 8, 8, FeatureBlock[0]), 16 / m_Shape.cellSize, 1 };
}

Index
LearnedRun::ScratchBytes() const
{
  return 16 * Box::OfSize(AnswerBlock()).Count() * m_Layers.back().sums + (Index{ 2 } << 20);
}

void
LearnedRun::ComputeFeatures(std::size_t         index,
                            const Reader &      reader,
                            const LearnedPlan & plan,
                            const Box &         block,
                            Arena &             scratch) const
{
  const Layer &        layer = m_Layers[index];
  const auto           spread = static_cast<Index>(m_Weights[index].size());
  std::int32_t * const sums = scratch.Take<std::int32_t>(block.Size(0) * layer.sums);
  ForEachRow(block, [&](Index y, Index) {
    for (Index row = 0; row < spread; ++row)
    {
      const Weights & weights = m_Weights[index][row];
      const auto      at = [&](int map) { return plan.maps[map].At(block.lo[0] * spread, y * spread + row); };
      reader.Sum(weights, block.lo[0], y, block.Size(0), sums);
      SumsToBytes(sums,
                  { layer.sums / spread, weights.gains.data(), weights.offsets.data(), weights.addendGains.data() },
                  layer.addend == Layer::None ? nullptr : at(layer.addend),
                  block.Size(0),
                  at(static_cast<int>(index)));
    }
  });
}

void
LearnedRun::ComputeAnswers(const Reader & reader, const Box & block, const Plane * planes, Arena & scratch) const
{
  const Layer &        layer = m_Layers.back();
  const Weights &      weights = m_Weights.back()[0];
  const Index          count = block.Size(0);
  const Index          cell = m_Shape.cellSize;
  std::int32_t * const sums = scratch.Take<std::int32_t>(count * layer.sums);
  float * const        values = scratch.Take(count * layer.sums);
  float * const        probabilities = scratch.Take(count * m_Shape.outputs * layer.pixels);
  ForEachRow(block, [&](Index y, Index z) {
    reader.Sum(weights, block.lo[0], y, count, sums);
    SumsToFloats(sums, { layer.sums, weights.gains.data(), weights.offsets.data(), nullptr }, count, values);
    AnswerCells(layer, m_Shape.outputs, values, count, probabilities);
    for (int output = 0; output < m_Shape.outputs; ++output)
    {
      (cell == 2   ? SpreadCells<2>
       : cell == 4 ? SpreadCells<4>
                   : SpreadCells<8>)(probabilities + output * layer.pixels,
                                     m_Shape.outputs * layer.pixels,
                                     count,
                                     planes[output],
                                     { block.lo[0] * cell, y * cell, z });
    }
  });
}

void
LearnedRun::Answer(const ByteImage &    image,
                   const Vec3 &         imageSize,
                   const Box &          box,
                   std::uint8_t *       maps,
                   const ThreadTeam &   team,
                   const BlockVisitor & see) const
{
  LearnedPlan plan = Plan(imageSize, box);
  for (std::size_t i = 0; i < m_Layers.size(); maps += plan.maps[i++].Bytes())
  {
    const Layer &      layer = m_Layers[i];
    const ByteMap      input = layer.input == Layer::None ? image.PlaneAt(box.lo[2], 0) : plan.maps[layer.input];
    std::vector<Index> window = layer.InputOffsets(input.RowStride(), 0);
    for (int plane = 0; layer.input == Layer::None && plane < m_Shape.Planes(); ++plane)
    {
      const ByteMap read =
        image.PlaneAt(box.lo[2] + m_Shape.sections[plane / m_Shape.channels], plane % m_Shape.channels);
      const auto first = window.begin() + plane * layer.window * layer.window;
      std::for_each(
        first, first + layer.window * layer.window, [&](Index & offset) { offset += read.data - input.data; });
    }
    const Reader reader{ layer, input, ByteOffsets(window, 1, 4) };
    if (layer.kind != Layer::Kind::Answers)
    {
      plan.maps[i].data = maps;
      FillOutside(plan.maps[i], Scaled(plan.positions[i], static_cast<Index>(m_Weights[i].size())), 0);
      team.ForEach(Split(plan.positions[i], FeatureBlock),
                   [&](const Box & block, Arena & scratch) { ComputeFeatures(i, reader, plan, block, scratch); });
      continue;
    }
    team.ForEach(Split(plan.positions[i], AnswerBlock()), [&](const Box & block, Arena & scratch) {
      const Box                     pixels = Scaled(block, m_Shape.cellSize);
      std::array<Plane, MaxClasses> planes;
      std::generate_n(planes.begin(), m_Shape.outputs, [&] { return scratch.TakePlane(pixels); });
      ComputeAnswers(reader, block, planes.data(), scratch);
      see(Intersect(pixels, box), planes.data(), scratch);
    });
  }
}
} // namespace stackseg
