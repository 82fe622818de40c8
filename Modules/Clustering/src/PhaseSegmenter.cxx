// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LatticeKernels.h"
#include "PhaseKernels.h"
#include "PhaseSample.h"
#include "RegionSegmenter.h"
#include "stackseg/Convolution.h"
#include "stackseg/Memory.h"
#include "stackseg/PlaneMath.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** Evening diffuses over these distances in turn, as powers of two. The short ones mend the long ones' ripples. */
constexpr std::array EveningSteps{ 3, 4, 3, 4, 3, 2, 1, 0 };
constexpr int        LongestStep = 4;
constexpr Index      EveningReach = 64; // Their sum, and one for the gradient.

/** Evening moves a value by this share of the least contrast at most, so a pixel that is clear keeps its phase. */
constexpr double EveningLimit = 0.75;

/** Larger fetches gain nothing. */
constexpr Index MostFetchBytes = 32 * MiB;

Planes
TakePlanes(std::size_t count, const Box & box, Arena & scratch)
{
  Planes planes(count);
  std::generate(planes.begin(), planes.end(), [&] { return scratch.TakePlane(box); });
  return planes;
}

/** The model's, and then the one that finds edges if it evens out between them. */
std::vector<FeatureSpec>
GaussiansOf(const ClusterModel & model)
{
  std::vector<FeatureSpec> gaussians = model.features;
  if (model.phases->edgeGradient > 0)
  {
    gaussians.push_back({ "gaussian", EdgeSmoothing });
  }
  return gaussians;
}

/** Diffuses each channel of a section within the areas that the guides' edges enclose. The result holds over `box` less
 *  EveningReach, except where that ends with the image. */
void
EvenOut(const Planes & channels,
        const Plane &  squaredGradient,
        const Plane &  inside,
        const Box &    box,
        float          edge,
        float          limit,
        Arena &        scratch)
{
  const Arena::Scope scope(scratch);
  const Index        longest = Index{ 1 } << LongestStep;
  const Box          padded = Grow(box, { longest + MaxLanes, longest, 0 });
  const auto         takeZeros = [&] {
    const Plane plane = scratch.TakePlane(padded);
    Fill(plane, padded, 0);
    return plane;
  };
  const Plane open = takeZeros();
  Copy(inside, open, box);
  Conductance(squaredGradient, edge, open, box, open);
  Plane links[2][LongestStep + 1];
  for (int axis = 0; axis < 2; ++axis)
  {
    for (int power = 0; power <= LongestStep; ++power)
    {
      links[axis][power] = takeZeros();
      JoinLinks(
        power == 0 ? open : links[axis][power - 1], axis, std::max(1 << power >> 1, 1), box, links[axis][power]);
    }
  }
  const Plane values = takeZeros();
  for (const Plane & channel : channels)
  {
    Copy(channel, values, box);
    for (const int power : EveningSteps)
    {
      Diffuse(values, links[0][power], 0, 1 << power, box, open);
      Diffuse(open, links[1][power], 1, 1 << power, box, values);
    }
    MoveTowards(values, limit, box, channel);
  }
}

/** Each pixel's cluster from its smoothed channels and its neighbours, a tile at a time. */
class PhaseSegmenter : public RegionSegmenter
{
public:
  PhaseSegmenter(const ClusterModel &     model,
                 ClusterInput             input,
                 const ClusterResources & resources,
                 std::vector<Shading>     shading)
    : m_Model(model)
    , m_Input(std::move(input))
    , m_Shading(std::move(shading))
    , m_Image(Box::OfSize(m_Input.Shape().size))
    , m_Evens(model.phases->edgeGradient > 0)
    , m_Stack(GaussiansOf(model), model.grid, model.intensity)
  {
    const ClusterMethod method = model.clusters.settings.method;
    const bool spatial = (method == ClusterMethod::PFLICM || method == ClusterMethod::FLICM) && model.window > 0;
    m_Sweeps = spatial ? model.sweeps : 0;
    for (int axis = 0; axis < model.grid.dimensions; ++axis)
    {
      const auto weight = static_cast<float>(1 / model.grid.step[axis]);
      const auto total = 1 + 2 * weight * static_cast<float>(model.window);
      m_Window[axis].weights.assign(model.window + 1, weight / total);
      m_Window[axis].weights[0] = 1 / total;
    }
    PlanTiles(resources);
  }

  Index
  AmpleVoxels() const override
  {
    const Index layer =
      m_Model.grid.dimensions == 3 ? m_Image.Section(0).Count() * m_Tile[2] : m_Image.hi[0] * m_Tile[1];
    return RoundUp(Index{ 1 } << 22, layer);
  }

