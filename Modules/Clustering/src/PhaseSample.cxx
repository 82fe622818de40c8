// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "PhaseSample.h"

#include "Padding.h"
#include "SampleBlocks.h"
#include "stackseg/Memory.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Blocks side by side are fetched together up to this size, so that threads can share them. */
constexpr Index MostFetchBytes = 4 * MiB;

/** Small enough for over a hundred to spread over the image, which the shading's polynomial needs. */
Vec3
BlockSize(const FeatureGrid & grid)
{
  return grid.dimensions == 3 ? Vec3{ 32, 16, 16 } : Vec3{ 96, 96, 1 };
}

FeatureStack
Gaussians(const ClusterModel & model, const std::vector<double> & sigmas)
{
  std::vector<FeatureSpec> specs;
  std::transform(sigmas.begin(), sigmas.end(), std::back_inserter(specs), [](double sigma) {
    return FeatureSpec{ "gaussian", sigma };
  });
  return { specs, model.grid, model.intensity };
}

PhaseSample
SampleOfSize(Index count, int channels, const std::vector<double> & sigmas)
{
  PhaseSample sample;
  sample.gradients = Lattice(Box::OfSize({ count, 1, 1 }), channels);
  std::fill_n(sample.gradients.Weights(), count, 1.0F);
  for (const double sigma : sigmas)
  {
    sample.levels.push_back({ sigma, { { sample.gradients }, {} }, { sample.gradients, sample.gradients } });
  }
  return sample;
}

/** Calls visit(lattice) for each level's points and partners. */
template <typename TSample, typename TVisit>
void
ForEachLattice(TSample & sample, const TVisit & visit)
{
  for (auto & level : sample.levels)
  {
    visit(level.points.blocks[0]);
    visit(level.partners[0]);
    visit(level.partners[1]);
  }
}

/** One pixel at random from each run of `step` pixels, unless it is masked. */
PhaseSample
SampleBlock(const FeatureStack &        stack,
            const std::vector<double> & sigmas,
            const MaskedPixels &        pixels,
            const Box &                 block,
            double                      step,
            Arena &                     scratch)
{
  const Arena::Scope scope(scratch);
  const Plane        inside = scratch.TakePlane(block);
  const Vec3         size = block.Size();
  const auto         at = [](const Plane & plane, const Vec3 & p) { return *plane.At(p[0], p[1], p[2]); };
  pixels.ReadMask(block, inside);
  std::vector<Vec3> positions;
  Random            random(block.lo[2], block.lo[1] * pixels.shape->size[0] + block.lo[0]);
  const auto        count = std::clamp<Index>(std::llround(block.Count() / step), 1, block.Count());
  for (Index run = 0; run < count; ++run)
  {
    const Index first = run * block.Count() / count;
    const Index i = first + random.Below((run + 1) * block.Count() / count - first);
    const Vec3 p{ block.lo[0] + i % size[0], block.lo[1] + i / size[0] % size[1], block.lo[2] + i / size[0] / size[1] };
    if (at(inside, p) != 0)
    {
      positions.push_back(p);
    }
  }

  PhaseSample sample = SampleOfSize(static_cast<Index>(positions.size()), pixels.shape->channels, sigmas);
  const auto  moved = [&](Vec3 p, int axis, Index by) {
    const Vec3 own = p;
    p[axis] += by;
    return p[axis] >= block.lo[axis] && p[axis] < block.hi[axis] && at(inside, p) != 0 ? p : own;
  };
  stack.Compute(pixels, block, scratch, [&](int component, const Plane & values) {
    PhaseSample::Level & level = sample.levels[component % sigmas.size()];
    const int            channel = component / static_cast<int>(sigmas.size());
    for (std::size_t i = 0; i < positions.size(); ++i)
    {
      level.points.blocks[0].Row(channel)[i] = at(values, positions[i]);
    }
    for (int axis = 0; axis < 2; ++axis)
    {
      const Index lag = std::min(static_cast<Index>(3.5 * level.sigma) + 2, size[axis] / 2);
      float *     partners = level.partners[axis].Row(channel);
      for (const Vec3 & p : positions)
      {
        *partners++ = at(values, moved(p, axis, p[axis] + lag < block.hi[axis] ? lag : -lag));
      }
      for (std::size_t i = 0; level.sigma == EdgeSmoothing && i < positions.size(); ++i)
      {
        const Vec3  ahead = moved(positions[i], axis, 1);
        const Vec3  behind = moved(positions[i], axis, -1);
        const float slope = (at(values, ahead) - at(values, behind)) / std::max<Index>(ahead[axis] - behind[axis], 1);
        sample.gradients.Row(channel)[i] += slope * slope;
      }
    }
  });
  sample.positions = std::move(positions);
  return sample;
}

