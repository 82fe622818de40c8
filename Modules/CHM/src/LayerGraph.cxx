// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LayerGraph.h"

#include "stackseg/Plane.h"

#include <cmath>

namespace stackseg
{
namespace
{
class GraphBuilder
{
public:
  explicit GraphBuilder(const LearnedShape & shape)
    : m_Shape(shape)
  {
    const int cell = shape.cellSize;
    const int width = shape.widths[0];
    layers.push_back({ Layer::Kind::Cells,
                       Layer::None,
                       Layer::None,
                       0,
                       1,
                       width,
                       2 * cell,
                       cell,
                       cell / 2,
                       4 * cell * cell * shape.Planes(),
                       width });
    for (int level = 0; level < shape.Levels(); ++level)
    {
      if (level > 0)
      {
        Add(Layer::Kind::Coarser, Last(), Layer::None, level, shape.widths[level]);
      }
      AddFeatures(level);
      bottomUp.push_back(Last());
    }
    for (int level = shape.Levels() - 2; level >= 0; --level)
    {
      Add(Layer::Kind::Finer, Last(), bottomUp[level], level, shape.widths[level]);
      AddFeatures(level);
    }
    AddAnswers(Last(), cell * cell);
  }

  void
  AddAnswers(int input, int pixels)
  {
    const auto sums = static_cast<int>(RoundUp(m_Shape.outputs * LdnnUnits * pixels, MaxLanes));
    Add(Layer::Kind::Answers, input, Layer::None, layers[input].level, sums);
    layers.back().pixels = pixels;
  }

  std::vector<Layer> layers;
  std::vector<int>   bottomUp; // Each level's last layer on the way up.

private:
  int
  Last() const
  {
    return static_cast<int>(layers.size()) - 1;
  }

  void
  AddFeatures(int level)
  {
    for (int i = 0; i < m_Shape.depth; ++i)
    {
      Add(Layer::Kind::Features, Last(), Last(), level, m_Shape.widths[level]);
    }
  }

  void
  Add(Layer::Kind kind, int input, int addend, int level, int features)
  {
    const int from = layers[input].features;
    const int window = kind == Layer::Kind::Features ? 3 : kind == Layer::Kind::Coarser ? 2 : 1;
    layers.push_back({ kind,
                       input,
                       addend,
                       level,
                       from,
                       features,
                       window,
                       kind == Layer::Kind::Coarser ? 2 : 1,
                       kind == Layer::Kind::Features ? 1 : 0,
                       window * window * from,
                       kind == Layer::Kind::Finer ? 4 * features : features });
  }

  const LearnedShape & m_Shape;
};
} // namespace

Box
Layer::Reads(const Box & positions) const
{
  Box read = positions;
  for (int axis = 0; axis < 2; ++axis)
  {
    read.lo[axis] = positions.lo[axis] * stride - margin;
    read.hi[axis] = (positions.hi[axis] - 1) * stride - margin + window;
  }
  return read;
}

std::vector<Index>
Layer::InputOffsets(Index rowStride, Index planeStride) const
{
  const Index        run = window * inputFeatures;
  std::vector<Index> offsets(inputs);
  for (Index k = 0; k < inputs; ++k)
  {
    offsets[k] = k / (run * window) * planeStride + k / run % window * rowStride + k % run;
  }
  return offsets;
}

std::vector<Layer>
PredictionLayers(const LearnedShape & shape)
{
  return GraphBuilder(shape).layers;
}

std::vector<Layer>
TrainingLayers(const LearnedShape & shape)
{
  GraphBuilder graph(shape);
  for (int level = 1; level < shape.Levels(); ++level)
  {
    graph.AddAnswers(graph.bottomUp[level], 1);
  }
  return graph.layers;
}

double
MultiplyAdds(const LearnedShape & shape)
{
  double perCell = 0;
  for (const Layer & layer : PredictionLayers(shape))
  {
    perCell += std::ldexp(static_cast<double>(layer.inputs) * layer.sums, -2 * layer.PositionLevel());
  }
  return perCell / (shape.cellSize * shape.cellSize);
}
} // namespace stackseg
