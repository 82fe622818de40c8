// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Bindings.h"

#include <chrono>
#include <iomanip>

namespace stackseg::python
{
namespace
{
std::string
KeywordOf(std::string option)
{
  std::replace(option.begin(), option.end(), '-', '_');
  return option == "type" ? "dtype" : option == "from" ? "from_" : option;
}

std::string
WholeNumber(const py::handle & value)
{
  return py::str(py::int_(py::module_::import("operator").attr("index")(value)));
}

/** Raises a TypeError for a value of the wrong kind. */
std::string
ToText(const OptionRow & row, const py::handle & value)
{
  const bool isText = py::isinstance<py::str>(value);
  const bool numeric = row.type == OptionType::Integer || row.type == OptionType::Real;
  if (row.type == OptionType::Word && py::isinstance<py::bool_>(value))
  {
    return value.cast<bool>() ? "yes" : "no";
  }
  if (row.type == OptionType::Word || (isText && (!numeric || !row.words.empty())))
  {
    return py::str(value);
  }
  if (row.type == OptionType::Integer)
  {
    return WholeNumber(value);
  }
  if ((row.type == OptionType::Real || row.type == OptionType::Size) && !isText)
  {
    return py::repr(py::float_(py::reinterpret_borrow<py::object>(value)));
  }
  if (row.type == OptionType::Bytes)
  {
    return Text(std::setprecision(17), py::float_(py::str(WholeNumber(value))).cast<double>() / 1024, "K");
  }
  if (row.type == OptionType::Integers)
  {
    std::string text;
    for (const py::handle each : value)
    {
      text += (text.empty() ? "" : ",") + WholeNumber(each);
    }
    return text;
  }
  PyErr_SetNone(PyExc_TypeError);
  throw py::error_already_set();
}

void
SetOption(OptionTable & table, const OptionRow & row, const py::handle & value)
{
  try
  {
    if (row.type != OptionType::Switch)
    {
      const std::string text = ToText(row, value);
      if (!text.empty() || row.type != OptionType::Integers)
      {
        table.Set(row.name, text);
      }
    }
    else if (WholeNumber(py::hasattr(value, "item") ? value.attr("item")() : value) != "0") // NumPy's bool is no int.
    {
      table.Set(row.name);
    }
  }
  catch (const py::error_already_set & cause)
  {
    if (!cause.matches(PyExc_TypeError))
    {
      throw;
    }
    throw py::type_error(Text(KeywordOf(row.name), " can't be ", std::string(py::repr(value)), "."));
  }
}

const char *
RoleOf(const OptionRow & row)
{
  static const std::map<OptionType, const char *> roles{ { OptionType::Switch, "switch" },
                                                         { OptionType::Region, "region" },
                                                         { OptionType::InputImage, "image" },
                                                         { OptionType::InputLabels, "labels" },
                                                         { OptionType::InputModel, "model" } };
  return row.IsOutput() ? "output" : roles.count(row.type) != 0 ? roles.at(row.type) : "value";
}
} // namespace

Progress
ToProgress(const py::handle & callback)
{
  using Clock = std::chrono::steady_clock;
  return [callback, last = std::make_shared<Clock::time_point>()](double done) {
    // Each wait for the GIL can cost 5 ms while another thread runs Python.
    if (done < 1 && Clock::now() - *last < std::chrono::milliseconds(50))
    {
      return;
    }
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0)
    {
      throw py::error_already_set();
    }
    if (!callback.is_none())
    {
      callback(done);
    }
    *last = Clock::now();
  };
}

std::string
SpellAsKeyword(const OptionMention & option)
{
  const std::string keyword = KeywordOf(option.name);
  if (option.value.empty())
  {
    return option.isSwitch ? keyword + "=True" : "`" + keyword + "`";
  }
  const char * quote = option.value.find_first_not_of("-.0123456789") == std::string::npos ? "" : "\"";
  return Text(keyword, '=', quote, option.value, quote);
}

py::str
FromText(const std::string & text)
{
  return py::bytes(text).attr("decode")("utf-8", "replace");
}

py::list
FromMessage(const Message & message)
{
  py::list parts;
  for (const Message::Part & part : message.Parts())
  {
    if (const auto * option = std::get_if<OptionMention>(&part))
    {
      parts.append(py::make_tuple(option->name, FromText(option->value), option->isSwitch));
    }
    else
    {
      parts.append(FromText(std::get<std::string>(part)));
    }
  }
  return parts;
}

std::function<void(const Note &)>
CollectNotes(const py::handle & heard)
{
  return [heard](const Note & note) {
    const py::gil_scoped_acquire gil;
    heard.attr("append")(py::make_tuple(FromMessage(note.message), note.isWarning));
  };
}

void
SetOptions(OptionTable & table, const py::dict & keywords)
{
  for (const auto & item : keywords)
  {
    const auto keyword = item.first.cast<std::string>();
    const auto row = std::find_if(table.Rows().begin(), table.Rows().end(), [&keyword](const OptionRow & each) {
      return !each.filesOnly && KeywordOf(each.name) == keyword;
    });
    if (row == table.Rows().end())
    {
      throw py::type_error(Text("unexpected keyword argument '", keyword, "'"));
    }
    if (row->repeatable && py::isinstance<py::list>(item.second))
    {
      for (const py::handle value : item.second)
      {
        SetOption(table, *row, value);
      }
    }
    else if (!item.second.is_none())
    {
      SetOption(table, *row, item.second);
    }
  }
  table.Validate();
}

py::list
FromTable(const OptionTable & table)
{
  py::list rows;
  for (const OptionRow & row : table.Rows())
  {
    std::vector<std::string> words;
    words.reserve(row.words.size());
    for (const auto & word : row.words)
    {
      words.push_back(word.first);
    }
    if (!row.filesOnly)
    {
      rows.append(
        py::make_tuple(row.name, KeywordOf(row.name), RoleOf(row), words, FromMessage(row.help), row.fallback));
    }
  }
  return rows;
}
} // namespace stackseg::python
