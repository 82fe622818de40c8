// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "UnlikeSections.h"

namespace stackseg
{
namespace
{
/** "section 3", or "sections 0-4, 7 and 9 more". */
std::string
ListSections(std::vector<Index> sections)
{
  constexpr int MostRanges = 12;
  std::sort(sections.begin(), sections.end());
  std::string list = sections.size() == 1 ? "section " : "sections ";
  std::size_t first = 0;
  for (int ranges = 0; first < sections.size() && ranges < MostRanges; ++ranges)
  {
    std::size_t last = first;
    while (last + 1 < sections.size() && sections[last + 1] == sections[last] + 1)
    {
      ++last;
    }
    list += Text(first > 0 ? ", " : "", sections[first], last > first ? Text('-', sections[last]) : "");
    first = last + 1;
  }
  return first < sections.size() ? Text(list, " and ", sections.size() - first, " more") : list;
}

Message
Describe(Unlikeness unlikeness, const Normalisation & rules, bool inverted)
{
  const Message rescale(" If its pixels have another size, give that with ",
                        Option("spacing"),
                        " and add ",
                        Switch("resample"),
                        "; else label some of it and train again.");
  switch (unlikeness)
  {
    case Unlikeness::Blank:
      return Message("looks blank: there is nothing but noise or one value.");
    case Unlikeness::Noisy:
      return Message("has far more noise than the training images. Label some of it and train again.");
    case Unlikeness::Inverted:
      return Message("looks inverted: what was dark in the training images is bright. If so, ",
                     inverted ? "leave out " : "add ",
                     Switch("invert"),
                     ".");
    case Unlikeness::Coarser:
    case Unlikeness::Finer:
      return Message("looks at another scale than the training images: its structures are ",
                     unlikeness == Unlikeness::Coarser ? "larger." : "smaller.",
                     rescale);
    default:
      return Message("has values far from the calibrated ones that the model was trained on.",
                     rules.chosenFromLabels ? " They are scaled to match, section by section." : "",
                     " For images of any calibration, train with ",
                     Option("intensity", "local"),
                     ".");
  }
}
} // namespace

void
UnlikeSections::Set(Index section, Unlikeness unlikeness)
{
  if (unlikeness != Unlikeness::None && m_Sections.emplace(section, unlikeness).second)
  {
    m_Unreported[unlikeness].push_back(section);
  }
}

void
UnlikeSections::Report(const Normalisation & rules, const ImageShape & shape, bool inverted, const Notifier & notes)
{
  for (const auto & [unlikeness, sections] : m_Unreported)
  {
    notes.Warn(shape.name,
               shape.size[2] > 1 ? Text(", in ", ListSections(sections), ", ") : " ",
               Describe(unlikeness, rules, inverted));
  }
  m_Unreported.clear();
}
} // namespace stackseg
