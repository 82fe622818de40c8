// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Folders_h
#define stackseg_Folders_h

#include "Formats.h"

#include <map>

/** Which of a folder's files are images, and which labels go with which image. */
namespace stackseg
{
struct FolderContents
{
  /** In natural order (s2 before s10), without hidden ones. */
  std::vector<Path> images;

  /** What programs leave beside images, and so counts only in their absence: HDF5 files, and Labkit's. */
  std::vector<Path> hdf5;
  std::vector<Path> labelings;

  /** Of formats that we know but don't read. */
  std::vector<Path> foreign;

  explicit FolderContents(const Path & folder);

  /** The first of the kinds above that there are. Throws if there is none. */
  const std::vector<Path> &
  Readable() const;

  /** Names the foreign files, as a sentence. */
  std::string
  DescribeForeign() const;

private:
  std::string m_Name;
};

/** Throws if two files have the same stem. */
std::map<std::string, std::size_t>
IndexByStem(const std::vector<Path> & files);

/** For each image its companion, or an empty path. They pair by stem, or else by what is left of it without the words
 *  that all images or all companions start or end with. Throws for a companion without an image. */
std::vector<Path>
PairByName(const std::vector<Path> & images, const std::vector<Path> & companions, const Path & imageFolder);

/** Those files of a folder of images and labels that are the labels. Empty if their names don't tell. */
std::vector<Path>
LabelsAmong(const FolderContents & folder);
} // namespace stackseg

#endif
