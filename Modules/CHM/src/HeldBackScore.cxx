// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "HeldBackScore.h"

namespace stackseg
{
HeldBackScore::HeldBackScore(const Cascade & cascade, int level)
  : m_Classes(cascade.classes)
  , m_Pyramid{ cascade.Grid().dimensions }
  , m_Level(level)
  , m_Tallies(cascade.classes.Count())
{}

void
HeldBackScore::Add(const Crop & crop, const Box & block, const Plane * outputs)
{
  const int                     classes = m_Classes.Count();
  const Box                     fine = Intersect(m_Pyramid.Finer(block, m_Level), crop.Whole());
  std::array<Tally, MaxClasses> tallies{};
  ForEachRow(fine, [&](Index y, Index z) {
    const std::uint8_t * labels = &crop.labels[crop.Offset(0, y, z)];
    const bool           surveyed = y % 16 == 0;
    for (Index x = fine.lo[0], end = fine.hi[0]; x < end; ++x)
    {
      const bool heldBack = Crop::IsHeldBack(labels[x]);
      if (!heldBack && !surveyed)
      {
        continue;
      }
      const Vec3 at = m_Pyramid.Coarser(Vec3{ x, y, z }, m_Level);
      const auto value = [&](int output) { return *outputs[output].At(at[0], at[1], at[2]); };
      int        found = classes == 2 && value(0) > 0.5F;
      for (int which = 1; classes > 2 && which < classes; ++which)
      {
        found = value(which) > value(found) ? which : found;
      }
      tallies[found].everywhere += surveyed;
      if (heldBack)
      {
        const int truth = labels[x] - Crop::HeldBack;
        ++tallies[truth].real;
        ++tallies[found].claimed;
        tallies[found].hits += found == truth;
      }
    }
  });
  const std::lock_guard lock(m_Mutex);
  for (int which = 0; which < classes; ++which)
  {
    m_Tallies[which].hits += tallies[which].hits;
    m_Tallies[which].claimed += tallies[which].claimed;
    m_Tallies[which].real += tallies[which].real;
    m_Tallies[which].everywhere += tallies[which].everywhere;
  }
}

std::vector<Index>
HeldBackScore::Prevalence() const
{
  std::vector<Index> counts(m_Tallies.size());
  std::transform(
    m_Tallies.begin(), m_Tallies.end(), counts.begin(), [](const Tally & tally) { return tally.everywhere + 1; });
  return counts;
}

std::optional<double>
HeldBackScore::Value() const
{
  double sum = 0;
  int    scored = 0;
  int    present = 0;
  for (int which = 0; which < m_Classes.Count(); ++which)
  {
    const Tally & tally = m_Tallies[which];
    present += tally.real > 0;
    if (tally.real > 0 && !(m_Classes.foreground && which == 0))
    {
      sum += 2.0 * tally.hits / (tally.claimed + tally.real);
      ++scored;
    }
  }
  return present >= 2 ? std::optional(sum / scored) : std::nullopt;
}
} // namespace stackseg
