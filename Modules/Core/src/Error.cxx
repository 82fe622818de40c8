// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Error.h"

#include <new>

namespace stackseg
{
Error::Error(Message message)
  : itk::ExceptionObject("StackSeg", 0, message.Spelled())
  , m_Message(std::make_shared<Message>(std::move(message)))
{}

Message
MessageOf(const std::exception & failure)
{
  if (const auto * error = dynamic_cast<const Error *>(&failure))
  {
    return *error->m_Message;
  }
  if (const auto * error = dynamic_cast<const itk::ExceptionObject *>(&failure))
  {
    return Message(error->GetDescription());
  }
  if (dynamic_cast<const std::bad_alloc *>(&failure) != nullptr)
  {
    return Message("out of memory. Set ", Option("memory"), " to less than what is free.");
  }
  return Message(failure.what());
}
} // namespace stackseg
