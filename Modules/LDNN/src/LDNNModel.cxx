// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/LDNNModel.h"

#include "NetworkJson.h"

#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/Intensity.h"
#include "stackseg/Plane.h"
#include "stackseg/Random.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr int   FormatVersion = 1;
constexpr Index ChunkPixels = 144;
constexpr Index RowsPerTask = 1024;
constexpr Index ChunksPerReport = 2048;
constexpr Index ValuesPerFetch = Index{ 1 } << 22;

/** The rows that have a class and a weight. */
std::vector<Index>
UsableRows(const Samples & samples, const LabelRules & rules)
{
  std::vector<Index> rows;
  for (Index row = 0; row < samples.rows; ++row)
  {
    const float weight = samples.weights ? samples.weights[row] : 1;
    if (!(weight >= 0 && std::isfinite(weight)))
    {
      throw Error("sample ", row, " has the weight ", weight, ", but weights must be finite and not negative.");
    }
    const float * features = samples.features + row * samples.columns;
    if (weight > 0 && samples.labels[row] != rules.unlabelled)
    {
      if (!AllFinite(features, samples.columns))
      {
        throw Error("sample ", row, " has a NaN or infinite feature. Remove it or fill it in.");
      }
      rows.push_back(row);
    }
  }
  return rows;
}

/** Sums over some rows for each column, about the values of one row, so that the squares don't cancel. */
struct Columns
{
  Columns(const Samples & samples, const std::vector<Index> & rows)
    : origins(samples.features + rows[0] * samples.columns)
    , sums(samples.columns)
    , squares(samples.columns)
    , lows(origins, origins + samples.columns)
    , highs(lows)
    , atLow(samples.columns)
    , atHigh(samples.columns)
  {
    for (const Index row : rows)
    {
      const float * values = samples.features + row * samples.columns;
      for (Index k = 0; k < samples.columns; ++k)
      {
        const double difference = static_cast<double>(values[k]) - origins[k];
        sums[k] += difference;
        squares[k] += difference * difference;
      }
      std::transform(
        values, values + samples.columns, lows.begin(), lows.begin(), [](float a, float b) { return a < b ? a : b; });
      std::transform(
        values, values + samples.columns, highs.begin(), highs.begin(), [](float a, float b) { return a > b ? a : b; });
    }
    for (const Index row : rows)
    {
      const float * values = samples.features + row * samples.columns;
      for (Index k = 0, columns = samples.columns; k < columns; ++k)
      {
        atLow[k] += values[k] == lows[k];
        atHigh[k] += values[k] == highs[k];
      }
    }
  }

  const float *              origins;
  std::vector<double>        sums;
  std::vector<double>        squares;
  std::vector<float>         lows;
  std::vector<float>         highs;
  std::vector<std::uint32_t> atLow; // How many rows have the least value.
  std::vector<std::uint32_t> atHigh;
};

/** Each column's mean, and a factor that makes it of order one. A column that mostly rests at one end of its range, as
 *  an indicator does, is scaled by the rows where it doesn't: unit variance would magnify it without bound. */
std::pair<std::vector<float>, std::vector<float>>
CentreAndScale(const Samples & samples, const std::vector<Index> & rows, bool scaleEachInput)
{
  const Columns       columns(samples, rows);
  const auto          count = static_cast<double>(rows.size());
  std::vector<float>  centre;
  std::vector<double> variances;
  for (Index k = 0; k < samples.columns; ++k)
  {
    const double mean = columns.sums[k] / count;
    const double active = std::max(count - std::max(columns.atLow[k], columns.atHigh[k]), 1.0) / count;
    centre.push_back(static_cast<float>(columns.origins[k] + mean));
    variances.push_back((columns.squares[k] / count - mean * mean) / (scaleEachInput ? active : 1));
  }
  const double       common = std::accumulate(variances.begin(), variances.end(), 0.0) / samples.columns;
  std::vector<float> scale;
  scale.reserve(variances.size());
  for (const double variance : variances)
  {
    scale.push_back(variance > 1e-60 ? static_cast<float>(1 / std::sqrt(scaleEachInput ? variance : common)) : 0);
  }
  return { centre, scale };
}

void
RequireColumns(Index columns)
{
  if (columns < 1 || columns > MaxInputs)
  {
    throw Error("there are ", columns, " features, but a classifier takes from 1 to ", MaxInputs, ".");
  }
}

