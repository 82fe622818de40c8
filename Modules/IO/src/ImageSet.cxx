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
ImageReader::Opener
OpenerOf(const Companions & companions, std::size_t i, bool separate, Content content)
{
  if (!separate && !companions.files.empty())
  {
    return [=] { return OpenSectionsDecoder(companions.path, companions.files, content); };
  }
  const Path path = companions.files.empty() ? companions.path : companions.files[i];
  if (path.empty())
  {
    return nullptr;
  }
  return [=] { return OpenDecoder(path, content); };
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
    m_Separate = m_Options.folder == FolderMode::Unstated ? !FormOneStack(m_Files, m_Options.read.content)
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
                     " Say which with --folder stack or --folder images.");
  }
}

std::unique_ptr<ImageReader>
InputSet::OpenImage(std::size_t i) const
{
  auto reader = std::make_unique<ImageReader>(m_Separate ? m_Files.at(i) : m_Options.image, m_Options.read);
  if (m_Separate)
  {
    reader->Release(); // A caller may keep thousands.
  }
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
InputSet::OpenLabels(const Companions & labels, std::size_t i, const ImageInfo & image, const LabelRules &) const
{
  const auto open = OpenerOf(labels, i, m_Separate, Content::Labels);
  if (!open)
  {
    return nullptr;
  }
  auto reader = std::make_unique<ImageReader>(open);
  RequireCovers(reader->Shape(), image.shape);
  if (m_Separate)
  {
    reader->Release();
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
  auto reader = std::make_unique<ImageReader>(OpenerOf(companions, i, m_Separate, content));
  if (reader->Shape().size != image.shape.size)
  {
    throw Error(Text(reader->Shape().name, " is ", Describe(reader->Shape().size)),
                Text(" but ", image.shape.name, " is ", Describe(image.shape.size), ". They must be of one size."));
  }
  if (m_Separate)
  {
    reader->Release();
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
  , m_Files(std::make_unique<PendingFiles>(options.overwrite))
{
  if (!m_Folder && inputs.Count() > 1)
  {
    throw UsageError(
      inputs.Options().image.string(), " holds separate images, so ", m_Path.string(), " must be a folder.");
  }
  if (m_Folder)
  {
    IndexByStem(inputs.Files());
    fs::create_directory(m_Path);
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
  for (auto output = outputs.begin(); output != outputs.end(); ++output)
  {
    if (output->empty())
    {
      continue;
    }
    for (const Path & input : inputs)
    {
      if (!input.empty() && SameFile(input, *output))
      {
        throw UsageError(output->string(), " is both an input and an output. Choose another name for the output.");
      }
      if (FormatOf(*output) != Format::Unknown && fs::is_directory(input) &&
          SameFile(input, fs::absolute(*output).parent_path()))
      {
        throw UsageError(
          output->string(), " would become part of the input folder ", input.string(), ". Write it elsewhere.");
      }
    }
    if (std::any_of(
          outputs.begin(), output, [&](const Path & other) { return !other.empty() && SameFile(other, *output); }))
    {
      throw UsageError(output->string(), " is named for two outputs. Give each its own name.");
    }
  }
}
} // namespace stackseg
