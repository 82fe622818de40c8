#ifndef stackseg_Error_h
#define stackseg_Error_h

#include "itkMacro.h"

#include <sstream>
#include <string>

namespace stackseg
{
/** The arguments, written one after another. */
template <typename... TParts>
std::string
Text(const TParts &... parts)
{
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

/** A failure that the user can act on. what() is one line: the file, the cause and the way out. */
class Error : public itk::ExceptionObject
{
public:
  template <typename... TParts>
  explicit Error(const std::string & first, const TParts &... rest)
    : itk::ExceptionObject("StackSeg", 0, Text(first, rest...))
  {}

  const char *
  what() const noexcept override
  {
    return GetDescription();
  }
};

/** A request that is wrong whatever the data. The command line exits with 2. */
class UsageError : public Error
{
public:
  using Error::Error;
};
} // namespace stackseg

#endif
