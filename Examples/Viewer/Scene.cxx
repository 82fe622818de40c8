// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Scene.h"

#include "stackseg/PaintedClasses.h"
#include "stackseg/Segmenter.h"

namespace stackseg::view
{
namespace
{
constexpr Index PredictionMemory = 256 * MiB;

/** Of the order of ten seconds' work. */
constexpr Index MostPredictedVoxels = Index{ 1 } << 27;

/** The value that labels have for a foreground. */
constexpr std::int64_t ForegroundLabel = 255;

/** Magenta, which no class has. */
const Segment UncertaintyClass{ ForegroundLabel, "Uncertainty", Triple{ 1, 0, 1 } };

/** Of the probability's channels. */
std::vector<Segment>
ClassesOfModel(const Cascade & model)
{
  const std::vector<Segment> classes = NamedClassesOf(model);
  return model.classes.foreground ? std::vector{ classes[1] } : classes;
}
} // namespace

Quantity
QuantityOf(Layer layer)
{
  const bool labels = layer == Layer::Labels || layer == Layer::Cells || layer == Layer::Truth;
  return layer == Layer::Image ? Quantity::Intensity : labels ? Quantity::Label : Quantity::Fraction;
}

Scene::Scene(SceneOptions options)
  : m_Options(std::move(options))
  , m_Inputs({ m_Options.files.at(Layer::Image), {}, FolderMode::Stack, { Content::Image, m_Options.voxelSize } })
{
  m_Readers[Layer::Image] = m_Inputs.OpenImage(0);
  for (const auto & [layer, path] : m_Options.files)
  {
    if (layer == Layer::Image || path.empty())
    {
      continue;
    }
    const bool labels = QuantityOf(layer) == Quantity::Label;
    auto &     reader = m_Readers[layer];
    reader = layer == Layer::Truth
               ? m_Inputs.OpenLabels(m_Inputs.Pair(path), 0, Info(), m_Options.truthRules)
               : m_Inputs.OpenCompanion(m_Inputs.Pair(path), 0, Info(), labels ? Content::Labels : Content::Image);
    if (labels)
    {
      RequireCovers(reader->Shape(), Info().shape);
    }
  }
  RequireComparable();
  if (!m_Options.model.empty())
  {
    m_GivenModel = LoadModel(m_Options.model);
  }
}

Model
Scene::LoadModel(const Path & path) const
{
  const auto predictor = Predictor::Load(path);
  if (!predictor->AsCascade())
  {
    throw Error(path.string(), " is a cluster fit. Apply it first, and show its ", Option("labels"), ".");
  }
  predictor->RequireSuits({ m_Inputs.OpenImage(0), nullptr, nullptr }, m_Options.prediction);
  return predictor->AsCascade();
}

void
Scene::RequireComparable() const
{
  if (!Has(Layer::Probability))
  {
    return;
  }
  const ImageInfo & probability = m_Readers.at(Layer::Probability)->Info();
  const std::size_t channels = probability.shape.channels;
  const std::size_t stated = m_Options.channelValues.size();
  if (Has(Layer::Truth) && channels == 1 && !m_Options.truthRules.foreground)
  {
    throw UsageError(probability.shape.name,
                     " has one channel. Say with ",
                     Option("foreground"),
                     " which value of the truth it is for.");
  }
  if (stated == 0 ? Has(Layer::Truth) && channels > 1 && probability.channelValues.empty() : stated != channels)
  {
    throw UsageError(
      probability.shape.name, " has ", channels, " channels. Give the class of each with ", Option("classes"), ".");
  }
}

std::vector<Segment>
Scene::ClassesOf(Layer layer) const
{
  const ImageInfo & info = m_Readers.at(layer)->Info();
  if (QuantityOf(layer) != Quantity::Fraction)
  {
    return info.segments;
  }
  if (layer == Layer::Uncertainty)
  {
    return { UncertaintyClass };
  }
  const bool isProbability = layer == Layer::Probability;
  if (isProbability && info.shape.channels == 1)
  {
    return { { ForegroundLabel, "Foreground", {} } };
  }
  const auto & values =
    isProbability && !m_Options.channelValues.empty() ? m_Options.channelValues : info.channelValues;
  std::vector<Segment> classes(info.shape.channels);
  for (std::size_t channel = 0; channel < classes.size(); ++channel)
  {
    classes[channel].value = channel < values.size() ? values[channel] : static_cast<std::int64_t>(channel) + 1;
    classes[channel].name = isProbability ? "" : Text("Cluster ", classes[channel].value);
  }
  return classes;
}

Patch
Scene::Read(Layer layer, const Lattice & lattice, const Progress & progress)
{
  Patch patch = ReadPatch(*m_Readers.at(layer), lattice, QuantityOf(layer), progress);
  patch.classes = ClassesOf(layer);
  return patch;
}

Patch
Scene::Predict(const Model & model, Layer layer, const Lattice & lattice, const Progress & progress)
{
  // Sections that the lattice skips can be left out, unless the model would look at them anyway.
  const bool       bySection = lattice.step[2] > 1 && model->dimensions == Dimensions::Two;
  std::vector<Box> regions;
  Index            work = 0;
  for (Index z = lattice.box.lo[2]; z < lattice.box.hi[2]; z += bySection ? lattice.step[2] : lattice.box.Size(2))
  {
    regions.push_back(bySection ? lattice.box.Section(z) : lattice.box);
  }
  const Vec3 halo = Halo(*model);
  for (const Box & region : regions)
  {
    work += Intersect(Grow(region, halo), Box::OfSize(Info().shape.size)).Count();
  }
  if (work > MostPredictedVoxels)
  {
    throw Error("Zoom in to see the model's answer: this view is too large to predict as you move.");
  }

  if (model != m_RunningModel)
  {
    const auto     predictor = Predictor::Of(model);
    const Notifier notes([this](const Note & note) { m_Notes.Add(note); });
    m_Prediction = predictor->Open({ m_Readers[Layer::Image], nullptr, nullptr }, m_Options.prediction, notes);
    m_Predictor = predictor;
    m_RunningModel = model;
  }
  const auto   classes = layer == Layer::Prediction ? ClassesOfModel(*model) : std::vector{ UncertaintyClass };
  PatchBuilder builder(lattice, static_cast<int>(classes.size()), Quantity::Fraction);
  const std::vector<PredictionTarget> targets{ { layer == Layer::Prediction ? "probability" : "uncertainty",
                                                 ScalarType::UInt8,
                                                 {},
                                                 [&builder](const PixelBuffer & piece) {
                                                   builder.Add(piece, piece.box);
                                                 } } };
  for (std::size_t i = 0; i < regions.size(); ++i)
  {
    const Index memory = std::max(PredictionMemory, 2 * m_Prediction->LeastMemory(regions[i], targets));
    m_Prediction->Run(regions[i],
                      targets,
                      { { DefaultThreads(), memory } },
                      PartOf(progress, static_cast<double>(i) / regions.size(), (i + 1.0) / regions.size()));
  }
  Patch patch = builder.Finish();
  patch.classes = classes;
  return patch;
}
} // namespace stackseg::view
