// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_PlainLearned_h
#define stackseg_PlainLearned_h

#include "LayerGraph.h"
#include "TestPlanes.h"

#include <cmath>
#include <functional>
#include <numeric>

/** A learned cascade cell by cell, in doubles, with no plan, words or blocks. */
namespace stackseg::testing
{
struct PlainMap
{
  Index               width;
  Index               height;
  Index               features;
  std::vector<double> values;

  double
  At(Index x, Index y, Index feature) const
  {
    return x < 0 || y < 0 || x >= width || y >= height ? 0 : values[(y * width + x) * features + feature];
  }
};

/** `width` and `height` are in cells. `store`, if given, rounds a feature of a layer. */
inline std::vector<PlainMap>
PlainMaps(const LearnedShape &                                      shape,
          const std::vector<Layer> &                                layers,
          const std::vector<std::vector<double>> &                  weights,
          const std::function<double(Index, Index, int)> &          image,
          Index                                                     width,
          Index                                                     height,
          const std::function<double(std::size_t, Index, double)> & store = nullptr)
{
  std::vector<PlainMap> maps;
  for (const Layer & layer : layers)
  {
    PlainMap map{ width >> layer.level, height >> layer.level, layer.features, {} };
    ForEachVoxel(Box::OfSize({ map.width, map.height, 1 }), [&](Index x, Index y, Index) {
      std::vector<double> inputs;
      const auto          read = [&](Index left, Index top, Index side) {
        for (Index i = 0; i < side * side * layer.inputFeatures; ++i)
        {
          const Index place = i / layer.inputFeatures;
          inputs.push_back(maps[layer.input].At(left + place % side, top + place / side, i % layer.inputFeatures));
        }
      };
      const Index cell = shape.cellSize;
      switch (layer.kind)
      {
        case Layer::Kind::Cells:
          ForEachVoxel(Box::OfSize({ 2 * cell, 2 * cell, shape.Planes() }), [&](Index u, Index v, Index plane) {
            inputs.push_back(image(x * cell - cell / 2 + u, y * cell - cell / 2 + v, static_cast<int>(plane)));
          });
          break;
        case Layer::Kind::Features:
          read(x - 1, y - 1, 3);
          break;
        case Layer::Kind::Coarser:
          read(2 * x, 2 * y, 2);
          break;
        case Layer::Kind::Finer:
          read(x / 2, y / 2, 1);
          break;
        default:
          read(x, y, 1);
      }
      inputs.push_back(1);
      for (Index feature = 0; feature < layer.features; ++feature)
      {
        const Index    sum = feature + (layer.kind == Layer::Kind::Finer ? (y % 2 * 2 + x % 2) * layer.features : 0);
        const double * column = &weights[maps.size()][sum];
        double         value = layer.addend == Layer::None ? 0 : maps[layer.addend].At(x, y, feature);
        for (std::size_t k = 0; k < inputs.size(); ++k)
        {
          value += inputs[k] * column[k * layer.sums];
        }
        const double rectified = std::max(value, 0.0);
        map.values.push_back(layer.kind == Layer::Kind::Answers ? value
                             : store                            ? store(maps.size(), feature, rectified)
                                                                : rectified);
      }
    });
    maps.push_back(std::move(map));
  }
  return maps;
}

/** Equations 9 and 10 for one pixel of a cell. */
inline std::vector<double>
PlainAnswers(const PlainMap & sums, Index x, Index y, Index pixel, Index pixels, int outputs)
{
  std::vector<double> odds;
  for (int output = 0; output < outputs; ++output)
  {
    const auto sigmoid = [&](int unit) {
      return 1 / (1 + std::exp(-sums.At(x, y, (output * 4 + unit) * pixels + pixel)));
    };
    const double none = (1 - sigmoid(0) * sigmoid(1)) * (1 - sigmoid(2) * sigmoid(3));
    odds.push_back((1 - none) / none);
  }
  const double total = std::accumulate(odds.begin(), odds.end(), outputs == 1 ? 1.0 : 0.0);
  std::for_each(odds.begin(), odds.end(), [total](double & each) { each /= total; });
  return odds;
}
} // namespace stackseg::testing

#endif
