// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_FeatureFamilies_h
#define stackseg_FeatureFamilies_h

#include "stackseg/Feature.h"

namespace stackseg
{
/** The rotation-invariant features of CHM's default cascade. */
std::vector<FeatureKind>
DifferentialFeatures();

/** The PFLICM paper's suite. */
std::vector<FeatureKind>
TextureFeatures();

/** Those of the CHM paper that the other families lack. */
std::vector<FeatureKind>
DescriptorFeatures();
} // namespace stackseg

#endif
