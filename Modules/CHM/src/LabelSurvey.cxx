// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LabelSurvey.h"

#include "Continuation.h"

#include "stackseg/Error.h"
#include "stackseg/Volumes.h"
#include "stackseg/VoxelSize.h"

#include <cmath>

namespace stackseg
{
namespace
{
constexpr Index PixelsPerFetch = Index{ 1 } << 20;

/** The z step in pixels, or 0 if unknown. */
double
SectionStep(const ImageShape & shape)
{
  return shape.voxelSize[0] > 0 ? shape.voxelSize[2] / shape.voxelSize[0] : 0;
}

/** Labels, with none where a mask is 0. */
class MaskedLabels : public PixelSource
{
public:
  MaskedLabels(std::unique_ptr<PixelSource> labels, std::unique_ptr<PixelSource> mask)
    : m_Labels(std::move(labels))
    , m_Mask(std::move(mask))
    , m_Shape(m_Labels->Shape())
  {
    m_Shape.type = ScalarType::Int64;
    m_Shape.name += ", inside its mask,";
  }

  const ImageShape &
  Shape() const override
  {
    return m_Shape;
  }

  PixelBuffer
  Fetch(const Box & box) override
  {
    const PixelBuffer  labels = m_Labels->Fetch(box);
    const PixelBuffer  mask = m_Mask->Fetch(box);
    const PixelBuffer  masked = m_Store.Shape(ScalarType::Int64, 1, box);
    std::vector<float> inside(box.Size(0));
    ForEachRow(box, [&](Index y, Index z) {
      auto * const row = static_cast<std::int64_t *>(masked.At(box.lo[0], y, z));
      ReadLabelRow(labels, { box.lo[0], y, z }, box.Size(0), row);
      ReadRow(mask, { box.lo[0], y, z }, box.Size(0), 0, inside.data());
      std::transform(
        inside.begin(), inside.end(), row, row, [](float in, std::int64_t label) { return in != 0 ? label : NoLabel; });
    });
    return masked;
  }

private:
  std::unique_ptr<PixelSource> m_Labels;
  std::unique_ptr<PixelSource> m_Mask;
  ImageShape                   m_Shape;
  PixelStore                   m_Store;
};

std::unique_ptr<PixelSource>
OpenLabels(const TrainingPair & pair, const ImageShape & image)
{
  auto labels = pair.labels();
  auto mask = pair.mask ? pair.mask() : nullptr;
  RequireCovers(labels->Shape(), image);
  if (!mask)
  {
    return labels;
  }
  RequireCovers(mask->Shape(), image);
  return std::make_unique<MaskedLabels>(std::move(labels), std::move(mask));
}

void
AddRow(const std::uint8_t * indices, const Box & row, LabelSurvey::Patch & patch)
{
  Index first = row.hi[0];
  Index end = row.lo[0];
  for (Index x = row.lo[0], next = x; x < row.hi[0]; x = next)
  {
    while (next < row.hi[0] && indices[next] == indices[x])
    {
      ++next;
    }
    if (indices[x] != Classes::Unlabelled)
    {
      patch.counts[indices[x]] += next - x;
      first = std::min(first, x);
      end = next;
    }
  }
  patch.box = Enclose(patch.box, row.With(0, first, end));
}
} // namespace

std::pair<double, double>
ObjectWidths(const LabelCensus & census)
{
  std::vector<double> widths;
  for (const auto & [value, pixels] : census.Counts())
  {
    const auto runs = static_cast<double>(census.Runs().at(value));
    if (value == census.Rules().foreground)
    {
      const double width = std::min(pixels, census.Labelled() - pixels) / runs;
      return { width, width };
    }
    widths.push_back(pixels / runs);
  }
  std::sort(widths.rbegin(), widths.rend());
  return { widths.back(), widths[widths.size() > 1 ? 1 : 0] };
}

LabelSurvey::LabelSurvey(const std::vector<TrainingPair> & pairs, const TrainingOptions & options)
  : from(options.from.get())
  , m_Names(options.labelNames)
{
  if (pairs.empty())
  {
    throw Error("there is no image with labels to train on.");
  }
  LabelCensus census(RulesToGoOn(options));
  for (const TrainingPair & pair : pairs)
  {
    const ImageShape shape = shapes.emplace_back(pair.image()->Shape());
    if (shape.channels != shapes[0].channels || shape.channels > MaxChannels)
    {
      throw Error(
        shape.name,
        Text(
          " has ", shape.channels, " channel(s). All training images must have the same number, up to ", MaxChannels),
        Text("; ", shapes[0].name, " has ", shapes[0].channels, "."));
    }
    if (options.dimensions.value_or(Dimensions::Two) != Dimensions::Two && shape.size[2] == 1)
    {
      throw Error(shape.name,
                  " is a single section, but ",
                  Option("dimensions", NameOf(*options.dimensions)),
                  " needs depth. Use ",
                  Option("dimensions", 2),
                  ".");
    }
    const auto labels = OpenLabels(pair, shape);
    census.Add(*labels);
    labelsName = pairs.size() == 1 ? labels->Shape().name : "the set of labels";
    allPixels += Box::OfSize(shape.size).Count();
  }
  if (from)
  {
    if (shapes[0].channels != from->channels)
    {
      throw Error(shapes[0].name,
                  " has ",
                  shapes[0].channels,
                  " channel(s), but the model to go on from has ",
                  from->channels,
                  ". Give it the same channels as in training.");
    }
    MatchedClasses matched = MatchClasses(options, census, labelsName);
    classes = std::move(matched.classes);
    m_Stored = std::move(matched.stored);
    m_ClassOf = std::move(matched.classOf);
    fromTeaches = std::all_of(shapes.begin(), shapes.end(), [this](const ImageShape & shape) {
      Segmenter::RequireSuits(*from, shape);
      return VoxelSizeSuits(shape.voxelSize, from->voxelSize, from->Grid().dimensions);
    });
    if (!fromTeaches && census.Counts().size() < 2)
    {
      throw Error(labelsName,
                  " has one class only, and the model can't teach the others at this voxel size. Label them too.");
    }
  }
  else
  {
    classes = m_Stored = Classes::Resolve(census, labelsName);
  }
  labelledPixels = census.Labelled();
  strokes = options.labelKind ? options.labelKind == LabelKind::Strokes
                              : 4 * labelledPixels < allPixels && 10 * census.Contacts() < census.AllRuns();
  std::tie(finestWidth, objectWidth) = ObjectWidths(census);
  ChooseDimensions(options);
}

void
LabelSurvey::ReadLabels(const PixelBuffer & labels, const Vec3 & start, Index count, std::uint8_t * indices) const
{
  m_Stored.ReadRow(labels, start, count, indices);
  for (Index x = 0; !m_ClassOf.empty() && x < count; ++x)
  {
    indices[x] = indices[x] == Classes::Unlabelled ? Classes::Unlabelled : m_ClassOf[indices[x]];
  }
}

void
LabelSurvey::ChooseDimensions(const TrainingOptions & options)
{
  const char * against3D = nullptr;
  for (const ImageShape & shape : shapes)
  {
    against3D = against3D ? against3D : ReasonAgainst3D(shape);
  }
  const bool inherited = from && (fromTeaches || from->dimensions != Dimensions::Two);
  dimensions = options.dimensions.value_or(inherited    ? from->dimensions
                                           : !against3D ? Dimensions::Three
                                                        : Dimensions::Two);
  const std::string reason = options.dimensions ? "as asked"
                             : inherited        ? "as the model was"
                             : !against3D       ? "as the voxels are near-isotropic"
                                                : Text("as ", against3D);
  const char *      kind = dimensions == Dimensions::Sections ? "with neighbouring sections"
                           : dimensions == Dimensions::Two    ? "in 2D"
                                                              : "in 3D";
  dimensionsNote = Text("Training ", kind, ", ", reason, ".");
}

std::vector<LabelSurvey::Patch>
LabelSurvey::FindPatches(const std::vector<TrainingPair> & pairs, const Vec3 & cellSize) const
{
  std::vector<Patch> patches;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair)
  {
    const auto labels = OpenLabels(pairs[pair], shapes[pair]);
    const Box  whole = Box::OfSize(shapes[pair].size);
    Vec3       even{};
    for (int axis = 0; axis < 3; ++axis)
    {
      even[axis] = CeilDivide(whole.hi[axis], CeilDivide(whole.hi[axis], cellSize[axis]));
    }
    const Index               across = CeilDivide(whole.hi[0], even[0]);
    std::vector<std::uint8_t> indices(whole.hi[0]);
    for (const Box & layer : Split(whole, { whole.hi[0], whole.hi[1], even[2] }))
    {
      std::vector<Patch> cells(across * CeilDivide(whole.hi[1], even[1]),
                               { pair, {}, std::vector<Index>(classes.Count()) });
      for (const Box & piece : SplitInStorageOrder(layer, PixelsPerFetch))
      {
        const PixelBuffer pixels = labels->Fetch(piece);
        ForEachRow(piece, [&](Index y, Index z) {
          ReadLabels(pixels, { 0, y, z }, whole.hi[0], indices.data());
          for (Index cell = 0; cell < across; ++cell)
          {
            const Box row{ { cell * even[0], y, z }, { std::min((cell + 1) * even[0], whole.hi[0]), y + 1, z + 1 } };
            AddRow(indices.data(), row, cells[y / even[1] * across + cell]);
          }
        });
      }
      if (fromTeaches)
      {
        const std::vector<Box> boxes = Split(layer, even);
        for (std::size_t i = 0; i < cells.size(); ++i)
        {
          cells[i].box = boxes[i];
        }
      }
      std::copy_if(
        cells.begin(), cells.end(), std::back_inserter(patches), [](const Patch & cell) { return !cell.box.Empty(); });
    }
  }
  return patches;
}

