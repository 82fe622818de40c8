// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Backpropagation.h"

#include "stackseg/Plane.h"
#include "stackseg/Transpose.h"

#include <numeric>

namespace stackseg
{
namespace
{
/** A map has a margin of one cell, and two more rows for the words that pair an odd number of rows. */
Index
PaddedCount(Index side, Index features)
{
  return (side + 4) * (side + 2) * features;
}

/** The window starts of `rows` rows of `side` positions. */
std::vector<Index>
PositionOffsets(Index side, Index rows, Index first, Index columnStep, Index rowStep)
{
  std::vector<Index> offsets(side * rows);
  for (Index i = 0; i < side * rows; ++i)
  {
    offsets[i] = first + i / side * rowStep + i % side * columnStep;
  }
  return offsets;
}

/** Calls visit(grouped, spread) with where each two cells start: in 2×2 groups by position, and in rows of cells. */
template <typename TVisit>
void
ForEachCellPair(Index positions, Index features, TVisit && visit)
{
  for (Index y = 0; y < 2 * positions; ++y)
  {
    for (Index x = 0; x < positions; ++x)
    {
      visit(((y / 2 * positions + x) * 2 + y % 2) * 2 * features, (y * positions + x) * 2 * features);
    }
  }
}
} // namespace

Example::Example(const LearnedShape & shape, Index side)
  : imageSide((side + 1) * shape.cellSize)
  , image(shape.Planes() * imageSide * imageSide)
  , targets(shape.outputs * imageSide * imageSide)
  , weights(imageSide * imageSide)
{}

Backpropagation::Backpropagation(const LearnedShape & shape, Index side, int batch, Word word)
  : m_Shape(shape)
  , m_Side(side)
  , m_Batch(batch)
  , m_Word(word)
  , m_PerWord(word == Word::Float ? 1 : 2)
  , m_NumberBytes(4 / m_PerWord)
  , m_Layers(TrainingLayers(shape))
{
  for (const Layer & layer : m_Layers)
  {
    m_States.push_back(MakeState(layer));
  }
}

Backpropagation::LayerState
Backpropagation::MakeState(const Layer & layer) const
{
  LayerState  state;
  const bool  fromImage = layer.input == Layer::None;
  const Index inputSide = fromImage ? (m_Side + 1) * m_Shape.cellSize : Side(m_Layers[layer.input].level) + 2;
  const Index skipped = fromImage ? 0 : 1 - layer.margin;
  state.side = Side(layer.PositionLevel());
  state.wordRows = CeilDivide(state.side, m_PerWord);
  state.inputRow = inputSide * layer.inputFeatures;
  state.planeWords = (skipped + (state.wordRows - 1) * layer.stride + layer.window) * state.inputRow;
  state.inputPlanes = fromImage ? m_Shape.Planes() : 1;

  std::vector<Index> positions = PositionOffsets(state.side,
                                                 state.side,
                                                 skipped * (state.inputRow + layer.inputFeatures),
                                                 layer.stride * layer.inputFeatures,
                                                 layer.stride * state.inputRow);
  state.positions = ByteOffsets(positions, m_NumberBytes);
  state.window = ByteOffsets(layer.InputOffsets(state.inputRow, inputSide * inputSide), m_NumberBytes, m_PerWord);

  const Index perExample = state.wordRows * state.side;
  const Index exampleWords = state.inputPlanes * state.planeWords;
  positions.resize(m_Batch * perExample);
  for (Index i = perExample; i < m_Batch * perExample; ++i)
  {
    positions[i] = positions[i - perExample] + exampleWords;
  }
  state.batchPositions = ByteOffsets(positions, 4);
  state.batchWindow = ByteOffsets(layer.InputOffsets(state.inputRow, state.planeWords), 4);

  // Going back, a 3×3 layer is one again, turned by half. The others' windows don't overlap, so one position is read.
  Layer back = layer;
  back.window = layer.kind == Layer::Kind::Features ? 3 : 1;
  back.inputFeatures = layer.sums;
  back.inputs = back.window * back.window * layer.sums;
  const Index gradientRow = (state.side + 2) * layer.sums;
  const Index first = back.window == 3 ? 0 : gradientRow + layer.sums;
  state.gradientPositions =
    ByteOffsets(PositionOffsets(state.side, state.side, first, layer.sums, gradientRow), m_NumberBytes);
  state.gradientWindow = ByteOffsets(back.InputOffsets(gradientRow, 0), m_NumberBytes, m_PerWord);

  const Index weights = Index{ layer.inputs } * layer.sums;
  state.weights = AlignedArray<std::uint32_t>(weights / m_PerWord);
  state.backwardWeights = AlignedArray<std::uint32_t>(weights / m_PerWord);
  state.transposed = AlignedArray<float>(weights);
  state.biases = AlignedArray<float>(layer.sums);
  state.inputs = AlignedArray<std::uint32_t>(m_Batch * exampleWords);
  state.gradients = AlignedArray<std::uint32_t>(m_Batch * perExample * layer.sums);
  state.biasGradients = AlignedArray<float>(m_Batch * layer.sums);
  state.units.resize(m_Batch);
  return state;
}

std::pair<Index, Index>
Backpropagation::Bytes(const LearnedShape & shape, Index side, int batch)
{
  const Index pixels = (side + 1) * (side + 1) * shape.cellSize * shape.cellSize;
  Index       shared = batch * pixels * shape.Planes();
  Index       workspace = pixels * (2 * shape.Planes() + shape.outputs + 1);
  for (const Layer & layer : TrainingLayers(shape))
  {
    const Index map = PaddedCount(side >> layer.PositionLevel(), std::max(layer.sums, layer.inputs / 4));
    shared += 2 * map * batch + Index{ 4 } * layer.inputs * layer.sums;
    workspace += 5 * map;
  }
  return { 4 * shared, 4 * workspace };
}

void
Backpropagation::SetWeights(int index, const float * weights)
{
  const Layer & layer = m_Layers[index];
  LayerState &  state = m_States[index];
  const Index   taps = layer.kind == Layer::Kind::Features ? 9 : 1;
  state.weightFormat = NumberFormat::ForWeights(m_Word, weights, layer.inputs, layer.sums, taps);
  const auto pack = [&](const float * matrix, Index rows, Index width, std::uint32_t * words) {
    for (Index row = 0; row < rows; row += m_PerWord, words += width)
    {
      StoreWords(state.weightFormat, matrix + row * width, matrix + (row + 1) * width, width, words);
    }
  };
  pack(weights, layer.inputs, layer.sums, state.weights.At());
  std::copy_n(weights + layer.inputs * layer.sums, layer.sums, state.biases.At());
  if (layer.input == Layer::None)
  {
    return;
  }
  const Index                width = layer.inputs / taps;
  std::vector<const float *> rows(width);
  for (Index tap = 0; tap < taps; ++tap)
  {
    for (Index k = 0; k < width; ++k)
    {
      rows[k] = weights + ((taps - 1 - tap) * width + k) * layer.sums;
    }
    Transpose(rows.data(), width, layer.sums, state.transposed.At(), width);
    pack(state.transposed.At(), layer.sums, width, state.backwardWeights.At(tap * layer.sums / m_PerWord * width));
  }
}

Backpropagation::Workspace::Workspace(const Backpropagation & owner)
{
  Index largest = 0;
  for (const Layer & layer : owner.m_Layers)
  {
    const Index count = PaddedCount(owner.Side(layer.level), layer.features);
    const Index positions = PaddedCount(owner.Side(layer.PositionLevel()), layer.sums);
    const bool  answers = layer.kind == Layer::Kind::Answers;
    maps.push_back({ AlignedArray<float>(count),
                     AlignedArray<char>(answers ? 0 : count * owner.m_NumberBytes),
                     AlignedArray<float>(count),
                     AlignedArray<char>(positions * owner.m_NumberBytes) });
    largest = answers ? largest : std::max({ largest, count, positions });
  }
  const Index imageSide = (owner.m_Side + 1) * owner.m_Shape.cellSize;
  imageNumbers = AlignedArray<char>(owner.m_Shape.Planes() * imageSide * imageSide * owner.m_NumberBytes);
  sums = AlignedArray<float>(largest);
  regrouped = AlignedArray<float>(largest);
}

void
Backpropagation::Forward(const Example & example, Workspace & workspace) const
{
  const Index pixels = m_Shape.Planes() * example.imageSide * example.imageSide;
  workspace.imageFormat = NumberFormat::Spanning(m_Word, example.image.At(), pixels);
  StoreNumbers(workspace.imageFormat, example.image.At(), pixels, workspace.imageNumbers.At());
  for (std::size_t i = 0; i < m_Layers.size(); ++i)
  {
    const Layer &      layer = m_Layers[i];
    const LayerState & state = m_States[i];
    Workspace::Map &   map = workspace.maps[i];
    float *            sums = layer.kind == Layer::Kind::Answers ? map.values.At() : workspace.sums.At();
    const bool         fromImage = layer.input == Layer::None;
    Multiply(
      { m_Word,
        (fromImage ? workspace.imageNumbers : workspace.maps[layer.input].numbers).At(),
        state.positions.data(),
        state.side * state.side,
        state.window.data(),
        layer.inputs / m_PerWord,
        state.weights.At(),
        layer.sums,
        sums,
        state.biases.At(),
        0,
        (fromImage ? workspace.imageFormat : workspace.maps[layer.input].format).unit * state.weightFormat.unit });
    if (layer.kind == Layer::Kind::Answers)
    {
      continue;
    }
    if (layer.kind == Layer::Kind::Finer)
    {
      ForEachCellPair(state.side, layer.features, [&](Index grouped, Index spread) {
        std::copy_n(sums + grouped, 2 * layer.features, workspace.regrouped.At(spread));
      });
      sums = workspace.regrouped.At();
    }
    const Index row = Side(layer.level) * layer.features;
    for (Index y = 0; y < Side(layer.level); ++y)
    {
      const Index start = RowStart(layer, y);
      Rectify(sums + y * row,
              layer.addend == Layer::None ? nullptr : workspace.maps[layer.addend].values.At(start),
              row,
              map.values.At(start));
    }
    const Index first = RowStart(layer, 0);
    const Index count = RowStart(layer, Side(layer.level)) - first;
    map.format = NumberFormat::Spanning(m_Word, map.values.At(first), count);
    StoreNumbers(map.format, map.values.At(first), count, map.numbers.At(first * m_NumberBytes));
  }
}

/** Gives each Answers layer its gradient, and the other maps zeros. A coarse cell's target is its pixels' mean. */
void
Backpropagation::StartBackward(const Example &  example,
                               const DiceTerm * dice,
                               Workspace &      workspace,
                               DiceSums *       overlaps) const
{
  const int          outputs = m_Shape.outputs;
  const Index        pixels = m_Shape.cellSize * m_Shape.cellSize;
  std::vector<float> totals(m_Side * m_Side * (outputs + 1)); // Each cell's weighted targets, then its weight.
  for (Index cell = 0; cell < m_Side * m_Side; ++cell)
  {
    const float * weights = example.weights.At(cell * pixels);
    for (int output = 0; output < outputs; ++output)
    {
      totals[cell * (outputs + 1) + output] =
        std::transform_reduce(weights, weights + pixels, example.targets.At((cell * outputs + output) * pixels), 0.0F);
    }
    totals[cell * (outputs + 1) + outputs] = std::reduce(weights, weights + pixels);
  }

  for (std::size_t i = 0; i < m_Layers.size(); ++i)
  {
    const Layer &    layer = m_Layers[i];
    Workspace::Map & map = workspace.maps[i];
    const Index      side = Side(layer.level);
    if (layer.kind != Layer::Kind::Answers)
    {
      std::fill_n(map.gradient.At(), side * side * layer.features, 0.0F);
      continue;
    }
    CellLoss                         loss{ example.targets.At(), example.weights.At(), dice, 1 };
    std::array<DiceSums, MaxClasses> unused;
    if (layer.level > 0)
    {
      std::vector<float> & targets = workspace.coarseTargets;
      std::vector<float> & weights = workspace.coarseWeights;
      targets.assign(side * side * outputs, 0);
      weights.assign(side * side, 0);
      const float * total = totals.data();
      ForEachRow(Box::OfSize({ m_Side, m_Side, 1 }), [&](Index y, Index) {
        for (Index x = 0; x < m_Side; ++x, total += outputs + 1)
        {
          const Index cell = (y >> layer.level) * side + (x >> layer.level);
          std::transform(total, total + outputs, &targets[cell * outputs], &targets[cell * outputs], std::plus<>());
          weights[cell] += total[outputs];
        }
      });
      for (std::size_t k = 0; k < targets.size(); ++k)
      {
        targets[k] /= std::max(weights[k / outputs], 1e-20F);
      }
      loss = { targets.data(), weights.data(), dice, CoarseLossFactor };
    }
    AnswerGradient(layer,
                   outputs,
                   map.values.At(),
                   side * side,
                   loss,
                   map.gradient.At(),
                   layer.level > 0 ? unused.data() : overlaps);
  }
}

void
Backpropagation::Backward(const Example &  example,
                          const DiceTerm * dice,
                          int              slot,
                          Workspace &      workspace,
                          DiceSums *       overlaps)
{
  StartBackward(example, dice, workspace, overlaps);
  for (int i = static_cast<int>(m_Layers.size()) - 1; i >= 0; --i)
  {
    const Layer &    layer = m_Layers[i];
    Workspace::Map & map = workspace.maps[i];
    const Index      row = Side(layer.level) * layer.features;
    float *          gradient = map.gradient.At();
    for (Index y = 0; layer.kind != Layer::Kind::Answers && y < Side(layer.level); ++y)
    {
      RectifyGradient(map.values.At(RowStart(layer, y)), row, gradient + y * row);
      if (layer.addend != Layer::None)
      {
        AddTo(gradient + y * row, row, workspace.maps[layer.addend].gradient.At(y * row));
      }
    }
    if (layer.kind == Layer::Kind::Finer)
    {
      ForEachCellPair(m_States[i].side, layer.features, [&](Index grouped, Index spread) {
        std::copy_n(gradient + spread, 2 * layer.features, workspace.regrouped.At(grouped));
      });
      gradient = workspace.regrouped.At();
    }
    const Index positionRow = m_States[i].side * layer.sums;
    std::fill_n(gradient + m_States[i].side * positionRow, m_States[i].side % 2 * positionRow, 0.0F); // To pair with.
    const bool   fromImage = layer.input == Layer::None;
    const Floats input = fromImage
                           ? Floats{ example.image.At(), workspace.imageFormat }
                           : Floats{ workspace.maps[layer.input].values.At(), workspace.maps[layer.input].format };
    const Floats ofSums{ gradient, NumberFormat::Spanning(m_Word, gradient, m_States[i].side * positionRow) };
    KeepForWeightGradient(i, input, ofSums, slot);
    if (!fromImage)
    {
      PassBack(i, ofSums, workspace);
    }
  }
}

void
Backpropagation::KeepForWeightGradient(int index, const Floats & input, const Floats & gradient, int slot)
{
  const Layer & layer = m_Layers[index];
  LayerState &  state = m_States[index];
  const Index   paired = (m_PerWord - 1) * state.wordRows;
  for (Index plane = 0; plane < state.inputPlanes; ++plane)
  {
    const float * first = input.values + plane * state.inputRow * state.inputRow;
    StoreWords(input.format,
               first,
               first + paired * layer.stride * state.inputRow,
               state.planeWords,
               state.inputs.At((slot * state.inputPlanes + plane) * state.planeWords));
  }
  const Index row = state.side * layer.sums;
  StoreWords(gradient.format,
             gradient.values,
             gradient.values + paired * row,
             state.wordRows * row,
             state.gradients.At(slot * state.wordRows * row));
  state.units[slot] = input.format.unit * gradient.format.unit;
  SumRows(gradient.values, state.side * state.side, layer.sums, state.biasGradients.At(slot * layer.sums));
}

void
Backpropagation::PassBack(int index, const Floats & gradient, Workspace & workspace) const
{
  const Layer &      layer = m_Layers[index];
  const LayerState & state = m_States[index];
  char * const       numbers = workspace.maps[index].gradientNumbers.At();
  for (Index y = 0; y < state.side; ++y)
  {
    const Index start = ((y + 1) * (state.side + 2) + 1) * layer.sums;
    StoreNumbers(gradient.format,
                 gradient.values + y * state.side * layer.sums,
                 state.side * layer.sums,
                 numbers + start * m_NumberBytes);
  }
  const bool    grouped = layer.kind == Layer::Kind::Coarser;
  float * const total = workspace.maps[layer.input].gradient.At();
  Multiply({ m_Word,
             numbers,
             state.gradientPositions.data(),
             state.side * state.side,
             state.gradientWindow.data(),
             static_cast<Index>(state.gradientWindow.size()),
             state.backwardWeights.At(),
             grouped ? layer.inputs : layer.inputFeatures,
             grouped ? workspace.sums.At() : total,
             grouped ? nullptr : total,
             layer.inputFeatures,
             gradient.format.unit * state.weightFormat.unit });
  if (grouped)
  {
    ForEachCellPair(state.side, layer.inputFeatures, [&](Index from, Index to) {
      AddTo(workspace.sums.At(from), 2 * layer.inputFeatures, total + to);
    });
  }
}

void
Backpropagation::TrackLargest(const Workspace & workspace, int index, float * largest) const
{
  const Layer & layer = m_Layers[index];
  for (Index first = 0; first < PaddedCount(Side(layer.level), layer.features); first += layer.features)
  {
    const float * values = workspace.maps[index].values.At(first);
    std::transform(values, values + layer.features, largest, largest, [](float a, float b) { return a > b ? a : b; });
  }
}

std::vector<Backpropagation::Part>
Backpropagation::Parts() const
{
  constexpr Index   Rows = 48;
  std::vector<Part> parts;
  for (int i = 0; i < static_cast<int>(m_Layers.size()); ++i)
  {
    const Index rows = m_Layers[i].kind == Layer::Kind::Answers ? Rows / 3 : Rows;
    for (Index first = 0; first < m_Layers[i].inputs; first += rows)
    {
      parts.push_back({ i, first, std::min(rows, m_Layers[i].inputs - first) });
    }
  }
  const auto cost = [this](const Part & part) {
    return part.rows * m_Layers[part.layer].sums * m_States[part.layer].batchPositions.size();
  };
  std::stable_sort(parts.begin(), parts.end(), [&](const Part & a, const Part & b) { return cost(a) > cost(b); });
  return parts;
}

void
Backpropagation::WeightGradient(const Part & part, float * gradient) const
{
  constexpr Index    PositionsAtOnce = 128; // Their gradients stay in the first-level cache, and sums of shorts fit.
  const Layer &      layer = m_Layers[part.layer];
  const LayerState & state = m_States[part.layer];
  const auto         positions = static_cast<Index>(state.batchPositions.size());
  float * const      rows = gradient + part.firstRow * layer.sums;
  const Index        perExample = positions / m_Batch;
  const Index run = m_Word == Word::TwoShorts ? perExample : positions; // Each example's shorts have their own unit.
  const Index most = CeilDivide(run, CeilDivide(run, PositionsAtOnce));
  for (Index first = 0, count = 0; first < positions; first += count)
  {
    count = std::min(most, run - first % run);
    Multiply({ m_Word,
               state.inputs.At(),
               &state.batchWindow[part.firstRow],
               part.rows,
               &state.batchPositions[first],
               count,
               state.gradients.At(first * layer.sums),
               layer.sums,
               rows,
               first > 0 ? rows : nullptr,
               layer.sums,
               state.units[first / perExample] });
  }
  if (part.firstRow == 0)
  {
    SumRows(state.biasGradients.At(), m_Batch, layer.sums, gradient + layer.inputs * layer.sums);
  }
}
} // namespace stackseg