  Box
  InputBox(const Box & box) const override
  {
    return Grow(SmoothedBox(Grow(box, Reach(m_Sweeps))), m_Stack.Reach(m_Input.mask != nullptr));
  }

  void
  Segment(const Box &            box,
          const ClusterOutputs & outputs,
          std::vector<Index> &   counts,
          const Progress &       progress) override
  {
    Index done = 0;
    for (const Box & batch : Split(box, m_Batch))
    {
      const MaskedPixels              pixels = MaskedPixels::Fetch(*m_Input.image, m_Input.mask.get(), InputBox(batch));
      const std::vector<Box>          tiles = SplitEvenly(batch);
      std::vector<std::vector<Index>> counted(m_Arenas.size(), std::vector<Index>(counts.size()));
      ParallelFor(static_cast<Index>(tiles.size()), static_cast<int>(m_Arenas.size()), [&](Index i, int worker) {
        m_Arenas[worker].Reserve(ScratchBytes());
        SegmentTile(pixels, tiles[i], outputs, counted[worker], m_Arenas[worker]);
      });
      for (const std::vector<Index> & part : counted)
      {
        std::transform(part.begin(), part.end(), counts.begin(), counts.begin(), std::plus<>());
      }
      done += batch.Count();
      PartOf(progress, 0, 1)(static_cast<double>(done) / static_cast<double>(box.Count()));
    }
  }

private:
  Vec3
  Reach(int sweeps) const
  {
    const Vec3 radius = RadiusOf(m_Window);
    return { sweeps * radius[0], sweeps * radius[1], sweeps * radius[2] };
  }

  /** What must be smoothed for the values over a box. */
  Box
  SmoothedBox(const Box & box) const
  {
    return m_Evens ? Grow(box, { EveningReach + 1, EveningReach + 1, 0 }) : box;
  }

  std::vector<Box>
  SplitEvenly(const Box & box) const
  {
    Vec3 size{};
    for (int axis = 0; axis < 3; ++axis)
    {
      size[axis] = CeilDivide(box.Size(axis), CeilDivide(box.Size(axis), m_Tile[axis]));
    }
    return Split(box, size);
  }

  Index
  ScratchBytes() const
  {
    const auto  bytes = [](const Box & box) { return static_cast<Index>(Arena::PlaneBytes(box)); };
    const Box   swept = Grow(Box::OfSize(m_Tile), Reach(m_Sweeps));
    const Box   smoothed = SmoothedBox(swept);
    const Index channels = m_Input.Shape().channels;
    const Index evening = m_Evens ? 12 * bytes(Grow(smoothed, { 32, 16, 0 }).Section(0)) : 0;
    return (channels + 2) * bytes(smoothed) + bytes(swept) +
           std::max({ 5 * bytes(InputBox(Box::OfSize(m_Tile))), evening, (3 * m_Model.channels + 3) * bytes(swept) }) +
           65536;
  }

  Index
  FetchBytes(const Vec3 & size) const
  {
    const Index pixelBytes =
      m_Input.Shape().channels * SizeOf(m_Input.Shape().type) + (m_Input.mask ? SizeOf(m_Input.mask->Shape().type) : 0);
    return pixelBytes * Intersect(Box::OfSize(InputBox(Box::OfSize(size)).Size()), m_Image).Count();
  }

  /** The outputs have a quarter of the budget, what is fetched an eighth, and the threads' tiles half. */
  void
  PlanTiles(const ClusterResources & resources)
  {
    const bool deep = m_Model.grid.dimensions == 3;
    const Vec3 usual = m_Evens ? Vec3{ 256, 256, deep ? 8 : 1 } : deep ? Vec3{ 136, 32, 32 } : Vec3{ 264, 96, 1 };
    m_Tile = Intersect(Box::OfSize(usual), m_Image).hi;
    const auto fits = [&] {
      return 2 * ScratchBytes() <= resources.memory && 8 * FetchBytes(m_Tile) <= resources.memory;
    };
    while (!fits() && *std::max_element(m_Tile.begin(), m_Tile.end()) > 32)
    {
      Index & longest = *std::max_element(m_Tile.begin(), m_Tile.end());
      longest = CeilDivide(longest, 2);
    }
    resources.Require(std::max(2 * ScratchBytes(), 8 * FetchBytes(m_Tile)));
    m_Arenas.resize(std::clamp<Index>(resources.memory / 2 / ScratchBytes(), 1, resources.threads));

    m_Batch = m_Image.hi;
    for (int axis = 2; axis >= 0; --axis) // Files are stored by rows, so those are cut last.
    {
      while (m_Batch[axis] > m_Tile[axis] && FetchBytes(m_Batch) > std::min(resources.memory / 8, MostFetchBytes))
      {
        m_Batch[axis] = RoundUp(m_Batch[axis] / 2, m_Tile[axis]);
      }
    }
  }

