// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/OptionTable.h"

#include "stackseg/Quantities.h"

#include <itksys/SystemTools.hxx>

#include <charconv>
#include <cmath>
#include <iomanip>

namespace stackseg
{
namespace
{
/** "must be auto or from 2 to 64" */
Message
Demand(const OptionRow & row)
{
  std::string words;
  for (const auto & word : row.words)
  {
    words += (words.empty() ? "" : ", ") + word.first;
  }
  if (!row.parse)
  {
    return Message(Option(row.name), " must be one of ", words);
  }
  const std::string number = row.type == OptionType::Integer ? "a whole number" : "a number";
  const std::string value = std::isfinite(row.most) ? Text(std::setprecision(15), "from ", row.least, " to ", row.most)
                            : std::isfinite(row.least) ? Text(number, " of at least ", row.least)
                                                       : number;
  return Message(Option(row.name), " must be ", words, words.empty() ? "" : " or ", value);
}

void
TakeValue(const OptionRow & row, const std::string & value)
{
  const std::string lowered = itksys::SystemTools::LowerCase(value);
  for (const auto & [word, choose] : row.words)
  {
    if (lowered == word)
    {
      choose();
      return;
    }
  }
  const auto refusal = [&] { return UsageError(Demand(row), ", not \"", value, "\"."); };
  if (!row.parse)
  {
    throw refusal();
  }
  const bool numeric = row.type == OptionType::Integer || row.type == OptionType::Real;
  try
  {
    row.parse(value);
  }
  catch (const Error & cause)
  {
    throw numeric && !row.words.empty() ? refusal() : UsageError(Option(row.name), ": ", MessageOf(cause));
  }
  const bool bounded = std::isfinite(row.least) || std::isfinite(row.most);
  if (bounded && !(ParseReal(value) >= row.least && ParseReal(value) <= row.most))
  {
    throw refusal();
  }
}
} // namespace

OptionRow &
OptionRow::Or(const std::string & word, std::function<void()> choose)
{
  words.emplace_back(word, std::move(choose));
  return *this;
}

OptionRow &
OptionRow::Range(double from, double to)
{
  least = from;
  most = to;
  return *this;
}

OptionRow &
OptionRow::Default(std::string description)
{
  fallback = std::move(description);
  return *this;
}

OptionRow &
OptionRow::Required()
{
  required = true;
  return *this;
}

OptionRow &
OptionRow::Repeatable()
{
  repeatable = true;
  return *this;
}

OptionRow &
OptionRow::Excludes(const std::string & other)
{
  excluded.push_back(other);
  return *this;
}

OptionRow &
OptionRow::FilesOnly()
{
  filesOnly = true;
  return *this;
}

OptionRow &
OptionRow::Positional()
{
  positional = true;
  return *this;
}

bool
OptionRow::IsInput() const
{
  return type == OptionType::InputImage || type == OptionType::InputLabels || type == OptionType::InputModel;
}

bool
OptionRow::IsOutput() const
{
  return type == OptionType::OutputImage || type == OptionType::OutputLabels || type == OptionType::OutputFile;
}

std::string
OptionRow::Describe(const Spelling & spelling) const
{
  return help.Spelled(spelling) + (fallback.empty() ? "" : " (default: " + fallback + ")");
}

OptionRow &
OptionTable::AddRow(const std::string &                      name,
                    OptionType                               type,
                    Message                                  help,
                    std::function<void(const std::string &)> parse)
{
  OptionRow & row = m_Rows.emplace_back();
  row.name = name;
  row.type = type;
  row.help = std::move(help);
  row.parse = std::move(parse);
  row.group = m_Group;
  return row;
}

const OptionRow *
OptionTable::Find(const std::string & name) const
{
  const auto row =
    std::find_if(m_Rows.begin(), m_Rows.end(), [&](const OptionRow & each) { return each.name == name; });
  return row == m_Rows.end() ? nullptr : &*row;
}

void
OptionTable::Set(const std::string & name, const std::string & value)
{
  auto * row = const_cast<OptionRow *>(Find(name));
  if (row == nullptr)
  {
    throw UsageError("there is no option ", Option(name), ".");
  }
  if (!row->given.empty() && !row->repeatable && row->type != OptionType::Switch)
  {
    throw UsageError(Option(name), " is given twice, but takes one value.");
  }
  TakeValue(*row, value);
  row->given.push_back(value);
}

void
OptionTable::Validate() const
{
  const auto mention = [](const OptionRow & row) {
    return row.type == OptionType::Switch ? Switch(row.name) : Option(row.name);
  };
  for (const OptionRow & row : m_Rows)
  {
    if (row.required && row.given.empty())
    {
      throw UsageError(Option(row.name), " is required.");
    }
    for (const std::string & name : row.excluded)
    {
      if (const OptionRow * other = Find(name); other && !row.given.empty() && !other->given.empty())
      {
        throw UsageError(mention(row), " excludes ", mention(*other), ". Give only one of the two.");
      }
    }
  }
}

template <typename T>
T
OptionTable::Parse(const std::string & text)
{
  if constexpr (std::is_same_v<T, bool>)
  {
    return true;
  }
  else if constexpr (std::is_same_v<T, std::string>)
  {
    return text;
  }
  else if constexpr (std::is_floating_point_v<T>)
  {
    return ParseReal(text);
  }
  else
  {
    T          value{};
    const auto end = text.data() + text.size();
    if (const auto plain = std::from_chars(text.data(), end, value); plain.ec == std::errc() && plain.ptr == end)
    {
      return value; // A seed may need all 64 bits.
    }
    const std::int64_t wide = ParseInteger(text);
    if (wide != static_cast<std::int64_t>(static_cast<T>(wide)) || (wide < 0 && std::is_unsigned_v<T>))
    {
      throw UsageError(text, " is out of range.");
    }
    return static_cast<T>(wide);
  }
}

template bool
OptionTable::Parse<bool>(const std::string &);
template int
OptionTable::Parse<int>(const std::string &);
template std::int64_t
OptionTable::Parse<std::int64_t>(const std::string &);
template std::uint64_t
OptionTable::Parse<std::uint64_t>(const std::string &);
template double
OptionTable::Parse<double>(const std::string &);
template std::string
OptionTable::Parse<std::string>(const std::string &);

std::vector<std::string>
OptionTable::SplitAtCommas(const std::string & text)
{
  return itksys::SystemTools::SplitString(text, ',');
}
} // namespace stackseg
