#ifndef stackseg_AtomicFile_h
#define stackseg_AtomicFile_h

#include <filesystem>

namespace stackseg
{
/** An output that appears whole or not at all. Write to Path(), then Commit(); without that, nothing is left. */
class AtomicFile
{
public:
  /** Throws at once if `target` can't be written, or exists and `overwrite` is false. */
  AtomicFile(const std::filesystem::path & target, bool overwrite);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &
  operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  const std::filesystem::path &
  Path() const
  {
    return m_Path;
  }

  const std::filesystem::path &
  Target() const
  {
    return m_Target;
  }

  void
  Commit();

private:
  std::filesystem::path m_Target;
  std::filesystem::path m_Path;
};
} // namespace stackseg

#endif
