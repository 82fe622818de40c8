// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ClassNames.h"

namespace stackseg
{
void
NameClasses(Cascade & cascade, const std::vector<Segment> & segments)
{
  if (cascade.objects && cascade.objects->hasBorders)
  {
    return; // Its segments were objects, not classes.
  }
  for (const Segment & segment : segments)
  {
    const std::uint8_t which = cascade.classes.IndexOf(segment.value);
    if (which != Classes::Unlabelled && !(cascade.classes.foreground && which == 0))
    {
      cascade.styles[which] = { segment.name, segment.colour };
    }
  }
}

std::vector<Segment>
SegmentsOf(const Cascade & cascade)
{
  std::vector<Segment> segments;
  for (int which = 0; which < cascade.classes.Count(); ++which)
  {
    if (cascade.classes.values[which] != 0)
    {
      segments.push_back({ cascade.classes.values[which], cascade.styles[which].name, cascade.styles[which].colour });
    }
  }
  return segments;
}
} // namespace stackseg
