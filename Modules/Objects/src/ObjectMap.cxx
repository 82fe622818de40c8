// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ObjectMap.h"

#include "PairIndex.h"
#include "RunMasks.h"

#include "stackseg/Error.h"
#include "stackseg/Labels.h"

#include <cstring>
#include <numeric>

namespace stackseg
{
namespace
{
/** Ids that an image's edge cuts, or that a tracing skips, are in up to about so many pieces each. */
constexpr std::size_t PiecesPerId = 3;

/** The first byte from `from` that differs from the one a pixel before it, or `end`. */
const char *
NextChange(const char * from, const char * end, Index pixelBytes)
{
  while (end - from >= 16 && std::memcmp(from, from - pixelBytes, 16) == 0)
  {
    from += 16;
  }
  return std::mismatch(from, end, from - pixelBytes).first;
}

/** Numbers the values other than 0 from 1, as they appear. */
class ValueNumbers
{
public:
  RegionId
  operator()(std::int64_t value)
  {
    std::uint32_t & slot = m_Index.Find(static_cast<std::uint64_t>(value), m_Values);
    if (slot == PairIndex::None)
    {
      slot = static_cast<std::uint32_t>(m_Values.size());
      m_Values.push_back({ value });
    }
    return slot;
  }

  std::size_t
  Count() const
  {
    return m_Values.size() - 1;
  }

  /** By number, from 0. */
  std::vector<std::int64_t>
  Values() const
  {
    std::vector<std::int64_t> values(m_Values.size());
    std::transform(m_Values.begin(), m_Values.end(), values.begin(), [](const Entry & entry) { return entry.value; });
    return values;
  }

  std::int64_t
  ValueOf(RegionId number) const
  {
    return m_Values[number].value;
  }

private:
  struct Entry
  {
    std::int64_t value = 0;

    std::uint64_t
    Key() const
    {
      return static_cast<std::uint64_t>(value);
    }
  };
  std::vector<Entry> m_Values{ 1 };
  PairIndex          m_Index;
};

void
RequireRoomFor(std::size_t objects, const ImageShape & shape, Index memory)
{
  constexpr Index BytesEach = 64;
  if (static_cast<Index>(objects) > std::min<Index>(memory / BytesEach, std::numeric_limits<std::int32_t>::max()))
  {
    throw Error(
      shape.name, " has more objects than fit in memory. Raise ", Option("memory"), ", or take a part of it.");
  }
}

std::int64_t
ValueAt(const PixelBuffer & pixels, const Vec3 & voxel, const std::string & name)
{
  try
  {
    std::int64_t value = 0;
    ReadLabelRow(pixels, voxel, 1, &value);
    return value;
  }
  catch (const Error & cause)
  {
    throw Error(name, ": ", MessageOf(cause));
  }
}

LabelRuns
Encode(PixelSource &         labels,
       PixelSource *         mask,
       const ObjectReading & options,
       ValueNumbers &        numbers,
       const Progress &      progress)
{
  const ImageShape &     shape = labels.Shape();
  const Index            pixelBytes = SizeOf(shape.type);
  LabelRuns              runs(shape.size, options.memory / 16);
  const std::vector<Box> bands = runs.Bands();
  RunRows                rows;
  for (std::size_t i = 0; i < bands.size(); ++i)
  {
    const PixelBuffer pixels = labels.Fetch(bands[i]);
    const RunRows     allowed = mask != nullptr ? RunsOfMask(mask->Fetch(bands[i]), bands[i]) : RunRows();
    rows.Clear();
    ForEachRow(bands[i], [&](Index y, Index z) {
      const auto * const row = static_cast<const char *>(pixels.At(0, y, z));
      const Run          whole{ 0, static_cast<std::int32_t>(shape.size[0]), 1 };
      for (const Run & span : mask != nullptr ? allowed[y - bands[i].lo[1]] : RunRow{ &whole, &whole + 1 })
      {
        for (Index begin = span.begin, end = 0; begin < span.end; begin = end)
        {
          end =
            (NextChange(row + (begin + 1) * pixelBytes, row + span.end * pixelBytes, pixelBytes) - row) / pixelBytes;
          std::int64_t value = ValueAt(pixels, { begin, y, z }, shape.name);
          value = value == NoLabel ? 0 : options.translate ? options.translate(value) : value;
          if (value != 0)
          {
            rows.Add(begin, end, numbers(value));
          }
        }
      }
      rows.EndRow();
    });
    runs.Store(bands[i].lo, rows);
    RequireRoomFor(numbers.Count(), shape, options.memory);
    progress(static_cast<double>(i + 1) / static_cast<double>(bands.size()));
  }
  return runs;
}

/** A run takes the piece of an earlier one of its value that it touches, and unites the pieces of any others. */
ObjectMap
ConnectedPieces(const LabelRuns &     values,
                const ValueNumbers &  numbers,
                const ImageShape &    shape,
                const ObjectReading & options,
                int                   dimensions)
{
  LabelRuns             pieces(shape.size, options.memory / 16);
  std::vector<RegionId> parents(1);
  std::vector<RegionId> valueOf(1);
  RunRows               rows;
  RunRows               above;
  RunRows               before;
  std::vector<RegionId> taken;
  for (const Box & band : values.Bands())
  {
    values.Read(band, rows);
    pieces.Read(band.With(1, band.lo[1] - 1, band.lo[1]), above);
    pieces.Read(band.Section(dimensions == 3 ? band.lo[2] - 1 : -1), before);
    for (Index y = 0; y < rows.Count(); ++y)
    {
      taken.assign(rows.starts[y + 1] - rows.starts[y], 0);
      const auto touch = [&](const Run & run, const Run & earlier, Index) {
        if (valueOf[earlier.id] == run.id)
        {
          RegionId &     piece = taken[&run - rows[y].first];
          const RegionId other = FindRoot(parents, earlier.id);
          const RegionId own = piece != 0 ? FindRoot(parents, piece) : other;
          piece = parents[std::max(own, other)] = std::min(own, other);
        }
      };
      ForEachOverlap(rows[y], y > 0 ? rows[y - 1] : above[0], touch);
      ForEachOverlap(rows[y], before[y], touch);
      for (std::size_t i = 0; i < taken.size(); ++i)
      {
        RegionId & id = rows.runs[rows.starts[y] + i].id;
        if (taken[i] == 0)
        {
          taken[i] = static_cast<RegionId>(parents.size());
          parents.push_back(taken[i]);
          valueOf.push_back(id);
        }
        id = taken[i];
      }
    }
    pieces.Store(band.lo, rows);
    RequireRoomFor(parents.size() / 4, shape, options.memory); // Most are united, and cost little until then.
  }

  std::vector<std::int64_t> classes(1);
  for (RegionId piece = 1; piece < parents.size(); ++piece) // A parent comes first, so it has its id already.
  {
    const bool isFirst = parents[piece] == piece;
    parents[piece] = isFirst ? static_cast<RegionId>(classes.size()) : parents[parents[piece]];
    if (isFirst)
    {
      classes.push_back(numbers.ValueOf(valueOf[piece]));
    }
  }
  pieces.Renumber(std::move(parents));
  const auto count = static_cast<RegionId>(classes.size() - 1);
  return { std::move(pieces), count, dimensions, {}, std::move(classes), {} };
}

ObjectMap
InOrderOfValue(LabelRuns runs, const std::vector<std::int64_t> & values, int dimensions)
{
  std::vector<RegionId> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin() + 1, order.end(), [&](RegionId a, RegionId b) { return values[a] < values[b]; });
  std::vector<RegionId>     ids(order.size());
  std::vector<std::int64_t> userIds(order.size());
  for (RegionId id = 1; id < order.size(); ++id)
  {
    ids[order[id]] = id;
    userIds[id] = values[order[id]];
  }
  runs.Renumber(std::move(ids));
  return { std::move(runs), static_cast<RegionId>(values.size() - 1), dimensions, std::move(userIds), {}, {} };
}

/** An id is another object in each section that it lies in. */
ObjectMap
IdsInEachSection(const LabelRuns & runs, const ValueNumbers & numbers, const ImageShape & shape, Index memory)
{
  LabelRuns                 parts(shape.size, memory / 16);
  std::vector<std::int64_t> values(1);
  std::vector<RegionId>     partOf(numbers.Count() + 1);
  std::vector<Index>        sectionOf(partOf.size(), -1);
  RunRows                   rows;
  for (const Box & band : runs.Bands())
  {
    runs.Read(band, rows);
    for (Run & run : rows.runs)
    {
      if (sectionOf[run.id] != band.lo[2])
      {
        sectionOf[run.id] = band.lo[2];
        partOf[run.id] = static_cast<RegionId>(values.size());
        values.push_back(numbers.ValueOf(run.id));
      }
      run.id = partOf[run.id];
    }
    parts.Store(band.lo, rows);
    RequireRoomFor(values.size(), shape, memory);
  }
  return InOrderOfValue(std::move(parts), values, 2);
}
} // namespace

