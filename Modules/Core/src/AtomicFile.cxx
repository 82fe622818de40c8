#include "stackseg/AtomicFile.h"

#include "stackseg/Error.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

namespace stackseg
{
AtomicFile::AtomicFile(const std::filesystem::path & target, bool overwrite)
  : m_Target(target)
  , m_Path(target.parent_path() / Text(".partial-", std::random_device()(), "-", target.filename().string()))
{
  if (!overwrite && std::filesystem::exists(target))
  {
    throw Error(target.string(), " already exists. Choose another name, or replace it with --overwrite.");
  }
  if (!std::ofstream(m_Path))
  {
    throw Error("cannot write ", target.string(), ": ", std::strerror(errno), ".");
  }
}

AtomicFile::~AtomicFile()
{
  std::error_code ignored;
  std::filesystem::remove(m_Path, ignored);
}

void
AtomicFile::Commit()
{
  std::filesystem::rename(m_Path, m_Target);
}
} // namespace stackseg
