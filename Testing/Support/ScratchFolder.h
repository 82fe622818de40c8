// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ScratchFolder_h
#define stackseg_ScratchFolder_h

#include <filesystem>
#include <random>

namespace stackseg
{
/** An empty folder for the length of a test. */
class ScratchFolder
{
public:
  ScratchFolder()
  {
    std::filesystem::create_directory(m_Path);
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &
  operator=(const ScratchFolder &) = delete;

  ~ScratchFolder()
  {
    std::error_code ignored;
    std::filesystem::remove_all(m_Path, ignored);
  }

  /** Makes the folders on the way. */
  std::string
  operator/(const std::string & name) const
  {
    std::filesystem::create_directories((m_Path / name).parent_path());
    return (m_Path / name).string();
  }

private:
  std::filesystem::path m_Path =
    std::filesystem::temp_directory_path() / ("stackseg-test-" + std::to_string(std::random_device()()));
};
} // namespace stackseg

#endif