Index
ObjectMap::Bytes() const
{
  return ids.Bytes() + static_cast<Index>((userIds.size() + classes.size()) * sizeof(std::int64_t) +
                                          probabilities.size() * sizeof(float));
}

const std::vector<std::string> &
ValueKindNames()
{
  static const std::vector<std::string> names{ "ids", "classes" };
  return names;
}

ObjectMap
ReadObjects(PixelSource & labels, const ObjectReading & options, PixelSource * mask)
{
  const ImageShape & shape = labels.Shape();
  RequireCovers(shape, shape); // Only its single channel is in question.
  const int         dimensions = shape.size[2] > 1 && options.dimensions != 2 ? 3 : 2;
  ValueNumbers      numbers;
  LabelRuns         runs = Encode(labels, mask, options, numbers, PartOf(options.progress, 0, 1));
  const std::size_t values = numbers.Count();
  if (options.kind ? *options.kind == ValueKind::Classes : values <= MaxClasses)
  {
    ObjectMap pieces = ConnectedPieces(runs, numbers, shape, options, dimensions);
    if (options.kind || values <= 1)
    {
      return pieces;
    }
    const bool areIds = pieces.count <= PiecesPerId * values;
    options.notes.Inform(shape.name,
                         " has ",
                         values,
                         " values in ",
                         pieces.count,
                         " pieces, so they are taken as ",
                         areIds ? "ids. " : "classes. ",
                         Option("kind", areIds ? "classes" : "ids"),
                         " says otherwise.");
    if (!areIds)
    {
      return pieces;
    }
  }
  if (dimensions == 2 && shape.size[2] > 1)
  {
    return IdsInEachSection(runs, numbers, shape, options.memory);
  }
  return InOrderOfValue(std::move(runs), numbers.Values(), dimensions);
}
} // namespace stackseg
