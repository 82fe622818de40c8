// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkStackSegSettings_h
#define stackseg_itkStackSegSettings_h

#include "stackseg/Error.h"

#include "itkIndent.h"

#include <optional>

/** ITK's Set and Get methods for a setting that lives in one of the engine's option structs. */
#define stacksegOptionMacro(name, type, member)                                                                        \
  void Set##name(const type & value)                                                                                   \
  {                                                                                                                    \
    stackseg::Change(*this, member, value);                                                                            \
  }                                                                                                                    \
  const type & Get##name() const                                                                                       \
  {                                                                                                                    \
    return member;                                                                                                     \
  }                                                                                                                    \
  static_assert(true)

/** The same for a std::optional, which ITK's wrapping can't pass: Set takes a plain value, and Unset restores the
 *  default. The templates, which the wrapping leaves out, take an optional, std::nullopt or {}. */
#define stacksegOptionalMacro(name, type, member)                                                                      \
  void Set##name(const type & value)                                                                                   \
  {                                                                                                                    \
    stackseg::Change(*this, member, value);                                                                            \
  }                                                                                                                    \
  void Unset##name()                                                                                                   \
  {                                                                                                                    \
    stackseg::Change(*this, member, std::nullopt);                                                                     \
  }                                                                                                                    \
  template <typename TValue>                                                                                           \
  void Set##name(const std::optional<TValue> & value)                                                                  \
  {                                                                                                                    \
    stackseg::Change(*this, member, value);                                                                            \
  }                                                                                                                    \
  template <typename = void>                                                                                           \
  void Set##name(std::nullopt_t)                                                                                       \
  {                                                                                                                    \
    this->Unset##name();                                                                                               \
  }                                                                                                                    \
  template <typename = void>                                                                                           \
  void Set##name(std::initializer_list<std::nullopt_t>)                                                                \
  {                                                                                                                    \
    this->Unset##name();                                                                                               \
  }                                                                                                                    \
  const std::optional<type> & Get##name() const                                                                        \
  {                                                                                                                    \
    return member;                                                                                                     \
  }                                                                                                                    \
  static_assert(true)

/** Lets an enum be set by the name that the command line has for it. `names` are in the enum's order. */
#define stacksegSetByNameMacro(name, type, names)                                                                      \
  void Set##name(const std::string & choice)                                                                           \
  {                                                                                                                    \
    this->Set##name(static_cast<type>(stackseg::IndexOfChoice("Set" #name, names, choice)));                           \
  }                                                                                                                    \
  static_assert(true)

namespace stackseg
{
/** Sets a setting of an ITK object, which counts as modified only if the value is new. */
template <typename TObject, typename TSetting, typename TValue>
void
Change(TObject & object, TSetting & setting, const TValue & value)
{
  if (!(setting == value))
  {
    setting = value;
    object.Modified();
  }
}

/** Throws, naming the setter and the choices, if `choice` is not among them. */
int
IndexOfChoice(const std::string & setter, const std::vector<std::string> & names, const std::string & choice);

/** Writes the lines of a PrintSelf(), each "Name: value". */
class SettingsPrinter
{
public:
  SettingsPrinter(std::ostream & stream, const itk::Indent & indent)
    : m_Stream(stream)
    , m_Indent(indent)
  {}

  /** An enum needs its `names`. */
  template <typename TValue>
  void
  operator()(const char * name, const TValue & value, const std::vector<std::string> & names = {}) const
  {
    m_Stream << m_Indent << name << ": ";
    if constexpr (std::is_enum_v<TValue>)
    {
      m_Stream << names.at(static_cast<std::size_t>(value)) << '\n';
    }
    else if constexpr (std::is_same_v<TValue, bool>)
    {
      m_Stream << (value ? "On" : "Off") << '\n';
    }
    else
    {
      m_Stream << value << '\n';
    }
  }

  template <typename TValue>
  void
  operator()(const char * name, const std::optional<TValue> & value, const std::vector<std::string> & names = {}) const
  {
    value ? (*this)(name, *value, names) : (*this)(name, "(unset)");
  }

  template <typename TValue>
  void
  operator()(const char * name, const std::vector<TValue> & values) const
  {
    std::string list;
    for (const TValue & value : values)
    {
      list += Text(list.empty() ? "" : ", ", value);
    }
    (*this)(name, '[' + list + ']');
  }

private:
  std::ostream & m_Stream;
  itk::Indent    m_Indent;
};
} // namespace stackseg

#endif