  /** The channels as they are clustered, over a box within the image. */
  Planes
  ReadValues(const MaskedPixels & pixels, const Box & box, Arena & scratch) const
  {
    const Box          wide = m_Evens ? Intersect(Grow(box, { EveningReach, EveningReach, 0 }), m_Image) : box;
    const Planes       channels = TakePlanes(m_Model.intensity.size(), wide, scratch);
    const Arena::Scope scope(scratch);
    const Planes       forEvening = TakePlanes(m_Evens ? 2 : 0, wide, scratch);
    if (m_Evens)
    {
      Fill(forEvening[0], wide, 0);
      pixels.ReadMask(wide, forEvening[1]);
    }
    const int perChannel = m_Evens ? 2 : 1;
    const Box computed = m_Evens ? Grow(wide, { 1, 1, 0 }) : wide;
    m_Stack.Compute(pixels, computed, scratch, [&](int component, const Plane & smooth) {
      const int   k = component / perChannel;
      const float gain = GainOf(m_Model, k);
      if (component % perChannel == 0)
      {
        ScaleAndUnshade(
          smooth, gain, m_Shading.empty() ? nullptr : &m_Shading[k], m_Image.hi, wide, channels[k], scratch);
        return;
      }
      ScaleAndUnshade(smooth, gain, nullptr, m_Image.hi, computed, smooth, scratch);
      AddSquaredGradient(smooth, wide, forEvening[0]);
    });
    const auto limit = static_cast<float>(EveningLimit * std::sqrt(m_Model.clusters.Separation()));
    for (Index z = wide.lo[2]; m_Evens && z < wide.hi[2]; ++z)
    {
      EvenOut(channels, forEvening[0], forEvening[1], wide.Section(z), m_Model.phases->edgeGradient, limit, scratch);
    }
    return channels;
  }

  void
  SegmentTile(const MaskedPixels &   pixels,
              const Box &            tile,
              const ClusterOutputs & outputs,
              std::vector<Index> &   counts,
              Arena &                scratch) const
  {
    const Arena::Scope scope(scratch);
    const int          clusters = m_Model.clusters.Count();
    const float        weight = m_Model.phases->neighbourCost;
    const Box          swept = Grow(tile, Reach(m_Sweeps));
    const auto         within = [&](int sweeps) { return Intersect(Grow(tile, Reach(sweeps)), m_Image); };
    const Box          known = within(m_Sweeps);
    const Planes       channels = ReadValues(pixels, known, scratch);
    const Plane        inside = scratch.TakePlane(swept);
    const Planes       distances = TakePlanes(clusters, swept, scratch);
    const Planes       dissent = TakePlanes(clusters, swept, scratch);
    const Planes       neighbours = TakePlanes(clusters, swept, scratch);
    if (!(known == swept))
    {
      Fill(inside, swept, 0);
      std::for_each(dissent.begin(), dissent.end(), [&](const Plane & plane) { Fill(plane, swept, 0); });
    }
    pixels.ReadMask(known, inside);
    for (int c = 0; c < clusters; ++c)
    {
      SquaredDistance(channels, &m_Model.clusters.centres[c * channels.size()], known, distances[c]);
    }

    // Equations 3 and 5, but a neighbour's dissent has a fixed weight. Its distance would favour the middle phase.
    for (int left = m_Sweeps; left > 0; --left)
    {
      UpdateDissent(distances, neighbours, left == m_Sweeps ? 0 : weight, inside, within(left), dissent);
      for (int c = 0; c < clusters; ++c)
      {
        Correlate(dissent[c], m_Window, within(left - 1), neighbours[c], scratch);
      }
    }
    for (int c = 0; m_Sweeps > 0 && c < clusters; ++c)
    {
      AddScaled(weight, neighbours[c], distances[c], tile, neighbours[c]);
    }
    const Planes & costs = m_Sweeps > 0 ? neighbours : distances;
    WriteLabels(costs, inside, tile, outputs, counts);
    if (outputs.membership.data || outputs.typicality.data || outputs.product.data)
    {
      WriteMaps(costs, distances, inside, tile, outputs);
    }
  }

