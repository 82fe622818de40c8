// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "File.h"

#include <cerrno>
#include <fcntl.h>
#include <utility>

#ifdef _WIN32
#  include <io.h>
#else
#  include <sys/mman.h>
#  include <unistd.h>
#endif

namespace stackseg
{
namespace
{
/** Some systems refuse to move more in one call. */
constexpr Index LargestTransfer = 1024 * MiB;

[[noreturn]] void
Refuse(const char * verb, const std::string & name)
{
  const std::string cause = std::generic_category().message(errno);
  throw Error("cannot ", verb, " ", name, ": ", cause, ".");
}

int
Open(const Path & path, int access)
{
#ifdef _WIN32
  return _wopen(path.c_str(), access | O_BINARY);
#else
  return open(path.c_str(), access | O_CLOEXEC);
#endif
}
} // namespace

File::File(const Path & path)
  : m_Name(path.string())
{
  std::error_code error;
  const auto      status = std::filesystem::status(path, error);
  if (status.type() == std::filesystem::file_type::not_found)
  {
    throw Error(m_Name, " does not exist.");
  }
  if (error || !std::filesystem::is_regular_file(status))
  {
    throw Error("cannot read ", m_Name, ": ", error ? error.message() : "it is not a plain file", ".");
  }
  m_Size = static_cast<Index>(std::filesystem::file_size(path));
  m_Descriptor = Open(path, O_RDONLY);
  if (m_Descriptor < 0)
  {
    Refuse("read", m_Name);
  }
}

File::File(const AtomicFile & file)
  : m_Name(file.Target().string())
  , m_Descriptor(Open(file.Path(), O_WRONLY))
{
  if (m_Descriptor < 0)
  {
    Refuse("write", m_Name);
  }
}

File::~File()
{
#ifndef _WIN32
  if (m_Mapped != nullptr)
  {
    munmap(m_Mapped, m_Size);
  }
#endif
  if (m_Descriptor >= 0)
  {
    close(m_Descriptor);
  }
}

Index
File::ReadSome(Index offset, Index bytes, void * data) const
{
  Index done = 0;
  while (done < bytes && offset < m_Size - done)
  {
    char *     next = static_cast<char *>(data) + done;
    const auto wanted = static_cast<unsigned int>(std::min(bytes - done, LargestTransfer));
#ifdef _WIN32
    const std::lock_guard lock(m_Mutex);
    const Index got = _lseeki64(m_Descriptor, offset + done, SEEK_SET) < 0 ? -1 : _read(m_Descriptor, next, wanted);
#else
    const Index got = pread(m_Descriptor, next, wanted, offset + done);
#endif
    if (got == 0)
    {
      break;
    }
    if (got < 0 && errno != EINTR)
    {
      Refuse("read", m_Name);
    }
    done += std::max<Index>(got, 0);
  }
  return done;
}

void
File::Read(Index offset, Index bytes, void * data) const
{
  if (offset < 0 || ReadSome(offset, bytes, data) < bytes)
  {
    throw Damaged(m_Name, "it ends too early");
  }
}

std::string
File::ReadText(Index offset, Index bytes) const
{
  std::string text(std::clamp<Index>(m_Size - offset, 0, bytes), '\0');
  text.resize(ReadSome(offset, static_cast<Index>(text.size()), text.data()));
  return text;
}

void
File::Write(Index offset, Index bytes, const void * data)
{
  for (Index done = 0; done < bytes;)
  {
    const char * next = static_cast<const char *>(data) + done;
    const auto   wanted = static_cast<unsigned int>(std::min(bytes - done, LargestTransfer));
#ifdef _WIN32
    const std::lock_guard lock(m_Mutex);
    const Index put = _lseeki64(m_Descriptor, offset + done, SEEK_SET) < 0 ? -1 : _write(m_Descriptor, next, wanted);
#else
    const Index put = pwrite(m_Descriptor, next, wanted, offset + done);
#endif
    if (put < 0 && errno != EINTR)
    {
      Refuse("write", m_Name);
    }
    done += std::max<Index>(put, 0);
  }
}

void
File::Close()
{
  if (close(std::exchange(m_Descriptor, -1)) != 0)
  {
    Refuse("write", m_Name);
  }
}

void *
File::Map() const
{
  const std::lock_guard lock(m_Mutex);
#ifndef _WIN32
  if (m_Mapped == nullptr)
  {
    void * mapped = mmap(nullptr, m_Size, PROT_READ, MAP_SHARED, m_Descriptor, 0);
    m_Mapped = mapped == MAP_FAILED ? nullptr : mapped;
  }
#endif
  return m_Mapped;
}

void
File::Unload() const
{
#ifndef _WIN32
  const std::lock_guard lock(m_Mutex);
  if (m_Mapped != nullptr)
  {
    madvise(m_Mapped, m_Size, MADV_DONTNEED);
  }
#endif
}
} // namespace stackseg
