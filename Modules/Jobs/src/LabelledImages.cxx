// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LabelledImages.h"

#include "stackseg/LabelViews.h"
#include "stackseg/Quantities.h"

namespace stackseg
{
namespace
{
struct GivenImage
{
  const InputImages * images;
  std::size_t         number;
  std::size_t         option; // Which of TrainingInputs::images it is, or is in.
};

/** Each image, with its labels as they are stored. */
void
Gather(const TrainingInputs &                   inputs,
       const TrainingOptions &                  training,
       const JobContext &                       context,
       std::vector<GivenImage> &                found,
       std::vector<std::vector<StoredLabels>> & stored)
{
  const std::size_t each = inputs.labels.size() / inputs.images.size();
  for (std::size_t given = 0; given < inputs.images.size(); ++given)
  {
    InputOptions options = inputs.options;
    options.image = inputs.images[given];
    options.labels = inputs.labels[given * each];
    options.mask = inputs.masks.empty() ? std::filesystem::path() : inputs.masks[given];
    InputImages &    images = context.storage.OpenImages(options);
    const Dimensions unstated = options.read.voxelSize[2] > 0 ? Dimensions::Three : Dimensions::Two;
    if (training.dimensions.value_or(unstated) != Dimensions::Two)
    {
      images.RequireStatedMode("a model with depth looks at neighbouring sections");
    }
    const std::size_t first = found.size();
    for (std::size_t i = 0; i < images.Count(); ++i)
    {
      found.push_back({ &images, i, given });
    }
    stored.resize(found.size());
    for (std::size_t which = 0; which < each; ++which)
    {
      const PairedImages & labels = images.Pair(inputs.labels[given * each + which]);
      if (labels.Missing() > 0 && each == 1)
      {
        context.notes.Inform(
          labels.Missing(), " of the images in ", options.image.string(), " have no labels, and count as unlabelled.");
      }
      for (std::size_t i = 0; i < images.Count(); ++i)
      {
        stored[first + i].push_back(labels.Stored(i, training.labels));
      }
    }
  }
}

bool
IsShownFlipped(const ImageInfo & info)
{
  return info.format.find("MRC") != std::string::npos || info.conventions.orientation != 1;
}

/** Labels that count only in these regions, if there are any. Labels of one region's size are put there. */
TrainingPair::Opener
WithinRegions(const TrainingPair::Opener &     open,
              const ImageShape &               labels,
              const ImageShape &               image,
              const std::vector<std::string> & regions)
{
  std::vector<Box> boxes(regions.size());
  std::transform(regions.begin(), regions.end(), boxes.begin(), [&image](const std::string & region) {
    return ParseRegion(region, image.size);
  });
  if (labels.size != image.size && boxes.size() == 1 && boxes[0].Size() == labels.size)
  {
    return [open, corner = boxes[0].lo, size = image.size] { return LabelsPlacedAt(open(), corner, size); };
  }
  if (labels.size[0] == image.size[0] && labels.size[1] == image.size[1] && labels.size[2] < image.size[2])
  {
    const Index count = labels.size[2];
    throw Error(Text(labels.name, " is ", Describe(labels.size), " but ", image.name, " is ", Describe(image.size)),
                count == 1 ? ". Say which section it is for with " : ". Say which sections it is for with ",
                Option("labelled", count == 1 ? "z=N" : Text("z=N:N+", count)),
                ", counting from 0.");
  }
  RequireCovers(labels, image);
  return boxes.empty() ? open : [open, boxes] { return LabelsWithin(open(), boxes); };
}
} // namespace

LabelledImages::LabelledImages(const TrainingInputs & inputs, TrainingOptions & training, const JobContext & context)
{
  if (inputs.labels.size() % inputs.images.size() != 0 ||
      (!inputs.masks.empty() && inputs.masks.size() != inputs.images.size()))
  {
    throw UsageError(Message("give one ",
                             Option("labels"),
                             " for each ",
                             Option("image"),
                             ", in the same order, or for each a mask of every class; "),
                     Message("and one ", Option("mask"), " for each or none at all."));
  }
  std::vector<GivenImage>                found;
  std::vector<std::vector<StoredLabels>> stored;
  Gather(inputs, training, context, found, stored);
  const auto set = std::make_shared<const LabelSet>(std::move(stored), training.labels, context.notes);
  set->RequireClasses();
  training.labels = set->Rules();

  std::map<std::string, std::size_t> firstOfName;
  for (std::size_t i = 0; i < found.size(); ++i)
  {
    const GivenImage given = found[i];
    const auto       image = given.images->Open(given.number);
    const ImageInfo  info = image->Info();
    const auto       labels = set->Open(i, info);
    if (!labels)
    {
      continue;
    }
    const bool                 ownRegion = inputs.images.size() > 1 && inputs.regions.size() == inputs.images.size();
    const TrainingPair::Opener open =
      WithinRegions([set, i, info] { return set->Open(i, info); },
                    labels->Shape(),
                    info.shape,
                    ownRegion ? std::vector{ inputs.regions[given.option] } : inputs.regions);
    flipIsLikely = flipIsLikely || IsShownFlipped(info) != IsShownFlipped(labels->Info());
    const std::size_t first = firstOfName.emplace(info.shape.name, i).first->second;
    if (found[first].images != given.images && inputs.masks.empty() && inputs.regions.empty())
    {
      RequireAgreement(*set->Open(first, info), *labels, training.labels, info.shape.name);
    }
    const auto mask = given.images->OpenMask(given.number, info);
    readerBytes =
      std::max(readerBytes, image->WorkingBytes() + labels->WorkingBytes() + (mask ? mask->WorkingBytes() : 0));
    segments.insert(segments.end(), labels->Info().segments.begin(), labels->Info().segments.end());
    pairs.push_back({ [given] { return given.images->Open(given.number); },
                      open,
                      [given, info] { return given.images->OpenMask(given.number, info); } });
  }
}
} // namespace stackseg
