// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ClusterOptions.h"
#include "ClusterPredictor.h"

#include <iomanip>
#include <numeric>
#include <utility>

namespace stackseg
{
namespace
{
using Path = std::filesystem::path;

void
SaveFeatures(const JobContext & context, const PredictionSet & set, const ClusterModel & model, OutputImages & output)
{
  const FeatureStack stack = model.Stack();
  PixelStore         store;
  for (std::size_t i = 0; i < set.Images().Count(); ++i)
  {
    const PredictionInput input = set.Open(i);
    output.Begin(i, input.Info().Like(ScalarType::Float32, stack.Components()));
    const Resources left = context.budget.Holding(input.WorkingBytes() + output.WorkingBytes()).Left();
    const Index     memory = std::min(left.memory, 1024 * MiB);
    const auto      threads =
      static_cast<int>(std::clamp<Index>(memory / 2 / FeatureImageScratchBytes(stack), 1, left.threads));
    for (const Box & band : SplitInStorageOrder(Box::OfSize(input.Info().shape.size), memory / 16 / stack.Components()))
    {
      const PixelBuffer pixels = store.Shape(ScalarType::Float32, stack.Components(), band);
      ComputeFeatureImage(stack, *input.image, input.mask.get(), pixels, threads);
      output.Write(pixels);
    }
  }
}

std::string
Summarise(const ClusterFit & fit, const Spelling & spelling)
{
  const int         clusters = fit.model.clusters.Count();
  const std::string basis =
    fit.model.phases
      ? Text(" pixels, smoothed with a sigma of ", fit.model.features[0].scale)
      : Text(
          " superpixels and ", fit.report.chosen.size(), " of ", fit.model.projection.Inputs(), " feature components");
  return Text(Text(clusters, clusters == 1 ? " cluster of " : " clusters of ", fit.report.lookFor),
              Text(" in ", fit.model.grid.dimensions, "D, from ", fit.report.points, basis, ".\n"),
              fit.Verdict().Spelled(spelling));
}

/** Each cluster's share of the voxels that have one, from the counts of each label. */
std::vector<double>
SharesOf(const std::vector<Index> & counts)
{
  const Index         total = std::max<Index>(std::accumulate(counts.begin() + 1, counts.end(), Index{}), 1);
  std::vector<double> shares(counts.begin() + 1, counts.end());
  std::for_each(shares.begin(), shares.end(), [=](double & share) { share /= static_cast<double>(total); });
  return shares;
}

std::string
ListShares(const std::vector<double> & shares)
{
  std::string lines;
  for (std::size_t i = 0; i < shares.size(); ++i)
  {
    lines +=
      Text("\ncluster ", i + 1, std::fixed, std::setprecision(2), std::setw(i < 9 ? 8 : 7), 100 * shares[i], " %");
  }
  return lines;
}

class ClusterJob : public Job
{
public:
  ClusterJob()
  {
    AddClusterOptions(Options(), m_Options);
  }

private:
  /** The features option is a list, or else a feature image's file. */
  void
  InterpretFeatures(const JobContext & context)
  {
    const Path file = m_Options.features.value_or("");
    if (file.has_extension() && std::filesystem::exists(file) && m_Options.paths.featureImage.empty())
    {
      std::vector<Path> outputs{ m_Options.savedModel, m_Options.savedFeatures, m_Options.report };
      for (const auto & output : m_Options.paths.outputs)
      {
        outputs.push_back(output.second);
      }
      context.storage.Protect({ file }, outputs);
      m_Options.paths.featureImage = file;
      m_Options.settings.features.clear();
    }
    else if (m_Options.features)
    {
      m_Options.settings.features = ParseTextureFeatures(*m_Options.features);
      if (LookFor & lookFor = m_Options.settings.lookFor;
          lookFor == LookFor::Auto && m_Options.settings.features == ClusterSettings().features)
      {
        lookFor = LookFor::Textures; // The engine can't tell that the usual features were asked for by name.
      }
      if (m_Options.paths.input.image.empty() || m_Options.settings.features.empty())
      {
        throw UsageError(
          Option("features"), " needs an ", Option("image"), ", and at least one feature to compute from it.");
      }
    }
  }

  void
  RequireTask(const JobContext & context)
  {
    if (m_Options.paths.input.image.empty() && m_Options.paths.featureImage.empty())
    {
      throw UsageError("give ", Option("image"), ", ", Option("feature-image"), " or both.");
    }
    if (m_Options.model.empty() && Options().Find("clusters")->given.empty())
    {
      throw UsageError(
        Message("say how many clusters to make with ", Option("clusters"), " or ", Option("clusters", "auto")),
        Message(", or apply a fit with ", Option("model"), "."));
    }
    m_Options.settings.Validate();
    const bool saves = !m_Options.savedModel.empty() || !m_Options.savedFeatures.empty() || !m_Options.report.empty();
    if (!m_Options.paths.HasOutput() && !saves && !context.host.showsJson)
    {
      throw UsageError(Message("name an output, such as ", Option("labels"), ", ", Option("membership"), ", "),
                       Message(Option("report"), " or ", Option("save-model"), "."));
    }
  }

