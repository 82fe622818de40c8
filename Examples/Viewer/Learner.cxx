// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Learner.h"

#include "stackseg/Job.h"
#include "stackseg/MemoryStorage.h"
#include "stackseg/Segmenter.h"

namespace stackseg::view
{
namespace
{
/** Some sections of a stack, as a stack of their own. Training on the painted ones costs the same in any image. */
class ChosenSections : public PixelSource
{
public:
  ChosenSections(std::shared_ptr<PixelSource> whole, std::vector<Index> sections)
    : m_Whole(std::move(whole))
    , m_Sections(std::move(sections))
    , m_Shape(m_Whole->Shape())
  {
    m_Shape.size[2] = static_cast<Index>(m_Sections.size());
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const PixelBuffer pixels = m_Store.Shape(m_Shape.type, m_Shape.channels, box);
    for (Index z = box.lo[2]; z < box.hi[2]; ++z)
    {
      PixelBuffer section = m_Whole->Fetch(box.Section(m_Sections[z]));
      section.box = RelativeTo(section.box, { 0, 0, m_Sections[z] - z });
      CopyPixels(section, pixels, box.Section(z));
    }
    return pixels;
  }

private:
  std::shared_ptr<PixelSource> m_Whole;
  std::vector<Index>           m_Sections;
  ImageShape                   m_Shape;
  PixelStore                   m_Store;
};

/** The painted sections as one stack or, for a model with depth, as runs with `context` sections on either side. */
std::vector<std::vector<Index>>
SectionsToLearnFrom(const Tiles & tiles, Index context, Index depth)
{
  std::vector<std::vector<Index>> stacks;
  for (auto tile = tiles.begin(); tile != tiles.end(); tile = tiles.lower_bound({ tile->first[0] + 1, 0, 0 }))
  {
    const Index painted = tile->first[0];
    if (stacks.empty() || (context > 0 && painted - context > stacks.back().back() + 1))
    {
      stacks.emplace_back();
    }
    const Index first = std::max(painted - context, stacks.back().empty() ? 0 : stacks.back().back() + 1);
    for (Index z = first; z < std::min(painted + context + 1, depth); ++z)
    {
      stacks.back().push_back(z);
    }
  }
  return stacks;
}

MemoryImage
Chosen(const std::shared_ptr<PixelSource> & whole, const std::vector<Index> & sections)
{
  MemoryImage image;
  image.open = [whole, sections] { return std::make_shared<ChosenSections>(whole, sections); };
  image.info.shape = image.open()->Shape();
  return image;
}
} // namespace

Model
Learn(const Scene &                scene,
      const Tiles &                tiles,
      const std::vector<Segment> & brushes,
      const Model &                start,
      bool                         quickly,
      const Progress &             progress)
{
  if (tiles.empty())
  {
    throw Error("Paint two or more classes first: press 1 and drag over one, then 2 and drag over another.");
  }
  const ImageShape &                 shape = scene.Info().shape;
  const std::shared_ptr<PixelSource> image = scene.Inputs().OpenImage(0);
  const auto                         strokes = std::make_shared<TileSource>(tiles, shape);
  MemoryStorage                      storage;
  for (const auto & sections : SectionsToLearnFrom(tiles, start ? Halo(*start)[2] : 0, shape.size[2]))
  {
    storage.images["the image"].push_back(Chosen(image, sections));
    storage.images["the strokes"].emplace_back(Chosen(strokes, sections)).info.segments = brushes;
  }

  const auto    job = MakeJob("train");
  OptionTable & options = job->Options();
  options.Set("image", "the image");
  options.Set("labels", "the strokes");
  options.Set("model", "the model");
  options.Set("unlabelled", "0");
  options.Set("as-stored");
  if (start)
  {
    storage.models["the first model"] = Predictor::Of(start);
    options.Set("from", "the first model");
  }
  else
  {
    options.Set("dimensions", "2");
  }
  if (quickly)
  {
    options.Set("preset", "fast");
  }
  JobHost host;
  host.note = [&scene](const Note & note) { scene.Notes().Add(note); };
  host.progress = [&progress](const JobProgress & done) { progress(done.ofJob); };
  job->Run(storage, host);
  return std::make_shared<Cascade>(Cascade::Decode(storage.files.at("the model"), "the model"));
}
} // namespace stackseg::view
