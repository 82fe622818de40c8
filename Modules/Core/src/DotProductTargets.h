// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_DotProductTargets_h
#define stackseg_DotProductTargets_h

// Include this before Highway in a file that should also be compiled for the instruction sets with dot products of
// bytes and brain floats. Other files gain nothing from them, and use the next best.
#undef HWY_DISABLED_TARGETS
#if defined(__x86_64__) || defined(_M_X64)
#  define HWY_WANT_AVX3_DL
#  define HWY_DISABLED_TARGETS ((HWY_AVX3_DL / 2 - 1) | HWY_SSSE3) // AVX3_ZEN4 is the next bit below AVX3_DL.
#else
#  define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#endif

#endif
