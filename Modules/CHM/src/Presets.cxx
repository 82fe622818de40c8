#include "Presets.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index Million = 1000000;

Design
Fast(bool volume)
{
  Design design;
  // Rays at full resolution would add half to the time, and nothing to the accuracy.
  design.firstImage = { "pixel, differential:1.2", "differential:1.2, rays:3" };
  design.topDownImage = design.fineContext = { "pixel, differential:1.2", "differential:1.2" };
  design.coarseImage = { "pixel, differential:1.2, rays:5", "differential:1.2" };
  design.coarseContext = { "pixel, differential:1, rays:3" };
  if (volume) // Smaller, since a halo costs its cube.
  {
    design.SetImage({ "stencil:1, differential:0.8, differential:1.6, rays:4", "differential:0.8" });
    design.fineContext = { "stencil:1, differential:1.2, rays:3" };
    design.coarseContext = { "pixel, differential:0.8" };
  }
  design.network.groups = design.network.groupSize = 4;
  design.network.learningRate = 0.015;
  design.network.weightDecay = 0.005;
  design.pixels = 24 * Million;
  design.samples = Million;
  design.samplesSeen = 6 * Million;
  return design;
}

Design
Accurate(bool volume)
{
  Design design = Fast(volume);
  if (!volume)
  {
    design.SetImage(
      { "stencil:1, differential:1, differential:2, structure:1.5, rays:4, rays:8", "differential:2, structure:1.5" });
    design.fineContext = { "pixel, differential:1, differential:2, rays:4, rays:9", "differential:2" };
  }
  design.stages = 3;
  design.network.groups = 8;
  design.network.groupSize = 6;
  design.pixels = 40 * Million;
  design.samples = 3 * Million;
  design.samplesSeen = 20 * Million;
  return design;
}

Design
Paper()
{
  Design design;
  design.SetImage({ "patch:10, haar, hog, sift, gabor, canny, radon" });
  design.fineContext = design.coarseContext = { "stencil:7" };
  design.upsampleContext = true;
  design.stages = 3;
  design.levels = 5;
  design.network.groups = design.network.groupSize = 24;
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
  if (!volume)
  {
    design.SetImage({ "differential:1.5, differential:3, structure:1.5, structure:3, rays:6",
                      "differential:3, structure:3, rays:6",
                      "differential:3, structure:3" });
    design.fineContext = { "differential:2, differential:4, rays:6, rays:12", "differential:4" };
  }
  design.maxPooling = false;
  design.levels = 1;
  design.network.learningRate = 0.01;
  design.network.weightDecay = 0.1;
}

/** Where up differs from down, so does what lies above and below a pixel. Stencils and HOG see that, and isotropic
 * features don't. The layout of the whole scene counts too, which takes another level. */
void
AdaptToUpright(Design & design)
{
  design.SetImage({ "stencil:1, differential:1.2, hog", "stencil:2, differential:1.2, hog" });
  design.maxPooling = false;
  design.coarseContext = { "stencil:3, differential:1" };
  ++design.levels;
}

/** Enough for context to span the objects, as long as the coarsest level has something to look at. */
int
LevelsFor(const LabelSurvey & survey, int extra)
{
  const bool volume = survey.dimensions == Dimensions::Three;
  Index      longestSide = 0;
  for (const ImageShape & shape : survey.shapes)
  {
    longestSide = std::max({ longestSide, shape.size[0], shape.size[1] });
  }
  const auto spanning = static_cast<int>(std::log2(1.25 * survey.objectWidth));
  const auto fitting = static_cast<int>(std::log2(std::max<Index>(longestSide / 4, 2)));
  return std::min((volume ? std::clamp(spanning, 2, 4) : std::clamp(spanning, 3, 5)) + extra, fitting);
}
} // namespace

Design
DesignFor(Preset preset, Symmetry symmetry, const LabelSurvey & survey)
{
  const bool volume = survey.dimensions == Dimensions::Three;
  Design     design = preset == Preset::Paper ? Paper() : preset == Preset::Accurate ? Accurate(volume) : Fast(volume);
  if (preset != Preset::Paper)
  {
    design.levels = LevelsFor(survey, preset == Preset::Accurate && !volume ? 1 : 0);
    if (survey.strokes)
    {
      AdaptToStrokes(design, volume);
    }
    else if (symmetry != Symmetry::All && !volume)
    {
      AdaptToUpright(design);
    }
    if (survey.classes.Count() > 2) // The work goes as the square of the classes.
    {
      design.samples = design.samples * 3 / 5;
      design.samplesSeen = design.samplesSeen * 2 / 3;
    }
    // The fewer the labels, the more copies and noise it takes to keep a network from learning them by heart.
    const double scarcity = std::clamp(std::log10(1e6 / survey.labelledPixels) / 2, 0.0, 1.0);
    design.copies = (preset == Preset::Accurate ? 4 : 1) + static_cast<int>(9 * scarcity);
    design.network.inputNoise = (survey.strokes ? 0.6 : 0.1) * scarcity;
  }
  if (survey.dimensions == Dimensions::Sections) // Sections are far apart, so only their coarse layout carries over.
  {
    design.fineContext.resize(std::max<std::size_t>(design.fineContext.size(), 2));
    design.fineContext[1] += ", neighbours:2";
    for (Reading * image : { &design.firstImage, &design.topDownImage, &design.coarseImage })
    {
      image->front() += ", neighbours:1";
    }
  }
  design.samplesSeen = std::min(design.samplesSeen, survey.labelledPixels * (survey.strokes ? 400 : 100));
  return design;
}
} // namespace stackseg
