// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "PredictionSet.h"
#include "stackseg/Quantities.h"

namespace stackseg
{
namespace
{
class PredictJob : public Job
{
public:
  PredictJob()
  {
    OptionTable & table = Options();
    const auto    output = [&](const char * name, OptionType type, const char * help) {
      table.AddPath(name, type, m_Paths.outputs[name], help);
    };
    table.AddPath("model", OptionType::InputModel, m_Model, "A trained model, or a saved cluster fit").Required();
    table.AddPath("image", OptionType::InputImage, m_Paths.input.image, "Image file, or folder of images").Required();
    AddInputOptions(table, m_Paths.input);
    output("probability", OptionType::OutputImage, "Write the foreground's probability, or each class's");
    output("labels", OptionType::OutputLabels, "Write the likeliest class; a foreground is 255");
    output("uncertainty", OptionType::OutputImage, "Write where the model is unsure: label there next");
    AddMapTypeOption(table, m_Settings);
    AddRegionOption(table, m_Region);
    AddPredictionOptions(table, m_Settings);

    table.BeginGroup("With a cluster fit");
    table.AddPath("feature-image", OptionType::InputImage, m_Paths.featureImage, "The features that it was given");
    AddClusterOutputOptions(table, m_Paths);
  }

private:
  void
  Work(JobContext & context) override
  {
    if (!m_Paths.HasOutput())
    {
      throw UsageError(
        "name an output with ", Option("probability"), ", ", Option("labels"), " or ", Option("uncertainty"), ".");
    }
    const std::shared_ptr<const Predictor> model = context.storage.LoadModel(m_Model);
    for (const auto & [name, path] : m_Paths.outputs)
    {
      if (!path.empty())
      {
        model->RequireOutput(name);
      }
    }
    const PredictionSet set(context, m_Paths, model->WhyStacksMatter());
    const std::size_t   count = set.Images().Count();
    const auto          check = [&](const PredictionInput & input) {
      model->RequireSuits(input, m_Settings);
      return ParseRegion(m_Region, input.Info().shape.size);
    };
    for (std::size_t i = 1; i < count; ++i) // What would stop a later image stops the job now.
    {
      const PredictionInput input = set.Open(i);
      check(input);
      context.budget.Holding(model->WorkingBytes() + input.WorkingBytes()).Left();
    }

    const Progress progress = context.Stage("Predicting");
    Index          pixels = 0;
    for (std::size_t i = 0; i < count; ++i)
    {
      const PredictionInput input = set.Open(i);
      const Box             region = check(input);
      const auto            prediction = model->Open(input, m_Settings, context.notes);
      set.Write(i, input, *model, *prediction, region, m_Settings.mapType, StepOf(progress, i, count));
      pixels += region.Count();
    }
    context.result["pixels"] = pixels;
    context.summary = Text("Segmented ", pixels, " pixels.");
  }

  std::filesystem::path m_Model;
  PredictionPaths       m_Paths;
  PredictionSettings    m_Settings;
  std::string           m_Region;
};
} // namespace

std::unique_ptr<Job>
MakePredictJob()
{
  return std::make_unique<PredictJob>();
}
} // namespace stackseg
