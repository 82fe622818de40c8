// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/PaintedClasses.h"

#include "stackseg/Message.h"

#include <set>

namespace stackseg
{
std::vector<Segment>
NamedClassesOf(const Cascade & model)
{
  std::vector<Segment> classes;
  for (int which = 0; which < model.classes.Count(); ++which)
  {
    const std::int64_t value = model.classes.values[which];
    const ClassStyle & style = model.styles[which];
    const std::string  unnamed = !model.classes.foreground ? Text("Class ", value)
                                 : which == 0              ? "Background"
                                                           : "Foreground";
    classes.push_back({ value, style.name.empty() ? unnamed : style.name, style.colour });
  }
  return classes;
}

bool
IsNamedBackground(const Segment & segment)
{
  return segment.name == "Background" || segment.name == "background";
}

std::int64_t
BackgroundOf(const Cascade & model)
{
  const std::vector<Segment> classes = NamedClassesOf(model);
  const auto                 named = std::find_if(classes.begin(), classes.end(), IsNamedBackground);
  return named == classes.end() ? classes[model.normalisation.backgroundClass].value : named->value;
}

std::vector<Segment>
JoinClasses(const std::vector<Segment> & painted, const Cascade & model)
{
  std::map<std::int64_t, Segment> joined;
  for (const Segment & each : painted)
  {
    joined[each.value] = each;
  }
  const std::vector<Segment> classes = NamedClassesOf(model);
  const bool                 keepsValues = classes.front().value >= 1 && classes.back().value <= UINT8_MAX;
  std::set<std::int64_t>     taken;
  std::vector<std::size_t>   unmatched;
  for (std::size_t which = 0; which < classes.size(); ++which)
  {
    const auto namesake =
      std::find_if(painted.begin(), painted.end(), [&](auto & each) { return each.name == classes[which].name; });
    if (namesake == painted.end() || !taken.insert(namesake->value).second)
    {
      unmatched.push_back(which);
    }
  }
  for (const std::size_t which : unmatched)
  {
    std::int64_t value = keepsValues ? classes[which].value : static_cast<std::int64_t>(which) + 1;
    for (std::int64_t free = 1; taken.count(value) != 0; ++free)
    {
      value = joined.count(free) == 0 ? free : value;
    }
    taken.insert(value);
    joined[value] = { value,
                      classes[which].name,
                      classes[which].colour ? classes[which].colour : joined[value].colour };
  }
  std::vector<Segment> result;
  result.reserve(joined.size());
  for (const auto & [value, segment] : joined)
  {
    result.push_back(segment);
  }
  return result;
}
} // namespace stackseg
