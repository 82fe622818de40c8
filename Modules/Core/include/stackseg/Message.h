// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Message_h
#define stackseg_Message_h

#include <functional>
#include <sstream>
#include <string>
#include <variant>
#include <vector>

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

/** An option that a message speaks of. */
struct OptionMention
{
  /** As in its job's table: "min-size". */
  std::string name;

  /** Empty for the option as such. */
  std::string value;

  /** It takes no value, and is meant to be on. */
  bool isSwitch = false;
};

/** How an interface writes an option: as a flag, a keyword, a label or a setter. */
using Spelling = std::function<std::string(const OptionMention &)>;

/** The spelling for C++: "SetMinimumSize(20)". */
std::string
SpellAsSetter(const OptionMention & option);

/** Words for the user, in which the options are left for each interface to spell.
 *
 *      Message(name, " has ", count, " channels. Say which with ", Option("foreground"), ".")
 */
class Message
{
public:
  using Part = std::variant<std::string, OptionMention>;

  Message() = default;

  /** Of other messages, and of anything that Text() takes. */
  template <typename... TParts>
  explicit Message(const TParts &... parts)
  {
    (Append(parts), ...);
  }

  std::string
  Spelled(const Spelling & spelling = SpellAsSetter) const;

  const std::vector<Part> &
  Parts() const
  {
    return m_Parts;
  }

private:
  void
  Append(const Message & message);

  void
  Append(const OptionMention & option);

  void
  Append(const std::string & text);

  void
  Append(const char * text);

  template <typename T>
  void
  Append(const T & value)
  {
    Append(Text(value));
  }

  std::vector<Part> m_Parts;
};

/** Names an option, or one of its values: Option("mask"), Option("kind", "cells"), Option("dimensions", 2). */
Message
Option(const std::string & name, const std::string & value = "");

Message
Option(const std::string & name, long long value);

/** Names an option that is only on or off, as on: Switch("overwrite"). */
Message
Switch(const std::string & name);

/** What a job tells its user while it goes on. */
struct Note
{
  Message message;

  /** The result may not be what the user wants. Otherwise it tells of a choice that was made from the data. */
  bool isWarning = false;
};

/** Where an engine sends its notes, from any thread. By default, nowhere. */
class Notifier
{
public:
  Notifier() = default;

  explicit Notifier(std::function<void(const Note &)> listener)
    : m_Listener(std::move(listener))
  {}

  void
  Send(const Note & note) const;

  template <typename... TParts>
  void
  Inform(const TParts &... parts) const
  {
    Send({ Message(parts...), false });
  }

  template <typename... TParts>
  void
  Warn(const TParts &... parts) const
  {
    Send({ Message(parts...), true });
  }

private:
  std::function<void(const Note &)> m_Listener;
};
} // namespace stackseg

#endif
