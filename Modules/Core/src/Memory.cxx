// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Memory.h"

#include "ControlGroups.h"
#include "stackseg/Error.h"

#include <fstream>
#include <limits>

#ifdef _WIN32
#  define NOMINMAX
#  include <windows.h>
#else
#  include <sys/mman.h>
#  include <sys/resource.h>
#  include <unistd.h>
#endif

namespace stackseg
{
Index
ControlGroupLimit(const std::filesystem::path & root)
{
  Index limit = std::numeric_limits<Index>::max();
  for (const auto & folder : ControlGroupFolders("memory", root))
  {
    for (const char * file : { "memory.max", "memory.high", "memory.limit_in_bytes" })
    {
      if (Index bytes = 0; std::ifstream(folder / file) >> bytes)
      {
        limit = std::min(limit, bytes);
      }
    }
  }
  return limit;
}

Index
MemoryLimit()
{
#ifdef _WIN32
  MEMORYSTATUSEX status{ sizeof(MEMORYSTATUSEX) };
  GlobalMemoryStatusEx(&status);
  return static_cast<Index>(status.ullTotalPhys);
#else
  const Index limit = std::min<Index>(Index{ sysconf(_SC_PHYS_PAGES) } * sysconf(_SC_PAGESIZE), ControlGroupLimit());
  rlimit      addressSpace{ RLIM_INFINITY, RLIM_INFINITY };
  getrlimit(RLIMIT_AS, &addressSpace);
  return static_cast<Index>(std::min<std::uint64_t>(limit, addressSpace.rlim_cur));
#endif
}

Index
DefaultMemoryBudget()
{
  return MemoryLimit() / 2;
}

std::string
DescribeBytes(Index bytes)
{
  const Index mebibytes = CeilDivide(bytes, MiB);
  return mebibytes < 1024 ? Text(mebibytes, "M") : Text(CeilDivide(mebibytes * 10, 1024) / 10.0, "G");
}

void
PreferLargePages([[maybe_unused]] void * block, [[maybe_unused]] std::size_t bytes)
{
#ifdef MADV_HUGEPAGE
  constexpr std::size_t LargePage = 2 * MiB;
  if (std::align(LargePage, LargePage, block, bytes))
  {
    madvise(block, bytes - bytes % LargePage, MADV_HUGEPAGE);
  }
#endif
}

char *
ByteStore::Reserve(Index bytes)
{
  if (bytes > m_Size)
  {
    // Large blocks grow by remapping, so the old and the new are never held together.
    void * grown = std::realloc(m_Bytes.get(), bytes);
    if (grown == nullptr)
    {
      throw std::bad_alloc();
    }
    std::ignore = m_Bytes.release();
    m_Bytes.reset(static_cast<char *>(grown));
    m_Size = bytes;
  }
  return m_Bytes.get();
}
} // namespace stackseg