Cascade
LabelSurvey::Blank() const
{
  Cascade cascade;
  cascade.dimensions = dimensions;
  cascade.channels = shapes[0].channels;
  cascade.classes = classes;
  cascade.styles.resize(classes.Count());
  for (std::size_t i = 0; i < m_ClassOf.size() && !m_Stored.foreground; ++i)
  {
    const auto name = m_Names.find(m_Stored.values[i]);
    cascade.styles[m_ClassOf[i]].name = name != m_Names.end() ? name->second : "";
  }
  for (int which = 0; from && which < from->classes.Count(); ++which)
  {
    cascade.styles[PlacesAmong(from->classes, classes)[which]] = from->styles[which];
  }
  for (int axis = 0; axis < 3; ++axis)
  {
    // Images that disagree were meant to teach several sizes, so none is recorded.
    const auto [least, most] = std::minmax_element(
      shapes.begin(), shapes.end(), [axis](auto & a, auto & b) { return a.voxelSize[axis] < b.voxelSize[axis]; });
    cascade.voxelSize[axis] = most->voxelSize[axis] <= 1.2 * least->voxelSize[axis] ? shapes[0].voxelSize[axis] : 0;
    cascade.voxelSize[axis] =
      fromTeaches && from->voxelSize[axis] > 0 ? from->voxelSize[axis] : cascade.voxelSize[axis];
  }
  if (dimensions == Dimensions::Three && SectionStep(shapes[0]) > 0)
  {
    cascade.sectionStep = std::clamp(SectionStep(shapes[0]), 0.25, 64.0);
  }
  return cascade;
}
} // namespace stackseg
