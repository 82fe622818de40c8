// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Segmenter.h"

#include "Calibration.h"
#include "Pieces.h"
#include "UnlikeSections.h"
#include "Tiling.h"

#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include <utility>

namespace stackseg
{
struct Segmenter::State
{
  State(const Cascade & model, ImageShape image, PredictionOptions chosen)
    : cascade(model)
    , shape(std::move(image))
    , options(std::move(chosen))
    , tileSegmenter(model)
    , tiling(tileSegmenter, shape)
  {}

  /** The sections that share their statistics with this one. */
  Box
  UnitOf(Index section) const
  {
    const Box whole = Box::OfSize(shape.size);
    return cascade.normalisation.intensity == IntensityMode::Stack ? whole : whole.Section(section);
  }

  std::vector<Box>
  Unmeasured(const Box & input) const
  {
    std::vector<Box> units;
    for (Index z = input.lo[2]; z < input.hi[2]; z = UnitOf(z).hi[2])
    {
      if (statistics.count(UnitOf(z).lo[2]) == 0)
      {
        units.push_back(UnitOf(z));
      }
    }
    return units;
  }

  const IntensityStatistics &
  StatisticsOf(Index section) const
  {
    const IntensityStatistics & found = statistics.at(UnitOf(section).lo[2]);
    const std::size_t           channels = shape.channels;
    if (found.channels.size() != channels || (!found.padding.empty() && found.padding.size() != channels))
    {
      throw Error("the statistics given for section ", section, " don't have the image's ", channels, " channels.");
    }
    return found;
  }

  void
  MeasureInMemory(const PixelBuffer & pixels, const PixelBuffer & mask, const Box & input, int threads)
  {
    const std::vector<Box>           units = Unmeasured(input);
    std::vector<IntensityStatistics> measured(units.size());
    ParallelFor(static_cast<Index>(units.size()), threads, [&](Index i, int) {
      BufferSource image(shape, pixels);
      BufferSource inside(shape, mask);
      measured[i] = MeasureUnit(cascade, image, mask.data ? &inside : nullptr, units[i]);
    });
    for (std::size_t i = 0; i < units.size(); ++i)
    {
      statistics[units[i].lo[2]] = std::move(measured[i]);
    }
  }

  void
  Write(const Tile & tile, const Progress & progress, const ClassOutputs & outputs) const
  {
    const Arena::Scope   scope(tile.memory);
    const std::uint8_t * tileDoubts = outputs.uncertainty.data ? tileSegmenter.Doubts(tile) : nullptr;
    const PixelBuffer    doubtBytes{ const_cast<std::uint8_t *>(tileDoubts), ScalarType::UInt8, 1, tile.box };
    tileSegmenter.Answer(tile, progress, [&](const Box & block, const Plane * answers, Arena & arena) {
      const Index        width = block.Size(0);
      const PixelState * states = nullptr;
      float * const      doubts = arena.Take(width);
      ForEachRow(block, [&](Index y, Index z) {
        const Vec3 start{ block.lo[0], y, z };
        states = y == block.lo[1] ? tile.image.States(block.Section(z), arena) : states ? states + width : nullptr;
        const auto rows =
          CalibratedRows(cascade.oddsFactors, answers, OutputsFor(cascade.classes.Count()), start, width);
        ClassRow row{ start, width, rows.data(), states, cascade.normalisation.backgroundClass };
        if (outputs.uncertainty.data && unlike.Has(z)) // Whatever the cascade makes of such a section.
        {
          row.doubts = doubts;
          std::fill_n(doubts, width, 1.0F);
        }
        else if (tileDoubts != nullptr)
        {
          row.doubts = doubts;
          ReadRow(doubtBytes, start, width, 0, doubts);
          for (Index x = 0; x < width; ++x)
          {
            doubts[x] = states && states[x] != PixelState::Ordinary ? 0 : doubts[x] / 255;
          }
        }
        WriteClassRow(row, cascade.classes, outputs);
      });
    });
  }

