// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_InputStamps_h
#define stackseg_InputStamps_h

#include <filesystem>
#include <map>
#include <vector>

namespace stackseg
{
/** The files or folders that reading these paths opens: those that hold them, and those that their headers name. */
std::vector<std::filesystem::path>
FilesReadFor(const std::vector<std::filesystem::path> & inputs);

/** The sizes and times of a job's input files at its start. */
class InputStamps
{
public:
  /** Images, or folders of them. Empty paths and missing files are ignored. */
  void
  Add(const std::vector<std::filesystem::path> & inputs);

  /** For a file that has been read whole. */
  void
  Forget(const std::filesystem::path & file);

  /** Throws, naming it, if a file has been rewritten, replaced or removed since. */
  void
  RequireUnchanged() const;

private:
  using Stamp = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  static Stamp
  StampOf(const std::filesystem::path & file);

  std::map<std::filesystem::path, Stamp> m_Stamps;
};
} // namespace stackseg

#endif
