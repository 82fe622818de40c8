// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_OptionTable_h
#define stackseg_OptionTable_h

#include "stackseg/Error.h"

#include <deque>
#include <filesystem>
#include <limits>
#include <optional>

namespace stackseg
{
/** What an option takes. It tells each interface how to ask for the value, which always reaches the table as text. */
enum class OptionType
{
  Switch,
  Word, // One of the row's words, and nothing else.
  Integer,
  Integers, // With commas between them.
  Real,
  Text,
  Bytes,     // As ParseBytes reads it.
  VoxelSize, // As ParseVoxelSize reads it.
  Size,      // As ParseSize reads it.
  Region,    // As ParseRegion reads it.

  // These name something in the job's Storage.
  InputImage,
  InputLabels, // Or a mask.
  InputModel,
  OutputImage,
  OutputLabels,
  OutputFile
};

/** One option. The methods return the row, so that they chain. */
struct OptionRow
{
  std::string name; // "min-size"
  OptionType  type = OptionType::Text;

  /** Without a full stop. It may name other options. */
  Message help;

  /** What holds if the option isn't given, in words. Empty if that goes without saying. */
  std::string fallback;

  /** Takes a value that is none of the words. Empty for OptionType::Word. */
  std::function<void(const std::string &)>                   parse;
  std::vector<std::pair<std::string, std::function<void()>>> words;

  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();

  std::vector<std::string> excluded;
  std::string              group; // A heading in the help.
  bool                     required = false;
  bool                     repeatable = false;
  bool                     filesOnly = false;
  bool                     positional = false;

  /** The values that it has been given. */
  std::vector<std::string> given;

  /** Takes this word too, in any case. */
  OptionRow &
  Or(const std::string & word, std::function<void()> choose);

  /** For numbers, and both inclusive. */
  OptionRow &
  Range(double from, double to);

  OptionRow &
  Default(std::string description);

  OptionRow &
  Required();

  /** Each value is parsed in turn. */
  OptionRow &
  Repeatable();

  /** It can't be given together with that option. */
  OptionRow &
  Excludes(const std::string & other);

  /** It means nothing for images in memory, so Python and Slicer don't offer it. */
  OptionRow &
  FilesOnly();

  /** A command takes its values without a flag. */
  OptionRow &
  Positional();

  bool
  IsInput() const;

  bool
  IsOutput() const;

  /** The help, with the default. */
  std::string
  Describe(const Spelling & spelling) const;
};

/** The options of a job or a program. Each row writes to a variable, which must outlive the table, and whose first
 *  value is the default.
 *
 *      table.Add("min-size", minSize, "Smaller cells join a neighbour").Range(0, 1e9);
 *      table.AddEnum<Loss>("loss", loss, LossNames(), "What training lowers");
 *      table.AddPath("mask", OptionType::InputLabels, mask, "Work only where this is not 0");
 */
class OptionTable
{
public:
  using Path = std::filesystem::path;

  /** A bool is a switch. Besides, it takes numbers and strings, and optional ones. */
  template <typename T, typename THelp>
  OptionRow &
  Add(const std::string & name, T & target, const THelp & help)
  {
    OptionRow & row = AddValue<T>(name, Message(help), [&target](const T & value) { target = value; });
    return std::is_same_v<T, bool> ? row : row.Default(Text(target));
  }

  template <typename T, typename THelp>
  OptionRow &
  Add(const std::string & name, std::optional<T> & target, const THelp & help)
  {
    return AddValue<T>(name, Message(help), [&target](const T & value) { target = value; });
  }

  /** Whole numbers with commas between them. */
  template <typename T, typename THelp>
  OptionRow &
  Add(const std::string & name, std::vector<T> & target, const THelp & help)
  {
    return AddParsed(name, OptionType::Integers, help, [&target](const std::string & text) {
      for (const std::string & each : SplitAtCommas(text))
      {
        target.push_back(Parse<T>(each));
      }
    });
  }

  /** `target` is a TValue, or an optional one. */
  template <typename TValue, typename TTarget, typename THelp>
  OptionRow &
  AddChoice(const std::string &                                 name,
            TTarget &                                           target,
            const std::vector<std::pair<std::string, TValue>> & choices,
            const THelp &                                       help)
  {
    OptionRow & row = AddParsed(name, OptionType::Word, help, {});
    for (const auto & choice : choices)
    {
      row.Or(choice.first, [&target, value = choice.second] { target = value; });
      row.fallback = target == choice.second ? choice.first : row.fallback;
    }
    return row;
  }

  /** For an enum whose values count from 0, with its `names` in that order. */
  template <typename TEnum, typename TTarget, typename THelp>
  OptionRow &
  AddEnum(const std::string & name, TTarget & target, const std::vector<std::string> & names, const THelp & help)
  {
    std::vector<std::pair<std::string, TEnum>> choices(names.size());
    for (std::size_t i = 0; i < names.size(); ++i)
    {
      choices[i] = { names[i], static_cast<TEnum>(i) };
    }
    return AddChoice(name, target, choices, help);
  }

  template <typename THelp>
  OptionRow &
  AddPath(const std::string & name, OptionType type, Path & target, const THelp & help)
  {
    return AddParsed(name, type, help, [&target](const std::string & text) { target = text; });
  }

  /** It may be repeated. */
  template <typename THelp>
  OptionRow &
  AddPath(const std::string & name, OptionType type, std::vector<Path> & target, const THelp & help)
  {
    return AddParsed(name, type, help, [&target](const std::string & text) { target.emplace_back(text); }).Repeatable();
  }

  /** For any other value. An Error from `parse` gets the option's name before it. */
  template <typename THelp>
  OptionRow &
  AddParsed(const std::string &                      name,
            OptionType                               type,
            const THelp &                            help,
            std::function<void(const std::string &)> parse)
  {
    return AddRow(name, type, Message(help), std::move(parse));
  }

  /** The heading of the rows that are added from now on. */
  void
  BeginGroup(std::string heading)
  {
    m_Group = std::move(heading);
  }

  std::deque<OptionRow> &
  Rows()
  {
    return m_Rows;
  }

  const std::deque<OptionRow> &
  Rows() const
  {
    return m_Rows;
  }

  /** Null if there is none. */
  const OptionRow *
  Find(const std::string & name) const;

  /** Gives an option a value, or turns a switch on. Throws a UsageError for a wrong name or value. */
  void
  Set(const std::string & name, const std::string & value = "");

  /** Throws a UsageError if a required option is missing, or two that exclude each other were given. */
  void
  Validate() const;

private:
  OptionRow &
  AddRow(const std::string & name, OptionType type, Message help, std::function<void(const std::string &)> parse);

  template <typename T, typename TStore>
  OptionRow &
  AddValue(const std::string & name, Message help, TStore store)
  {
    const OptionType type = std::is_same_v<T, bool>       ? OptionType::Switch
                            : std::is_integral_v<T>       ? OptionType::Integer
                            : std::is_floating_point_v<T> ? OptionType::Real
                                                          : OptionType::Text;
    return AddRow(name, type, std::move(help), [store](const std::string & text) { store(Parse<T>(text)); });
  }

  /** For bool, int, std::int64_t, std::uint64_t, double and std::string. */
  template <typename T>
  static T
  Parse(const std::string & text);

  static std::vector<std::string>
  SplitAtCommas(const std::string & text);

  std::deque<OptionRow> m_Rows;
  std::string           m_Group;
};
} // namespace stackseg

#endif
