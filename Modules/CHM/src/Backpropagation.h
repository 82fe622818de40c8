// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Backpropagation_h
#define stackseg_Backpropagation_h

#include "AlignedArray.h"
#include "CellAnswers.h"
#include "MapKernels.h"

namespace stackseg
{
/** A square of `side` cells to learn from. */
struct Example
{
  Example(const LearnedShape & shape, Index side);

  /** With half a cell around it. */
  Index imageSide;

  AlignedArray<float> image;   // By plane, row and column.
  AlignedArray<float> targets; // By cell, output and pixel.
  AlignedArray<float> weights; // By cell and pixel.
};

/** The gradient of a learned cascade's loss over a batch of examples. Each example goes forward and back on one thread;
 *  then each part of the weights' gradient is summed over the batch on one thread. So no sum depends on the threads.
 *
 *  A layer's weights are a row of `sums` numbers for each input, and a last row of biases. */
class Backpropagation
{
public:
  /** The loss of each coarser level, against that of full resolution. */
  static constexpr float CoarseLossFactor = 0.1F;

  /** `side` is even, and a multiple of the top level's cell. */
  Backpropagation(const LearnedShape & shape, Index side, int batch, Word word);

  const std::vector<Layer> &
  Layers() const
  {
    return m_Layers;
  }

  void
  SetWeights(int layer, const float * weights);

  /** One thread's maps. */
  struct Workspace
  {
    explicit Workspace(const Backpropagation & owner);

    struct Map
    {
      AlignedArray<float> values; // With a margin of zeros; for Answers, the sums alone.
      AlignedArray<char>  numbers;
      AlignedArray<float> gradient;
      AlignedArray<char>  gradientNumbers; // By position, with a margin of zeros.
      NumberFormat        format{};        // Of `numbers`.
    };

    std::vector<Map>    maps;
    AlignedArray<char>  imageNumbers;
    NumberFormat        imageFormat;
    AlignedArray<float> sums;
    AlignedArray<float> regrouped;
    std::vector<float>  coarseTargets;
    std::vector<float>  coarseWeights;
  };

  void
  Forward(const Example & example, Workspace & workspace) const;

  /** After Forward(), as member `slot` of the batch. Adds to each output's overlap. */
  void
  Backward(const Example & example, const DiceTerm * dice, int slot, Workspace & workspace, DiceSums * overlaps);

  /** After Forward(), raises each of a layer's features' entries in `largest` to its largest value. */
  void
  TrackLargest(const Workspace & workspace, int layer, float * largest) const;

  /** Some rows of a layer's weights. */
  struct Part
  {
    int   layer;
    Index firstRow;
    Index rows;
  };

  /** All weights, the costliest parts first. */
  std::vector<Part>
  Parts() const;

  /** After Backward() for the whole batch, writes a part of the layer's gradient. */
  void
  WeightGradient(const Part & part, float * gradient) const;

  /** What this holds for a batch, and what each workspace does. */
  static std::pair<Index, Index>
  Bytes(const LearnedShape & shape, Index side, int batch);

private:
  struct LayerState
  {
    Index side;       // In positions.
    Index wordRows;   // Row y shares its words with row y + wordRows, in the weights' gradient.
    Index inputRow;   // The stride, in numbers.
    Index planeWords; // Of the input, for each example and plane.
    Index inputPlanes;

    std::vector<std::int32_t> positions, window;                 // In the input's numbers.
    std::vector<std::int32_t> gradientPositions, gradientWindow; // In the gradient's numbers.
    std::vector<std::int32_t> batchPositions, batchWindow;       // In `inputs`.

    NumberFormat                weightFormat;
    AlignedArray<std::uint32_t> weights;
    AlignedArray<std::uint32_t> backwardWeights;
    AlignedArray<float>         transposed;
    AlignedArray<float>         biases;

    // Of the whole batch.
    AlignedArray<std::uint32_t> inputs;
    AlignedArray<std::uint32_t> gradients;
    AlignedArray<float>         biasGradients;
    std::vector<float>          units; // Of each example's products of inputs and gradients.
  };

  /** Values, and how they are to be stored. */
  struct Floats
  {
    const float * values;
    NumberFormat  format;
  };

  LayerState
  MakeState(const Layer & layer) const;

  Index
  Side(int level) const
  {
    return m_Side >> level;
  }

  /** Where row y of a layer's map starts within its margin. */
  Index
  RowStart(const Layer & layer, Index y) const
  {
    return ((y + 1) * (Side(layer.level) + 2) + 1) * layer.features;
  }

  void
  StartBackward(const Example & example, const DiceTerm * dice, Workspace & workspace, DiceSums * overlaps) const;

  void
  KeepForWeightGradient(int layer, const Floats & input, const Floats & gradient, int slot);

  void
  PassBack(int layer, const Floats & gradient, Workspace & workspace) const;

  LearnedShape            m_Shape;
  Index                   m_Side;
  int                     m_Batch;
  Word                    m_Word;
  Index                   m_PerWord;
  Index                   m_NumberBytes;
  std::vector<Layer>      m_Layers;
  std::vector<LayerState> m_States;
};
} // namespace stackseg

#endif
