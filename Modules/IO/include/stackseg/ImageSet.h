// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ImageSet_h
#define stackseg_ImageSet_h

#include "stackseg/ImageReader.h"
#include "stackseg/ImageWriter.h"
#include "stackseg/LabelSet.h"

/** The rules for files and folders that all commands share.
 *
 *      InputSet  inputs(options);
 *      OutputSet outputs(path, inputs, writeOptions);
 *      for (std::size_t i = 0; i < inputs.Count(); ++i)
 *      {
 *        const auto    image = inputs.OpenImage(i);
 *        ImageWriter & writer = outputs.Begin(i, image->Info().Like(ScalarType::UInt8));
 *        ... writer.Write(pixels) ...
 *      }
 *      outputs.Commit();
 */
namespace stackseg
{
enum class FolderMode
{
  /** One stack if its files are single sections of one size, type and pixel size; else separate images. */
  Unstated,
  Stack,
  Images
};

struct InputOptions
{
  std::filesystem::path image;

  /** Empty for none. A file, or a folder that pairs with the image's by stem. */
  std::filesystem::path mask;
  FolderMode            folder = FolderMode::Unstated;
  ReadOptions           read;

  /** If they lie in the images' own folder, they are not taken for images. */
  std::filesystem::path labels{};

  /** Hears of skipped files, and how files were read. */
  Notifier notes{};
};

/** Labels, masks or predictions that go with the images of an InputSet. */
struct Companions
{
  std::filesystem::path path;

  /** For each image file, its companion or an empty path. Empty if `path` goes with the image as a whole. */
  std::vector<std::filesystem::path> files;

  /** How many image files have none. */
  std::size_t
  Missing() const;
};

/** The images that a path stands for: a file, a folder as one stack, or each file of a folder. */
class InputSet
{
public:
  explicit InputSet(InputOptions options);

  /** For jobs whose result depends on it: throws if this is a folder of several files and --folder was not given. */
  void
  RequireStatedMode(const std::string & because) const;

  std::size_t
  Count() const
  {
    return m_Separate ? m_Files.size() : 1;
  }

  /** Whether each file of a folder is an image of its own. */
  bool
  Separate() const
  {
    return m_Separate;
  }

  /** The folder's files, or the one file. */
  const std::vector<std::filesystem::path> &
  Files() const
  {
    return m_Files;
  }

  const InputOptions &
  Options() const
  {
    return m_Options;
  }

  std::unique_ptr<ImageReader>
  OpenImage(std::size_t i) const;

  /** As OpenMaskOn() */
  std::unique_ptr<ImageReader>
  OpenMask(std::size_t i, const ImageInfo & image) const;

  /** Pairs a folder's files with the images by name. Throws for a file without an image. */
  Companions
  Pair(const std::filesystem::path & path) const;

  /** The files that go with image `i`. */
  StoredLabels
  FilesOf(const Companions & companions, std::size_t i, const ReadOptions & options) const;

  /** The labels of image `i`, on its grid, or null if it has none. Sections without a file are NoLabel, and so is what
   *  lies outside the segments of a segmentation that has several, unless `rules` say what is unlabelled. */
  std::unique_ptr<ImageReader>
  OpenLabels(const Companions & labels, std::size_t i, const ImageInfo & image, const LabelRules & rules) const;

  /** For masks and predictions, which must exist, and are put on the image's grid. Nothing is NoLabel. */
  std::unique_ptr<ImageReader>
  OpenCompanion(const Companions & companions, std::size_t i, const ImageInfo & image, Content content) const;

private:
  void
  RequireForEach(const Companions & companions) const;

  InputOptions                       m_Options;
  std::vector<std::filesystem::path> m_Files;
  bool                               m_Separate = false;
  Companions                         m_Masks;

  /** The files of the images' folder that are their labels. */
  std::vector<std::filesystem::path> m_OwnLabels;
};

/** Whether an output is a folder: it exists as one, ends in a slash, or has no extension. */
bool
IsFolderOutput(const std::filesystem::path & path);

/** The results for an InputSet: one file, or a folder with a file for each input file under the same stem. Separate
 *  images need a folder. Nothing appears before Commit(). */
class OutputSet
{
public:
  /** Throws at once if the output can't be written. */
  OutputSet(std::filesystem::path path, const InputSet & inputs, const WriteOptions & options);
  ~OutputSet();

  /** The writer for input `i`. The one before must be complete, and becomes invalid. */
  ImageWriter &
  Begin(std::size_t i, const ImageInfo & info);

  void
  Commit();

private:
  void
  RequireComplete() const;

  std::filesystem::path         m_Path;
  const InputSet &              m_Inputs;
  WriteOptions                  m_Options;
  bool                          m_Folder;
  std::unique_ptr<PendingFiles> m_Files;
  std::unique_ptr<ImageWriter>  m_Writer;
};

/** Throws if an output is an input, lies in an input folder, or is another output. Empty paths are ignored. */
void
RequireDistinct(const std::vector<std::filesystem::path> & inputs, const std::vector<std::filesystem::path> & outputs);
} // namespace stackseg

#endif
