// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Error_h
#define stackseg_Error_h

#include "stackseg/Message.h"

#include "itkMacro.h"

#include <memory>

namespace stackseg
{
/** A failure that the user can act on, in one line: the file, the cause and the way out. Its parts are a Message's.
 *  what() spells options as ITK's setters. */
class Error : public itk::ExceptionObject
{
public:
  explicit Error(Message message);

  template <typename... TParts>
  explicit Error(const std::string & first, const TParts &... rest)
    : Error(Message(first, rest...))
  {}

  template <typename TSecond, typename... TParts>
  Error(const Message & first, const TSecond & second, const TParts &... rest)
    : Error(Message(first, second, rest...))
  {}

  const char *
  what() const noexcept override
  {
    return GetDescription();
  }

private:
  friend Message
  MessageOf(const std::exception & failure);

  std::shared_ptr<const Message> m_Message; // Copying an exception must not throw.
};

/** A request that is wrong whatever the data. The command line exits with 2. */
class UsageError : public Error
{
public:
  using Error::Error;
};

/** What any exception says, for an interface to spell or for another error to quote. */
Message
MessageOf(const std::exception & failure);
} // namespace stackseg

#endif
