// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "DescriptorFeatures.h"

#include "FeatureFamilies.h"

namespace stackseg
{
std::vector<FeatureKind>
DescriptorFeatures()
{
  return { { "haar", 10, NewHaar }, { "sift", 10, NewSift }, { "canny", 1.5, NewCanny }, { "radon", 10, NewRadon } };
}
} // namespace stackseg
