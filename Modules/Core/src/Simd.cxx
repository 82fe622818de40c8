// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Simd.h"

#include "DotProductTargets.h"

#include "stackseg/Error.h"

#include <hwy/targets.h>

namespace stackseg
{
namespace
{
const std::vector<std::int64_t> &
Available()
{
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}
} // namespace

std::vector<std::string>
SimdTargets()
{
  std::vector<std::string> names;
  for (const std::int64_t target : Available())
  {
    names.emplace_back(hwy::TargetName(target));
  }
  return names;
}

std::string
CurrentSimdTarget()
{
  return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

void
PinSimdTarget(const std::string & name)
{
  std::string known;
  for (const std::int64_t target : Available())
  {
    if (name.empty() || name == hwy::TargetName(target))
    {
      // With all lesser ones, which have the higher bits: not every kernel is compiled for every target.
      hwy::SetSupportedTargetsForTest(0);
      hwy::SetSupportedTargetsForTest(name.empty() ? 0 : hwy::SupportedTargets() & -target);
      return;
    }
    known += Text(known.empty() ? "" : ", ", hwy::TargetName(target));
  }
  throw UsageError("this machine has no instruction set called ", name, ". It has ", known, ".");
}
} // namespace stackseg
