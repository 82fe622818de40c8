// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/SharedOptions.h"

#include "stackseg/Parallel.h"
#include "stackseg/Quantities.h"

#include "itkThreadSupport.h"

namespace stackseg
{
void
AddResourceOptions(OptionTable & table, Resources & resources)
{
  resources = { DefaultThreads(), DefaultMemoryBudget() };
  table.Add("threads", resources.threads, "Threads to use")
    .Range(1, ITK_MAX_THREADS)
    .Default("all cores that the process is allotted");
  table
    .AddParsed("memory",
               OptionType::Bytes,
               "Most memory to use, as in 512M or 4G",
               [&resources](const std::string & text) { resources.memory = ParseBytes(text); })
    .Default("half of the machine's or container's");
}

void
AddLabelOptions(OptionTable & table, LabelRules & rules)
{
  table
    .Add("foreground",
         rules.foreground,
         "Take this label value against all others; with nonzero, all objects against 0; with objects, "
         "training learns their borders too")
    .Or("nonzero", [&rules] { rules.SetForeground(ForegroundKind::Nonzero); })
    .Or("objects", [&rules] { rules.SetForeground(ForegroundKind::Objects); })
    .Default("each is a class");
  table.Add("unlabelled", rules.unlabelled, "Leave out pixels of this label value; with none, 0 is a class")
    .Or("none", [&rules] { rules.noneUnlabelled = true; });
  table.Add("as-stored", rules.asStored, "Take labels voxel by voxel, and every value as it is");
}

void
AddClassesOption(OptionTable & table, std::vector<std::int64_t> & channelValues)
{
  table.Add("classes", channelValues, "The class of each channel, if the probability doesn't record them");
}

void
AddFolderOption(OptionTable & table, FolderMode & mode)
{
  table
    .AddChoice<FolderMode>("folder",
                           mode,
                           { { "stack", FolderMode::Stack }, { "images", FolderMode::Images } },
                           "Whether a folder's files are the sections of one stack or separate images")
    .FilesOnly();
}

void
AddSpacingOption(OptionTable & table, Triple & voxelSize)
{
  table.AddParsed("spacing",
                  OptionType::VoxelSize,
                  "Voxel size in place of the image's own, as in 4x4x50nm or 0.2um",
                  [&voxelSize](const std::string & text) { voxelSize = ParseVoxelSize(text); });
}

void
AddInputOptions(OptionTable & table, InputOptions & input)
{
  table.AddPath("mask", OptionType::InputLabels, input.mask, "Work only where this image is not 0");
  AddFolderOption(table, input.folder);
  AddSpacingOption(table, input.read.voxelSize);
}

void
AddRegionOption(OptionTable & table, std::string & region)
{
  region = ":,:,:";
  table.AddParsed("region",
                  OptionType::Region,
                  "Only this part, as in 0:512,0:512,10:20 or z=10:20 (from 0, without the end)",
                  [&region](const std::string & text) { region = text; });
}
} // namespace stackseg
