// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_StrokeFile_h
#define stackseg_view_StrokeFile_h

#include "Scene.h"
#include "Strokes.h"

#include <cstdio>

namespace stackseg::view
{
/** `path` if nothing has that name or keeps a journal for it, else the first free one of "stem-2.ext", "stem-3.ext" and
 * so on. */
Path
FreeName(const Path & path);

/** Of `path` and those names, the one that was written last; `path` if none exists. */
Path
LastTakenName(const Path & path);

/** An open file, locked until it is closed or the process ends. */
using Claim = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;

/** The label image that strokes are saved to, and a journal beside it of those that aren't saved yet. The journal is
 *  written after every stroke, so that they outlive a crash, a kill or a lost display. */
class StrokeFile
{
public:
  /** Reads the file if it exists. The scene must outlive this. A model's classes get brushes; it may be null. */
  StrokeFile(Path path, const Scene & scene, const Model & model);

  const Path &
  Name() const
  {
    return m_Path;
  }

  /** The classes to paint with, ascending: the file's, the model's, and new ones to make at least nine. */
  const std::vector<Segment> &
  Brushes() const
  {
    return m_Brushes;
  }

  /** What was saved, with the changes in a journal that an earlier run left. A running viewer's is left alone. */
  Tiles
  Recover();

  /** Files like "stem-2.ext" whose journals earlier runs left. */
  std::vector<Path>
  RecoverableSiblings() const;

  bool
  IsSaved(const Tiles & tiles) const
  {
    return tiles == m_Saved;
  }

  /** Brings the journal up to date. Takes a new name if another viewer keeps one under this name. */
  void
  Keep(const Tiles & tiles);

  void
  DropJournal();

  /** Takes a new name if another program has written the file meanwhile, or if it holds more than this image. */
  void
  Save(const Tiles & tiles);

  void
  WriteCopy(const Path & path, const Tiles & tiles) const;

private:
  void
  Load();

  Path
  Journal() const;

  Path                            m_Path;
  const Scene &                   m_Scene;
  Tiles                           m_Saved;
  std::vector<Segment>            m_Brushes;
  std::set<std::int64_t>          m_ValuesInFile;
  std::filesystem::file_time_type m_Written;
  bool                            m_Clipped = false;
  Claim                           m_Journal{ nullptr, nullptr }; // Null unless the journal is ours.
};
} // namespace stackseg::view

#endif
