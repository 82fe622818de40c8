#ifndef stackseg_view_StrokeFile_h
#define stackseg_view_StrokeFile_h

#include "Scene.h"
#include "Strokes.h"

namespace stackseg::view
{
/** `path` if nothing has that name, else the first free one of "stem-2.ext", "stem-3.ext" and so on. */
Path
FreeName(const Path & path);

/** The label image that strokes are saved to, and a journal beside it of those that aren't saved yet. The journal is
 *  written after every stroke, so that they outlive a crash, a kill or a lost display. */
class StrokeFile
{
public:
  /** Reads the file if it exists. The scene must outlive this. */
  StrokeFile(Path path, const Scene & scene);

  const Path &
  Name() const
  {
    return m_Path;
  }

  /** The classes to paint with, ascending: the file's, and new ones to make at least nine. */
  const std::vector<Segment> &
  Brushes() const
  {
    return m_Brushes;
  }

  /** What was saved, with the changes in a journal that an earlier run left. */
  Tiles
  Recover();

  bool
  IsSaved(const Tiles & tiles) const
  {
    return tiles == m_Saved;
  }

  /** Brings the journal up to date. */
  void
  Keep(const Tiles & tiles);

  void
  DropJournal();

  /** Takes a new name if another program has written the file meanwhile. */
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
  bool                            m_OwnsJournal = false;
};
} // namespace stackseg::view

#endif
