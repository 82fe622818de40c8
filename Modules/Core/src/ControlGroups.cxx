// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ControlGroups.h"

#include <fstream>

namespace stackseg
{
std::vector<std::filesystem::path>
ControlGroupFolders(const std::string & controller, const std::filesystem::path & root)
{
  std::vector<std::filesystem::path> folders;
  std::ifstream                      groups(root / "proc/self/cgroup");
  // Each line is "id:controllers:group". Version 2 names no controllers.
  for (std::string id, controllers, name;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);)
  {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
    {
      continue;
    }
    for (auto group = std::filesystem::path(name).relative_path();; group = group.parent_path())
    {
      folders.push_back(root / "sys/fs/cgroup" / controllers / group);
      if (group.empty())
      {
        break;
      }
    }
  }
  return folders;
}
} // namespace stackseg
