// A folder with one file for each section.
#include "Formats.h"
#include "stackseg/Labels.h"

namespace stackseg
{
namespace
{
/** A path keeps each of its components as an object. */
constexpr Index PathBytes = 768;

/** Sorts as people count: letters in any case, and each run of digits by its value. */
std::string
NaturalKey(const Path & file)
{
  const std::string name = Lowered(StemOf(file));
  std::string       key;
  for (std::size_t i = 0; i < name.size();)
  {
    const std::size_t end = std::min(name.find_first_not_of("0123456789", i), name.size());
    if (end == i)
    {
      key += name[i++];
      continue;
    }
    const std::size_t first = std::min(name.find_first_not_of('0', i), end);
    key += { '0', static_cast<char>(end - first) }; // Longer numbers are larger.
    key += name.substr(first, end - first);
    i = end;
  }
  return key + '\0' + file.filename().string();
}

bool
Stackable(const ImageShape & section, const ImageShape & first)
{
  return section.size[2] == 1 && section.size == first.size && section.channels == first.channels &&
         section.type == first.type;
}

class SectionsDecoder : public Decoder
{
public:
  SectionsDecoder(const Path & folder, const std::vector<Path> & files, const ReadOptions & options)
    : m_Files(files)
    , m_Options(options)
  {
    for (const Path & file : files)
    {
      if (!file.empty())
      {
        const auto section = OpenDecoder(file, options);
        if (m_Section.size[0] == 0)
        {
          info = section->info;
          m_Section = info.shape;
        }
        RequireStackable(section->info.shape);
        workingBytes = std::max(workingBytes, section->workingBytes);
      }
    }
    m_HasGaps = std::count(files.begin(), files.end(), Path()) > 0;
    info.shape.type = m_HasGaps ? ScalarType::Int32 : info.shape.type;
    info.shape.size[2] = static_cast<Index>(files.size());
    info.shape.name = folder.string();
    info.format = "folder of " + info.format;
    info.part.reset();
    workingBytes += static_cast<Index>(files.size()) * 3 * PathBytes;
  }

  void
  Read(const PixelBuffer & rows) override
  {
    for (Index z = rows.box.lo[2]; z < rows.box.hi[2]; ++z)
    {
      PixelBuffer section = View(rows, rows.box.Section(z));
      section.box = section.box.Section(0);
      if (m_Files[z].empty())
      {
        std::fill_n(static_cast<std::int32_t *>(section.data), section.box.Count() * section.channels, NoLabel);
        continue;
      }
      if (z != m_OpenIndex)
      {
        m_OpenIndex = -1;
        m_Open.reset();
        m_Open = OpenDecoder(m_Files[z], m_Options);
        RequireStackable(m_Open->info.shape);
        m_OpenIndex = z;
      }
      if (m_HasGaps)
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
    if (!Stackable(section, m_Section))
    {
      throw Error(Text(section.name, " is ", DescribePixels(section), " but ", m_Section.name, " is "),
                  DescribePixels(m_Section),
                  ", so their folder is not one stack. Use ",
                  Option("folder", "images"),
                  ".");
    }
  }

  std::vector<Path>        m_Files;
  ReadOptions              m_Options;
  ImageShape               m_Section;
  bool                     m_HasGaps = false;
  std::unique_ptr<Decoder> m_Open;
  Index                    m_OpenIndex = -1;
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

std::vector<Path>
ListImages(const Path & folder)
{
  std::vector<std::pair<std::string, Path>> found;
  for (const auto & entry : std::filesystem::directory_iterator(folder))
  {
    const Path & file = entry.path();
    if (file.filename().string()[0] != '.' && FormatOf(file) != Format::Unknown && !entry.is_directory())
    {
      found.emplace_back(NaturalKey(file), file);
    }
  }
  if (found.empty())
  {
    throw Error(folder.string(), " has no TIFF, NRRD, MRC, MetaImage, NIfTI, PNG or JPEG files.");
  }
  std::sort(found.begin(), found.end());
  std::vector<Path> files(found.size());
  std::transform(found.begin(), found.end(), files.begin(), [](const auto & entry) { return entry.second; });
  return files;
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
  return std::make_unique<SectionsDecoder>(folder, files, options);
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
