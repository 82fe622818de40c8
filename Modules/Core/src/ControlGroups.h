// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ControlGroups_h
#define stackseg_ControlGroups_h

#include <filesystem>
#include <vector>

namespace stackseg
{
/** The folders of this process's control groups for a controller, such as "memory", and of their ancestors: a batch
 *  job's limit sits on an ancestor, and a container sees its own group as the root. `root` is the file system's. */
std::vector<std::filesystem::path>
ControlGroupFolders(const std::string & controller, const std::filesystem::path & root);
} // namespace stackseg

#endif