void
ClassifyChunk(const LDNNModel &    model,
              const PixelBuffer &  features,
              const PixelBuffer &  mask,
              const Box &          chunk,
              const ClassOutputs & outputs,
              Arena &              arena)
{
  const Arena::Scope scope(arena);
  const Network &    network = model.network;
  const Index        count = chunk.Size(0);
  auto * const       states = arena.Take<PixelState>(count);
  auto * const       rows = arena.Take<float *>(network.inputs + network.shape.outputs);
  std::generate_n(rows, network.inputs + network.shape.outputs, [&] { return arena.Take(ChunkPixels); });
  if (mask.data)
  {
    ReadRow(mask, chunk.lo, count, 0, rows[0]);
    std::transform(
      rows[0], rows[0] + count, states, [](float m) { return m == 0 ? PixelState::Masked : PixelState::Ordinary; });
  }
  for (int k = 0; k < network.inputs; ++k)
  {
    ReadRow(features, chunk.lo, count, k, rows[k]);
    std::transform(rows[k], rows[k] + count, rows[k], [centre = model.centre[k]](float x) { return x - centre; });
    for (Index i = AllFinite(rows[k], count) ? count : 0; i < count; ++i)
    {
      if (!std::isfinite(rows[k][i]) && !(mask.data && states[i] == PixelState::Masked))
      {
        RefuseNonFinite("the feature image or table", { chunk.lo[0] + i, chunk.lo[1], chunk.lo[2] });
      }
    }
  }
  float * const sums = arena.Take(network.shape.Units() * ChunkPixels);
  network.Sum(rows, count, sums, ChunkPixels);
  Activate(network.shape, sums, ChunkPixels, count, rows + network.inputs);
  WriteClassRow({ chunk.lo, count, rows + network.inputs, mask.data ? states : nullptr }, model.classes, outputs);
}
} // namespace

LDNNModel
LDNNModel::Train(const Samples &        samples,
                 LabelRules             rules,
                 const NetworkOptions & options,
                 int                    threads,
                 const Progress &       progress)
{
  RequireColumns(samples.columns);
  const std::vector<Index> rows = UsableRows(samples, rules);
  rules.noneUnlabelled = true;
  LabelCensus census(rules);
  double      totalWeight = 0;
  for (const Index row : rows)
  {
    census.Add(samples.labels + row, 1);
    totalWeight += samples.weights ? samples.weights[row] : 1;
  }
  LDNNModel model{ Classes::Resolve(census, "the table of samples"), {}, {} };

  std::vector<float> scale;
  std::tie(model.centre, scale) = CentreAndScale(samples, rows, options.scaleEachInput);
  const int   outputs = OutputsFor(model.classes.Count());
  SampleTable table;
  table.Reset(static_cast<Index>(rows.size()), samples.columns, outputs, options.seed);
  ParallelFor(CeilDivide(table.Rows(), RowsPerTask), threads, [&](Index task, int) {
    std::vector<float> inputs(table.Stride());
    for (Index i = task * RowsPerTask; i < std::min((task + 1) * RowsPerTask, table.Rows()); ++i)
    {
      for (Index k = 0; k < samples.columns; ++k)
      {
        inputs[k] = (samples.features[rows[i] * samples.columns + k] - model.centre[k]) * scale[k];
      }
      std::array<float, MaxClasses> targets{};
      targets[model.classes.IndexOf(samples.labels[rows[i]])] = 1;
      const double weight = samples.weights ? samples.weights[rows[i]] / totalWeight * table.Rows() : 1;
      table.Store(i, inputs.data(), &targets[outputs == 1 ? 1 : 0], static_cast<float>(weight));
    }
  });
  NetworkOptions scaled = options;
  scaled.scaleEachInput = false;
  model.network = TrainNetwork(table, outputs, scaled, {}, threads, progress);
  model.network.AbsorbStandardisation(std::vector<float>(samples.columns), scale);
  return model;
}

