// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "SpillStore.h"

#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include <cstring>

namespace stackseg
{
namespace
{
constexpr Index PageBytes = MiB;
}

SpillStore::SpillStore(Index memory)
  : m_Memory(memory / PageBytes * PageBytes)
{}

void
SpillStore::Append(const void * bytes, Index count)
{
  const auto * from = static_cast<const char *>(bytes);
  while (count > 0 && m_Size < m_Memory)
  {
    if (m_Size % PageBytes == 0)
    {
      m_Pages.emplace_back().reserve(PageBytes);
    }
    const Index part = std::min(count, PageBytes - m_Size % PageBytes);
    m_Pages.back().insert(m_Pages.back().end(), from, from + part);
    from += part;
    count -= part;
    m_Size += part;
  }
  if (count == 0)
  {
    return;
  }
  if (!m_Spill)
  {
    m_Spill.emplace(std::filesystem::temp_directory_path() / "stackseg-runs", true);
    m_File.open(m_Spill->Path(), std::ios::in | std::ios::out | std::ios::binary);
  }
  if (!m_IsAtEnd)
  {
    m_File.seekp(m_Size - m_Memory);
    m_IsAtEnd = true;
  }
  m_File.write(from, count);
  RequireSoundFile();
  m_Size += count;
}

void
SpillStore::Read(Index place, Index count, void * bytes)
{
  auto * to = static_cast<char *>(bytes);
  while (count > 0 && place < m_Memory)
  {
    const Index part = std::min(count, PageBytes - place % PageBytes);
    std::memcpy(to, &m_Pages[place / PageBytes][place % PageBytes], part);
    to += part;
    count -= part;
    place += part;
  }
  if (count > 0)
  {
    const std::lock_guard lock(m_Mutex);
    m_IsAtEnd = false;
    m_File.seekg(place - m_Memory).read(to, count);
    RequireSoundFile();
  }
}

void
SpillStore::RequireSoundFile() const
{
  if (!m_File)
  {
    throw Error("cannot keep the objects in a temporary file in ",
                m_Spill->Target().parent_path().string(),
                ". Set TMPDIR to a folder with more room, or raise ",
                Option("memory"),
                ".");
  }
}
} // namespace stackseg
