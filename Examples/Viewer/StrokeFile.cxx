// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "StrokeFile.h"

#include "Shading.h"
#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/PaintedClasses.h"

#include <fstream>

#ifndef _WIN32
#  include <sys/file.h>
#endif

namespace stackseg::view
{
namespace fs = std::filesystem;

namespace
{
constexpr std::size_t BrushCount = 9;
constexpr std::size_t MostLoadedTiles = 256 * MiB / sizeof(Tile);

Path
JournalOf(Path path)
{
  return path += ".unsaved";
}

/** Null if there is no such file, or a running viewer has it. */
Claim
ClaimJournal(const Path & journal)
{
#ifdef _WIN32
  return { fs::exists(journal) ? stdin : nullptr, [](std::FILE *) { return 0; } }; // An open file couldn't be replaced.
#else
  Claim claim(std::fopen(journal.c_str(), "r"), [](std::FILE * file) { return std::fclose(file); });
  if (claim && flock(fileno(claim.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
  {
    claim.reset();
  }
  return claim;
#endif
}

/** A journal has this line, then a line for each changed tile: its key, then runs as value and length. */
std::string
JournalHeading(const Vec3 & size)
{
  return Text("StackSeg unsaved strokes 1 ", size[0], " ", size[1], " ", size[2]);
}

std::string
JournalLine(const Vec3 & key, const Tile & tile)
{
  std::string line = Text(key[0], " ", key[1], " ", key[2]);
  for (auto run = tile.begin(), end = run; run != tile.end(); run = end)
  {
    end = std::find_if(run, tile.end(), [run](std::uint8_t value) { return value != *run; });
    line += ' ' + std::to_string(*run) + ' ' + std::to_string(end - run);
  }
  return line + '\n';
}

/** Returns whether the line is sound. */
bool
ApplyJournalLine(const std::string & line, const Vec3 & size, Tiles & tiles)
{
  std::istringstream numbers(line);
  Vec3               key{};
  numbers >> key[0] >> key[1] >> key[2];
  Tile  tile{};
  Index filled = 0;
  for (Index value = 0, length = 0; numbers >> value >> length; filled += length)
  {
    if (value < 0 || value > UINT8_MAX || length < 1 || length > TileSide * TileSide - filled)
    {
      return false;
    }
    std::fill_n(tile.begin() + filled, length, value);
  }
  for (int i = 0; i < 3; ++i)
  {
    if (key[i] < 0 || key[i] >= size[2 - i] || (i > 0 && key[i] % TileSide != 0))
    {
      return false;
    }
  }
  SetTile(tiles, key, tile);
  return filled == TileSide * TileSide;
}

Triple
FractionsOf(const Colour & colour)
{
  return { colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0 };
}

/** "stem-2.ext" */
Path
Numbered(Path path, int number)
{
  const std::string stem = path.extension() == ".chm" ? path.stem().string() : StemOf(path);
  return path.replace_filename(Text(stem, "-", number, path.filename().string().substr(stem.size())));
}
} // namespace

Path
FreeName(const Path & path)
{
  Path name = path;
  for (int number = 2; fs::exists(name) || fs::exists(JournalOf(name)); ++number)
  {
    name = Numbered(path, number);
  }
  return name;
}

Path
LastTakenName(const Path & path)
{
  Path last = path;
  for (int number = 2; fs::exists(Numbered(path, number)); ++number)
  {
    const Path name = Numbered(path, number);
    last = fs::exists(last) && fs::last_write_time(last) > fs::last_write_time(name) ? last : name;
  }
  return last;
}

StrokeFile::StrokeFile(Path path, const Scene & scene, const Model & model)
  : m_Path(std::move(path))
  , m_Scene(scene)
{
  if (const Path extension = m_Path.extension();
      IsFolderOutput(m_Path) || (extension != ".nrrd" && extension != ".tif" && extension != ".tiff"))
  {
    throw UsageError(Option("strokes"), " must name a .seg.nrrd, .nrrd or .tif file, not ", m_Path.string(), ".");
  }
  if (fs::exists(m_Path))
  {
    Load();
  }
  std::map<std::int64_t, Segment> brushes;
  for (const Segment & segment : model ? JoinClasses(m_Brushes, *model) : m_Brushes)
  {
    brushes[segment.value] = segment;
  }
  for (const Segment & learnt : model ? NamedClassesOf(*model) : std::vector<Segment>())
  {
    for (auto & [value, brush] : brushes) // A class is painted in the colour that its prediction has.
    {
      brush.colour = brush.name == learnt.name ? brush.colour.value_or(FractionsOf(ColourOf(learnt))) : brush.colour;
    }
  }
  if (brushes.empty() && m_ValuesInFile.empty())
  {
    brushes[1] = { 1, "Background", {} };
  }
  for (const std::int64_t value : m_ValuesInFile)
  {
    brushes[value].value = value;
  }
  for (std::int64_t value = 1; brushes.size() < BrushCount; ++value)
  {
    brushes[value].value = value;
  }
  m_Brushes.clear();
  for (const auto & [value, segment] : brushes)
  {
    m_Brushes.push_back({ value, NameOf(segment), segment.colour.value_or(FractionsOf(ColourOf(segment))) });
  }
}

void
StrokeFile::Load()
{
  const ImageInfo & image = m_Scene.Info();
  const InputSet &  inputs = m_Scene.Inputs();
  m_Written = fs::last_write_time(m_Path);
  const auto reader = inputs.OpenCompanion(inputs.Pair(m_Path), 0, image, Content::Labels);
  RequireCovers(reader->Shape(), image.shape);
  m_Brushes = reader->Info().segments;
  m_Clipped = reader->Info().clipped;
  for (const Segment & segment : m_Brushes)
  {
    m_ValuesInFile.insert(segment.value);
  }

  Box             region = Box::OfSize(image.shape.size);
  const ImageInfo own = ImageReader(m_Path).Info();
  if (own.part && own.part->wholeSize == image.shape.size) // As Save() leaves it: the other sections are blank.
  {
    region = Intersect(region, region.With(2, own.part->offset[2], own.part->offset[2] + own.shape.size[2]));
  }
  std::vector<std::int64_t> row(region.Size(0));
  for (const Box & band : Split(region, { region.Size(0), TileSide, 1 }))
  {
    const PixelBuffer pixels = reader->Fetch(band);
    const auto *      bytes = static_cast<const char *>(pixels.At(0, band.lo[1], band.lo[2]));
    if (const Index count = band.Count() * pixels.PixelBytes();
        bytes[0] == 0 && std::equal(bytes + 1, bytes + count, bytes))
    {
      continue;
    }
    std::vector<Tile> tiles(CeilDivide(band.Size(0), TileSide));
    ForEachRow(band, [&](Index y, Index z) {
      ReadLabelRow(pixels, { 0, y, z }, band.Size(0), row.data());
      for (Index x = 0; x < band.Size(0); ++x)
      {
        tiles[x / TileSide][(y - band.lo[1]) * TileSide + x % TileSide] = static_cast<std::uint8_t>(row[x]);
        if (row[x] != 0 && (x == 0 || row[x] != row[x - 1]))
        {
          m_ValuesInFile.insert(row[x]);
        }
      }
    });
    for (std::size_t i = 0; i < tiles.size(); ++i)
    {
      SetTile(m_Saved, { band.lo[2], band.lo[1], static_cast<Index>(i) * TileSide }, tiles[i]);
    }
    if (m_Saved.size() > MostLoadedTiles || m_ValuesInFile.size() > MaxClasses)
    {
      throw Error(m_Path.string(),
                  " has too many labels to edit as strokes. Show it with ",
                  Option("labels"),
                  " or ",
                  Option("truth"),
                  ".");
    }
  }
  if (!m_ValuesInFile.empty() && (*m_ValuesInFile.begin() < 0 || *m_ValuesInFile.rbegin() > UINT8_MAX))
  {
    throw Error(m_Path.string(),
                " has values outside 0 to 255, which strokes can't. Show it with ",
                Option("labels"),
                " or ",
                Option("truth"),
                ".");
  }
}

Path
StrokeFile::Journal() const
{
  return JournalOf(m_Path);
}

Tiles
StrokeFile::Recover()
{
  Tiles tiles = m_Saved;
  m_Journal = ClaimJournal(Journal());
  if (!m_Journal)
  {
    return tiles;
  }
  std::ifstream file(Journal(), std::ios::binary);
  std::string   line;
  bool          sound = std::getline(file, line) && line == JournalHeading(m_Scene.Info().shape.size);
  while (sound && std::getline(file, line))
  {
    sound = ApplyJournalLine(line, m_Scene.Info().shape.size, tiles);
  }
  if (!sound)
  {
    throw Error(Journal().string(),
                " is damaged, or holds strokes for another image. Move it away, or choose other ",
                Option("strokes"),
                ".");
  }
  return tiles;
}

std::vector<Path>
StrokeFile::RecoverableSiblings() const
{
  const std::string prefix = StemOf(m_Path) + "-";
  std::vector<Path> siblings;
  std::error_code   unreadable;
  for (const fs::directory_entry & entry : fs::directory_iterator(fs::absolute(m_Path).parent_path(), unreadable))
  {
    const Path name = entry.path().filename();
    if (name.extension() == ".unsaved" && name.string().rfind(prefix, 0) == 0 && ClaimJournal(entry.path()))
    {
      siblings.push_back(m_Path.parent_path() / name.stem());
    }
  }
  return siblings;
}

void
StrokeFile::Keep(const Tiles & tiles)
{
  if (IsSaved(tiles))
  {
    DropJournal();
    return;
  }
  if (!m_Journal && fs::exists(Journal()))
  {
    m_Path = FreeName(m_Path);
    m_Saved.clear();
  }
  std::string text = JournalHeading(m_Scene.Info().shape.size) + '\n';
  for (const auto & [key, tile] : m_Saved)
  {
    text += tiles.count(key) == 0 ? JournalLine(key, {}) : "";
  }
  for (const auto & [key, tile] : tiles)
  {
    const auto saved = m_Saved.find(key);
    text += saved == m_Saved.end() || saved->second != tile ? JournalLine(key, *tile) : "";
  }
  AtomicFile file(Journal(), true);
  WriteBytes(file, text);
  m_Journal = ClaimJournal(Journal());
}

void
StrokeFile::DropJournal()
{
  if (m_Journal)
  {
    fs::remove(Journal());
    m_Journal.reset();
  }
}

void
StrokeFile::Save(const Tiles & tiles)
{
  const bool changedByOthers = fs::exists(m_Path) && fs::last_write_time(m_Path) != m_Written;
  const Path path = changedByOthers || m_Clipped ? FreeName(m_Path) : m_Path;
  WriteCopy(path, tiles);
  DropJournal();
  m_Path = path;
  m_Written = fs::last_write_time(path);
  m_Saved = tiles;
  m_Clipped = false;
}

void
StrokeFile::WriteCopy(const Path & path, const Tiles & tiles) const
{
  const ImageInfo & image = m_Scene.Info();
  Box               region = Box::OfSize(image.shape.size);
  std::set          values = m_ValuesInFile;
  ForEachPainted(tiles, region, [&](const Vec3 &, std::uint8_t value) { values.insert(value); });
  if (IsSegmentationName(path)) // It is placed by position, so it needs only the painted sections.
  {
    region = tiles.empty() ? region.Section(0) : region.With(2, tiles.begin()->first[0], tiles.rbegin()->first[0] + 1);
  }
  ImageInfo info = image.Like(ScalarType::UInt8).Cut(region);
  // What lies outside a lone segment would be read as background, rather than as unlabelled.
  for (auto brush = m_Brushes.begin(); values.size() < 2; ++brush)
  {
    values.insert(brush->value);
  }
  std::copy_if(m_Brushes.begin(), m_Brushes.end(), std::back_inserter(info.segments), [&](const Segment & brush) {
    return values.count(brush.value) != 0;
  });

  ImageWriter writer(path, info, { true, true });
  TileSource  source(tiles, image.shape);
  for (const Box & piece : SplitInStorageOrder(region, 4 * MiB))
  {
    PixelBuffer pixels = source.Fetch(piece);
    pixels.box = RelativeTo(piece, region.lo);
    writer.Write(pixels);
  }
  writer.Commit();
}
} // namespace stackseg::view