LDNNModel
LDNNModel::Train(PixelSource &          features,
                 PixelSource &          labels,
                 PixelSource *          mask,
                 Index                  maxSamples,
                 const LabelRules &     rules,
                 const NetworkOptions & options,
                 int                    threads,
                 const Progress &       progress)
{
  const ImageShape & shape = features.Shape();
  RequireCovers(labels.Shape(), shape);
  RequireCovers(mask ? mask->Shape() : labels.Shape(), shape);
  LabelCensus census(rules);
  census.Add(labels);
  const Classes classes = Classes::Resolve(census, labels.Shape().name);

  // A reservoir for each class keeps the rare ones; weights then restore the classes' true shares.
  const Index                     capacity = std::max<Index>(maxSamples / classes.Count(), 1);
  std::vector<std::vector<float>> reservoirs(classes.Count());
  std::vector<Index>              seen(classes.Count());
  std::vector<std::uint8_t>       indices(shape.size[0]);
  std::vector<float>              inside(shape.size[0], 1);
  Random                          random(options.seed);
  for (const Box & piece : SplitInStorageOrder(Box::OfSize(shape.size), ValuesPerFetch / shape.channels))
  {
    const PixelBuffer labelPixels = labels.Fetch(piece);
    const PixelBuffer maskPixels = mask ? mask->Fetch(piece) : PixelBuffer();
    PixelBuffer       featurePixels;
    ForEachRow(piece, [&](Index y, Index z) {
      classes.ReadRow(labelPixels, { 0, y, z }, shape.size[0], indices.data());
      if (mask)
      {
        ReadRow(maskPixels, { 0, y, z }, shape.size[0], 0, inside.data());
      }
      for (Index x = 0; x < shape.size[0]; ++x)
      {
        if (indices[x] == Classes::Unlabelled || inside[x] == 0)
        {
          continue;
        }
        const Index          count = ++seen[indices[x]];
        const Index          slot = count <= capacity ? count - 1 : random.Below(count);
        std::vector<float> & reservoir = reservoirs[indices[x]];
        reservoir.resize(std::min(count, capacity) * shape.channels);
        featurePixels = featurePixels.data ? featurePixels : features.Fetch(piece);
        for (int k = 0; slot < capacity && k < shape.channels; ++k)
        {
          ReadRow(featurePixels, { x, y, z }, 1, k, &reservoir[slot * shape.channels + k]);
        }
      }
    });
  }

  std::vector<float>        table;
  std::vector<std::int64_t> values;
  std::vector<float>        weights;
  for (int which = 0; which < classes.Count(); ++which)
  {
    const Index kept = std::min(seen[which], capacity);
    table.insert(table.end(), reservoirs[which].begin(), reservoirs[which].end());
    reservoirs[which] = std::vector<float>();
    values.insert(values.end(), kept, classes.values[which]);
    weights.insert(weights.end(), kept, static_cast<float>(seen[which]) / std::max<Index>(kept, 1));
  }
  const Samples samples{
    table.data(), static_cast<Index>(values.size()), shape.channels, values.data(), weights.data()
  };
  LDNNModel model = Train(samples, {}, options, threads, progress);
  model.classes.foreground = classes.foreground;
  return model;
}

void
LDNNModel::Classify(const PixelBuffer &  features,
                    const PixelBuffer &  mask,
                    const Box &          box,
                    const ClassOutputs & outputs,
                    int                  threads,
                    const Progress &     progress) const
{
  if (features.channels != network.inputs)
  {
    throw Error("the classifier was trained on ", network.inputs, " features, but is given ", features.channels, ".");
  }
  RequireSuitable(outputs, classes);
  const std::vector<Box> chunks = Split(box, { ChunkPixels, 1, 1 });
  const auto             count = static_cast<Index>(chunks.size());
  std::vector<Arena>     arenas(std::max(threads, 1));
  for (Index first = 0; first < count; first += ChunksPerReport)
  {
    const Index end = std::min(first + ChunksPerReport, count);
    ParallelFor(end - first, threads, [&](Index i, int worker) {
      ClassifyChunk(*this, features, mask, chunks[first + i], outputs, arenas[worker]);
    });
    PartOf(progress, 0, 1)(static_cast<double>(end) / count);
  }
}

std::string
LDNNModel::Encode() const
{
  Document document{ "ldnn", FormatVersion, {}, {} };
  document.json =
    Json{ { "classes", WriteClasses(classes) }, { "network", WriteNetwork(network, document.numbers) } }.dump();
  document.numbers.insert(document.numbers.end(), centre.begin(), centre.end());
  return EncodeDocument(document);
}

LDNNModel
LDNNModel::Decode(std::string_view bytes, const std::string & name)
{
  LDNNModel model;
  DecodeDocument(bytes, name, "ldnn", FormatVersion, [&model](const Document & document) {
    const Json  json = ParseModelJson(document.json);
    std::size_t position = 0;
    model.classes = ReadClasses(json.at("classes"));
    model.network = ReadNetwork(json.at("network"), model.classes.Count(), document.numbers, position);
    model.centre.assign(document.numbers.begin() + position, document.numbers.end());
    if (static_cast<Index>(model.centre.size()) != model.network.inputs)
    {
      throw Error("it has the wrong number of weights");
    }
  });
  return model;
}
} // namespace stackseg
