// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_SharedOptions_h
#define stackseg_SharedOptions_h

#include "stackseg/ImageSet.h"
#include "stackseg/OptionTable.h"
#include "stackseg/Resources.h"

/** The rows that several jobs and programs have. */
namespace stackseg
{
/** threads and memory. Sets their defaults too. */
void
AddResourceOptions(OptionTable & table, Resources & resources);

/** foreground and unlabelled */
void
AddLabelOptions(OptionTable & table, LabelRules & rules);

/** classes */
void
AddClassesOption(OptionTable & table, std::vector<std::int64_t> & channelValues);

/** folder */
void
AddFolderOption(OptionTable & table, FolderMode & mode);

/** spacing */
void
AddSpacingOption(OptionTable & table, Triple & voxelSize);

/** mask, folder and spacing */
void
AddInputOptions(OptionTable & table, InputOptions & input);

/** region, for ParseRegion() once the image's size is known. Sets its default too. */
void
AddRegionOption(OptionTable & table, std::string & region);
} // namespace stackseg

#endif
