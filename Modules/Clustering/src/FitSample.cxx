#include "FitSample.h"

#include "GrainReader.h"
#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index SampleBytes = 48 * MiB;
constexpr Index MostSampleGrains = Index{ 1 } << 17;
constexpr Index FewSuperpixels = 200;

/** An image, cut into the blocks that a sample picks from. */
struct Candidates
{
  Box               grains;
  Vec3              blockSize; // In grains.
  std::vector<bool> occupied;  // In storage order; all of them without a mask.

  Box
  Blocks() const
  {
    return Coarsen(grains, blockSize);
  }

  Box
  Block(const Vec3 & site) const
  {
    return Intersect(Refine({ site, { site[0] + 1, site[1] + 1, site[2] + 1 } }, blockSize), grains);
  }
};

/** Blocks are wide enough for the spatial term, and small enough for dozens to spread over the image. They
 *  hold at least two sections, which shows how much sections differ. */
Vec3
BlockSize(const SuperpixelGrid & grid)
{
  Vec3 size{ 1, 1, 2 };
  for (int axis = 0; axis < grid.dimensions; ++axis)
  {
    size[axis] = grid.side[axis] * (grid.dimensions == 3 ? 6 : grid.side[axis] == 1 ? 24 : 16);
  }
  return size;
}

Candidates
FindCandidates(const ClusterInput & input, const SuperpixelGrid & grid)
{
  const Box  image = Box::OfSize(input.Shape().size);
  Candidates found{ Coarsen(image, grid.grain), BlockSize(grid), {} };
  const Vec3 blocks = found.Blocks().hi;
  const Vec3 voxels = Refine(Box::OfSize(found.blockSize), grid.grain).hi;
  found.occupied.assign(found.Blocks().Count(), input.mask == nullptr);
  std::vector<float> row(image.hi[0]);
  for (const Box & band : SplitInStorageOrder(input.mask ? image : Box(), MiB / 4))
  {
    const PixelBuffer mask = input.mask->Fetch(band);
    ForEachRow(band, [&](Index y, Index z) {
      ReadRow(mask, { 0, y, z }, image.hi[0], 0, row.data());
      for (Index x = 0; x < blocks[0]; ++x)
      {
        if (std::any_of(row.begin() + x * voxels[0],
                        row.begin() + std::min((x + 1) * voxels[0], image.hi[0]),
                        [](float value) { return value != 0; }))
        {
          found.occupied[(z / voxels[2] * blocks[1] + y / voxels[1]) * blocks[0] + x] = true;
        }
      }
    });
  }
  return found;
}

/** Calls visit(image, grains) for each block that holds anything. */
template <typename TVisit>
void
ForEachOccupied(const std::vector<Candidates> & images, const TVisit & visit)
{
  for (std::size_t image = 0; image < images.size(); ++image)
  {
    auto occupied = images[image].occupied.begin();
    ForEachSite(images[image].Blocks(), [&](const Vec3 & site) {
      if (*occupied++)
      {
        visit(image, images[image].Block(site));
      }
    });
  }
}

/** For each image, its share of about `grains` grains: one block at random from each of as many even runs of blocks. */
std::vector<std::vector<Box>>
PickBlocks(const std::vector<Candidates> & images, Index grains)
{
  Index count = 0;
  Index available = 0;
  ForEachOccupied(images, [&](std::size_t, const Box & block) {
    ++count;
    available += block.Count();
  });
  const double share = std::min(static_cast<double>(grains) / static_cast<double>(std::max<Index>(available, 1)), 1.0);
  const Index  wanted = std::max<Index>(static_cast<Index>(share * static_cast<double>(count)), 1);
  Random       random(0);
  const auto   pickInRun = [&](Index run) {
    return run * count / wanted + random.Below((run + 1) * count / wanted - run * count / wanted);
  };

  std::vector<std::vector<Box>> picked(images.size());
  Index                         seen = 0;
  Index                         run = 0;
  Index                         next = pickInRun(run);
  ForEachOccupied(images, [&](std::size_t image, const Box & block) {
    if (seen++ == next)
    {
      picked[image].push_back(block);
      next = pickInRun(++run);
    }
  });
  return picked;
}

SuperpixelGrid
ChooseSuperpixels(const ClusterSettings & settings, const FeatureGrid & grid, const std::vector<Vec3> & sizes)
{
  if (settings.superpixelSize > 0)
  {
    return SuperpixelGrid::OfSize(settings.superpixelSize, grid);
  }
  for (int root = grid.dimensions == 3 ? 3 : 4;; --root)
  {
    const SuperpixelGrid superpixels = SuperpixelGrid::OfSize(root * root, grid);
    Index                count = 0;
    for (const Vec3 & size : sizes)
    {
      count += Coarsen(Box::OfSize(size), superpixels.Cell()).Count();
    }
    if (count >= FewSuperpixels || root == 1)
    {
      return superpixels;
    }
  }
}
} // namespace

