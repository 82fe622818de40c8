// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LearnedWeights.h"

#include "CellAnswers.h"
#include "MapKernels.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** What 1 stands for in input k of a layer. */
float
InputUnit(const LearnedCascade & cascade, const Layer & layer, Index k)
{
  return layer.input == Layer::None ? 1 / ImageByteGain
                                    : cascade.layers[layer.input].featureUnits[k % layer.inputFeatures];
}

/** Where index i goes, in an array of squares of `side` with `inner` numbers at each place. */
Index
MirroredIndex(Index i, Index side, Index inner, bool alongX, bool alongY)
{
  const Index x = i / inner % side;
  const Index y = i / inner / side % side;
  return i + inner * ((alongX ? side - 1 - 2 * x : 0) + (alongY ? side - 1 - 2 * y : 0) * side);
}
} // namespace

LayerWeights
RandomWeights(const Layer & layer, const std::vector<double> & priors, Random random)
{
  // A layer that adds to another map starts small, so that the depth doesn't raise the features' size.
  const bool   answers = layer.kind == Layer::Kind::Answers;
  const double size = answers || layer.addend != Layer::None ? 0.3 : 0.8;
  const double spread = size / std::sqrt(layer.inputs);
  LayerWeights weights(static_cast<std::size_t>(layer.inputs + 1) * layer.sums);
  for (Index i = 0; i < Index{ layer.inputs } * layer.sums; ++i) // The pixels of a cell start out alike.
  {
    weights[i] = i % layer.pixels == 0 ? static_cast<float>(spread * random.Normal()) : weights[i - 1];
  }
  for (std::size_t n = 0; answers && n < priors.size() * LdnnUnits * layer.pixels; ++n)
  {
    const double prior = std::clamp(priors[n / LdnnUnits / layer.pixels], 0.01, 0.9);
    const double sigmoid = std::sqrt(1 - std::sqrt(1 - prior)); // Equation 10, for four equal ones.
    weights[layer.inputs * layer.sums + n] = static_cast<float>(std::log(sigmoid / (1 - sigmoid)));
  }
  return weights;
}

LearnedCascade
Quantise(const LearnedShape &                    shape,
         const std::vector<LayerWeights> &       weights,
         const std::vector<std::vector<float>> & largest)
{
  LearnedCascade cascade{ shape, {} };
  for (const Layer & layer : PredictionLayers(shape))
  {
    const LayerWeights &       real = weights[cascade.layers.size()];
    const std::vector<float> & peaks = largest[cascade.layers.size()];
    LearnedLayer               rounded;
    if (layer.kind != Layer::Kind::Answers) // A feature that was seldom seen may yet grow.
    {
      const float least = std::max(*std::max_element(peaks.begin(), peaks.end()) / 8, 1e-3F);
      for (const float peak : peaks)
      {
        rounded.featureUnits.push_back(std::max(peak, least) / 255);
      }
    }
    const auto perByte = [&](Index i) { return real[i] * InputUnit(cascade, layer, i / layer.sums); };
    const auto count = Index{ layer.inputs } * layer.sums;
    rounded.weightUnits.assign(layer.sums, 1e-12F);
    for (Index i = 0; i < count; ++i)
    {
      float & unit = rounded.weightUnits[i % layer.sums];
      unit = std::max(unit, std::abs(perByte(i)) / LearnedLayer::LargestWeight);
    }
    for (Index i = 0; i < count; ++i)
    {
      rounded.weights.push_back(
        static_cast<std::int8_t>(std::lround(perByte(i) / rounded.weightUnits[i % layer.sums])));
    }
    rounded.biases.assign(real.begin() + count, real.end());
    cascade.layers.push_back(std::move(rounded));
  }
  return cascade;
}

LayerWeights
Dequantise(const LearnedCascade & cascade, const Layer & layer, std::size_t index)
{
  const LearnedLayer & rounded = cascade.layers[index];
  LayerWeights         weights(rounded.weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i)
  {
    weights[i] = rounded.weights[i] * rounded.weightUnits[i % layer.sums] / InputUnit(cascade, layer, i / layer.sums);
  }
  weights.insert(weights.end(), rounded.biases.begin(), rounded.biases.end());
  return weights;
}

LearnedCascade
Mirrored(const LearnedCascade & cascade, bool alongX, bool alongY, bool alongZ)
{
  LearnedCascade mirrored = cascade;
  for (int & section : mirrored.shape.sections)
  {
    section = alongZ ? -section : section;
  }
  const std::vector<Layer> layers = PredictionLayers(cascade.shape);
  for (std::size_t i = 0; i < layers.size(); ++i)
  {
    const Layer &        layer = layers[i];
    const LearnedLayer & from = cascade.layers[i];
    LearnedLayer &       to = mirrored.layers[i];
    for (Index n = 0; n < layer.sums; ++n)
    {
      const Index sum = layer.kind == Layer::Kind::Answers ? MirroredIndex(n, cascade.shape.cellSize, 1, alongX, alongY)
                        : layer.kind == Layer::Kind::Finer ? MirroredIndex(n, 2, layer.features, alongX, alongY)
                                                           : n;
      to.weightUnits[sum] = from.weightUnits[n];
      to.biases[sum] = from.biases[n];
      for (Index k = 0; k < layer.inputs; ++k)
      {
        const Index input = MirroredIndex(k, layer.window, layer.inputFeatures, alongX, alongY);
        to.weights[input * layer.sums + sum] = from.weights[k * layer.sums + n];
      }
    }
  }
  return mirrored;
}
} // namespace stackseg
