// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_testing_ITKContract_h
#define stackseg_testing_ITKContract_h

#include "itkObject.h"
#include "itkOutputWindow.h"

#include <gmock/gmock.h>

#include <sstream>

namespace stackseg::testing
{
/** Expects that `set` modifies the object the first time only, and that it then prints a line that it didn't before. */
template <typename TSet>
void
ExpectSetting(const itk::Object & object, const std::string & line, TSet && set)
{
  const auto printed = [&] {
    std::ostringstream stream;
    object.Print(stream);
    return stream.str();
  };
  const itk::ModifiedTimeType before = object.GetMTime();
  EXPECT_THAT(printed(), ::testing::Not(::testing::HasSubstr("  " + line + '\n')));
  set();
  const itk::ModifiedTimeType after = object.GetMTime();
  set();
  EXPECT_TRUE(after > before && object.GetMTime() == after) << line;
  EXPECT_THAT(printed(), ::testing::HasSubstr("  " + line + '\n'));
}

#define EXPECT_SETTING(object, name, value, shown)                                                                     \
  stackseg::testing::ExpectSetting(*(object), #name ": " shown, [&] { (object)->Set##name(value); })

/** Collects ITK's warnings while it lives. */
class Warnings
{
public:
  Warnings()
  {
    itk::OutputWindow::SetInstance(m_Window);
  }

  ~Warnings()
  {
    itk::OutputWindow::SetInstance(nullptr);
  }

  const std::string &
  Text() const
  {
    return m_Window->text;
  }

private:
  struct Window : itk::OutputWindow
  {
    using Pointer = itk::SmartPointer<Window>;
    itkFactorylessNewMacro(Window);

    void
    DisplayWarningText(const char * warning) override
    {
      text += warning;
    }

    std::string text;
  };

  Window::Pointer m_Window = Window::New();
};
} // namespace stackseg::testing

#endif
