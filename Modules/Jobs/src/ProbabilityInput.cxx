// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ProbabilityInput.h"

#include "stackseg/Cascade.h"
#include "stackseg/Predictor.h"
#include "stackseg/Probabilities.h"

namespace stackseg
{
void
ProbabilityInput::AddOptions(OptionTable & table, const std::string & what)
{
  table.Add("foreground", foreground, Text("The class of the ", what, ", if the probability has several channels"));
  AddClassesOption(table, channelValues);
  table.AddPath("model",
                OptionType::InputModel,
                model,
                "The model that made the probability, if that doesn't record what it learnt");
  AddInputOptions(table, input);
}

InputImages &
ProbabilityInput::Open(const JobContext & context)
{
  if (!model.empty())
  {
    const auto cascade = context.storage.LoadModel(model)->AsCascade();
    if (!cascade)
    {
      throw Error(model.string(), " holds clusters, and knows of no objects. Leave out ", Option("model"), ".");
    }
    m_OfModel = cascade->objects;
    m_ModelChannels = cascade->classes.values;
  }
  return context.storage.OpenImages(input);
}

void
ProbabilityInput::Describe(const ImageInfo & info, RegionOptions & options) const
{
  options.trained = model.empty() ? TrainedObjects::FromJson(info.objects) : m_OfModel;
  options.channel = 0;
  if (options.trained && options.trained->hasBorders && !foreground)
  {
    return;
  }
  if (options.trained && options.trained->hasBorders)
  {
    options.trained.reset(); // The user wants one of its parts alone.
  }
  const auto & recorded = info.channelValues.empty() ? m_ModelChannels : info.channelValues;
  options.channel = ForegroundChannel(info.shape, foreground, channelValues.empty() ? recorded : channelValues);
}

void
WriteIds(const ObjectMap & objects,
         const ImageInfo & info,
         OutputImages &    output,
         std::size_t       i,
         const Budget &    budget,
         const Progress &  progress)
{
  output.Begin(i, info);
  budget.Holding(objects.Bytes() + output.WorkingBytes()).Left();
  const std::vector<Box> bands = objects.ids.Bands();
  const PixelBuffer      whole = output.InPlace();
  if (whole.data != nullptr)
  {
    ParallelFor(static_cast<Index>(bands.size()), budget.allowed.threads, [&](Index band, int) {
      objects.ids.Paint({ whole.At(0, bands[band].lo[1], bands[band].lo[2]), whole.type, 1, bands[band] });
    });
    progress(1);
    return;
  }
  PixelStore store;
  for (std::size_t band = 0; band < bands.size(); ++band)
  {
    const PixelBuffer pixels = store.Shape(info.shape.type, 1, bands[band]);
    objects.ids.Paint(pixels);
    output.Write(pixels);
    StepOf(progress, band, bands.size())(1);
  }
}
} // namespace stackseg
