// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "PredictionSet.h"

namespace stackseg
{
namespace
{
/** Without an image, the features take its place. */
InputOptions
LeadingInput(const PredictionPaths & paths)
{
  InputOptions input = paths.input;
  input.image = input.image.empty() ? paths.featureImage : input.image;
  return input;
}
} // namespace

bool
PredictionPaths::HasOutput() const
{
  return std::any_of(outputs.begin(), outputs.end(), [](const auto & output) { return !output.second.empty(); });
}

void
AddClusterOutputOptions(OptionTable & table, PredictionPaths & paths)
{
  const auto add = [&](const char * name, OptionType type, const char * help) {
    table.AddPath(name, type, paths.outputs[name], help);
  };
  add("membership", OptionType::OutputImage, "Write memberships, a channel for each cluster");
  add("typicality", OptionType::OutputImage, "Write typicalities; outliers are low in all channels");
  add("product", OptionType::OutputImage, "Write membership times typicality");
  add("superpixels", OptionType::OutputImage, "Write each pixel's superpixel number");
}

PredictionSet::PredictionSet(const JobContext & context, const PredictionPaths & paths, const char * whyStacksMatter)
  : m_Context(context)
  , m_HasImage(!paths.input.image.empty())
  , m_Images(context.storage.OpenImages(LeadingInput(paths)))
{
  if (whyStacksMatter != nullptr)
  {
    m_Images.RequireStatedMode(whyStacksMatter);
  }
  if (m_HasImage && !paths.featureImage.empty())
  {
    m_Features = &m_Images.Pair(paths.featureImage);
  }
  for (const auto & [name, path] : paths.outputs)
  {
    if (OutputImages * output = context.ClaimImages(m_Images, path))
    {
      m_Outputs[name] = output;
    }
  }
}

PredictionInput
PredictionSet::Open(std::size_t i) const
{
  PredictionInput input;
  (m_HasImage ? input.image : input.features) = m_Images.Open(i);
  input.mask = m_Images.OpenMask(i, input.Info());
  if (m_Features != nullptr)
  {
    input.features = m_Features->Open(i, input.Info(), Content::Image);
  }
  return input;
}

void
PredictionSet::Write(std::size_t             i,
                     const PredictionInput & input,
                     const Predictor &       model,
                     Prediction &            prediction,
                     const Box &             region,
                     ScalarType              mapType,
                     const Progress &        progress) const
{
  const ImageInfo               part = input.Info().Cut(region);
  Index                         heldBytes = model.WorkingBytes() + input.WorkingBytes();
  std::vector<PredictionTarget> targets;
  for (const auto & entry : m_Outputs)
  {
    OutputImages &  output = *entry.second;
    const ImageInfo info = model.DescribeOutput(entry.first, part, input.Info().shape.size, output.StoredType(mapType));
    output.Begin(i, info);
    heldBytes += output.WorkingBytes();
    PixelBuffer inPlace = output.InPlace();
    inPlace.box = region;
    targets.push_back({ entry.first, info.shape.type, inPlace, [&output, &region](PixelBuffer pixels) {
                         pixels.box = RelativeTo(pixels.box, region.lo);
                         output.Write(pixels);
                       } });
  }
  prediction.Run(region, targets, m_Context.budget.Holding(heldBytes), progress);
}
} // namespace stackseg
