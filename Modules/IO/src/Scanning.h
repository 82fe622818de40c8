// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Scanning_h
#define stackseg_Scanning_h

#include "stackseg/Box.h"
#include "stackseg/Error.h"

#include <optional>
#include <string_view>

/** Words and numbers in headers and options, whatever the locale. */
namespace stackseg
{
constexpr std::string_view Blanks = " \t\r\n\v\f";

std::string
Lowered(std::string_view text);

std::string_view
Trimmed(std::string_view text);

/** The pieces between any of the separators, without empty ones. */
std::vector<std::string_view>
Words(std::string_view text, std::string_view separators = Blanks);

/** Empty unless all of the text, but for blanks around it, is one number. */
std::optional<Index>
ToInteger(std::string_view text);

/** Likewise. The number may be infinite or NaN. */
std::optional<double>
ToReal(std::string_view text);

/** Empty unless every word is a whole number. */
std::vector<Index>
ToIntegers(std::string_view text);

/** Empty unless every word is a finite number. */
std::vector<double>
ToReals(std::string_view text, std::string_view separators = Blanks);

/** The shortest text that reads back as the same number. */
std::string
ExactText(double value);

/** Text from a file, made short and printable for a message. */
std::string
Quoted(std::string_view text, std::size_t longest = 60);

template <typename TValues>
std::string
Joined(const TValues & values, const char * separator = " ")
{
  std::string text;
  for (const auto & value : values)
  {
    text += text.empty() ? "" : separator;
    if constexpr (std::is_floating_point_v<typename TValues::value_type>)
    {
      text += ExactText(value);
    }
    else
    {
      text += Text(value);
    }
  }
  return text;
}
} // namespace stackseg

#endif
