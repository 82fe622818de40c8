// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ImageSet.h"

#include "Folders.h"
#include "Ilastik.h"
#include "stackseg/Placement.h"

#include <set>
#include <utility>

namespace stackseg
{
namespace fs = std::filesystem;

namespace
{
/** Unlike ImageReader's own constructor, it lets a file of an OME series stand alone. */
std::unique_ptr<ImageReader>
OpenAlone(const Path & path, const ReadOptions & options)
{
  return std::make_unique<ImageReader>([path, options] {
    auto decoder = OpenDecoder(path, options);
    decoder->info.OverrideVoxelSize(options.voxelSize);
    return decoder;
  });
}

/** The input's format where that is lossless and can hold the pixels; else TIFF. */
Path
OutputName(const Path & input, const ImageShape & shape)
{
  const Format format = FormatOf(input);
  const bool   picture = format == Format::Png || format == Format::Jpeg;
  const bool   plain = shape.channels == 1 && (shape.type == ScalarType::UInt8 || shape.type == ScalarType::UInt16);
  const bool   oriented = format == Format::Nrrd || format == Format::MetaImage || format == Format::Nifti;
  return StemOf(input) + (picture && plain ? ".png" : oriented ? ".nrrd" : format == Format::Hdf5 ? ".h5" : ".tif");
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
  for (const Path & path : paths)
  {
    if (!path.empty())
    {
      all.push_back(FileOf(path));
    }
    if (const std::string extension = Lowered(path.extension().string());
        extension == ".nhdr" || extension == ".mhd" || extension == ".ome" || FormatOf(path) == Format::Ilastik)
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
  if (const std::vector<Path> lanes = IlastikImages(m_Options.image); !lanes.empty())
  {
    m_Files = lanes;
    m_Separate = true;
    m_Options.folder = FolderMode::Images;
  }
  else if (fs::is_directory(m_Options.image))
  {
    const FolderContents folder(m_Options.image);
    m_Files = folder.Readable();
    if (!folder.foreign.empty())
    {
      m_Options.notes.Warn(folder.DescribeForeign());
    }
    if (const Path & own = m_Options.labels.empty() ? m_Options.mask : m_Options.labels;
        !own.empty() && SameFile(own, m_Options.image))
    {
      m_OwnLabels = LabelsAmong(folder);
      const std::set<Path> labels(m_OwnLabels.begin(), m_OwnLabels.end());
      m_Files.erase(
        std::remove_if(m_Files.begin(), m_Files.end(), [&](const Path & file) { return labels.count(file) != 0; }),
        m_Files.end());
      m_Files = m_Files.empty() ? std::exchange(m_OwnLabels, {}) : m_Files;
    }
    const auto series = OpenSeriesOf(m_Files, m_Options.read);
    if (series && series->info.shape.size[2] != static_cast<Index>(m_Files.size()))
    {
      m_Files = { series->seriesFile };
    }
    else
    {
      m_Separate = m_Options.folder == FolderMode::Unstated ? !FormOneStack(m_Files, m_Options.read)
                                                            : m_Options.folder == FolderMode::Images;
    }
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
  std::unique_ptr<ImageReader> reader;
  if (m_Separate)
  {
    reader = OpenAlone(m_Files.at(i), m_Options.read);
    reader->Release(); // A caller may keep thousands.
  }
  else if (!m_OwnLabels.empty())
  {
    reader = std::make_unique<ImageReader>([folder = m_Options.image, files = m_Files, options = m_Options.read] {
      auto decoder = OpenSectionsDecoder(folder, files, options);
      decoder->info.OverrideVoxelSize(options.voxelSize);
      return decoder;
    });
  }
  else
  {
    reader = std::make_unique<ImageReader>(m_Options.image, m_Options.read);
  }
  for (const Note & remark : reader->Info().remarks)
  {
    m_Options.notes.Send(remark);
  }
  return reader;
}

std::unique_ptr<ImageReader>
InputSet::OpenMask(std::size_t i, const ImageInfo & image) const
{
  RequireForEach(m_Masks);
  return OpenMaskOn(
    image, m_Options.mask.empty() ? StoredLabels() : FilesOf(m_Masks, i, { Content::Labels }), m_Options.notes);
}

Companions
InputSet::Pair(const Path & path) const
{
  if (const std::vector<Path> lanes = IlastikImages(path);
      m_Separate && !lanes.empty() && SameFile(path, m_Options.image))
  {
    return { path, lanes };
  }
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
  if (FormatOf(m_Files[0]) == Format::OmeCompanion)
  {
    return { path, {} };
  }
  const FolderContents folder(path);
  const bool           own = !m_OwnLabels.empty() && SameFile(path, m_Options.image);
  Companions           companions{ path, PairByName(m_Files, own ? m_OwnLabels : folder.Readable(), m_Options.image) };
  if (!folder.foreign.empty() && companions.Missing() > 0 && !own) // They would pass for unlabelled.
  {
    throw Error(Text(path.string(), " lacks a readable file for ", companions.Missing(), " of the images. "),
                folder.DescribeForeign());
  }
  if (!folder.foreign.empty())
  {
    m_Options.notes.Warn(folder.DescribeForeign());
  }
  for (std::size_t i = 0; i < m_Files.size(); ++i)
  {
    if (const Path & file = companions.files[i]; !file.empty() && StemOf(file) != StemOf(m_Files[i]))
    {
      m_Options.notes.Inform(file.string(), " goes with ", m_Files[i].string(), ", and the others likewise.");
      break;
    }
  }
  return companions;
}

StoredLabels
InputSet::FilesOf(const Companions & companions, std::size_t i, const ReadOptions & options) const
{
  StoredLabels stored{ companions.path.string(), {} };
  const auto   add = [&](const Path & file) {
    stored.files.push_back(file.empty() ? StoredLabels::Opener()
                                        : [file, options] { return OpenAlone(file, options); });
  };
  if (companions.files.empty())
  {
    const std::vector<Path> sections =
      fs::is_directory(companions.path) ? ListImages(companions.path) : std::vector<Path>();
    if (sections.empty() || OpenSeriesOf(sections, options))
    {
      stored.files.emplace_back(
        [path = companions.path, options] { return std::make_unique<ImageReader>(path, options); });
      return stored;
    }
    std::for_each(sections.begin(), sections.end(), add);
  }
  else if (!m_Separate)
  {
    std::for_each(companions.files.begin(), companions.files.end(), add);
  }
  else if (!companions.files.at(i).empty())
  {
    add(companions.files[i]);
  }
  return stored;
}

std::unique_ptr<ImageReader>
InputSet::OpenLabels(const Companions & labels, std::size_t i, const ImageInfo & image, const LabelRules & rules) const
{
  const LabelSet set({ { FilesOf(labels, i, { Content::Labels, {}, rules.foreground }) } }, rules, m_Options.notes);
  auto           reader = set.Open(0, image);
  if (reader)
  {
    RequireCovers(reader->Shape(), image.shape);
  }
  return reader;
}

void
InputSet::RequireForEach(const Companions & companions) const
{
  for (std::size_t file = 0; file < companions.files.size(); ++file)
  {
    if (companions.files[file].empty())
    {
      throw Error(companions.path.string(), " has no file with the stem of ", m_Files[file].string(), ".");
    }
  }
}

std::unique_ptr<ImageReader>
InputSet::OpenCompanion(const Companions & companions, std::size_t i, const ImageInfo & image, Content content) const
{
  RequireForEach(companions);
  const ReadOptions options{ content };
  auto              reader = companions.files.empty() ? std::make_unique<ImageReader>(companions.path, options)
                             : m_Separate || companions.files.size() == 1
                               ? OpenAlone(companions.files.at(i), options)
                               : std::make_unique<ImageReader>([companions, options] {
                      return OpenSectionsDecoder(companions.path, companions.files, options);
                                 });
  return PlaceCompanion(image, std::move(reader), content);
}

bool
IsFolderOutput(const Path & path)
{
  return fs::is_directory(path) || (!path.has_extension() && FileOf(path) == path);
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
    PendingFiles(options.overwrite).Add(FileOf(m_Path));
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

std::vector<Path>
FilesReadFor(const std::vector<Path> & inputs)
{
  return WithDataFiles(inputs, [](const Path & header) {
    return FormatOf(header) == Format::Ilastik ? IlastikDataFiles(header) : OpenDecoder(header, {})->dataFiles;
  });
}

void
RequireDistinct(const std::vector<Path> & inputs, const std::vector<Path> & outputs)
{
  const std::vector<Path> read = FilesReadFor(inputs);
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
