// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Labels.h"

#include "stackseg/Error.h"

namespace stackseg
{
namespace
{
constexpr Index PixelsPerFetch = Index{ 1 } << 20;

std::string
ListValues(const std::map<std::int64_t, Index> & counts)
{
  constexpr int Shown = 8;
  std::string   list;
  int           shown = 0;
  for (const auto & entry : counts)
  {
    if (shown++ == Shown)
    {
      return list + ", ...";
    }
    list += Text(list.empty() ? "" : ", ", entry.first);
  }
  return list;
}
} // namespace

void
LabelCensus::Add(const std::int64_t * values, Index count)
{
  for (Index start = 0, end = 0; start < count; start = end)
  {
    std::int64_t value = values[start];
    while (end < count && values[end] == value)
    {
      ++end;
    }
    if (value == m_Rules.unlabelled || value == NoLabel)
    {
      continue;
    }
    value = m_Rules.foregroundKind != ForegroundKind::Value && value != 0 ? AnyObject : value;
    m_Labelled += end - start;
    ++m_AllRuns;
    m_Contacts += start > 0 && values[start - 1] != m_Rules.unlabelled && values[start - 1] != NoLabel;
    if (m_Counts.size() <= MaxClasses || value == 0 || value == m_Rules.foreground)
    {
      m_Counts[value] += end - start;
      ++m_Runs[value];
    }
  }
}

void
LabelCensus::Add(PixelSource & labels, const Box & rows)
{
  std::vector<std::int64_t> row(rows.Size(0));
  for (const Box & piece : SplitInStorageOrder(rows, PixelsPerFetch))
  {
    const PixelBuffer pixels = labels.Fetch(piece);
    try
    {
      ForEachRow(piece, [&](Index y, Index z) {
        ReadLabelRow(pixels, { 0, y, z }, rows.Size(0), row.data());
        Add(row.data(), rows.Size(0));
      });
    }
    catch (const Error & cause)
    {
      throw Error(labels.Shape().name, ": ", MessageOf(cause));
    }
  }
}

Classes
Classes::Resolve(const LabelCensus & census, const std::string & labelsName)
{
  const LabelRules & rules = census.Rules();
  const auto &       counts = census.Counts();
  const bool         byValue = rules.foregroundKind == ForegroundKind::Value;
  if (!byValue && counts.size() == 1)
  {
    throw Error(labelsName,
                counts.count(0) != 0 ? " has no object: all its labelled pixels are 0."
                                     : " has no labelled pixel of 0, so there is no background to learn.");
  }
  if (byValue && rules.foreground && rules.foreground == rules.unlabelled)
  {
    throw UsageError(
      Option("foreground"), " and ", Option("unlabelled"), " are both ", *rules.foreground, "; they must differ.");
  }
  if (counts.empty())
  {
    throw Error(labelsName, " has no labelled pixels.");
  }
  if (rules.foreground && counts.count(*rules.foreground) == 0)
  {
    throw Error(labelsName,
                Message(" has no pixel of the ", Option("foreground"), " value ", *rules.foreground),
                Text(". Its values are ", ListValues(counts), "."));
  }
  if (counts.size() == 1)
  {
    throw Error(labelsName, " has one class only (", ListValues(counts), "). Label some pixels of a second class.");
  }
  if (!rules.foreground && counts.size() > MaxClasses)
  {
    throw Error(labelsName,
                Text(" has over ", MaxClasses, " values, which look like object ids rather than classes."),
                AdviceOnObjectIds());
  }
  if (!rules.SettleZero() && counts.count(0) != 0 && counts.size() > 2)
  {
    throw Error(labelsName,
                Text(" has the values ", ListValues(counts), ", and 0 could be a class or the gaps between strokes."),
                " Say which with ",
                Option("unlabelled", "none"),
                " or ",
                Option("unlabelled", 0),
                ".");
  }

  Classes classes{ { 0, 255 }, rules.foreground, rules.unlabelled, rules.foregroundKind };
  if (!rules.foreground)
  {
    classes.values.clear();
    for (const auto & entry : counts)
    {
      classes.values.push_back(entry.first);
    }
  }
  return classes;
}

std::uint8_t
Classes::IndexOf(std::int64_t value) const
{
  if (value == unlabelled || value == NoLabel)
  {
    return Unlabelled;
  }
  if (foreground)
  {
    return foregroundKind == ForegroundKind::Value ? value == foreground : value != 0;
  }
  const auto found = std::find(values.begin(), values.end(), value);
  return found == values.end() ? Unlabelled : static_cast<std::uint8_t>(found - values.begin());
}

void
Classes::ReadRow(const PixelBuffer & labels, const Vec3 & start, Index count, std::uint8_t * indices) const
{
  std::array<std::int64_t, 512> row;
  for (Index done = 0; done < count; done += row.size())
  {
    const Index length = std::min<Index>(row.size(), count - done);
    ReadLabelRow(labels, { start[0] + done, start[1], start[2] }, length, row.data());
    std::uint8_t index = 0;
    for (Index i = 0; i < length; ++i)
    {
      index = i > 0 && row[i] == row[i - 1] ? index : IndexOf(row[i]);
      indices[done + i] = index;
    }
  }
}

Message
AdviceOnObjectIds()
{
  return Message(" Learn the objects against the rest with ",
                 Option("foreground", "nonzero"),
                 ", or their borders too with ",
                 Option("foreground", "objects"),
                 ".");
}

ScalarType
LabelType(const std::vector<std::int64_t> & values)
{
  for (const ScalarType type : { ScalarType::UInt8, ScalarType::UInt16, ScalarType::Int16, ScalarType::Int32 })
  {
    if (std::all_of(values.begin(), values.end(), [type](std::int64_t value) { return CanHold(type, value); }))
    {
      return type;
    }
  }
  return ScalarType::Int64;
}

void
RequireCovers(const ImageShape & companion, const ImageShape & image)
{
  if (companion.size != image.size)
  {
    throw Error(
      Text(companion.name, " is ", Describe(companion.size), " but ", image.name, " is ", Describe(image.size)),
      ". Labels and masks must cover the image; to train on labels of a part, give its place with ",
      Option("labelled"),
      ".");
  }
  if (companion.channels != 1)
  {
    throw Error(companion.name,
                Text(" has ", companion.channels, " channels, but labels and masks have one."),
                " Save it as a grey or indexed image.");
  }
}
} // namespace stackseg