  /** Null unless a saved fit is to be applied. */
  std::shared_ptr<const ClusterPredictor>
  LoadFit(const JobContext & context) const
  {
    if (m_Options.model.empty())
    {
      return nullptr;
    }
    auto fit = std::dynamic_pointer_cast<const ClusterPredictor>(context.storage.LoadModel(m_Options.model));
    if (!fit)
    {
      throw Error(m_Options.model.string(), " is a CHM model, not a cluster fit. Use it to predict.");
    }
    return fit;
  }

  ClusterFit
  Fit(JobContext & context, const PredictionSet & set, const Progress & progress) const
  {
    Index heldBytes = 0;
    for (std::size_t i = 0; i < set.Images().Count(); ++i)
    {
      heldBytes = std::max(heldBytes, set.Open(i).WorkingBytes());
    }
    const auto open = [&](std::size_t i) {
      const PredictionInput input = set.Open(i);
      return ClusterInput{ m_Options.settings.features.empty() ? nullptr : input.image, input.features, input.mask };
    };
    const ClusterResources resources = ForClustering(context.budget.Holding(heldBytes));
    ClusterFit             fit = FitClusters(set.Images().Count(), open, m_Options.settings, resources, progress);
    for (const Note & note : fit.report.notes)
    {
      context.notes.Send(note);
    }
    return fit;
  }

  /** Returns how many voxels got each label, from 0. */
  std::vector<Index>
  Segment(const JobContext &       context,
          const PredictionSet &    set,
          const ClusterPredictor & model,
          PreparedImage            prepared,
          const Progress &         progress) const
  {
    const std::size_t  count = set.Images().Count();
    std::vector<Index> counts(model.model.channels + 1);
    for (std::size_t i = 0; i < count; ++i)
    {
      const PredictionInput input = set.Open(i);
      if (!m_Options.model.empty())
      {
        model.RequireSuits(input, m_Options.prediction);
      }
      const auto prediction = model.OpenFitted(input, std::exchange(prepared, {}), context.notes, &counts);
      const Box  whole = Box::OfSize(input.Info().shape.size);
      set.Write(i, input, model, *prediction, whole, m_Options.prediction.mapType, StepOf(progress, i, count));
    }
    return counts;
  }

  void
  Work(JobContext & context) override
  {
    InterpretFeatures(context);
    RequireTask(context);
    std::shared_ptr<const ClusterPredictor> model = LoadFit(context);
    const bool                              computes =
      !m_Options.paths.input.image.empty() && !(model ? model->model.features : m_Options.settings.features).empty();
    if (!computes && !m_Options.savedFeatures.empty())
    {
      throw UsageError(Option("save-features"), " needs features that are computed from an ", Option("image"), ".");
    }
    const PredictionSet set(context, m_Options.paths, ClusterPredictor::StacksMatter);
    OutputImages *      features = context.ClaimImages(set.Images(), m_Options.savedFeatures);
    std::string *       modelFile = context.ClaimFile(m_Options.savedModel);
    std::string *       reportFile = context.ClaimFile(m_Options.report);

    const double fitting = model ? 0 : m_Options.paths.HasOutput() ? 0.5 : 1;
    ClusterFit   fit;
    if (model)
    {
      context.result["clusters"] = model->model.clusters.Count();
      context.summary = Text("clusters  ", model->model.clusters.Count());
    }
    else
    {
      fit = Fit(context, set, context.Stage("Fitting", 0, fitting));
      context.result = Json::parse(fit.Json(context.host.spelling));
      context.summary = Summarise(fit, context.host.spelling);
      if (modelFile != nullptr)
      {
        *modelFile = fit.model.Encode();
      }
      model = std::make_shared<ClusterPredictor>(fit.model);
    }
    if (features != nullptr)
    {
      SaveFeatures(context, set, model->model, *features);
    }
    if (m_Options.paths.HasOutput())
    {
      const Progress progress = context.Stage("Segmenting", fitting, 1);
      fit.report.shares = SharesOf(Segment(context, set, *model, std::move(fit.prepared), progress));
      context.result["shares"] = fit.report.shares;
    }
    context.summary += ListShares(fit.report.shares);
    if (reportFile != nullptr)
    {
      *reportFile = fit.Json(context.host.spelling);
    }
  }

  ClusterOptions m_Options;
};
} // namespace

std::unique_ptr<Job>
MakeClusterJob()
{
  return std::make_unique<ClusterJob>();
}
} // namespace stackseg