Index
BlockScratchBytes(const ClusterModel & model, const FeatureStack & stack)
{
  return 6 * static_cast<Index>(Arena::PlaneBytes(Grow(Box::OfSize(BlockSize(model.grid)), stack.Reach(true))));
}

PhaseSample
SampleBlocks(const ClusterInput &        input,
             const ClusterModel &        model,
             const std::vector<double> & sigmas,
             const std::vector<Box> &    blocks,
             double                      step,
             const ClusterResources &    resources)
{
  const FeatureStack stack = Gaussians(model, sigmas);
  const Vec3         reach = stack.Reach(input.mask != nullptr);
  const Index        pixelBytes = input.Shape().channels * SizeOf(input.Shape().type);
  std::vector<Arena> arenas(
    std::clamp<Index>(resources.memory / 4 / BlockScratchBytes(model, stack), 1, resources.threads));
  std::vector<PhaseSample> parts(blocks.size());
  for (std::size_t first = 0, end = 0; first < blocks.size(); first = end)
  {
    Box together = blocks[end++];
    while (end < blocks.size() && Enclose(together, blocks[end]).Count() * pixelBytes <= MostFetchBytes)
    {
      together = Enclose(together, blocks[end++]);
    }
    const MaskedPixels pixels = MaskedPixels::Fetch(*input.image, input.mask.get(), Grow(together, reach));
    ParallelFor(static_cast<Index>(end - first), static_cast<int>(arenas.size()), [&](Index i, int worker) {
      parts[first + i] = SampleBlock(stack, sigmas, pixels, blocks[first + i], step, arenas[worker]);
    });
  }
  PhaseSample sample = parts.empty() ? SampleOfSize(0, input.Shape().channels, sigmas) : PhaseSample::Join(parts);
  sample.imageSize = input.Shape().size;
  return sample;
}
} // namespace

const PhaseSample::Level &
PhaseSample::At(double sigma) const
{
  return *std::find_if(levels.begin(), levels.end(), [=](const Level & level) { return level.sigma == sigma; });
}

void
PhaseSample::Scale(const ClusterModel & model)
{
  const auto scale = [&](Lattice & lattice) {
    for (int k = 0; k < lattice.Components(); ++k)
    {
      std::for_each_n(lattice.Row(k), lattice.Count(), [gain = GainOf(model, k)](float & value) { value *= gain; });
    }
  };
  ForEachLattice(*this, scale);
  scale(gradients);
  scale(gradients); // They are squares.
}

void
PhaseSample::Unshade(const std::vector<Shading> & shading)
{
  std::vector<float> field(positions.size());
  for (std::size_t k = 0; k < shading.size(); ++k)
  {
    std::transform(positions.begin(), positions.end(), field.begin(), [&](const Vec3 & position) {
      return shading[k].At(position, imageSize);
    });
    ForEachLattice(*this, [&](Lattice & lattice) {
      float * values = lattice.Row(static_cast<int>(k));
      shading[k].Remove(values, field.data(), lattice.Count(), values);
    });
  }
}

