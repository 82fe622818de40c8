// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/LabelValues.h"

#include "LabelTally.h"
#include "stackseg/Error.h"

#include <cmath>
#include <iomanip>
#include <set>

namespace stackseg
{
namespace
{
std::int32_t
RgbOf(LabelKey colour)
{
  return static_cast<std::int32_t>(colour & 0xFFFFFF);
}

/** The colour that an index shows, or else the key itself. */
LabelKey
Shown(const LabelValues::File & file, const LabelTally & tally, LabelKey key)
{
  const bool indexed = tally.rule.palette.empty() && key >= 0 && key < static_cast<LabelKey>(file.palette.size());
  return indexed ? KeyOfColour(file.palette[key]) : key;
}

template <typename TItems, typename TDescribe>
std::string
Listed(const TItems & items, const TDescribe & describe)
{
  constexpr int Most = 12;
  std::string   list;
  int           count = 0;
  for (const auto & item : items)
  {
    if (count++ == Most)
    {
      return list + ", ...";
    }
    list += (list.empty() ? "" : ", ") + describe(item);
  }
  return list;
}

std::string
NameOfKey(LabelKey key)
{
  return IsColour(key) ? NameOfColour(RgbOf(key)) : Text(key);
}
} // namespace

std::string
NameOfColour(std::int32_t rgb)
{
  static const std::map<std::int32_t, std::string> names = { { 0xFF0000, "red" },     { 0x00FF00, "green" },
                                                             { 0x0000FF, "blue" },    { 0x00FFFF, "cyan" },
                                                             { 0xFF00FF, "magenta" }, { 0xFFFF00, "yellow" } };
  return names.count(rgb) != 0 ? names.at(rgb) : Text('#', std::hex, std::setw(6), std::setfill('0'), rgb);
}

LabelValues::LabelValues(std::vector<File> files, const LabelRules & rules, const Notifier & notes)
  : m_Files(std::move(files))
  , m_Tallies(m_Files.size())
  , m_Rules(rules)
{
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    const auto labels = m_Files[i].open();
    m_Tallies[i].shape = labels->Shape();
    m_Tallies[i].mustComplete = !m_Files[i].palette.empty() || (!m_Files[i].names.empty() && m_Files.size() > 1);
    const bool settled = rules.asStored || (!m_Files[i].names.empty() && m_Files.size() == 1);
    if (!settled || labels->Shape().channels > 1)
    {
      m_Tallies[i].Count(*labels);
    }
  }
  if (!rules.asStored)
  {
    std::map<LabelKey, Index> shown;
    for (std::size_t i = 0; i < m_Files.size(); ++i)
    {
      for (const auto & [key, entry] : m_Tallies[i].entries)
      {
        shown[Shown(m_Files[i], m_Tallies[i], key)] += entry.pixels;
      }
    }
    // The palette of object ids may well have greys and colours.
    const bool indices =
      std::all_of(m_Files.begin(), m_Files.end(), [](const File & file) { return !file.palette.empty(); });
    if (IsPaintedOver(shown) && !(indices && m_Rules.foregroundKind != ForegroundKind::Value))
    {
      Retally(true);
      m_Rules.noneUnlabelled = !m_Rules.unlabelled;
      notes.Inform(NameOfAll(),
                   " is painted over an image. The grey rest is the value 0; if it is unlabelled, add ",
                   Option("unlabelled", 0),
                   ".");
    }
    else if (PalettesAreColours())
    {
      Retally(false);
    }
    if (!CutSoftEdges(notes))
    {
      MatchAcrossFiles(notes);
      MergeStrayValues(notes);
    }
  }
  NumberColours(notes);
  SettleTransparency(notes);
}

LabelValues::~LabelValues() = default;

std::string
LabelValues::NameOfAll() const
{
  return m_Tallies.size() == 1 ? m_Tallies[0].shape.name : "The set of labels";
}

std::map<std::int64_t, Index>
LabelValues::Totals() const
{
  std::map<std::int64_t, Index> totals;
  for (const LabelTally & tally : m_Tallies)
  {
    for (const auto & [key, entry] : tally.entries)
    {
      totals[entry.value] += entry.pixels;
    }
  }
  return totals;
}

void
LabelValues::Replace(const std::map<std::int64_t, std::int64_t> & changes)
{
  for (LabelTally & tally : m_Tallies)
  {
    for (auto & [key, entry] : tally.entries)
    {
      const auto change = changes.find(entry.value);
      entry.value = change == changes.end() ? entry.value : change->second;
    }
  }
}

/** From here on, indices count as their colours. */
void
LabelValues::Retally(bool dropGrey)
{
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    LabelTally & tally = m_Tallies[i];
    if (tally.complete && (!m_Files[i].palette.empty() || (dropGrey && tally.shape.channels > 1)))
    {
      tally.rule.palette = m_Files[i].palette;
      tally.rule.dropGrey = dropGrey;
      tally.Count(*m_Files[i].open());
    }
  }
}