void
DescribeImages(std::size_t images, const OpenClusterInput & open, const ClusterSettings & settings, ClusterFit & fit)
{
  ClusterModel &                     model = fit.model;
  std::vector<Vec3>                  sizes;
  std::vector<std::array<double, 2>> moments; // Of each channel, summed over the images.
  for (std::size_t i = 0; i < images; ++i)
  {
    const ClusterInput input = open(i);
    input.Validate();
    const ImageShape & shape = input.Shape();
    if (i == 0)
    {
      model.grid = TextureGridFor(shape, settings.dimensions);
      model.features = input.image ? settings.features : std::vector<FeatureSpec>();
      model.intensity.resize(model.features.empty() ? 0 : shape.channels);
      model.givenFeatures = input.features ? input.features->Shape().channels : 0;
      model.pixelType = NameOf(shape.type);
      model.pixelSize = shape.voxelSize[0];
      moments.resize(model.intensity.size());
      if (const int components = model.Stack().Components() + model.givenFeatures;
          components < 1 || components > MaxComponents)
      {
        throw Error(shape.name,
                    Text(" would have ", components, " feature components, but from 1 to ", MaxComponents),
                    " can be clustered. Name other ",
                    Option("features"),
                    ", or give its channels as they are with ",
                    Option("feature-image"),
                    ".");
      }
    }
    model.RequireSuits(input);
    RequireVoxelSize(shape,
                     model.VoxelSize(),
                     model.grid.dimensions,
                     Message("Resample it, correct it with ", Option("spacing"), ", or make a fit of its own."));
    sizes.push_back(shape.size);
    const IntensityStatistics own =
      moments.empty() ? IntensityStatistics() : MeasureIntensity(*input.image, input.mask.get(), 0, shape.size[2]);
    if (!own.padding.empty() && !input.mask && fit.report.notes.empty())
    {
      // It may as well be a flat class, so it is not left out unasked.
      fit.report.notes.push_back({ Message(shape.name,
                                           " has a constant border of value ",
                                           own.padding[0],
                                           ", which will take up clusters. If it is padding, leave it out with ",
                                           Option("mask"),
                                           "."),
                                   true });
    }
    for (std::size_t k = 0; k < moments.size(); ++k)
    {
      // Welford's update of the mean and of the squared deviations, within and between images.
      const double deviation = own.channels[k].mean - moments[k][0];
      moments[k][0] += deviation / static_cast<double>(i + 1);
      moments[k][1] += deviation * (own.channels[k].mean - moments[k][0]) + std::pow(own.channels[k].spread, 2);
      model.intensity[k] = { static_cast<float>(moments[k][0]),
                             static_cast<float>(std::sqrt(moments[k][1] / static_cast<double>(i + 1))) };
    }
  }
  model.superpixels = ChooseSuperpixels(settings, model.grid, sizes);
}

FitSample
ReadSample(std::size_t              images,
           const OpenClusterInput & open,
           const ClusterSettings &  settings,
           const ClusterModel &     model,
           int                      axes,
           const ClusterResources & resources,
           const Progress &         progress)
{
  std::vector<Candidates> candidates;
  Index                   allGrains = 0;
  Index                   readerBytes = 0;
  int                     components = 0;
  for (std::size_t i = 0; i < images; ++i)
  {
    const ClusterInput input = open(i);
    const GrainReader  reader(model, input, resources);
    candidates.push_back(FindCandidates(input, model.superpixels));
    allGrains += reader.Grains().Count();
    readerBytes = std::max(readerBytes, reader.LeastBytes());
    components = reader.Components();
  }

  // A grain has its features, their projection before and after smoothing, and an owner. A point has its features,
  // their differences or a selection, a partition, and what each thread works on.
  const Index clusters = settings.clusters > 0 ? settings.clusters : settings.mostClusters;
  const Index grainBytes = 4 * (components + 2 * axes + 5);
  const Index pointBytes = 4 * (2 * components + 2 * axes + 3 * clusters + 8);
  const Index threadBytes = 4 * CMeansRowsPerCluster * (clusters + 1);
  const Index side = Box::OfSize(model.superpixels.side).Count();
  const Index limit = settings.sampleSize > 0
                        ? settings.sampleSize * side
                        : std::min(SampleBytes / (grainBytes + (pointBytes + threadBytes) / side), MostSampleGrains);

  FitSample sample;
  sample.whole = allGrains <= limit;
  std::vector<std::vector<Box>> picked = PickBlocks(candidates, limit);
  Index                         grains = 0;
  Index                         points = 0;
  for (std::size_t i = 0; i < images; ++i)
  {
    picked[i] = sample.whole ? std::vector{ candidates[i].grains } : picked[i];
    for (const Box & block : picked[i])
    {
      grains += block.Count() + 2 * MaxLanes;
      points += Grow(Coarsen(block, model.superpixels.side), model.Graph().radius).Count() + 2 * MaxLanes;
    }
  }
  const Index heldBytes = grains * grainBytes + points * pointBytes + 32 * Index{ components } * components;
  resources.Require(heldBytes + std::max(points * threadBytes, readerBytes));
  sample.threads = static_cast<int>(
    std::clamp<Index>((resources.memory - heldBytes) / std::max<Index>(points * threadBytes, 1), 1, resources.threads));

  ClusterResources forReader = resources;
  forReader.memory = std::min(resources.memory, 4 * (resources.memory - grains * 4 * (components + 1)));
  Index done = 0;
  for (std::size_t i = 0; i < images; ++i)
  {
    if (picked[i].empty())
    {
      continue;
    }
    GrainReader reader(model, open(i), forReader);
    for (const Box & block : picked[i])
    {
      sample.blocks.emplace_back(block, components);
      const double from = static_cast<double>(done) / static_cast<double>(grains);
      done += block.Count();
      reader.Read(block,
                  nullptr,
                  sample.blocks.back(),
                  PartOf(progress, from, static_cast<double>(done) / static_cast<double>(grains)));
    }
  }
  return sample;
}
} // namespace stackseg
