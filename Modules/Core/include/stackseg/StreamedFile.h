// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_StreamedFile_h
#define stackseg_StreamedFile_h

#include "stackseg/AtomicFile.h"
#include "stackseg/Error.h"

#include <fstream>

namespace stackseg
{
/** An AtomicFile that is written through a stream, for content that may not fit in memory. */
class StreamedFile
{
public:
  StreamedFile(const std::filesystem::path & target, bool overwrite)
    : m_File(target, overwrite)
    , m_Stream(m_File.Path(), std::ios::binary)
  {}

  std::ostream &
  Stream()
  {
    return m_Stream;
  }

  /** Throws unless all was written. */
  void
  Close()
  {
    if (m_Stream.is_open())
    {
      m_Stream.close();
    }
    if (!m_Stream)
    {
      throw Error("cannot write ", m_File.Target().string(), ". See whether its disk is full.");
    }
  }

  void
  Commit()
  {
    Close();
    m_File.Commit();
  }

private:
  AtomicFile    m_File;
  std::ofstream m_Stream;
};
} // namespace stackseg

#endif
