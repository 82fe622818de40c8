// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Message.h"

#include <map>

namespace stackseg
{
std::string
SpellAsSetter(const OptionMention & option)
{
  // The options that messages name and an ITK class has.
  static const std::map<std::string, std::string> setters{
    { "as-stored", "SetLabelsAsStored" },
    { "clusters", "SetNumberOfClusters" },
    { "correct-shading", "SetCorrectShading" },
    { "look-for", "SetLookFor" },
    { "padding", "SetPadding" },
    { "dimensions", "SetDimensions" },
    { "features", "SetFeatures" },
    { "foreground", "SetForegroundValue" },
    { "mask", "SetMaskImage" },
    { "memory", "SetMemoryBudget" },
    { "min-size", "SetMinimumSize" },
    { "smoothing", "SetSmoothing" },
    { "threshold", "SetThreshold" },
    { "unlabelled", "SetUnlabelledValue" },
    { "ignore-spacing", "SetIgnoreSpacing" },
    { "preset", "SetPreset" },
    { "borders", "SetBorders" },
    { "mirroring", "SetMirroring" },
    { "cell-size", "SetCellSize" },
    { "constant-areas", "SetConstantAreas" },
    { "from", "SetInitialModel" },
    { "intensity", "SetIntensity" },
    { "invert", "SetInvert" },
    { "label-kind", "SetLabelKind" },
    { "levels", "SetNumberOfLevels" },
    { "labelled", "SetLabelled" },
    { "flip", "SetFlip" },
    { "keep-chance-model", "SetKeepChanceModel" },
    { "spacing", "SetSpacing" },
  };
  if (option.name == "unlabelled" && option.value == "none")
  {
    return "SetAllPixelsLabelled(true)";
  }
  if (option.name == "foreground" && option.value == "nonzero")
  {
    return "SetForegroundIsNonzero(true)";
  }
  if (const auto setter = setters.find(option.name); setter != setters.end())
  {
    const char * quote = option.value.find_first_not_of("-.0123456789") == std::string::npos ? "" : "\"";
    return Text(setter->second, '(', quote, option.isSwitch ? "true" : option.value, quote, ')');
  }
  return Text('"', option.name, option.value.empty() ? "" : ": ", option.value, '"');
}

std::string
Message::Spelled(const Spelling & spelling) const
{
  std::string text;
  for (const Part & part : m_Parts)
  {
    const auto * option = std::get_if<OptionMention>(&part);
    text += option ? spelling(*option) : std::get<std::string>(part);
  }
  return text;
}

void
Message::Append(const Message & message)
{
  m_Parts.insert(m_Parts.end(), message.m_Parts.begin(), message.m_Parts.end());
}

void
Message::Append(const OptionMention & option)
{
  m_Parts.emplace_back(option);
}

void
Message::Append(const std::string & text)
{
  m_Parts.emplace_back(text);
}

void
Message::Append(const char * text)
{
  Append(std::string(text));
}

Message
Option(const std::string & name, const std::string & value)
{
  return Message(OptionMention{ name, value, false });
}

Message
Option(const std::string & name, long long value)
{
  return Option(name, std::to_string(value));
}

Message
Switch(const std::string & name)
{
  return Message(OptionMention{ name, "", true });
}

void
Notifier::Send(const Note & note) const
{
  if (m_Listener)
  {
    m_Listener(note);
  }
}
} // namespace stackseg
