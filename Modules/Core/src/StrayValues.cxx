// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// The rules of LabelValues for numbers that are no classes of their own.
#include "LabelTally.h"
#include "stackseg/Error.h"
#include "stackseg/LabelValues.h"

#include <set>

namespace stackseg
{
namespace
{
/** Below this, neighbouring values are ordinary class numbers. Above, they are grey levels that someone picked. */
constexpr std::int64_t LeastGreyLevel = 32;
constexpr std::int64_t GreySlip = 3;

/** A value is a slip of the brush if it has at most so many pixels, and every class a hundred times as many. */
constexpr Index MostStrayPixels = 10;
constexpr Index Rarity = 100;

/** The files in which each value occurs. */
using Occurrences = std::map<std::int64_t, std::set<std::size_t>>;

bool
Disjoint(const std::set<std::size_t> & a, const std::set<std::size_t> & b)
{
  return std::none_of(a.begin(), a.end(), [&](std::size_t file) { return b.count(file) != 0; });
}

/** For each grey level that is meant as its neighbour, that neighbour. */
std::map<std::int64_t, std::int64_t>
FindSlips(const std::map<std::int64_t, Index> & totals, const Occurrences & files, const LabelRules & rules)
{
  std::map<std::int64_t, std::int64_t> slips;
  if (std::any_of(totals.upper_bound(1), totals.lower_bound(LeastGreyLevel), [](const auto & total) {
        return total.second > MostStrayPixels;
      }))
  {
    return slips; // These are class numbers, so the higher ones are too.
  }
  for (auto first = totals.begin(), end = first; first != totals.end(); first = end)
  {
    auto last = first;
    for (end = std::next(first); end != totals.end() && end->first <= last->first + GreySlip; ++end)
    {
      last = end;
    }
    if (first->first < LeastGreyLevel || last->first > 255 || last->first - first->first > 2 * GreySlip)
    {
      continue;
    }
    const auto isNamed = [&](std::int64_t value) { return value == rules.foreground || value == rules.unlabelled; };
    const auto kept = std::max_element(first, end, [&](const auto & a, const auto & b) {
      return std::pair(isNamed(a.first), a.second) < std::pair(isNamed(b.first), b.second);
    });
    for (auto other = first; other != end; ++other)
    {
      const bool rare = Rarity * other->second <= kept->second;
      if (other != kept && !isNamed(other->first) && (rare || Disjoint(files.at(other->first), files.at(kept->first))))
      {
        slips[other->first] = kept->first;
      }
    }
  }
  return slips;
}
} // namespace

void
LabelValues::MergeStrayValues(const Notifier & notes)
{
  Occurrences files;
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    const bool numbered = !m_Files[i].names.empty() ||
                          (!m_Files[i].palette.empty() && m_Tallies[i].rule.palette.empty() && m_Files.size() == 1);
    if (!m_Tallies[i].complete || numbered)
    {
      return;
    }
    for (const auto & [key, entry] : m_Tallies[i].entries)
    {
      files[entry.value].insert(i);
    }
  }
  auto totals = Totals();
  totals.erase(NoLabel);
  if (totals.size() > MaxClasses || m_Rules.foregroundKind != ForegroundKind::Value ||
      (!totals.empty() && totals.rbegin()->first > UINT16_MAX))
  {
    return;
  }
  const auto describe = [&](std::int64_t value) {
    return Text(IsColour(value) ? NameOfColour(static_cast<std::int32_t>(value & 0xFFFFFF)) : Text("the value ", value),
                " (",
                totals[value],
                " pixels, first in ",
                m_Tallies[*files[value].begin()].shape.name,
                ")");
  };
  const Message undo(" To keep every value, add ", Switch("as-stored"), ".");

  auto merged = FindSlips(totals, files, m_Rules);
  if (totals.size() == 3 && totals.count(0) != 0 && !m_Rules.unlabelled) // Masks, of which some were saved with 1.
  {
    const std::int64_t low = std::next(totals.begin())->first;
    const std::int64_t high = totals.rbegin()->first;
    if ((low == 1 || low == 255) && (high == 255 || high == UINT16_MAX) && Disjoint(files[low], files[high]))
    {
      m_Rules.foreground == low ? merged[high] = low : merged[low] = high;
    }
  }
  for (const auto & [from, to] : merged)
  {
    notes.Warn("In the labels, ", describe(from), " counts as ", to, ".", undo);
    totals[to] += totals[from];
    totals.erase(from);
  }

  Index smallestClass = INT64_MAX;
  int   classes = 0;
  for (const auto & [value, pixels] : totals)
  {
    smallestClass = pixels > MostStrayPixels ? std::min(smallestClass, pixels) : smallestClass;
    classes += pixels > MostStrayPixels && value != m_Rules.unlabelled;
  }
  // A value that continues the numbering of the classes is one of them, however small.
  std::int64_t unused = totals.count(0) != 0 ? 0 : 1;
  int          inSequence = 0;
  for (; totals.count(unused) != 0; ++unused)
  {
    inSequence += totals[unused] > MostStrayPixels;
  }
  for (const auto & [value, pixels] : totals)
  {
    const bool continues = inSequence >= 2 && value > 0 && value < unused;
    if (classes >= 2 && !continues && pixels <= MostStrayPixels && Rarity * pixels <= smallestClass &&
        value != m_Rules.foreground && value != m_Rules.unlabelled)
    {
      notes.Warn("In the labels, ", describe(value), " is too rare for a class, and counts as unlabelled.", undo);
      merged[value] = NoLabel;
    }
  }
  Replace(merged);
}

void
LabelValues::RequireClasses() const
{
  // One object fills much of the box around it. Two of a class, in different places, don't; nor does the
  // odd object that others hide, so a quarter of the values may fail this.
  constexpr Index LeastObjects = 4;
  Index           compact = 0;
  Index           scattered = 0;
  Index           mostInOneFile = 0;
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    const LabelTally & tally = m_Tallies[i];
    const auto         zero = tally.entries.find(0);
    if (!m_Files[i].names.empty() || zero == tally.entries.end() ||
        2 * zero->second.pixels < Box::OfSize(tally.shape.size).Count())
    {
      return;
    }
    for (const auto & [key, entry] : tally.entries)
    {
      (4 * entry.pixels >= entry.bounds.Count() ? compact : scattered) += key != 0;
    }
    mostInOneFile = std::max(mostInOneFile, static_cast<Index>(tally.entries.size()) - 1);
  }
  if (!m_Rules.foreground && !m_Rules.asStored && m_Rules.unlabelled != 0 && mostInOneFile >= LeastObjects &&
      compact >= 3 * scattered)
  {
    throw Error(NameOfAll(),
                " has one object for each value, so the values look like object ids rather than classes.",
                AdviceOnObjectIds(),
                " If each is a class, add ",
                Switch("as-stored"),
                ".");
  }
}
} // namespace stackseg