/** Programs that shrink a PNG give it a palette, whose indices mean nothing. */
bool
LabelValues::PalettesAreColours() const
{
  std::set<LabelKey> indices;
  std::set<LabelKey> colours;
  std::set<LabelKey> plain;
  bool               rgb = false;
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    rgb = rgb || m_Tallies[i].shape.channels > 1;
    for (const auto & [key, entry] : m_Tallies[i].entries)
    {
      (m_Files[i].palette.empty() ? plain : indices).insert(key);
      if (!m_Files[i].palette.empty())
      {
        colours.insert(Shown(m_Files[i], m_Tallies[i], key));
      }
    }
  }
  const LabelKey foreground = m_Rules.foregroundKind == ForegroundKind::Value ? m_Rules.foreground.value_or(0) : 0;
  const bool     named = foreground != 0 && indices.count(foreground) == 0 && colours.count(foreground) != 0;
  return !indices.empty() &&
         (rgb || named || std::includes(plain.begin(), plain.end(), colours.begin(), colours.end()));
}

bool
LabelValues::CutSoftEdges(const Notifier & notes)
{
  std::map<LabelKey, Index> totals;
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    for (const auto & [key, entry] : m_Tallies[i].entries)
    {
      totals[Shown(m_Files[i], m_Tallies[i], key)] += entry.pixels;
    }
  }
  const bool lossy = std::any_of(m_Files.begin(), m_Files.end(), [](const File & file) { return file.lossy; });
  SoftEdges  edges(totals, lossy);
  for (std::size_t i = 0; i < m_Files.size() && edges.WantsSample(); ++i)
  {
    if (m_Tallies[i].complete && m_Files[i].names.empty())
    {
      KeyRule rule = m_Tallies[i].rule;
      rule.palette = m_Files[i].palette;
      edges.AddSample(*m_Files[i].open(), rule);
    }
  }
  std::map<LabelKey, LabelKey> cut = edges.Cut();
  std::set<LabelKey>           drawn;
  for (auto & [key, value] : cut)
  {
    for (const auto & named : { m_Rules.foreground, m_Rules.unlabelled }) // The user knows what was drawn.
    {
      const bool isGrey = named && *named >= 32 && *named <= 255 && m_Rules.foregroundKind == ForegroundKind::Value;
      value = isGrey && !IsColour(value) && std::abs(value - *named) <= 12 ? *named : value;
    }
    drawn.insert(value);
  }
  // Fractions that are no soft edges are an error, which whoever reads the file reports.
  const bool fractions = std::any_of(m_Tallies.begin(), m_Tallies.end(), [](const LabelTally & tally) {
    return tally.shape.channels == 1 && tally.rule.scale == 255;
  });
  for (LabelTally & tally : m_Tallies)
  {
    if (cut.empty() && tally.shape.channels == 1 && tally.rule.scale != 0)
    {
      tally = { tally.shape, {}, {} };
    }
  }
  if (cut.empty())
  {
    return false;
  }
  if (std::any_of(m_Tallies.begin(), m_Tallies.end(), [](const LabelTally & tally) {
        return tally.mustComplete && tally.rule.palette.empty();
      }))
  {
    Retally(false);
  }
  Replace(cut);
  for (std::size_t i = 0; i < m_Files.size(); ++i) // In a clean mask that was saved with 1, that is no faint edge.
  {
    auto & entries = m_Tallies[i].entries;
    if (!m_Files[i].lossy && entries.size() == 2 && entries.count(0) != 0 && entries.count(1) != 0 &&
        entries[0].value == entries[1].value)
    {
      entries[1].value = entries[0].value == *drawn.rbegin() ? *drawn.begin() : *drawn.rbegin();
    }
  }
  if (fractions && m_Rules.foreground != 255)
  {
    Replace({ { 255, 1 } });
  }
  notes.Inform(NameOfAll(),
               " has soft edges, as from smoothing or JPEG. They are cut halfway between ",
               Listed(drawn, NameOfKey),
               ".");
  if (!lossy && drawn.size() > 2 && !IsColour(*drawn.begin()))
  {
    notes.Warn(NameOfAll(),
               " has soft edges between several grey levels, so a rim of a middle one may remain around others. If you "
               "can, save it without smoothing.");
  }
  return true;
}

