// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_AtomicFile_h
#define stackseg_AtomicFile_h

#include <cstdint>
#include <filesystem>
#include <list>

namespace stackseg
{
/** An output that appears whole or not at all. Write to Path(), then Commit(); without that, nothing is left. On Linux
 *  the file has no name until then, so that not even SIGKILL leaves it behind. Elsewhere, and on file systems that
 *  can't do that, it is a hidden ".partial-" file beside the target. */
class AtomicFile
{
public:
  struct Options
  {
    bool overwrite = false;

    /** Commit() makes the target's folder if it is missing. */
    bool makeFolder = false;
  };

  /** Throws at once if `target` can't be written, or exists and may not be overwritten. */
  AtomicFile(const std::filesystem::path & target, const Options & options);
  AtomicFile(const std::filesystem::path & target, bool overwrite);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &
  operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  const std::filesystem::path &
  Path() const
  {
    return m_Path;
  }

  const std::filesystem::path &
  Target() const
  {
    return m_Target;
  }

  /** Throws now, rather than hours later, if the disk has no room for so many bytes. */
  void
  Reserve(std::int64_t bytes);

  /** Without `overwrite`, a target that has appeared in the meantime is left alone, and this throws. */
  void
  Commit();

  /** Commits all, with no AbandonAll() in between. */
  static void
  CommitAll(std::list<AtomicFile> & files);

  /** For a process that is about to end on a signal: removes every uncommitted file, and blocks any other thread that
   *  goes on to make or commit one. Not for use inside a signal handler. */
  static void
  AbandonAll();

private:
  void
  RequireReplaceable() const;

  void
  Publish();

  std::filesystem::path m_Target;
  Options               m_Options;

  /** Absolute, and with links followed. */
  std::filesystem::path m_Destination;
  std::filesystem::path m_Hidden;
  std::filesystem::path m_Path;

  /** Keeps a file without a name alive. */
  int m_Descriptor = -1;
};
} // namespace stackseg

#endif
