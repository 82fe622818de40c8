// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Scanning.h"

#include "itkNumberToString.h"

#if __has_include(<double-conversion/double-conversion.h>)
#  include <double-conversion/double-conversion.h>
#else
#  include <double-conversion.h> // ITK installs its own copy without the folder.
#endif

#include <charconv>
#include <cmath>

namespace stackseg
{
std::string
Lowered(std::string_view text)
{
  std::string lowered(text);
  for (char & letter : lowered)
  {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lowered;
}

std::string_view
Trimmed(std::string_view text)
{
  text.remove_prefix(std::min(text.find_first_not_of(Blanks), text.size()));
  return text.substr(0, text.find_last_not_of(Blanks) + 1);
}

std::vector<std::string_view>
Words(std::string_view text, std::string_view separators)
{
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;)
  {
    const std::size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

std::optional<Index>
ToInteger(std::string_view text)
{
  text = Trimmed(text);
  text.remove_prefix(text.size() > 1 && text[0] == '+' && text[1] != '-' ? 1 : 0);
  Index      value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  return result.ec == std::errc() && result.ptr == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<double>
ToReal(std::string_view text)
{
  // Apple's standard library has no from_chars for reals.
  using Converter = double_conversion::StringToDoubleConverter;
  static const Converter converter(Converter::ALLOW_CASE_INSENSIBILITY, 0, 0, "inf", "nan");
  text = Trimmed(text);
  const int length = static_cast<int>(std::min<std::size_t>(text.size(), 1024));
  int       used = 0;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length is passed.
  const double value = converter.StringToDouble(text.data(), length, &used);
  return used > 0 && static_cast<std::size_t>(used) == text.size() ? std::optional(value) : std::nullopt;
}

std::vector<Index>
ToIntegers(std::string_view text)
{
  std::vector<Index> values;
  for (const std::string_view word : Words(text))
  {
    const auto value = ToInteger(word);
    if (!value)
    {
      return {};
    }
    values.push_back(*value);
  }
  return values;
}

std::vector<double>
ToReals(std::string_view text, std::string_view separators)
{
  std::vector<double> values;
  for (const std::string_view word : Words(text, separators))
  {
    values.push_back(ToReal(word).value_or(NAN));
    if (!std::isfinite(values.back()))
    {
      return {};
    }
  }
  return values;
}

std::string
Quoted(std::string_view text, std::size_t longest)
{
  std::string shown(text.substr(0, longest));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char letter) { return letter < ' ' || letter == 127; }, '?');
  return '"' + shown + (text.size() > longest ? "...\"" : "\"");
}

std::string
ExactText(double value)
{
  return itk::NumberToString<double>()(value);
}
} // namespace stackseg
