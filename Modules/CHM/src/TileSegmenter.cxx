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
  if (model.learned)
  {
    m_Learned.emplace(model);
  }
}

Box
TileSegmenter::ReadBox(const Vec3 & imageSize, const Box & box) const
{
  const Box learned = m_Learned ? m_Learned->ReadBox(imageSize, box) : Box();
  const Box read = Enclose(CascadePlan(m_Greedy, imageSize, box).Inside({}), learned);
  return Intersect(Enclose(box, read), Box::OfSize(imageSize));
}

Index
TileSegmenter::Bytes(const Vec3 & imageSize, const Box & tile, int threads) const
{
  const Index greedy = CascadePlan(m_Greedy, imageSize, tile).Bytes();
  if (!m_Learned)
  {
    return greedy;
  }
  const Index doubts = tile.Count() + 4 * MaxLanes * Index{ sizeof(float) };
  const Index totals = cascade.classifiers.empty() ? 0 : OutputsFor(cascade.classes.Count()) * Arena::PlaneBytes(tile);
  return doubts + totals + std::max(m_Learned->Bytes(imageSize, tile, threads), greedy);
}

Index
TileSegmenter::ScratchBytes() const
{
  return std::max(m_Greedy.ScratchBytes(), m_Learned ? m_Learned->ScratchBytes() : 0);
}

/** Algorithm 2. The classifiers stand in its order: the first, then each stage's bottom-up ones and its top-down one.
 */
void
TileSegmenter::AnswerGreedily(const Tile & tile, const Progress & progress, const BlockVisitor & see) const
{
  const Arena::Scope scope(tile.memory);
  CascadeRun         run(m_Greedy, tile.imageSize, tile.box, tile.memory);
  run.LoadImage(
    [&](const Box & block, const Plane * planes, Arena & scratch) { tile.image.Read(block, planes, scratch); },
    tile.team);
  for (int classifier = 0; classifier < m_Greedy.Last(); ++classifier)
  {
    run.Classify(classifier, nullptr, tile.team);
    progress((classifier + 1.0) / (m_Greedy.Last() + 1));
  }
  run.Classify(m_Greedy.Last(), see, tile.team);
}

void
TileSegmenter::Answer(const Tile & tile, const Progress & progress, const BlockVisitor & see) const
{
  if (!m_Learned || cascade.classifiers.empty())
  {
    return m_Learned ? m_Learned->Answer(tile, see) : AnswerGreedily(tile, progress, see);
  }
  const Arena::Scope scope(tile.memory);
  std::vector<Plane> totals(OutputsFor(cascade.classes.Count()));
  std::generate(totals.begin(), totals.end(), [&] { return tile.memory.TakePlane(tile.box); });
  const auto adding = [&](bool isLast) {
    const float share = isLast ? cascade.greedyShare : 1 - cascade.greedyShare;
    return [&, isLast, share](const Box & block, const Plane * answers, Arena & scratch) {
      for (std::size_t output = 0; output < totals.size(); ++output)
      {
        ForEachRow(block, [&](Index y, Index z) {
          const float * row = answers[output].At(block.lo[0], y, z);
          float *       total = totals[output].At(block.lo[0], y, z);
          std::transform(row, row + block.Size(0), total, total, [=](float answer, float sum) {
            return (isLast ? sum : 0) + share * answer;
          });
        });
      }
      if (isLast)
      {
        see(block, totals.data(), scratch);
      }
    };
  };
  m_Learned->Answer(tile, adding(false));
  AnswerGreedily(tile, progress, adding(true));
}
} // namespace stackseg
