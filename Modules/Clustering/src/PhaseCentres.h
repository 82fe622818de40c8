// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PhaseCentres_h
#define stackseg_PhaseCentres_h

#include "PhaseSample.h"
#include "stackseg/ClusterFit.h"

namespace stackseg
{
/** The levels that a sample needs for the two functions below. */
std::vector<double>
SigmasFor(const ClusterSettings & settings, const FeatureGrid & grid);

/** Scales each channel by its noise, so that one that holds little else counts for little. */
Projection
WeighChannels(const PhaseSample & sample, const FeatureGrid & grid);

/** Completes a model with its centres, smoothing and neighbours' weight, from a sample that has no shading left. The
 *  trial's cohesion is the least coherence of any cluster. */
std::pair<ClusterFit, CountTrial>
FitPhaseCentres(PhaseSample             sample,
                const ClusterSettings & settings,
                const ClusterModel &    model,
                int                     clusters,
                int                     threads);
} // namespace stackseg

#endif