  Tiling::PixelBytes
  BytesPerPixel(const OutputTypes & types, const PixelSource * mask) const
  {
    const auto size = [](const std::optional<ScalarType> & type) { return type ? SizeOf(*type) : 0; };
    return {
      shape.channels * SizeOf(shape.type) + (mask ? SizeOf(mask->Shape().type) : 0) + 1, // With its ConstantMark.
      size(types.probability) * ProbabilityChannels(cascade.classes) + size(types.labels) + size(types.uncertainty)
    };
  }

  const Cascade &                      cascade;
  const ImageShape                     shape;
  const PredictionOptions              options;
  const TileSegmenter                  tileSegmenter;
  const Tiling                         tiling;
  std::map<Index, IntensityStatistics> statistics;
  UnlikeSections                       unlike;

  // Kept from one box to the next: fresh pages would cost a tenth of the time.
  std::vector<Arena> scratch;
  std::vector<Arena> maps;
};

void
Segmenter::RequireSuits(const Cascade & cascade, const ImageShape & shape)
{
  if (shape.channels != cascade.channels && !(shape.channels == 3 && cascade.channels == 1)) // Those may be grey.
  {
    throw Error(shape.name,
                Text(" has ",
                     shape.channels,
                     " channel(s), but the model was trained on ",
                     cascade.channels,
                     ". Give it the same channels as in training."));
  }
  if (cascade.dimensions != Dimensions::Two && shape.size[2] == 1)
  {
    throw Error(shape.name,
                " is a single section, but the model needs depth: it looks at neighbouring sections.",
                " Give it a stack, or train with ",
                Option("dimensions", 2),
                ".");
  }
}

Segmenter::Segmenter(const Cascade & cascade, const ImageShape & shape, const PredictionOptions & options)
{
  RequireSuits(cascade, shape);
  m_State = std::make_unique<State>(cascade, shape, options);
}

Segmenter::~Segmenter() = default;

Box
Segmenter::InputBox(const Box & box) const
{
  const Vec3 & size = m_State->shape.size;
  return NormalisedImage::InputBox(m_State->cascade.normalisation, size, m_State->tileSegmenter.ReadBox(size, box));
}

std::map<Index, IntensityStatistics> &
Segmenter::Statistics()
{
  return m_State->statistics;
}

IntensityStatistics
Segmenter::MeasureUnit(const Cascade & cascade, PixelSource & image, PixelSource * mask, const Box & unit)
{
  return cascade.normalisation.format1 ? MeasureIntensity(image, mask, unit.lo[2], unit.hi[2])
                                       : SurveySections(image, mask, unit);
}

std::vector<Box>
Segmenter::UnitsToMeasure(const Box & box) const
{
  const Box        input = InputBox(box);
  std::vector<Box> units = m_State->Unmeasured(input);
  units.erase(std::remove_if(units.begin(), units.end(), [&](const Box & unit) { return input.Contains(unit); }),
              units.end());
  return units;
}

void
Segmenter::Measure(PixelSource & image, PixelSource * mask, const Box & box)
{
  for (const Box & unit : UnitsToMeasure(box))
  {
    m_State->statistics.emplace(unit.lo[2], MeasureUnit(m_State->cascade, image, mask, unit));
  }
}

void
Segmenter::ReportUnlikeSections()
{
  m_State->unlike.Report(
    m_State->cascade.normalisation, m_State->shape, m_State->options.invert, m_State->options.notes);
}

void
Segmenter::Segment(const PixelBuffer &  pixels,
                   const PixelBuffer &  mask,
                   const Box &          box,
                   const ClassOutputs & outputs,
                   const Resources &    resources,
                   const Progress &     progress)
{
  State & state = *m_State;
  RequireSuitable(outputs, state.cascade.classes);
  if (box.Empty())
  {
    return;
  }
  const Box input = InputBox(box);
  BufferSource(state.shape, pixels).Fetch(input);
  BufferSource(state.shape, mask.data ? mask : pixels).Fetch(input);
  state.MeasureInMemory(pixels, mask, input, resources.threads);
  const RawImage raw{ state.cascade.normalisation,
                      state.shape,
                      pixels,
                      mask,
                      [&state](Index section) -> auto & { return state.StatisticsOf(section); },
                      state.cascade.channels,
                      state.options.invert };
  for (Index section = box.lo[2]; section < box.hi[2]; ++section)
  {
    state.unlike.Set(section, UnlikenessOf(raw, section));
  }

  const Tiling::Tiles    layout = state.tiling.ChooseTiles(box.Size(), resources);
  const std::vector<Box> tiles = Split(box, layout.size);
  const auto             count = static_cast<Index>(tiles.size());
  state.scratch.resize(layout.threads);
  state.maps.resize(layout.onePerThread ? layout.threads : 1);
  const ThreadTeam everyone{ state.scratch.data(), layout.threads };
  const Index perReport = layout.onePerThread ? layout.threads * CeilDivide(Index{ 1 } << 22, tiles[0].Count()) : 1;
  for (Index first = 0; first < count; first += perReport)
  {
    const Index    end = std::min(first + perReport, count);
    const Progress part = PartOf(progress, static_cast<double>(first) / count, static_cast<double>(end) / count);
    const auto     segment = [&](Index i, const ThreadTeam & team, int thread) {
      const Box & tile = tiles[first + i];
      const auto  image = NormalisedImage::Over(raw, state.tileSegmenter.ReadBox(state.shape.size, tile), team);
      state.maps[thread].Reserve(layout.bytes);
      state.Write({ *image, state.shape.size, tile, team, state.maps[thread] },
                  end - first == 1 ? part : PartOf({}, 0, 1),
                  outputs);
    };
    everyone.Share(end - first, segment);
    part(1);
  }
}

void
Segmenter::Stream(PixelSource &       image,
                  PixelSource *       mask,
                  const Box &         region,
                  const OutputTypes & types,
                  const Sink &        sink,
                  const Resources &   resources,
                  const Progress &    progress)
{
  if (const Index least = LeastMemory(region, types, mask); resources.memory < least)
  {
    throw TooLittleMemory(least);
  }
  const Tiling::PixelBytes bytes = m_State->BytesPerPixel(types, mask);
  const Vec3               size = m_State->tiling.ChoosePiece(region.Size(), bytes, resources);
  const std::vector<Box>   boxes = Split(region, size);
  const Index              pieceBytes = m_State->tiling.PieceBytes(size, bytes);

  // Meanwhile the piece before is written and the next one read, if two more pieces cost the maps little.
  const Index spare = resources.memory - LeastMemory(region, types, mask);
  const bool  overlaps =
    m_State->options.usesFiles && resources.threads > 1 && boxes.size() > 1 && 6 * pieceBytes < spare;
  const Resources working{ resources.threads, resources.memory - (overlaps ? 3 : 1) * pieceBytes };

  const auto planReading = [&](Piece & piece, const Box & box) -> std::function<void()> {
    return [&, units = UnitsToMeasure(box), input = InputBox(box)] {
      piece.statistics.clear();
      for (const Box & unit : units)
      {
        piece.statistics[unit.lo[2]] = MeasureUnit(m_State->cascade, image, mask, unit);
      }
      piece.Fetch(image, mask, input, overlaps);
    };
  };
  double     done = 0;
  const auto compute = [&](Piece & piece) {
    m_State->statistics.merge(piece.statistics);
    const double before = std::exchange(done, done + static_cast<double>(piece.box.Count()) / region.Count());
    piece.outputs = piece.outputStore.Shape(types, m_State->cascade.classes, piece.box);
    Segment(piece.pixels, piece.mask, piece.box, piece.outputs, working, PartOf(progress, before, std::min(done, 1.0)));
  };
  RunPieces(boxes, overlaps, { planReading, compute, [&](const Piece & piece) { sink(piece.outputs, piece.box); } });
  ReportUnlikeSections();
}

Index
Segmenter::LeastMemory(const Box & region, const OutputTypes & types, const PixelSource * mask) const
{
  return m_State->tiling.LeastMemory(region.Size(), m_State->BytesPerPixel(types, mask));
}
} // namespace stackseg
