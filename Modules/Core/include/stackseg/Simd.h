// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Simd_h
#define stackseg_Simd_h

#include <string>
#include <vector>

namespace stackseg
{
/** The instruction sets that both this build and this processor have, best first: "AVX3" (AVX-512), "AVX2", ... */
std::vector<std::string>
SimdTargets();

/** The instruction set that kernels use now. */
std::string
CurrentSimdTarget();

/** Makes all kernels in the process use one of SimdTargets(), so that unlike machines give identical results. An empty
 *  name restores the best. Call it while no job runs. */
void
PinSimdTarget(const std::string & name);
} // namespace stackseg

#endif
