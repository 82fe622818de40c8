// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_UnlikeSections_h
#define stackseg_UnlikeSections_h

#include "SectionSurvey.h"

#include "stackseg/Message.h"

#include <map>

namespace stackseg
{
/** The sections that are unlike a model's training images, and the warnings about them. */
class UnlikeSections
{
public:
  void
  Set(Index section, Unlikeness unlikeness);

  bool
  Has(Index section) const
  {
    return m_Sections.count(section) > 0;
  }

  /** One warning for each kind among the sections that are new since the last call. */
  void
  Report(const Normalisation & rules, const ImageShape & shape, bool inverted, const Notifier & notes);

private:
  std::map<Index, Unlikeness>              m_Sections;
  std::map<Unlikeness, std::vector<Index>> m_Unreported;
};
} // namespace stackseg

#endif
