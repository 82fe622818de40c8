// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "GrainReader.h"
#include "LatticeKernels.h"
#include "RefinedBorders.h"
#include "RegionSegmenter.h"
#include "stackseg/Memory.h"

#include <cstring>

namespace stackseg
{
namespace
{
/** Larger windows only cost page faults, unless their halo needs them. */
constexpr Index AmpleGrains = Index{ 1 } << 20;

/** Owners are 32-bit, so windows stay well below 2³¹ grains. */
constexpr Index MostWindowBytes = 8192 * MiB;

/** What a box has beyond `hole`, as up to six boxes. */
std::vector<Box>
Subtract(Box box, const Box & hole)
{
  const Box shared = Intersect(box, hole);
  if (shared.Empty())
  {
    return { box };
  }
  std::vector<Box> parts;
  for (int axis = 2; axis >= 0; --axis)
  {
    for (const Box & part :
         { box.With(axis, box.lo[axis], shared.lo[axis]), box.With(axis, shared.hi[axis], box.hi[axis]) })
    {
      if (!part.Empty())
      {
        parts.push_back(part);
      }
    }
    box = box.With(axis, shared.lo[axis], shared.hi[axis]);
  }
  return parts;
}

/** One output's pixel for each superpixel, in the output's own type, and a pixel of zeros after them. */
class Palette
{
public:
  Palette(const PixelBuffer & output, Index count)
    : m_Output(output)
    , m_Bytes((count + 1) * output.PixelBytes())
    , m_Colours{ m_Bytes.data(), output.type, output.channels, Box::OfSize({ count, 1, 1 }) }
  {}

  void
  SetFractions(int channel, const float * values) const
  {
    WriteFractionRow(values, {}, m_Colours.box.Count(), channel, m_Colours);
  }

  void
  SetNumber(Index superpixel, Index number) const
  {
    VisitType(m_Colours.type, [&](auto zero) {
      static_cast<decltype(zero) *>(m_Colours.data)[superpixel] = static_cast<decltype(zero)>(number);
    });
  }

  void
  Paint(const std::vector<std::int32_t> & owners, const Vec3 & start) const
  {
    auto *       out = static_cast<char *>(m_Output.At(start[0], start[1], start[2]));
    const char * colours = m_Bytes.data();
    const auto   copy = [&](auto size) {
      for (const Index owner : owners)
      {
        std::memcpy(out, colours + owner * size, size);
        out += size;
      }
    };
    m_Output.PixelBytes() == 1 ? copy(std::integral_constant<Index, 1>()) : copy(m_Output.PixelBytes());
  }

private:
  PixelBuffer       m_Output;
  std::vector<char> m_Bytes;
  PixelBuffer       m_Colours;
};

std::vector<Palette>
MakePalettes(const Assignment &                assignment,
             const std::vector<std::uint8_t> & clusters,
             const Box &                       imageCells,
             const ClusterOutputs &            outputs)
{
  const Lattice &      membership = assignment.membership;
  const Index          count = membership.Count();
  std::vector<Palette> palettes;
  palettes.reserve(5);
  const auto add = [&](const PixelBuffer & output) {
    return output.data ? &palettes.emplace_back(output, count) : nullptr;
  };
  if (const Palette * labels = add(outputs.labels))
  {
    for (Index i = 0; i < count; ++i)
    {
      labels->SetNumber(i, 1 + clusters[i]);
    }
  }
  if (const Palette * numbers = add(outputs.superpixels))
  {
    ForEachSite(Intersect(membership.Sites(), imageCells), [&](const Vec3 & site) {
      numbers->SetNumber(membership.IndexOf(site),
                         1 + (site[2] * imageCells.hi[1] + site[1]) * imageCells.hi[0] + site[0]);
    });
  }
  const std::array<const Palette *, 3> maps{ add(outputs.membership), add(outputs.typicality), add(outputs.product) };
  std::vector<float>                   product(count);
  for (int c = 0; c < membership.Components(); ++c)
  {
    const std::array<const float *, 3> values{ membership.Row(c), assignment.typicality.Row(c), product.data() };
    std::transform(values[0], values[0] + count, values[1], product.begin(), std::multiplies<>());
    for (std::size_t i = 0; i < maps.size(); ++i)
    {
      if (maps[i])
      {
        maps[i]->SetFractions(c, values[i]);
      }
    }
  }
  return palettes;
}

/** Keeps a window of grains, so that features are computed only once if regions advance through the image. */
class TextureSegmenter : public RegionSegmenter
{
public:
  TextureSegmenter(const ClusterModel & model, ClusterInput input, const ClusterResources & resources, Lattice grains);

