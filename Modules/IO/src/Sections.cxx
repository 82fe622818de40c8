// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// A folder with one file for each section.
#include "Formats.h"
#include "stackseg/Labels.h"

namespace stackseg
{
namespace
{
/** A path keeps each of its components as an object. */
constexpr Index PathBytes = 768;

bool
Stackable(const ImageShape & section, const ImageShape & first)
{
  return section.size[2] == 1 && section.size == first.size && section.channels == first.channels &&
         section.type == first.type;
}

class SectionsDecoder : public Decoder
{
public:
  SectionsDecoder(const Path & folder, std::vector<ImageReader::Opener> sections, Content content)
    : m_Sections(std::move(sections))
    , m_AnyType(content == Content::Labels)
  {
    for (const ImageReader::Opener & open : m_Sections)
    {
      if (!open)
      {
        m_Widen = true;
        continue;
      }
      const auto section = open();
      if (m_Section.size[0] == 0)
      {
        info = section->info;
        m_Section = info.shape;
      }
      for (const Segment & segment : section->info.segments)
      {
        if (std::none_of(info.segments.begin(), info.segments.end(), [&](const Segment & known) {
              return known.value == segment.value;
            }))
        {
          info.segments.push_back(segment);
        }
      }
      RequireStackable(section->info.shape);
      m_Widen = m_Widen || section->info.shape.type != m_Section.type;
      workingBytes = std::max(workingBytes, section->workingBytes);
    }
    info.shape.type = m_Widen ? ScalarType::Int32 : info.shape.type;
    info.shape.size[2] = static_cast<Index>(m_Sections.size());
    info.shape.name = folder.string();
    info.format = "folder of " + info.format;
    info.part.reset();
    info.drawnOn.reset();
    workingBytes += static_cast<Index>(m_Sections.size()) * 3 * PathBytes;
  }

  void
  Read(const PixelBuffer & rows) override
  {
    for (Index z = rows.box.lo[2]; z < rows.box.hi[2]; ++z)
    {
      PixelBuffer section = View(rows, rows.box.Section(z));
      section.box = section.box.Section(0);
      if (!m_Sections[z])
      {
        std::fill_n(static_cast<std::int32_t *>(section.data), section.box.Count() * section.channels, NoLabel);
        continue;
      }
      if (z != m_OpenIndex)
      {
        m_OpenIndex = -1;
        m_Open.reset();
        m_Open = m_Sections[z]();
        RequireStackable(m_Open->info.shape);
        m_OpenIndex = z;
      }
      if (m_Widen)
      {
        ReadAsInt32(*m_Open, section);
      }
      else
      {
        m_Open->Read(section);
      }
    }
  }

private:
  void
  RequireStackable(const ImageShape & section) const
  {
    if (section.size[2] > 1)
    {
      throw Error(
        section.name, " has several sections, so its folder is not one stack. Use ", Option("folder", "images"), ".");
    }
    ImageShape alike = section;
    alike.type = m_AnyType && section.channels == 1 ? m_Section.type : section.type;
    if (!Stackable(alike, m_Section))
    {
      throw Error(Text(section.name, " is ", DescribePixels(section), " but ", m_Section.name, " is "),
                  DescribePixels(m_Section),
                  ", so their folder is not one stack. Use ",
                  Option("folder", "images"),
                  ".");
    }
  }

  std::vector<ImageReader::Opener> m_Sections;
  bool                             m_AnyType; // Labels are the same numbers in any type.
  ImageShape                       m_Section;
  bool                             m_Widen = false;
  std::unique_ptr<Decoder>         m_Open;
  Index                            m_OpenIndex = -1;
};

class SectionsEncoder : public Encoder
{
public:
  SectionsEncoder(std::vector<Path> paths, ImageInfo info, bool compress, PendingFiles & files)
    : m_Paths(std::move(paths))
    , m_Info(std::move(info))
    , m_Compress(compress)
    , m_Files(files)
  {
    Open(0);
    workingBytes = m_Open->workingBytes + static_cast<Index>(m_Paths.size()) * 5 * PathBytes; // Each awaits its commit.
  }

