// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ObjectOutputs.h"

#include <algorithm>

namespace stackseg
{
namespace
{
/** Whether `cluster` named its segments. */
bool
HoldsClusters(const ImageInfo & info)
{
  return !info.segments.empty() && std::all_of(info.segments.begin(), info.segments.end(), [](const Segment & segment) {
    return segment.name == Text("Cluster ", segment.value);
  });
}

/** None for a mask or an empty image, which fit among images of either kind. */
std::optional<ValueKind>
KindOf(const ObjectMap & objects)
{
  if (!objects.userIds.empty())
  {
    return ValueKind::Ids;
  }
  const auto & classes = objects.classes;
  const bool   hasSeveral =
    std::adjacent_find(classes.begin() + 1, classes.end(), std::not_equal_to<>()) != classes.end();
  return hasSeveral ? std::optional(ValueKind::Classes) : std::nullopt;
}

class MeasureJob : public Job
{
public:
  MeasureJob()
  {
    OptionTable & table = Options();
    table
      .AddPath("labels", OptionType::InputLabels, m_Input.image, "Object ids, classes or a mask; 0 is the background")
      .Required();
    AddMeasureOptions(table, m_Paths);
    table
      .AddEnum<ValueKind>(
        "kind", m_Reading.kind, ValueKindNames(), "Each value is one object, or each connected piece of a value is")
      .Default("told from the values");
    table.AddChoice<int>("dimensions",
                         m_Reading.dimensions,
                         { { "2", 2 }, { "3", 3 } },
                         "2 for areas in each section alone, 3 for volumes in a stack");
    table.AddPath(
      "mask", OptionType::InputLabels, m_Input.mask, "Measure only where this image is not 0; fractions are of that");
    AddFolderOption(table, m_Input.folder);
    AddSpacingOption(table, m_Input.read.voxelSize);
    m_Input.read.content = Content::Labels;
  }

private:
  void
  Work(JobContext & context) override
  {
    InputImages & inputs = context.storage.OpenImages(m_Input);
    if (m_Reading.dimensions != 2 && inputs.Count() == 1)
    {
      inputs.RequireStatedMode("objects reach across the sections of a stack");
    }
    ObjectOutputs  outputs(context, m_Paths, inputs, m_Reading.dimensions);
    const Progress progress = context.Stage("Measuring");
    m_Reading.notes = inputs.Count() == 1 ? context.notes : Notifier(); // The table's class column tells of each image.
    std::map<ValueKind, std::string> examples;
    for (std::size_t i = 0; i < inputs.Count(); ++i)
    {
      const Progress  part = StepOf(progress, i, inputs.Count());
      auto            labels = inputs.Open(i);
      const ImageInfo info = labels->Info();
      auto            mask = inputs.OpenMask(i, info);
      m_Reading.memory =
        context.budget.Holding(labels->WorkingBytes() + (mask ? mask->WorkingBytes() : 0)).Left(16 * MiB).memory;
      m_Reading.progress = PartOf(part, 0, 0.5);
      ObjectReading reading = m_Reading;
      if (!reading.kind && HoldsClusters(info))
      {
        reading.kind = ValueKind::Classes;
      }
      const ObjectMap objects = ReadObjects(*labels, reading, mask.get());
      if (const auto kind = KindOf(objects))
      {
        examples.emplace(*kind, info.shape.name);
      }
      if (examples.size() > 1)
      {
        throw Error(examples[ValueKind::Ids],
                    " seems to hold ids, but ",
                    examples[ValueKind::Classes],
                    " classes. Say which they all hold with ",
                    Option("kind", "ids"),
                    " or ",
                    Option("kind", "classes"),
                    ".");
      }
      labels.reset();
      mask.reset();
      outputs.Add(i, objects, info, {}, context.budget, PartOf(part, 0.5, 1));
    }
    outputs.Finish("Objects in " + m_Input.image.string());
  }

  InputOptions  m_Input;
  MeasurePaths  m_Paths;
  ObjectReading m_Reading;
};
} // namespace

std::unique_ptr<Job>
MakeMeasureJob()
{
  return std::make_unique<MeasureJob>();
}
} // namespace stackseg
