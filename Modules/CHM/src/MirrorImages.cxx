// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "MirrorImages.h"

#include "Calibration.h"
#include "LearnedWeights.h"

namespace stackseg
{
namespace
{
/** Sections are blended by 1, 2, 2, 2, 1, which gives each of four mirror images the same share. */
constexpr Index BlendRadius = 2;
constexpr Vec3  BlendBlock{ 512, 16, 1 };

constexpr Index Slack = 4096;

/** Enough for threads to end a round at nearly the same time. */
Index
SectionsPerRound(int threads)
{
  return 2 * threads;
}

int
CountFor(const Cascade & model)
{
  const Symmetry symmetry = model.training ? model.training->symmetry : Symmetry::All;
  return symmetry == Symmetry::All ? 4 : symmetry == Symmetry::Mirror ? 2 : 1;
}

std::vector<Plane>
TakePlanes(Index count, const Box & box, Arena & memory)
{
  std::vector<Plane> planes(count);
  std::generate(planes.begin(), planes.end(), [&] { return memory.TakePlane(box); });
  return planes;
}

/** Raises a row's doubts to those of one more mirror image. The first one names the winners. */
void
RaiseDoubts(float * const * rows, int outputs, Index count, bool isFirst, std::uint8_t * winners, std::uint8_t * doubts)
{
  for (Index x = 0; x < count; ++x)
  {
    const auto probability = [&](int which) {
      return outputs > 1 ? rows[which][x] : which == 1 ? rows[0][x] : 1 - rows[0][x];
    };
    const int classes = std::max(outputs, 2);
    int       winner = isFirst ? 0 : winners[x];
    for (int which = 1; isFirst && which < classes; ++which)
    {
      winner = probability(which) > probability(winner) ? which : winner;
    }
    float rival = 0;
    for (int which = 0; which < classes; ++which)
    {
      rival = which == winner ? rival : std::max(rival, probability(which));
    }
    const auto doubt = static_cast<std::uint8_t>(255 * std::min(1 - (probability(winner) - rival), 1.0F));
    winners[x] = static_cast<std::uint8_t>(winner);
    doubts[x] = isFirst ? doubt : std::max(doubts[x], doubt);
  }
}
} // namespace

/** The image as bytes, and each thread's maps, for answering over the sections of a box. */
class MirrorImages::Sections
{
public:
  Sections(const MirrorImages & owner, const Tile & tile, const Box & answered)
    : box(answered)
    , m_Owner(owner)
    , m_Tile(tile)
    , m_Image(tile.image,
              tile.imageSize,
              owner.m_Model.channels,
              owner.ReadBox(tile.imageSize, tile.box),
              tile.team,
              tile.memory)
    , m_MapBytes(owner.Run(0).Plan(tile.imageSize, box.Section(box.lo[2])).Bytes())
    , m_Maps(tile.memory.Take<std::uint8_t>(std::min<Index>(tile.team.count, box.Size(2)) * m_MapBytes))
  {}

  /** Answers for one section with one of the mirror images. */
  using Answerer = std::function<void(int image, const BlockVisitor & see)>;

  /** `thread` is below the number of threads and of sections. */
  void
  ForEach(Index first, Index end, const std::function<void(Index z, int thread, const Answerer &)> & visit) const
  {
    m_Tile.team.Share(end - first, [&](Index i, const ThreadTeam & some, int thread) {
      visit(first + i, thread, [&](int image, const BlockVisitor & see) {
        m_Owner.Run(image).Answer(
          m_Image, m_Tile.imageSize, box.Section(first + i), m_Maps + thread * m_MapBytes, some, see);
      });
    });
  }

