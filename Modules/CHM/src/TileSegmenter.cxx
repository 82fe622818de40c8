// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TileSegmenter.h"

#include "CascadeRun.h"

namespace stackseg
{
TileSegmenter::TileSegmenter(const Cascade & model)
  : cascade(model)
  , m_Greedy(model)
{
  m_Learned.reserve(model.learned.size());
  for (const LearnedCascade & learned : model.learned)
  {
    m_Learned.emplace_back(learned);
  }
}

std::pair<Box, Index>
TileSegmenter::LearnedNeeds(const Vec3 & imageSize, const Box & tile) const
{
  Box   read;
  Index bytes = 0;
  for (const LearnedRun & run : m_Learned)
  {
    const LearnedPlan plan = run.Plan(imageSize, tile.Section(tile.lo[2]));
    read = Enclose(read, plan.image.With(2, plan.image.lo[2], plan.image.hi[2] + tile.Size(2) - 1));
    bytes = std::max(bytes, plan.Bytes());
  }
  return { read, bytes };
}

Box
TileSegmenter::ReadBox(const Vec3 & imageSize, const Box & box) const
{
  const Box read = Enclose(CascadePlan(m_Greedy, imageSize, box).Inside({}), LearnedNeeds(imageSize, box).first);
  return Intersect(Enclose(box, read), Box::OfSize(imageSize));
}

Index
TileSegmenter::Bytes(const Vec3 & imageSize, const Box & tile, int threads) const
{
  constexpr Index Slack = 4096;
  const auto [read, maps] = LearnedNeeds(imageSize, tile);
  const Index learned =
    ByteImage::Bytes(imageSize, cascade.channels, read) + std::min<Index>(threads, tile.Size(2)) * maps + Slack;
  const Index totals = Members() > 1 ? OutputsFor(cascade.classes.Count()) * Arena::PlaneBytes(tile) : 0;
  return totals + std::max(learned, CascadePlan(m_Greedy, imageSize, tile).Bytes());
}

Index
TileSegmenter::ScratchBytes() const
{
  Index bytes = m_Greedy.ScratchBytes();
  for (const LearnedRun & run : m_Learned)
  {
    bytes = std::max(bytes, run.ScratchBytes());
  }
  return bytes;
}

/** Algorithm 2. The classifiers stand in its order: the first, then each stage's bottom-up ones and its top-down one.
 */
void
TileSegmenter::AnswerGreedily(const NormalisedImage & image,
                              const Vec3 &            imageSize,
                              const Box &             tile,
                              const ThreadTeam &      team,
                              Arena &                 memory,
                              const Progress &        progress,
                              const BlockVisitor &    see) const
{
  const Arena::Scope scope(memory);
  CascadeRun         run(m_Greedy, imageSize, tile, memory);
  run.LoadImage([&](const Box & block, const Plane * planes, Arena & scratch) { image.Read(block, planes, scratch); },
                team);
  for (int classifier = 0; classifier < m_Greedy.Last(); ++classifier)
  {
    run.Classify(classifier, nullptr, team);
    progress((classifier + 1.0) / (m_Greedy.Last() + 1));
  }
  run.Classify(m_Greedy.Last(), see, team);
}

void
TileSegmenter::Answer(const NormalisedImage & image,
                      const Vec3 &            imageSize,
                      const Box &             tile,
                      const ThreadTeam &      team,
                      Arena &                 memory,
                      const Progress &        progress,
                      const BlockVisitor &    see) const
{
  const Arena::Scope scope(memory);
  std::vector<Plane> totals(Members() > 1 ? OutputsFor(cascade.classes.Count()) : 0);
  std::generate(totals.begin(), totals.end(), [&] { return memory.TakePlane(tile); });
  const auto visitor = [&](std::size_t member, float share) -> BlockVisitor {
    if (totals.empty())
    {
      return see;
    }
    return [&, member, share](const Box & block, const Plane * answers, Arena & scratch) {
      for (std::size_t output = 0; output < totals.size(); ++output)
      {
        ForEachRow(block, [&](Index y, Index z) {
          const float * row = answers[output].At(block.lo[0], y, z);
          float *       total = totals[output].At(block.lo[0], y, z);
          std::transform(row, row + block.Size(0), total, total, [=](float answer, float sum) {
            return (member > 0 ? sum : 0) + share * answer;
          });
        });
      }
      if (member + 1 == Members())
      {
        see(block, totals.data(), scratch);
      }
    };
  };

  const float greedyShare = cascade.classifiers.empty() ? 0 : cascade.greedyShare;
  if (!m_Learned.empty())
  {
    const Arena::Scope          learnedScope(memory);
    const std::pair<Box, Index> needs = LearnedNeeds(imageSize, tile);
    const ByteImage             bytes(image, imageSize, cascade.channels, needs.first, team, memory);
    std::uint8_t * const maps = memory.Take<std::uint8_t>(std::min<Index>(team.count, tile.Size(2)) * needs.second);
    team.Share(tile.Size(2), [&](Index section, const ThreadTeam & some, int first) {
      for (std::size_t i = 0; i < m_Learned.size(); ++i)
      {
        m_Learned[i].Answer(bytes,
                            imageSize,
                            tile.Section(tile.lo[2] + section),
                            maps + first * needs.second,
                            some,
                            visitor(i, (1 - greedyShare) / static_cast<float>(m_Learned.size())));
      }
    });
  }
  if (!cascade.classifiers.empty())
  {
    AnswerGreedily(image, imageSize, tile, team, memory, progress, visitor(m_Learned.size(), greedyShare));
  }
}
} // namespace stackseg
