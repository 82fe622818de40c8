// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "JobContext.h"
#include "stackseg/Quantities.h"
#include "stackseg/Suggestions.h"

#include <iomanip>

namespace stackseg
{
namespace
{
class SuggestJob : public Job
{
public:
  SuggestJob()
  {
    OptionTable & table = Options();
    table.AddPath("model", OptionType::InputModel, m_Model, "A trained model").Required();
    table.AddPath("image", OptionType::InputImage, m_Input.image, "Image file, or folder of images").Required();
    table.AddPath("labels", OptionType::InputLabels, m_Labels, "What is labelled already, and is passed over");
    table.Add("unlabelled", m_Options.unlabelled, "The labels' value where nothing is labelled")
      .Or("none", [this] { m_Options.unlabelled.reset(); })
      .Default("0");
    table.Add("count", m_Options.count, "How many boxes to suggest").Range(1, 1000);
    table.Add("size", m_Options.size, "A box's side in pixels").Range(16, 2048);
    table.Add("max-voxels", m_Options.mostVoxels, "Of a larger image, look at evenly spread parts only").Range(1, 1e15);
    AddRegionOption(table, m_Region);
    AddInputOptions(table, m_Input);
    AddPredictionOptions(table, m_Options.prediction);
  }

private:
  struct Place : Suggestion
  {
    std::string name;
  };

  std::vector<Place>
  FindPlaces(JobContext & context, const Predictor & model, InputImages & images) const
  {
    const PairedImages * paired = m_Labels.empty() ? nullptr : &images.Pair(m_Labels);
    const Progress       progress = context.Stage("Predicting");
    LabelRules           rules;
    rules.unlabelled = m_Options.unlabelled;
    rules.noneUnlabelled = !m_Options.unlabelled;
    SuggestionOptions options = m_Options;
    options.mostVoxels /= static_cast<Index>(images.Count());
    std::vector<Place> places;
    for (std::size_t i = 0; i < images.Count(); ++i)
    {
      PredictionInput input{ images.Open(i), nullptr, nullptr };
      input.mask = images.OpenMask(i, input.Info());
      const auto labels =
        paired ? LabelSet({ { paired->Stored(i, rules) } }, rules, context.notes).Open(0, input.Info()) : nullptr;
      if (labels)
      {
        RequireCovers(labels->Shape(), input.Info().shape);
      }
      const Budget budget =
        context.budget.Holding(model.WorkingBytes() + input.WorkingBytes() + (labels ? labels->WorkingBytes() : 0));
      options.region = ParseRegion(m_Region, input.Info().shape.size);
      for (const Suggestion & each : SuggestPlaces(
             model, input, labels.get(), options, budget, StepOf(progress, i, images.Count()), context.notes))
      {
        places.push_back({ each, input.Info().shape.name });
      }
    }
    return places;
  }

  void
  Work(JobContext & context) override
  {
    m_Input.labels = m_Labels;
    const auto    model = context.storage.LoadModel(m_Model);
    InputImages & images = context.storage.OpenImages(m_Input);
    if (const char * reason = model->WhyStacksMatter())
    {
      images.RequireStatedMode(reason);
    }
    std::vector<Place> places = FindPlaces(context, *model, images);
    std::stable_sort(places.begin(), places.end(), [](auto & a, auto & b) { return a.worth > b.worth; });
    places.resize(std::min<std::size_t>(places.size(), m_Options.count));

    context.result["boxes"] = Json::array();
    context.summary = places.empty() ? "The model is sure of all that is not labelled." : "";
    for (const Place & place : places)
    {
      const auto & [lo, hi] = place.box;
      const std::string region = Text(lo[0], ':', hi[0], ',', lo[1], ':', hi[1], ',', lo[2], ':', hi[2]);
      context.result["boxes"].push_back({ { "image", place.name },
                                          { "region", region },
                                          { "x", { lo[0], hi[0] } },
                                          { "y", { lo[1], hi[1] } },
                                          { "z", { lo[2], hi[2] } },
                                          { "uncertainty", place.uncertainty } });
      context.summary += Text(context.summary.empty() ? "" : "\n",
                              region,
                              "\tuncertainty ",
                              std::fixed,
                              std::setprecision(2),
                              place.uncertainty,
                              images.Count() > 1 ? '\t' + place.name : "");
    }
  }

  std::filesystem::path m_Model;
  InputOptions          m_Input;
  std::filesystem::path m_Labels;
  std::string           m_Region;
  SuggestionOptions     m_Options;
};
} // namespace

std::unique_ptr<Job>
MakeSuggestJob()
{
  return std::make_unique<SuggestJob>();
}
} // namespace stackseg
