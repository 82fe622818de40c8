// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Notes.h"

#include "Formats.h"
#include "stackseg/TrainedObjects.h"

namespace stackseg
{
Notes
NotesOf(const ImageInfo & info, bool position)
{
  Notes notes;
  if (!info.channelValues.empty())
  {
    notes["stackseg_channel_values"] = Joined(info.channelValues);
  }
  if (!info.objects.empty())
  {
    notes[TrainedObjectsKey] = info.objects;
  }
  if (info.part)
  {
    notes["stackseg_part_offset"] = Joined(info.part->offset);
    notes["stackseg_whole_size"] = Joined(info.part->wholeSize);
  }
  if (info.conventions.positionIsRelative)
  {
    notes["stackseg_position"] = "relative";
  }
  if (info.labelFlips != 0)
  {
    notes["stackseg_label_flips"] = Text(info.labelFlips);
  }
  if (info.conventions.dataBarRows > 0)
  {
    notes["stackseg_data_bar"] = Text(info.shape.size[1] - info.conventions.dataBarRows, " ", info.shape.size[1]);
  }
  const Geometry geometry = InMillimetres(info);
  if (position && geometry.origin != Triple{})
  {
    notes["stackseg_origin_mm"] = Joined(geometry.origin);
  }
  if (const auto & [x, y, z] = geometry.direction; position && geometry.direction != Geometry().direction)
  {
    notes["stackseg_direction"] = Text(Joined(x), " ", Joined(y), " ", Joined(z));
  }
  return notes;
}

void
ApplyNotes(const Notes & notes, ImageInfo & info)
{
  if (const auto values = ToIntegers(ValueOf(notes, "stackseg_channel_values"));
      static_cast<int>(values.size()) == info.shape.channels)
  {
    info.channelValues = values;
  }

  if (const auto objects = TrainedObjects::FromJson(ValueOf(notes, TrainedObjectsKey));
      objects && objects->Channels() == info.shape.channels)
  {
    info.objects = objects->ToJson();
  }

  const auto offset = ToIntegers(ValueOf(notes, "stackseg_part_offset"));
  const auto whole = ToIntegers(ValueOf(notes, "stackseg_whole_size"));
  bool       fits = offset.size() == 3 && whole.size() == 3;
  for (int axis = 0; fits && axis < 3; ++axis)
  {
    fits = whole[axis] > 0 && whole[axis] <= MaxAxisLength && offset[axis] >= 0 &&
           offset[axis] <= whole[axis] - info.shape.size[axis];
  }
  if (fits)
  {
    info.part = { { offset[0], offset[1], offset[2] }, { whole[0], whole[1], whole[2] } };
  }

  info.conventions.positionIsRelative = ValueOf(notes, "stackseg_position") == "relative";
  if (const Index flips = ToInteger(ValueOf(notes, "stackseg_label_flips")).value_or(0);
      flips > 0 && SizeOf(info.shape.type) <= 2 && flips >> (8 * SizeOf(info.shape.type)) == 0)
  {
    info.labelFlips = flips;
  }
  if (const auto bar = ToIntegers(ValueOf(notes, "stackseg_data_bar"));
      bar.size() == 2 && bar[0] >= 0 && bar[0] < bar[1] && bar[1] == info.shape.size[1])
  {
    info.conventions.dataBarRows = bar[1] - bar[0];
  }

  if (const auto origin = ToReals(ValueOf(notes, "stackseg_origin_mm")); origin.size() == 3)
  {
    std::copy_n(origin.begin(), 3, info.geometry.origin.begin());
  }
  if (const auto direction = ToReals(ValueOf(notes, "stackseg_direction")); direction.size() == 9)
  {
    for (int axis = 0; axis < 3; ++axis)
    {
      std::copy_n(direction.begin() + 3 * axis, 3, info.geometry.direction[axis].begin());
    }
  }
}

std::string
ValueOf(const Notes & notes, const std::string & key)
{
  const auto found = notes.find(key);
  return found == notes.end() ? "" : found->second;
}

Notes
ParseNotes(std::string_view text)
{
  Notes notes;
  for (const std::string_view line : Words(text, "\r\n"))
  {
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos)
    {
      notes[std::string(Trimmed(line.substr(0, equals)))] = Trimmed(line.substr(equals + 1));
    }
  }
  return notes;
}

std::string
NotesText(const Notes & notes)
{
  std::string text;
  for (const auto & [key, value] : notes)
  {
    text += Text(key, "=", value, "\n");
  }
  return text;
}
} // namespace stackseg
