// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_File_h
#define stackseg_File_h

#include "stackseg/AtomicFile.h"
#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include <mutex>

namespace stackseg
{
using Path = std::filesystem::path;

/** A file whose content is wrong, as opposed to one that is sound but not supported. */
template <typename... TParts>
Error
Damaged(const std::string & name, const TParts &... cause)
{
  return Error(name, " is damaged or incomplete: ", cause..., ". Copy or export it again.");
}

/** A file that several threads may read, or write, at any offsets. Errors name it. */
class File
{
public:
  /** For reading. */
  explicit File(const Path & path);

  /** For writing. */
  explicit File(const AtomicFile & file);
  File(const File &) = delete;
  File &
  operator=(const File &) = delete;
  ~File();

  const std::string &
  Name() const
  {
    return m_Name;
  }

  /** When it was opened. */
  Index
  Size() const
  {
    return m_Size;
  }

  /** Returns fewer than `bytes` only at the end of the file. */
  Index
  ReadSome(Index offset, Index bytes, void * data) const;

  void
  Read(Index offset, Index bytes, void * data) const;

  /** Up to `bytes`, as many as there are. */
  std::string
  ReadText(Index offset, Index bytes) const;

  void
  Write(Index offset, Index bytes, const void * data);

  /** Reports what a network file system only now says about earlier writes. */
  void
  Close();

  /** The whole file in memory that is filled on access, or null where that is not available. */
  void *
  Map() const;

  /** Gives back the memory that access to Map() has taken. The mapping stays valid. */
  void
  Unload() const;

private:
  std::string        m_Name;
  int                m_Descriptor = -1;
  Index              m_Size = 0;
  mutable void *     m_Mapped = nullptr;
  mutable std::mutex m_Mutex;
};
} // namespace stackseg

#endif