  void
  Write(const PixelBuffer & rows) override
  {
    for (Index z = rows.box.lo[2]; z < rows.box.hi[2]; ++z)
    {
      if (!m_Open)
      {
        Open(z);
      }
      PixelBuffer section = View(rows, rows.box.Section(z));
      section.box = section.box.Section(0);
      m_Open->Write(section);
      if (rows.box.hi[1] == m_Info.shape.size[1])
      {
        m_Open->Finish();
        m_Open.reset();
      }
    }
  }

  void
  Finish() override
  {}

private:
  void
  Open(Index z)
  {
    m_Open = OpenEncoder(m_Paths[z], m_Info.Cut(Box::OfSize(m_Info.shape.size).Section(z)), m_Compress, m_Files);
  }

  std::vector<Path>        m_Paths;
  ImageInfo                m_Info;
  bool                     m_Compress;
  PendingFiles &           m_Files;
  std::unique_ptr<Encoder> m_Open;
};
} // namespace

std::unique_ptr<Decoder>
OpenSeriesOf(const std::vector<Path> & files, const ReadOptions & options)
{
  auto first = FormatOf(files[0]) == Format::Tiff ? OpenDecoder(files[0], options) : nullptr;
  if (first && first->partOfSeries)
  {
    try
    {
      first = OpenOmeSeries(first->seriesFile, options.content);
    }
    catch (const Error &) // Some of its planes, or renamed ones, are still sections, unless a companion says otherwise.
    {
      if (std::error_code absent;
          FormatOf(first->seriesFile) == Format::OmeCompanion && std::filesystem::exists(first->seriesFile, absent))
      {
        throw;
      }
      return nullptr;
    }
  }
  return first && !first->seriesFile.empty() && first->dataFiles.size() >= files.size() ? std::move(first) : nullptr;
}

bool
FormOneStack(const std::vector<Path> & files, const ReadOptions & options)
{
  const ImageShape first = OpenDecoder(files.front(), options)->info.shape;
  return std::all_of(files.begin(), files.end(), [&](const Path & file) {
    const ImageShape shape = OpenDecoder(file, options)->info.shape;
    const auto [finer, coarser] = std::minmax(shape.voxelSize[0], first.voxelSize[0]);
    return Stackable(shape, first) && (options.voxelSize[0] > 0 || finer == 0 || coarser < 1.05 * finer);
  });
}

std::unique_ptr<Decoder>
OpenSectionsDecoder(const Path & folder, const std::vector<Path> & files, const ReadOptions & options)
{
  std::vector<ImageReader::Opener> sections(files.size());
  std::transform(files.begin(), files.end(), sections.begin(), [&](const Path & file) {
    return [file, options] { return OpenDecoder(file, options); };
  });
  return OpenSectionsDecoder(folder, std::move(sections), options.content);
}

std::unique_ptr<Decoder>
OpenSectionsDecoder(const Path & folder, std::vector<ImageReader::Opener> sections, Content content)
{
  return std::make_unique<SectionsDecoder>(folder, std::move(sections), content);
}

std::unique_ptr<Encoder>
OpenSectionsEncoder(std::vector<Path> paths, const ImageInfo & info, bool compress, PendingFiles & files)
{
  return std::make_unique<SectionsEncoder>(std::move(paths), info, compress, files);
}

void
ReadAsInt32(Decoder & labels, const PixelBuffer & rows)
{
  PixelStore                store;
  std::vector<std::int64_t> row(rows.box.Size(0));
  for (const Box & piece : SplitInStorageOrder(rows.box, MiB))
  {
    const PixelBuffer stored = store.Shape(labels.info.shape.type, labels.info.shape.channels, piece);
    labels.Read(stored);
    ForEachRow(piece, [&](Index y, Index z) {
      ReadLabelRow(stored, { 0, y, z }, piece.Size(0), row.data());
      if (std::any_of(row.begin(), row.end(), [](std::int64_t value) { return value != std::int32_t(value); }))
      {
        throw Error(labels.info.shape.name, " has labels beyond 32 bits. Give every section a label file.");
      }
      std::copy(row.begin(), row.end(), static_cast<std::int32_t *>(rows.At(0, y, z)));
    });
  }
}
} // namespace stackseg