  Index
  AmpleVoxels() const override;

  Box
  InputBox(const Box & box) const override;

  void
  Segment(const Box &            box,
          const ClusterOutputs & outputs,
          std::vector<Index> &   counts,
          const Progress &       progress) override;

private:
  /** The grains that the answers over a box depend on. */
  Box
  GrainsFor(const Box & box) const;

  /** The memory for segmenting a box of this size at once. */
  Index
  BytesFor(const Vec3 & size) const;

  void
  MoveWindow(const Box & grains, const Progress & progress);

  void
  SegmentChunk(const Box & box, const ClusterOutputs & outputs, std::vector<Index> & counts, const Progress & progress);

  /** Gives each pixel its superpixel's values. `refined` may be null. */
  void
  Paint(const Box &                       box,
        const std::vector<std::int32_t> & grainOwners,
        const RefinedBorders *            refined,
        const std::vector<std::uint8_t> & clusters,
        const std::vector<Palette> &      palettes,
        std::vector<Index> &              counts) const;

  const ClusterModel &         m_Model;
  ClusterInput                 m_Input;
  ClusterResources             m_Resources;
  std::unique_ptr<GrainReader> m_Reader;
  NeighbourGraph               m_Graph;
  Box                          m_Cells;
  Vec3                         m_Halo{}; // In cells.
  bool                         m_Refines;
  int                          m_RefiningThreads = 1;
  Index                        m_WindowBytes = 0;
  Lattice                      m_Window; // Projected grains around the last chunk.
};

TextureSegmenter::TextureSegmenter(const ClusterModel &     model,
                                   ClusterInput             input,
                                   const ClusterResources & resources,
                                   Lattice                  grains)
  : m_Model(model)
  , m_Input(std::move(input))
  , m_Resources(resources)
  , m_Graph(m_Model.Graph())
  , m_Refines(model.refinesBorders && model.superpixels.side != Vec3{ 1, 1, 1 })
  , m_Window(std::move(grains))
{
  m_Reader = std::make_unique<GrainReader>(m_Model, m_Input, resources);
  m_Cells = Coarsen(m_Reader->Grains(), m_Model.superpixels.side);
  Vec3 leastChunk = m_Model.superpixels.Cell(); // Any smaller, and nearly all work would go into halos.
  for (int axis = 0; axis < 3; ++axis)
  {
    m_Halo[axis] = m_Model.superpixels.Reach()[axis] + m_Model.sweeps * m_Graph.radius[axis];
    leastChunk[axis] *= std::max<Index>(m_Halo[axis], 1);
    m_Halo[axis] += m_Refines && m_Model.superpixels.side[axis] > 1 ? RefinedBorders::Reach : 0;
  }
  // The reader and the outputs get a quarter each.
  resources.Require(std::max(2 * BytesFor(leastChunk), 4 * (BytesFor(leastChunk) + m_Reader->LeastBytes()) / 3));
  m_RefiningThreads = static_cast<int>(
    std::clamp<Index>(resources.memory / 16 / RefinedBorders::ScratchBytes(model), 1, resources.threads));
  m_WindowBytes = std::clamp(resources.memory * 3 / 4 - m_Reader->Bytes(),
                             BytesFor(leastChunk),
                             std::max(MostWindowBytes, BytesFor(leastChunk)));
}

Index
TextureSegmenter::BytesFor(const Vec3 & size) const
{
  Box cells = Coarsen(Box::OfSize(size), m_Model.superpixels.Cell());
  for (int axis = 0; axis < 3; ++axis)
  {
    const Index straddled = m_Model.superpixels.Cell()[axis] > 1 ? 1 : 0;
    cells.hi[axis] = std::min(cells.hi[axis] + straddled + 2 * m_Halo[axis], m_Cells.hi[axis]);
  }
  // Grains exist twice, and have owners, before and after refining. Points have the rows of c-means, and then palettes
  // of up to three doubles.
  const int axes = m_Model.projection.Outputs();
  return Lattice::Bytes(Refine(cells, m_Model.superpixels.side), 2 * axes + (m_Refines ? 4 : 2)) +
         Lattice::Bytes(Grow(cells, m_Graph.radius), axes + 8 * m_Model.channels + 10);
}

Index
TextureSegmenter::AmpleVoxels() const
{
  const Box   image = Box::OfSize(m_Input.Shape().size);
  const Vec3  cell = m_Model.superpixels.Cell();
  const int   slowest = m_Model.grid.dimensions - 1;
  const Index layer = slowest == 2 ? image.hi[0] * image.hi[1] : image.hi[0];
  return std::max(AmpleGrains * Box::OfSize(m_Model.superpixels.grain).Count(),
                  4 * m_Halo[slowest] * cell[slowest] * layer);
}

Box
TextureSegmenter::GrainsFor(const Box & box) const
{
  const Box cells = Intersect(Grow(Coarsen(box, m_Model.superpixels.Cell()), m_Halo), m_Cells);
  return Intersect(Refine(cells, m_Model.superpixels.side), m_Reader->Grains());
}

Box
TextureSegmenter::InputBox(const Box & box) const
{
  const Box voxels = Refine(GrainsFor(box), m_Model.superpixels.grain);
  return Grow(voxels, m_Model.Stack().Reach(m_Input.mask != nullptr));
}

void
TextureSegmenter::MoveWindow(const Box & grains, const Progress & progress)
{
  if (m_Window.Sites() == grains)
  {
    return;
  }
  const std::vector<Box> missing = Subtract(grains, m_Window.Sites());
  Lattice                window(grains, m_Model.projection.Outputs());
  window.Paste(m_Window);
  m_Window = {}; // So that a failure below leaves nothing half filled.
  const auto parts = static_cast<double>(missing.size());
  for (std::size_t i = 0; i < missing.size(); ++i)
  {
    m_Reader->Read(missing[i], &m_Model.projection, window, PartOf(progress, i / parts, (i + 1) / parts));
  }
  m_Window = std::move(window);
}

void
TextureSegmenter::SegmentChunk(const Box &            box,
                               const ClusterOutputs & outputs,
                               std::vector<Index> &   counts,
                               const Progress &       progress)
{
  const SuperpixelGrid & grid = m_Model.superpixels;
  const int              threads = m_Resources.threads;
  MoveWindow(GrainsFor(box), progress);

  Superpixels superpixels(m_Window, grid, m_Graph.radius);
  Lattice     points;
  {
    const Lattice smooth = SmoothGrains(m_Window, grid, threads);
    superpixels.Adapt(smooth, m_Model.positionWeight, threads);
    points = superpixels.Average(smooth, threads);
  }
  const Assignment          assignment = Assign(points, m_Graph, m_Model.clusters, m_Model.sweeps);
  std::vector<std::uint8_t> clusters(points.Count());
  for (Index i = 0; i < points.Count(); ++i)
  {
    clusters[i] = static_cast<std::uint8_t>(Strongest(assignment.membership, i));
  }
  std::optional<RefinedBorders> refined;
  if (m_Refines)
  {
    refined.emplace(m_Window, superpixels.Owners(), clusters, m_Model, m_RefiningThreads);
  }
  Paint(box,
        refined ? refined->Owners() : superpixels.Owners(),
        refined ? &*refined : nullptr,
        clusters,
        MakePalettes(assignment, clusters, m_Cells, outputs),
        counts);
}

void
TextureSegmenter::Paint(const Box &                       box,
                        const std::vector<std::int32_t> & grainOwners,
                        const RefinedBorders *            refined,
                        const std::vector<std::uint8_t> & clusters,
                        const std::vector<Palette> &      palettes,
                        std::vector<Index> &              counts) const
{
  const SuperpixelGrid &          grid = m_Model.superpixels;
  std::vector<std::vector<Index>> counted(m_Resources.threads, std::vector<Index>(counts.size()));
  const auto                      nobody = static_cast<std::int32_t>(clusters.size());
  const Index maskVoxels = m_Input.mask ? m_Reader->LeastBytes() / SizeOf(m_Input.mask->Shape().type) / 4 : box.Count();
  for (const Box & piece : SplitInStorageOrder(box, maskVoxels))
  {
    const PixelBuffer      mask = m_Input.mask ? m_Input.mask->Fetch(piece) : PixelBuffer();
    const Box              grains = Coarsen(piece, grid.grain);
    const std::vector<Box> strips = Split(grains, { grains.Size(0), 1, 1 });
    ParallelFor(static_cast<Index>(strips.size()), m_Resources.threads, [&](Index i, int worker) {
      const std::int32_t *      owner = &grainOwners[m_Window.IndexOf(strips[i].lo)];
      std::vector<std::int32_t> owners(piece.Size(0));
      for (Index x = 0, end = (grains.lo[0] + 1) * grid.grain[0] - piece.lo[0]; x < piece.Size(0);
           x = end, end += grid.grain[0])
      {
        std::fill(owners.begin() + x, owners.begin() + std::min(end, piece.Size(0)), *owner++);
      }
      std::vector<float>        inside(mask.data ? owners.size() : 0);
      std::vector<std::int32_t> row;
      ForEachRow(Intersect(Refine(strips[i], grid.grain), piece), [&](Index y, Index z) {
        const Vec3 start{ piece.lo[0], y, z };
        row = owners;
        if (refined)
        {
          refined->RefineRow(start, row);
        }
        if (mask.data)
        {
          ReadRow(mask, start, piece.Size(0), 0, inside.data());
          std::transform(row.begin(), row.end(), inside.begin(), row.begin(), [=](std::int32_t id, float in) {
            return in != 0 ? id : nobody;
          });
        }
        for (auto run = row.begin(), end = run; run != row.end(); run = end)
        {
          end = std::find_if(run, row.end(), [id = *run](std::int32_t other) { return other != id; });
          counted[worker][*run == nobody ? 0 : 1 + clusters[*run]] += end - run;
        }
        for (const Palette & palette : palettes)
        {
          palette.Paint(row, start);
        }
      });
    });
  }
  for (const std::vector<Index> & part : counted)
  {
    std::transform(part.begin(), part.end(), counts.begin(), counts.begin(), std::plus<>());
  }
}

void
TextureSegmenter::Segment(const Box &            box,
                          const ClusterOutputs & outputs,
                          std::vector<Index> &   counts,
                          const Progress &       progress)
{
  // Halving the side that is longest for its halo adds the least halo.
  Vec3 size = box.Size();
  while (BytesFor(size) > m_WindowBytes)
  {
    const auto length = [&](int axis) {
      return size[axis] == 1 ? 0 : size[axis] / (m_Halo[axis] * m_Model.superpixels.Cell()[axis] + 1e-6);
    };
    const int axis = std::max({ 2, 1, 0 }, [&](int a, int b) { return length(a) < length(b); });
    size[axis] = CeilDivide(size[axis], 2);
  }
  const std::vector<Box> chunks = Split(box, size);
  const auto             count = static_cast<double>(chunks.size());
  for (std::size_t i = 0; i < chunks.size(); ++i)
  {
    SegmentChunk(chunks[i], outputs, counts, PartOf(progress, i / count, (i + 1) / count));
  }
}
} // namespace

std::unique_ptr<RegionSegmenter>
NewTextureSegmenter(const ClusterModel & model, ClusterInput input, const ClusterResources & resources, Lattice grains)
{
  return std::make_unique<TextureSegmenter>(model, std::move(input), resources, std::move(grains));
}
} // namespace stackseg