  const Box box;

private:
  const MirrorImages & m_Owner;
  const Tile &         m_Tile;
  ByteImage            m_Image;
  Index                m_MapBytes;
  std::uint8_t *       m_Maps;
};

MirrorImages::MirrorImages(const Cascade & model)
  : m_Model(model)
  , m_Outputs(OutputsFor(model.classes.Count()))
  , m_Count(CountFor(model))
{}

const LearnedRun &
MirrorImages::Run(int image) const
{
  Image & held = m_Images[image];
  std::call_once(held.made, [&] {
    // Along x, y and z. Photographs have only the first flip.
    const bool alongX = image % 2 == 1;
    const bool turns = m_Count == MostImages;
    if (image > 0)
    {
      held.cascade = Mirrored(*m_Model.learned, alongX, turns && image < 3, turns && alongX);
    }
    held.run.emplace(image > 0 ? held.cascade : *m_Model.learned);
  });
  return *held.run;
}

Box
MirrorImages::AnsweredBox(const Vec3 & imageSize, const Box & tile) const
{
  const Index radius = m_Model.mirroring == Mirroring::InTurns ? BlendRadius : 0;
  return Intersect(Grow(tile, { 0, 0, radius }), Box::OfSize(imageSize));
}

Index
MirrorImages::HeldSections(const Box & answered, int threads) const
{
  const Index most = m_Model.mirroring == Mirroring::InTurns   ? SectionsPerRound(threads) + 2 * BlendRadius
                     : m_Model.mirroring == Mirroring::InPairs ? threads
                                                               : 0;
  return std::min(most, answered.Size(2));
}

Box
MirrorImages::ReadBox(const Vec3 & imageSize, const Box & tile) const
{
  const Box answered = AnsweredBox(imageSize, tile);
  const Box read = Run(0).Plan(imageSize, answered.Section(answered.lo[2])).image;
  return read.With(2, read.lo[2], read.hi[2] + answered.Size(2) - 1);
}

Index
MirrorImages::Bytes(const Vec3 & imageSize, const Box & tile, int threads) const
{
  const Box   answered = AnsweredBox(imageSize, tile);
  const Box   section = answered.Section(answered.lo[2]);
  const Index maps = std::min<Index>(threads, answered.Size(2)) * Run(0).Plan(imageSize, section).Bytes();
  const Index answers = HeldSections(answered, threads) * m_Outputs * static_cast<Index>(Arena::PlaneBytes(section));
  const Index winners = std::min<Index>(threads, tile.Size(2)) * section.Count();
  return ByteImage::Bytes(imageSize, m_Model.channels, ReadBox(imageSize, tile)) + maps + std::max(answers, winners) +
         Slack;
}

void
MirrorImages::Answer(const Tile & tile, const BlockVisitor & see) const
{
  const Arena::Scope scope(tile.memory);
  const Sections     sections(*this, tile, AnsweredBox(tile.imageSize, tile.box));
  switch (m_Model.mirroring)
  {
    case Mirroring::InPairs:
      return AnswerInPairs(tile, sections, see);
    case Mirroring::InTurns:
      return AnswerInTurns(tile, sections, see);
    default:
      sections.ForEach(tile.box.lo[2], tile.box.hi[2], [&](Index, int, auto & answer) { answer(0, see); });
  }
}

void
MirrorImages::AnswerInPairs(const Tile & tile, const Sections & sections, const BlockVisitor & see) const
{
  const std::vector<Plane> held =
    TakePlanes(HeldSections(tile.box, tile.team.count) * m_Outputs, tile.box.Section(0), tile.memory);
  sections.ForEach(tile.box.lo[2], tile.box.hi[2], [&](Index, int thread, auto & answer) {
    const auto forEachRow = [&](const Box & block, const Plane * answers, const auto & visit) {
      for (int output = 0; output < m_Outputs; ++output)
      {
        ForEachRow(block, [&](Index y, Index z) {
          visit(answers[output].At(block.lo[0], y, z), held[thread * m_Outputs + output].At(block.lo[0], y, 0));
        });
      }
    };
    answer(0, [&](const Box & block, const Plane * answers, Arena &) {
      forEachRow(block, answers, [&](const float * row, float * first) { std::copy_n(row, block.Size(0), first); });
    });
    answer(1 % m_Count, [&](const Box & block, const Plane * answers, Arena & scratch) {
      forEachRow(block, answers, [&](float * row, const float * first) {
        std::transform(row, row + block.Size(0), first, row, [](float a, float b) { return (a + b) / 2; });
      });
      see(block, answers, scratch);
    });
  });
}

void
MirrorImages::AnswerInTurns(const Tile & tile, const Sections & sections, const BlockVisitor & see) const
{
  const Index              ring = HeldSections(sections.box, tile.team.count);
  const std::vector<Plane> held = TakePlanes(ring * m_Outputs, tile.box.Section(0), tile.memory);
  const auto               rowAt = [&](int output, Index x, Index y, Index z) {
    return held[Mirror(z, tile.imageSize[2]) % ring * m_Outputs + output].At(x, y, 0);
  };
  const auto keep = [&](const Box & block, const Plane * answers, Arena &) {
    for (int output = 0; output < m_Outputs; ++output)
    {
      ForEachRow(block, [&](Index y, Index z) {
        std::copy_n(answers[output].At(block.lo[0], y, z), block.Size(0), rowAt(output, block.lo[0], y, z));
      });
    }
  };
  const auto blend = [&](const Box & block, Arena & scratch) {
    const std::vector<Plane> blended = TakePlanes(m_Outputs, block, scratch);
    for (int output = 0; output < m_Outputs; ++output)
    {
      ForEachRow(block, [&](Index y, Index z) {
        const auto row = [&](Index distance) -> const float * { return rowAt(output, block.lo[0], y, z + distance); };
        const auto [a, b, c, d, e] = std::array{ row(-2), row(-1), row(0), row(1), row(2) };
        float * const out = blended[output].At(block.lo[0], y, z);
        for (Index x = 0, width = block.Size(0); x < width; ++x)
        {
          out[x] = (a[x] + e[x]) / 8 + (b[x] + c[x] + d[x]) / 4;
        }
      });
    }
    see(block, blended.data(), scratch);
  };

  for (Index first = sections.box.lo[2], shown = tile.box.lo[2]; first < sections.box.hi[2];)
  {
    const Index end = std::min(first + SectionsPerRound(tile.team.count), sections.box.hi[2]);
    sections.ForEach(first, end, [&](Index z, int, auto & answer) { answer(static_cast<int>(z % m_Count), keep); });
    if (const Index ready = end == sections.box.hi[2] ? tile.box.hi[2] : end - BlendRadius; ready > shown)
    {
      tile.team.ForEach(Split(tile.box.With(2, shown, ready), BlendBlock), blend);
      shown = ready;
    }
    first = end;
  }
}

const std::uint8_t *
MirrorImages::Doubts(const Tile & tile) const
{
  const Box &          box = tile.box;
  const Index          area = box.Section(0).Count();
  std::uint8_t * const doubts = tile.memory.Take<std::uint8_t>(box.Count());
  const Arena::Scope   scope(tile.memory);
  const Sections       sections(*this, tile, box);
  std::uint8_t * const winners = tile.memory.Take<std::uint8_t>(std::min<Index>(tile.team.count, box.Size(2)) * area);
  sections.ForEach(box.lo[2], box.hi[2], [&](Index, int thread, auto & answer) {
    for (int image = 0; image < m_Count; ++image)
    {
      answer(image, [&](const Box & block, const Plane * answers, Arena &) {
        ForEachRow(block, [&](Index y, Index z) {
          const auto rows =
            CalibratedRows(m_Model.oddsFactors, answers, m_Outputs, { block.lo[0], y, z }, block.Size(0));
          const Index pixel = (y - box.lo[1]) * box.Size(0) + block.lo[0] - box.lo[0];
          RaiseDoubts(rows.data(),
                      m_Outputs,
                      block.Size(0),
                      image == 0,
                      winners + thread * area + pixel,
                      doubts + (z - box.lo[2]) * area + pixel);
        });
      });
    }
  });
  return doubts;
}
} // namespace stackseg
