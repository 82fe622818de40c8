// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_SpillStore_h
#define stackseg_SpillStore_h

#include "stackseg/AtomicFile.h"
#include "stackseg/Box.h"

#include <fstream>
#include <mutex>
#include <optional>

namespace stackseg
{
/** Bytes that are appended, and read back anywhere. The first `memory` of them stay in memory, and the rest go to a
 *  file in the system's temporary folder, which never outlives the store. */
class SpillStore
{
public:
  explicit SpillStore(Index memory);

  Index
  Size() const
  {
    return m_Size;
  }

  Index
  BytesInMemory() const
  {
    return std::min(m_Size, m_Memory);
  }

  void
  Append(const void * bytes, Index count);

  /** Safe on several threads, while nothing is appended. */
  void
  Read(Index place, Index count, void * bytes);

private:
  void
  RequireSoundFile() const;

  Index                          m_Memory;
  Index                          m_Size = 0;
  std::vector<std::vector<char>> m_Pages;
  std::optional<AtomicFile>      m_Spill; // Never committed.
  std::fstream                   m_File;
  bool                           m_IsAtEnd = true;
  std::mutex                     m_Mutex;
};
} // namespace stackseg

#endif