  void
  WriteLabels(const Planes &         costs,
              const Plane &          inside,
              const Box &            tile,
              const ClusterOutputs & outputs,
              std::vector<Index> &   counts) const
  {
    const Index               width = tile.Size(0);
    std::vector<std::uint8_t> labels(width + MaxLanes);
    std::vector<std::int64_t> values(counts.size());
    std::iota(values.begin(), values.end(), 0);
    ForEachRow(tile, [&](Index y, Index z) {
      const Vec3 start{ tile.lo[0], y, z };
      CheapestInRow(costs, inside, start, width, labels.data());
      for (std::size_t label = 0; label < counts.size(); ++label)
      {
        // Rows are short, and 16-bit sums become vector code.
        counts[label] += std::accumulate(labels.begin(),
                                         labels.begin() + width,
                                         std::uint16_t{},
                                         [own = std::uint8_t(label)](std::uint16_t sum, auto each) {
                                           return static_cast<std::uint16_t>(sum + (each == own));
                                         });
      }
      if (outputs.labels.data)
      {
        WriteLabelRow(labels.data(), values, start, width, outputs.labels);
      }
      if (outputs.superpixels.data)
      {
        VisitType(outputs.superpixels.type, [&](auto zero) {
          auto *      numbers = static_cast<decltype(zero) *>(outputs.superpixels.At(start[0], y, z));
          const Index first = 1 + (z * m_Image.hi[1] + y) * m_Image.hi[0] + start[0];
          for (Index x = 0; x < width; ++x)
          {
            numbers[x] = static_cast<decltype(zero)>(labels[x] > 0 ? first + x : 0);
          }
        });
      }
    });
  }

  void
  WriteMaps(const Planes &         costs,
            const Planes &         distances,
            const Plane &          inside,
            const Box &            tile,
            const ClusterOutputs & outputs) const
  {
    const CMeansSettings & settings = m_Model.clusters.settings;
    const Index            width = tile.Size(0);
    const Lattice          zeros(Box::OfSize({ width, 1, 1 }), static_cast<int>(costs.size()));
    Lattice                points(zeros.Sites(), 2);
    CMeansRows             rows{ zeros, zeros, zeros, {} };
    ForEachRow(tile, [&](Index y, Index z) {
      const Vec3 start{ tile.lo[0], y, z };
      std::copy_n(inside.At(start[0], y, z), width, points.Weights());
      for (int c = 0; c < zeros.Components(); ++c)
      {
        std::copy_n(costs[c].At(start[0], y, z), width, rows.distance.Row(c));
      }
      settings.method == ClusterMethod::KMeans ? UpdateCrispMemberships(points, rows)
                                               : UpdateMemberships(points, {}, static_cast<float>(settings.m), rows);
      for (int c = 0; c < m_Model.channels; ++c)
      {
        const bool    filled = c < zeros.Components();
        const float * membership = filled ? rows.membership.Row(c) : zeros.Weights();
        const float * typicality = filled ? points.Row(0) : zeros.Weights();
        if (filled && (outputs.typicality.data || outputs.product.data))
        {
          const auto scale = static_cast<float>(settings.b / m_Model.clusters.gamma[c]);
          ComputeTypicalities(
            points, distances[c].At(start[0], y, z), scale, static_cast<float>(settings.q), points.Row(0));
        }
        std::transform(membership, membership + width, typicality, points.Row(1), std::multiplies<>());
        for (const auto & [output, values] : { std::pair{ &outputs.membership, membership },
                                               { &outputs.typicality, typicality },
                                               { &outputs.product, points.Row(1) } })
        {
          if (output->data)
          {
            WriteFractionRow(values, start, width, c, *output);
          }
        }
      }
    });
  }

  const ClusterModel & m_Model;
  ClusterInput         m_Input;
  std::vector<Shading> m_Shading;
  Box                  m_Image;
  bool                 m_Evens;
  FeatureStack         m_Stack;
  SeparableKernel      m_Window;
  int                  m_Sweeps = 0;
  Vec3                 m_Tile{};
  Vec3                 m_Batch{}; // What is fetched at once.
  std::vector<Arena>   m_Arenas;
};
} // namespace

std::unique_ptr<RegionSegmenter>
NewPhaseSegmenter(const ClusterModel &     model,
                  ClusterInput             input,
                  const ClusterResources & resources,
                  std::vector<Shading>     shading)
{
  return std::make_unique<PhaseSegmenter>(model, std::move(input), resources, std::move(shading));
}
} // namespace stackseg
