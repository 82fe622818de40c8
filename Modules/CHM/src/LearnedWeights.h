// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LearnedWeights_h
#define stackseg_LearnedWeights_h

#include "LayerGraph.h"

#include "stackseg/Random.h"

namespace stackseg
{
/** A layer's weights as training holds them: a row of `sums` floats for each input, and a last row of biases. */
using LayerWeights = std::vector<float>;

/** `priors` is how common each output's class is. */
LayerWeights
RandomWeights(const Layer & layer, const std::vector<double> & priors, Random random);

/** Rounds to seven bits. `largest` holds the largest value that each layer's features take. */
LearnedCascade
Quantise(const LearnedShape &                    shape,
         const std::vector<LayerWeights> &       weights,
         const std::vector<std::vector<float>> & largest);

LayerWeights
Dequantise(const LearnedCascade & cascade, const Layer & layer, std::size_t index);

/** The cascade that gives, for any image, what this one gives for its mirror image, mirrored back. */
LearnedCascade
Mirrored(const LearnedCascade & cascade, bool alongX, bool alongY, bool alongZ);
} // namespace stackseg

#endif
