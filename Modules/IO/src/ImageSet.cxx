#include "stackseg/ImageSet.h"

#include "Formats.h"

#include <map>

namespace stackseg
{
namespace fs = std::filesystem;

namespace
{
std::map<std::string, std::size_t>
IndexByStem(const std::vector<Path> & files)
{
  std::map<std::string, std::size_t> index;
  for (std::size_t i = 0; i < files.size(); ++i)
  {
    if (const auto [entry, added] = index.emplace(StemOf(files[i]), i); !added)
    {
      throw Error(
        files[entry->second].string(), " and ", files[i].string(), " have the same stem. Rename or remove one.");
    }
  }
  return index;
}

/** Null if image `i` has no companion. */
std::unique_ptr<ImageReader>
OpenPaired(const Companions &  companions,
           std::size_t         i,
           bool                separate,
           const ImageInfo &   image,
           const ReadOptions & options,
           bool                gapsUnlabelled)
{
  const bool sections = !separate && !companions.files.empty();
  const Path path = sections || companions.files.empty() ? companions.path : companions.files[i];
  if (!sections && !companions.files.empty() && path.empty())
  {
    return nullptr;
  }
  auto reader = std::make_unique<ImageReader>([=, files = sections ? companions.files : std::vector<Path>()] {
    auto decoder =
      files.size() > 1 ? OpenSectionsDecoder(path, files, options) : OpenDecoder(sections ? files[0] : path, options);
    const std::size_t segments = decoder->info.segments.size();
    if (options.content == Content::Labels && segments > 0)
    {
      return PlaceSegmentation(std::move(decoder), image, gapsUnlabelled && segments > 1);
    }
    return decoder;
  });
  if (separate)
  {
    reader->Release();
  }
  return reader;
}

/** The input's format where that is lossless and can hold the pixels; else TIFF. */
Path
OutputName(const Path & input, const ImageShape & shape)
{
  const Format format = FormatOf(input);
  const bool   picture = format == Format::Png || format == Format::Jpeg;
  const bool   plain = shape.channels == 1 && (shape.type == ScalarType::UInt8 || shape.type == ScalarType::UInt16);
  const bool   oriented = format == Format::Nrrd || format == Format::MetaImage || format == Format::Nifti;
  return StemOf(input) + (picture && plain ? ".png" : oriented ? ".nrrd" : ".tif");
}

Path
Resolved(const Path & path)
{
  const Path resolved = fs::weakly_canonical(fs::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool
SameFile(const Path & a, const Path & b)
{
  std::error_code absent;
  return fs::equivalent(a, b, absent) || Resolved(a) == Resolved(b);
}

bool
IsImageIn(const Path & file, const Path & folder)
{
  return FormatOf(file) != Format::Unknown && fs::is_directory(folder) &&
         (SameFile(folder, fs::absolute(file).parent_path()) || SameFile(folder, Resolved(file).parent_path()));
}

/** The paths that are not empty, and the data files of those that are detached headers. */
std::vector<Path>
WithDataFiles(const std::vector<Path> & paths, const std::function<std::vector<Path>(const Path &)> & dataFilesOf)
{
  std::vector<Path> all;
  std::copy_if(paths.begin(), paths.end(), std::back_inserter(all), [](const Path & path) { return !path.empty(); });
  for (const Path & path : paths)
  {
    if (const std::string extension = Lowered(path.extension().string()); extension == ".nhdr" || extension == ".mhd")
    {
      const std::vector<Path> dataFiles = dataFilesOf(path);
      all.insert(all.end(), dataFiles.begin(), dataFiles.end());
    }
  }
  return all;
}
} // namespace

std::size_t
Companions::Missing() const
{
  return std::count(files.begin(), files.end(), Path());
}

InputSet::InputSet(InputOptions options)
  : m_Options(std::move(options))
  , m_Files{ m_Options.image }
{
  if (fs::is_directory(m_Options.image))
  {
    m_Files = ListImages(m_Options.image);
    m_Separate = m_Options.folder == FolderMode::Unstated ? !FormOneStack(m_Files, m_Options.read)
                                                          : m_Options.folder == FolderMode::Images;
  }
  if (!m_Options.mask.empty())
  {
    m_Masks = Pair(m_Options.mask);
  }
}

void
InputSet::RequireStatedMode(const std::string & because) const
{
  if (m_Files.size() > 1 && m_Options.folder == FolderMode::Unstated)
  {
    throw UsageError(m_Options.image.string(),
                     Text(" could be one stack or separate images, and ", because, "."),
                     " Say which with ",
                     Option("folder", "stack"),
                     " or ",
                     Option("folder", "images"),
                     ".");
  }
}

std::unique_ptr<ImageReader>
InputSet::OpenImage(std::size_t i) const
{
  if (!m_Separate)
  {
    return std::make_unique<ImageReader>(m_Options.image, m_Options.read);
  }
  auto reader = std::make_unique<ImageReader>([path = m_Files.at(i), options = m_Options.read] {
    auto decoder = OpenDecoder(path, options); // Here the files of an OME series may stand alone.
    decoder->info.SetVoxelSize(options.voxelSize);
    return decoder;
  });
  reader->Release(); // A caller may keep thousands.
  return reader;
}

std::unique_ptr<ImageReader>
InputSet::OpenMask(std::size_t i, const ImageInfo & image) const
{
  if (m_Options.mask.empty())
  {
    return nullptr;
  }
  auto mask = OpenCompanion(m_Masks, i, image, Content::Labels);
  RequireCovers(mask->Shape(), image.shape);
  return mask;
}

Companions
InputSet::Pair(const Path & path) const
{
  if (!fs::is_directory(path) || !fs::is_directory(m_Options.image))
  {
    if (Count() > 1)
    {
      throw Error(path.string(),
                  fs::exists(path) ? " is one file" : " does not exist",
                  Text(", but ", m_Options.image.string(), " holds separate images."),
                  " Give a folder whose files have the images' stems.");
    }
    return { path, {} };
  }
  const auto images = IndexByStem(m_Files);
  const auto files = ListImages(path);
  Companions companions{ path, std::vector<Path>(m_Files.size()) };
  for (const auto & [stem, i] : IndexByStem(files))
  {
    const auto image = images.find(stem);
    if (image == images.end())
    {
      throw Error(files[i].string(),
                  Text(" has no file of the same stem in ", m_Options.image.string(), "."),
                  " Files pair up by their names without the extension; rename or remove it.");
    }
    companions.files[image->second] = files[i];
  }
  return companions;
}

std::unique_ptr<ImageReader>
InputSet::OpenLabels(const Companions & labels, std::size_t i, const ImageInfo & image, const LabelRules & rules) const
{
  const bool stated = rules.unlabelled || rules.noneUnlabelled || rules.foreground == 0;
  auto       reader = OpenPaired(labels, i, m_Separate, image, { Content::Labels, {}, rules.foreground }, !stated);
  if (reader)
  {
    RequireCovers(reader->Shape(), image.shape);
  }
  return reader;
}

std::unique_ptr<ImageReader>
InputSet::OpenCompanion(const Companions & companions, std::size_t i, const ImageInfo & image, Content content) const
{
  for (std::size_t file = 0; file < companions.files.size(); ++file)
  {
    if (companions.files[file].empty())
    {
      throw Error(companions.path.string(), " has no file with the stem of ", m_Files[file].string(), ".");
    }
  }
  auto reader = OpenPaired(companions, i, m_Separate, image, { content, {}, {} }, false);
  if (reader->Shape().size != image.shape.size)
  {
    throw Error(Text(reader->Shape().name, " is ", Describe(reader->Shape().size)),
                Text(" but ", image.shape.name, " is ", Describe(image.shape.size), ". They must be of one size."));
  }
  return reader;
}

bool
IsFolderOutput(const Path & path)
{
  return fs::is_directory(path) || !path.has_extension();
}

OutputSet::OutputSet(Path path, const InputSet & inputs, const WriteOptions & options)
  : m_Path(std::move(path))
  , m_Inputs(inputs)
  , m_Options(options)
  , m_Folder(IsFolderOutput(m_Path))
  , m_Files(std::make_unique<PendingFiles>(options.overwrite, m_Folder))
{
  if (!m_Folder && inputs.Count() > 1)
  {
    throw UsageError(
      inputs.Options().image.string(), " holds separate images, so ", m_Path.string(), " must be a folder.");
  }
  if (!m_Folder)
  {
    RequireWritableFormat(m_Path);
    PendingFiles(options.overwrite).Add(m_Path);
    return;
  }
  // The extensions depend on pixels that are not known yet, so a file of the same stem under any is in the way.
  const auto stems = IndexByStem(inputs.Files());
  PendingFiles(true, true).Add(m_Path / (stems.begin()->first + ".tif"));
  for (const auto & entry : fs::is_directory(m_Path) ? fs::directory_iterator(m_Path) : fs::directory_iterator())
  {
    if (FormatOf(entry.path()) != Format::Unknown && stems.count(StemOf(entry.path())) != 0)
    {
      PendingFiles(options.overwrite).Add(entry.path());
    }
  }
}

OutputSet::~OutputSet() = default;

ImageWriter &
OutputSet::Begin(std::size_t i, const ImageInfo & info)
{
  RequireComplete();
  std::unique_ptr<Encoder> encoder;
  if (m_Folder && !m_Inputs.Separate() && m_Inputs.Files().size() > 1)
  {
    std::vector<Path> paths(info.shape.size[2]);
    for (std::size_t z = 0; z < paths.size(); ++z)
    {
      paths[z] = m_Path / OutputName(m_Inputs.Files().at(z + (info.part ? info.part->offset[2] : 0)), info.shape);
    }
    encoder = OpenSectionsEncoder(std::move(paths), info, m_Options.compress, *m_Files);
  }
  else
  {
    const Path path = m_Folder ? m_Path / OutputName(m_Inputs.Files().at(i), info.shape) : m_Path;
    encoder = OpenEncoder(path, info, m_Options.compress, *m_Files);
  }
  m_Writer = std::make_unique<ImageWriter>(std::move(encoder), info);
  return *m_Writer;
}

void
OutputSet::RequireComplete() const
{
  if (m_Writer)
  {
    m_Writer->Commit(); // Only checks, since the files are ours.
  }
}

void
OutputSet::Commit()
{
  RequireComplete();
  m_Files->Commit();
}

void
RequireDistinct(const std::vector<Path> & inputs, const std::vector<Path> & outputs)
{
  const std::vector<Path> read =
    WithDataFiles(inputs, [](const Path & header) { return OpenDecoder(header, {})->dataFiles; });
  const std::vector<Path> written = WithDataFiles(outputs, [](const Path & header) {
    return std::vector{ Path(header).replace_extension(".raw"), Path(header).replace_extension(".raw.gz") };
  });
  for (auto output = written.begin(); output != written.end(); ++output)
  {
    for (const Path & input : read)
    {
      if (SameFile(input, *output))
      {
        throw UsageError(output->string(), " is both an input and an output. Choose another name for the output.");
      }
      if (IsImageIn(*output, input))
      {
        throw UsageError(
          output->string(), " would become part of the input folder ", input.string(), ". Write it elsewhere.");
      }
      if (IsImageIn(input, *output))
      {
        throw UsageError(
          "the output folder ", output->string(), " holds the input ", input.string(), ". Choose another.");
      }
    }
    if (std::any_of(written.begin(), output, [&](const Path & other) { return SameFile(other, *output); }))
    {
      throw UsageError(output->string(), " is named for two outputs. Give each its own name.");
    }
  }
}
} // namespace stackseg