PhaseSample
PhaseSample::Join(const std::vector<PhaseSample> & samples)
{
  Index               count = 0;
  std::vector<double> sigmas;
  for (const PhaseSample & sample : samples)
  {
    count += sample.gradients.Count();
  }
  for (const Level & level : samples[0].levels)
  {
    sigmas.push_back(level.sigma);
  }
  PhaseSample            joined = SampleOfSize(count, samples[0].gradients.Components(), sigmas);
  std::vector<Lattice *> targets{ &joined.gradients };
  ForEachLattice(joined, [&](Lattice & lattice) { targets.push_back(&lattice); });
  Index start = 0;
  for (const PhaseSample & sample : samples)
  {
    auto       target = targets.begin();
    const auto append = [&](const Lattice & lattice) {
      for (int k = 0; k < lattice.Components(); ++k)
      {
        std::copy_n(lattice.Row(k), lattice.Count(), (*target)->Row(k) + start);
      }
      ++target;
    };
    append(sample.gradients);
    ForEachLattice(sample, append);
    start += sample.gradients.Count();
    joined.positions.insert(joined.positions.end(), sample.positions.begin(), sample.positions.end());
  }
  return joined;
}

PhaseSampling::PhaseSampling(const ClusterModel & model, std::vector<double> levels)
  : sigmas(std::move(levels))
  , points(std::max<Index>(8192 * (model.grid.dimensions - 1) / CeilDivide(model.intensity.size(), 16), 1024))
  , voxels(Index{ 5 } << 18)
{}

Index
PhaseSampling::Bytes(const ClusterModel & model, int clusters) const
{
  // The sample exists in parts, joined, and without its shading. Up to three fits of the shading run at once.
  const auto  rows = static_cast<Index>((3 * sigmas.size() + 1) * (model.intensity.size() + 1));
  const Index fitRows =
    3 * (CMeansRowsPerCluster * (clusters + 1) + 48 + 2 * static_cast<Index>(model.intensity.size()));
  return 4 * points * (3 * rows + fitRows + 48) + 2 * MostFetchBytes +
         BlockScratchBytes(model, Gaussians(model, sigmas));
}

PhaseSample
ReadPhaseSample(const ClusterInput &     input,
                const Padding &          padding,
                const ClusterModel &     model,
                const PhaseSampling &    sampling,
                const ClusterResources & resources)
{
  const std::vector<Box> blocks =
    PickBlocks({ FindCandidates(input, { 1, 1, 1 }, BlockSize(model.grid)) }, sampling.voxels)[0];
  double voxels = 0;
  for (const Box & block : blocks)
  {
    voxels += static_cast<double>(block.Count());
  }
  const ClusterInput specimen = WithoutPadding(input, padding);
  const auto         points = static_cast<double>(sampling.points);
  const double       step = voxels / points;
  PhaseSample        sample = SampleBlocks(specimen, model, sampling.sigmas, blocks, step, resources);
  if (const auto found = static_cast<double>(sample.positions.size()); step > 1 && found < points / 2)
  {
    sample = {}; // Much is masked, so the rest is sampled more densely.
    sample = SampleBlocks(specimen, model, sampling.sigmas, blocks, step * (found + 1) / points, resources);
  }
  return sample;
}

bool
SectionsAreContinuous(const ClusterInput & input)
{
  double     across = 0;
  double     within = 0;
  Arena      scratch;
  const auto picked = PickBlocks({ FindCandidates(input, { 1, 1, 1 }, { 66, 32, 2 }) }, 1 << 17);
  for (const Box & block : picked[0])
  {
    const Arena::Scope scope(scratch);
    const MaskedPixels pixels = MaskedPixels::Fetch(*input.image, input.mask.get(), block);
    const Plane        inside = scratch.TakePlane(block);
    const Plane        values = scratch.TakePlane(block);
    pixels.ReadMask(block, inside);
    for (int channel = 0; channel < pixels.shape->channels; ++channel)
    {
      pixels.ReadChannel(channel, block, inside, values);
      ForEachSite({ block.lo, { block.hi[0] - 2, block.hi[1], block.hi[2] - 1 } }, [&](const Vec3 & p) {
        const float * value = values.At(p[0], p[1], p[2]);
        const float * present = inside.At(p[0], p[1], p[2]);
        const double  all = present[0] * present[2] * present[inside.sectionStride];
        across += all * std::pow(static_cast<double>(value[values.sectionStride]) - value[0], 2);
        within += all * std::pow(static_cast<double>(value[2]) - value[0], 2);
      });
    }
  }
  return across < 1.03 * within; // Under heavy noise the two are nearly equal, and the sample decides by chance.
}
} // namespace stackseg