/** A colour, or a segment's name, has in all files the value that it has in the first. */
void
LabelValues::MatchAcrossFiles(const Notifier & notes)
{
  std::map<std::string, std::int64_t> valueOf;
  std::set<std::int64_t>              taken;
  std::int64_t next = Totals().empty() ? 0 : std::min<std::int64_t>(Totals().rbegin()->first, INT32_MAX) + 1;
  std::string  renumbered;
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    const File &                                 file = m_Files[i];
    LabelTally &                                 tally = m_Tallies[i];
    const bool                                   indexed = !file.palette.empty() && tally.rule.palette.empty();
    std::map<std::string, std::vector<LabelKey>> keysOf;
    for (const auto & [key, entry] : tally.entries)
    {
      if (indexed || file.names.count(key) != 0)
      {
        keysOf[indexed ? NameOfKey(Shown(file, tally, key)) : file.names.at(key)].push_back(key);
      }
    }
    std::set<std::int64_t> claimed;
    for (const auto & [identity, keys] : keysOf)
    {
      claimed.insert(keys.size() == 1 && valueOf.count(identity) != 0 ? valueOf[identity] : NoLabel);
    }
    for (const auto & [identity, keys] : keysOf)
    {
      if (keys.size() > 1 || identity.empty()) // It tells nothing apart.
      {
        continue;
      }
      // A new colour is a new class, but a new name may be another spelling.
      const bool collides = (indexed ? taken : claimed).count(keys[0]) != 0;
      const auto value =
        valueOf.count(identity) != 0 ? valueOf[identity] : valueOf[identity] = collides ? next++ : keys[0];
      taken.insert(value);
      tally.entries[keys[0]].value = value;
      renumbered = value != keys[0] && renumbered.empty() ? tally.shape.name : renumbered;
    }
  }
  if (!renumbered.empty())
  {
    notes.Inform(renumbered,
                 " numbers its classes otherwise than ",
                 m_Tallies[0].shape.name,
                 ". Classes go by colour or name, with the first file's numbers.");
  }
}

/** A colour's value is its grey level, so that it is the same in any file, and in a copy saved as grey. */
void
LabelValues::NumberColours(const Notifier & notes)
{
  const auto                           totals = Totals();
  std::map<std::int64_t, std::int64_t> numbers;
  std::int64_t                         beyond = 256;
  const auto isFree = [&](std::int64_t value) { return totals.count(value) + m_Colours.count(value) == 0; };
  for (auto colour = totals.begin(); colour != totals.end() && IsColour(colour->first); ++colour)
  {
    std::int64_t value = std::max<std::int64_t>(std::llround(Brightness(colour->first)), 1);
    while (!isFree(value))
    {
      value = value < 255 ? value + 1 : beyond++;
    }
    numbers[colour->first] = value;
    m_Colours[value] = RgbOf(colour->first);
  }
  Replace(numbers);
  if (!m_Colours.empty())
  {
    const auto describe = [](const auto & entry) { return Text(NameOfColour(entry.second), " is ", entry.first); };
    notes.Inform(NameOfAll(), " has colours, which count as these values: ", Listed(m_Colours, describe), ".");
  }
}

void
LabelValues::SettleTransparency(const Notifier & notes)
{
  std::set<std::int64_t> opaque;
  bool                   transparent = false;
  const auto             isTransparent = [this](std::size_t i, LabelKey key) {
    const LabelTally & tally = m_Tallies[i];
    const bool         mayBe = tally.shape.channels > 1 || !m_Files[i].palette.empty();
    return mayBe && Shown(m_Files[i], tally, key) == NoLabel;
  };
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    for (const auto & [key, entry] : m_Tallies[i].entries)
    {
      transparent = transparent || isTransparent(i, key);
      opaque.insert(isTransparent(i, key) ? NoLabel : entry.value);
    }
  }
  opaque.erase(NoLabel);
  if (!transparent)
  {
    return;
  }
  // Where another index stands for unlabelled, the transparent one is the background.
  const bool hasVoid =
    m_Rules.unlabelled.value_or(0) != 0 && opaque.count(*m_Rules.unlabelled) != 0 &&
    std::all_of(m_Files.begin(), m_Files.end(), [](const File & file) { return !file.palette.empty(); });
  // With one colour, it is a mask.
  const bool unlabelled =
    opaque.size() > 1 && !hasVoid &&
    (m_Rules.unlabelled || !m_Rules.SettleZero() || (m_Rules.foreground == 0 && opaque.count(0) != 0));
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    const bool indices = !m_Files[i].palette.empty() && m_Tallies[i].rule.palette.empty();
    for (auto & [key, entry] : m_Tallies[i].entries)
    {
      if (isTransparent(i, key))
      {
        entry.value = unlabelled ? NoLabel : indices ? entry.value : 0;
      }
      else if (!indices && opaque == std::set<std::int64_t>{ 0 })
      {
        entry.value = 255;
      }
    }
  }
  if (unlabelled)
  {
    m_Rules.noneUnlabelled = !m_Rules.unlabelled;
    notes.Inform(NameOfAll(), " has transparent pixels, which count as unlabelled.");
  }
}
} // namespace stackseg
