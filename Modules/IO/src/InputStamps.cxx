// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/InputStamps.h"

#include "Formats.h"

namespace stackseg
{
namespace fs = std::filesystem;

InputStamps::Stamp
InputStamps::StampOf(const Path & file)
{
  std::error_code gone; // Both are then values that no file has.
  return { fs::file_size(file, gone), fs::last_write_time(file, gone) };
}

void
InputStamps::Add(const std::vector<Path> & inputs)
{
  std::vector<Path> images = inputs;
  for (const Path & input : inputs)
  {
    std::error_code noFolder;
    for (const auto & entry : fs::directory_iterator(input, noFolder))
    {
      if (FormatOf(entry.path()) != Format::Unknown && entry.path().filename().string()[0] != '.')
      {
        images.push_back(entry.path());
      }
    }
  }
  for (const Path & file : FilesReadFor(images))
  {
    if (std::error_code unreadable; fs::is_regular_file(file, unreadable))
    {
      m_Stamps.emplace(file, StampOf(file));
    }
  }
}

void
InputStamps::Forget(const Path & file)
{
  m_Stamps.erase(file);
}

void
InputStamps::RequireUnchanged() const
{
  for (const auto & [file, stamp] : m_Stamps)
  {
    if (StampOf(file) != stamp)
    {
      throw Error(file.string(),
                  " changed while it was being read, so no result is written. Once it is final, run the job again.");
    }
  }
}
} // namespace stackseg
