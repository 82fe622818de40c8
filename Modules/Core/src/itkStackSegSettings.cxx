// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkStackSegSettings.h"

#include <algorithm>

namespace stackseg
{
int
IndexOfChoice(const std::string & setter, const std::vector<std::string> & names, const std::string & choice)
{
  const auto found = std::find(names.begin(), names.end(), choice);
  if (found == names.end())
  {
    std::string list;
    for (const std::string & name : names)
    {
      list += Text(list.empty() ? "" : ", ", '"', name, '"');
    }
    throw UsageError(setter, "() takes one of ", list, ", but not \"", choice, "\".");
  }
  return static_cast<int>(found - names.begin());
}
} // namespace stackseg
