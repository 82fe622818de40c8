// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Presets.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index Million = 1000000;

Role
WideInVolume()
{
  return { { "stencil:1, differential:0.8, differential:1.6, rays:4", "differential:0.8" },
           { "pixel, differential:0.8" } };
}

/** Most of the time goes to full resolution, and most of the accuracy comes from the levels above it. */
Design
Fast(bool volume)
{
  Design design;
  if (volume) // Smaller, since a halo costs its cube.
  {
    design.SetRoles(WideInVolume());
    design.first.image = design.topDown.image = { "stencil:1, differential:0.8", "differential:0.8" };
    design.fineContext = { "stencil:1, differential:1.2" };
  }
  else
  {
    design.first.image = { "pixel, differential:1.2", "differential:1.2, rays:3" };
    design.bottomUp = { { "pixel, differential:1.2, rays:5", "differential:1.2" },
                        { "pixel, differential:1, rays:3" } };
    design.topDown = { { "pixel, differential:1.2", "differential:1.2" }, { "pixel, differential:1" }, 3, 4 };
    design.fineContext = { "pixel, differential:1.2", "differential:1.2" };
  }
  design.network.learningRate = 0.015;
  design.network.weightDecay = 0.005;
  design.pixels = 24 * Million;
  design.samples = Million;
  design.samplesSeen = 6 * Million;
  return design;
}

Design
Paper()
{
  Design design;
  design.fineContext = { "stencil:7" };
  design.SetRoles({ { "patch:10, haar, hog, sift, gabor, canny, radon" }, design.fineContext, 24, 24 });
  design.upsampleContext = true;
  design.stages = 3;
  design.levels = 5;
  design.network.loss = Loss::Quadratic;
  design.network.dropout = true;
  design.network.learningRate = 0.004;
  design.pixels = 16 * Million;
  design.samples = 600000;
  design.samplesSeen = 2 * Million;
  return design;
}

/** Strokes say nothing of an object's outline, so coarse classifiers have nothing true to learn, and later ones would
 *  trust them. Every classifier stays at full resolution, and gets its reach from wide features instead. */
void
AdaptToStrokes(Design & design, bool volume)
{
  design.SetRoles(design.bottomUp);
  if (volume)
  {
    design.fineContext = { "stencil:1, differential:1.2, rays:3" };
  }
  else
  {
    design.first.image = design.bottomUp.image =
      design.topDown.image = { "differential:1.5, differential:3, structure:1.5, structure:3, rays:6",
                               "differential:3, structure:3, rays:6",
                               "differential:3, structure:3" };
    design.fineContext = { "differential:2, differential:4, rays:6, rays:12", "differential:4" };
  }
  design.maxPooling = false;
  design.levels = 1;
  design.network.learningRate = 0.01;
  design.network.weightDecay = 0.1;
}

/** Enough for context to span the objects, as long as the coarsest level has something to look at. */
int
LevelsFor(const LabelSurvey & survey)
{
  const bool volume = survey.dimensions == Dimensions::Three;
  Index      longestSide = 0;
  for (const ImageShape & shape : survey.shapes)
  {
    longestSide = std::max({ longestSide, shape.size[0], shape.size[1] });
  }
  const auto spanning = static_cast<int>(std::log2(1.25 * survey.objectWidth));
  const auto fitting = static_cast<int>(std::log2(std::max<Index>(longestSide / 4, 2)));
  return std::min(volume ? std::clamp(spanning, 2, 4) : std::clamp(spanning, 3, 5), fitting);
}
} // namespace

Design
DesignFor(Preset preset, const LabelSurvey & survey)
{
  const bool volume = survey.dimensions == Dimensions::Three;
  Design     design = preset == Preset::Paper ? Paper() : Fast(volume);
  if (preset != Preset::Paper)
  {
    design.levels = LevelsFor(survey);
    if (survey.strokes)
    {
      AdaptToStrokes(design, volume);
    }
    if (survey.classes.Count() > 2) // The work goes as the square of the classes.
    {
      design.samples = design.samples * 3 / 5;
      design.samplesSeen = design.samplesSeen * 2 / 3;
    }
    if (survey.classes.Count() > MostClassesWithContext)
    {
      design.stages = 0;
    }
    // The fewer the labels, the more copies and noise it takes to keep a network from learning them by heart.
    const double scarcity = std::clamp(std::log10(1e6 / survey.labelledPixels) / 2, 0.0, 1.0);
    design.copies = 1 + static_cast<int>(9 * scarcity);
    design.network.inputNoise = (survey.strokes ? 0.6 : 0.1) * scarcity;
  }
  if (survey.dimensions == Dimensions::Sections) // Sections are far apart, so only their coarse layout carries over.
  {
    design.fineContext.resize(std::max<std::size_t>(design.fineContext.size(), 2));
    design.fineContext[1] += ", neighbours:2";
    for (Role * role : design.Roles())
    {
      role->image[0] += ", neighbours:1";
    }
  }
  design.samplesSeen = std::min(design.samplesSeen, survey.labelledPixels * (survey.strokes ? 400 : 100));
  return design;
}
} // namespace stackseg
