// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Memory_h
#define stackseg_Memory_h

#include "stackseg/Box.h"

#include <cstdlib>
#include <filesystem>
#include <memory>

namespace stackseg
{
constexpr Index MiB = Index{ 1 } << 20;

/** The most that this process may use: the least of the machine's memory, its container's or batch job's limit, and
 *  its own limit on address space. */
Index
MemoryLimit();

/** The lowest limit on this process's control groups, or the largest Index. `root` is the file system's. */
Index
ControlGroupLimit(const std::filesystem::path & root = "/");

/** Half of MemoryLimit(), which leaves room for the file cache and other programs. */
Index
DefaultMemoryBudget();

/** "512M" or "1.5G", rounded up, as --memory takes it. */
std::string
DescribeBytes(Index bytes);

/** Asks the system for large pages within a fresh block that will mostly be used. They fault in several times faster.
 */
void
PreferLargePages(void * block, std::size_t bytes);

/** Bytes that are not initialised, so that they cost no memory until they are used. */
class ByteStore
{
public:
  /** Room for at least `bytes`. The content is kept, though it may move. */
  char *
  Reserve(Index bytes);

private:
  struct Free
  {
    void
    operator()(char * bytes) const
    {
      std::free(bytes);
    }
  };
  std::unique_ptr<char, Free> m_Bytes;
  Index                       m_Size = 0;
};
} // namespace stackseg

#endif
