// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/AtomicFile.h"

#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include <cerrno>
#include <fstream>
#include <mutex>
#include <random>
#include <set>

#ifndef _WIN32
#  include <fcntl.h>
#  include <sys/resource.h>
#  include <unistd.h>
#endif

namespace stackseg
{
namespace fs = std::filesystem;

namespace
{
/** The hidden files that may exist now. */
struct Registry
{
  std::recursive_mutex mutex;
  std::set<fs::path>   hidden;
};

Registry &
TheRegistry()
{
  static auto * const registry = new Registry; // Never destroyed: a signal may come while the process exits.
  return *registry;
}

std::error_code
LastError()
{
  return { errno, std::generic_category() };
}

[[noreturn]] void
RefuseWriting(const fs::path & target, const std::string & cause)
{
  throw Error("cannot write ", target.string(), ": ", cause, ".");
}

fs::path
PathOfDescriptor(int descriptor)
{
  return Text("/proc/self/fd/", descriptor);
}

/** A descriptor, or -1 where the system can't make such a file or is running short of descriptors. */
int
OpenNameless([[maybe_unused]] const fs::path & folder)
{
#ifdef O_TMPFILE
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  if (descriptor >= 0)
  {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (static_cast<rlim_t>(descriptor) < limit.rlim_cur / 2 && access(PathOfDescriptor(descriptor).c_str(), W_OK) == 0)
    {
      return descriptor;
    }
    close(descriptor);
  }
#endif
  return -1;
}

/** Gives a file another name, and fails if that is taken. */
std::error_code
Link(const fs::path & file, const fs::path & name)
{
  std::error_code error;
#ifdef O_TMPFILE
  if (linkat(AT_FDCWD, file.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
  {
    error = LastError();
  }
#else
  fs::create_hard_link(file, name, error);
#endif
  return error;
}

std::error_code
FlushToDisk([[maybe_unused]] const fs::path & file)
{
  std::error_code error;
#ifndef _WIN32
  const int descriptor = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0)
  {
    return LastError();
  }
  if (fsync(descriptor) != 0 && errno != EINVAL && errno != ENOTSUP)
  {
    error = LastError();
  }
  close(descriptor);
#endif
  return error;
}
} // namespace

AtomicFile::AtomicFile(const fs::path & target, bool overwrite)
  : AtomicFile(target, Options{ overwrite, false })
{}

AtomicFile::AtomicFile(const fs::path & target, const Options & options)
  : m_Target(target)
  , m_Options(options)
{
  std::error_code error;
  m_Destination = fs::weakly_canonical(fs::absolute(target, error), error);
  if (error || target.empty())
  {
    RefuseWriting(target, target.empty() ? "an output needs a name" : error.message());
  }
  RequireReplaceable();
  fs::path folder = m_Destination.parent_path();
  if (options.makeFolder && !fs::exists(folder))
  {
    folder = folder.parent_path();
  }
  if (!fs::is_directory(folder))
  {
    RefuseWriting(target, "there is no folder " + folder.string());
  }

  std::random_device random;
  m_Hidden = folder / Text(".partial-", std::hex, random(), random());
  const std::lock_guard lock(TheRegistry().mutex);
  m_Descriptor = OpenNameless(folder);
  m_Path = m_Descriptor >= 0 ? PathOfDescriptor(m_Descriptor) : m_Hidden;
  if (m_Descriptor < 0 && !std::ofstream(m_Path))
  {
    RefuseWriting(target, LastError().message());
  }
  TheRegistry().hidden.insert(m_Hidden);
}

AtomicFile::~AtomicFile()
{
  const std::lock_guard lock(TheRegistry().mutex);
  std::error_code       absent;
  fs::remove(m_Hidden, absent);
  TheRegistry().hidden.erase(m_Hidden);
#ifdef O_TMPFILE
  if (m_Descriptor >= 0)
  {
    close(m_Descriptor);
  }
#endif
}

void
AtomicFile::RequireReplaceable() const
{
  const fs::file_status status = fs::symlink_status(m_Destination);
  if (!fs::exists(status))
  {
    return;
  }
  if (!fs::is_regular_file(status))
  {
    RefuseWriting(m_Target, "it exists, and is not a plain file");
  }
  if (!m_Options.overwrite)
  {
    throw Error(
      m_Target.string(), " already exists. Choose another name, or replace it with ", Switch("overwrite"), ".");
  }
  if ((status.permissions() & fs::perms::owner_write) == fs::perms::none)
  {
    RefuseWriting(m_Target, "it is read-only");
  }
}

void
AtomicFile::Reserve(std::int64_t bytes)
{
  std::error_code      unknown;
  const fs::space_info space = fs::space(m_Hidden.parent_path(), unknown);
  if (!unknown && space.capacity > 0 && space.available < static_cast<std::uintmax_t>(bytes))
  {
    RefuseWriting(
      m_Target,
      Text("it needs ", DescribeBytes(bytes), ", but its disk has only ", DescribeBytes(space.available), " free"));
  }
#ifdef O_TMPFILE
  // Claimed blocks can't go to another program, and are quicker to fill.
  if (m_Descriptor >= 0 && fallocate(m_Descriptor, FALLOC_FL_KEEP_SIZE, 0, bytes) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
  {
    RefuseWriting(m_Target, LastError().message());
  }
#endif
}

void
AtomicFile::Commit()
{
  const std::lock_guard lock(TheRegistry().mutex);
  RequireReplaceable();
  Publish();
}

void
AtomicFile::CommitAll(std::list<AtomicFile> & files)
{
  const std::lock_guard lock(TheRegistry().mutex);
  for (const AtomicFile & file : files)
  {
    file.RequireReplaceable();
  }
  for (AtomicFile & file : files)
  {
    file.Publish();
  }
}

void
AtomicFile::Publish()
{
  std::error_code error;
  if (m_Options.makeFolder)
  {
    fs::create_directory(m_Destination.parent_path(), error);
  }
  // A link, unlike a renaming, never replaces a file, however recently that was made.
  if (!Link(m_Path, m_Destination))
  {
    fs::remove(m_Hidden, error);
    return;
  }

  // The target exists, or the file system has no links.
  RequireReplaceable();
  error.clear();
  if (fs::exists(m_Destination))
  {
    std::error_code unsupported;
    fs::permissions(m_Path, fs::status(m_Destination).permissions(), unsupported);
    error = FlushToDisk(m_Path); // Else a power cut could lose both the old content and the new.
  }
  if (!error && m_Descriptor >= 0)
  {
    error = Link(m_Path, m_Hidden);
  }
  if (!error)
  {
    fs::rename(m_Hidden, m_Destination, error);
  }
  if (error)
  {
    RefuseWriting(m_Target, error.message());
  }
}

void
AtomicFile::AbandonAll()
{
  TheRegistry().mutex.lock();
  for (const fs::path & file : TheRegistry().hidden)
  {
    std::error_code absent;
    fs::remove(file, absent);
  }
}
} // namespace stackseg
