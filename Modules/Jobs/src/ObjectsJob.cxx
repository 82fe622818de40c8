// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ObjectOutputs.h"
#include "ProbabilityInput.h"
#include "stackseg/Meshes.h"
#include "stackseg/Quantities.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** In voxels, or for a length in pixels. `dimensions` are those that the size must have. */
double
InVoxels(const TypedSize & size, int dimensions, const ImageShape & shape, const std::string & option)
{
  if (size.dimensions == 0)
  {
    return size.amount;
  }
  if (size.dimensions != dimensions)
  {
    const std::array examples{ "a length, as in 20nm", "an area, as in 0.5um2", "a volume, as in 0.01um3" };
    throw UsageError(Option(option), " must be ", examples.at(dimensions - 1), ", or a plain number of voxels.");
  }
  if (!HasUnits(shape, dimensions))
  {
    throw Error(Option(option),
                " has a unit, but the voxel size of ",
                shape.name,
                " is unknown. Give that with ",
                Option("spacing"),
                ".");
  }
  return std::accumulate(shape.voxelSize.begin(), shape.voxelSize.begin() + dimensions, size.amount, std::divides<>());
}

class ObjectsJob : public Job
{
public:
  ObjectsJob()
  {
    OptionTable &                                   table = Options();
    const std::vector<std::pair<std::string, bool>> yesOrNo{ { "yes", true }, { "no", false } };
    table
      .AddPath(
        "probability", OptionType::InputImage, m_Probability.input.image, "Probability of the objects, or a mask")
      .Required();
    table.AddPath("labels", OptionType::OutputLabels, m_Labels, "Write object ids from 1");
    AddMeasureOptions(table, m_Paths);
    table
      .AddParsed("min-size",
                 OptionType::Size,
                 "Drop smaller objects; in voxels, or as in 0.01um3 or 5um2",
                 [this](const std::string & text) { m_MinSize = ParseSize(text); })
      .Default("from the model's training objects, or else from the probability");
    table.Add("threshold", m_Objects.threshold, "Objects lie where the smoothed probability is above this");
    table
      .AddParsed("smoothing",
                 OptionType::Size,
                 "Sigma in pixels, or as in 20nm",
                 [this](const std::string & text) { m_Smoothing = ParseSize(text); })
      .Default("up to 0.5, and up to 1 in 3D");
    table.AddChoice("split", m_Objects.split, yesOrNo, "Split objects that touch");
    table.AddChoice("fill-holes", m_Objects.fillHoles, yesOrNo, "Fill enclosed holes, up to about the objects' width");
    table
      .AddChoice<int>(
        "dimensions", m_Objects.dimensions, { { "2", 2 }, { "3", 3 } }, "2 for each section alone, 3 for the volume")
      .Default("3 for a stack");
    m_Probability.AddOptions(table, "objects");
  }

private:
  void
  Work(JobContext & context) override
  {
    if (m_Labels.empty() && !m_Paths.HasOutput() && !context.host.showsJson)
    {
      throw UsageError("give an output: ",
                       Option("labels"),
                       ", ",
                       Option("table"),
                       ", ",
                       Option("mesh"),
                       " or ",
                       Option("report"),
                       ".");
    }
    InputImages & inputs = m_Probability.Open(context);
    if (m_Objects.dimensions != 2 && inputs.Count() == 1)
    {
      inputs.RequireStatedMode("objects reach across the sections of a stack");
    }
    OutputImages * labels = context.ClaimImages(inputs, m_Labels);
    ObjectOutputs  outputs(context, m_Paths, inputs, m_Objects.dimensions);
    const Progress progress = context.Stage("Finding objects");
    Index          specks = 0;
    m_Objects.notes = context.notes;
    for (std::size_t i = 0; i < inputs.Count(); ++i)
    {
      const Progress    part = StepOf(progress, i, inputs.Count());
      const auto        probability = inputs.Open(i);
      const ImageInfo & info = probability->Info();
      m_Objects.progress = PartOf(part, 0, 0.7);
      const FoundObjects found = Find(*probability, inputs.OpenMask(i, info).get(), context.budget);
      probability->Release();
      if (labels != nullptr)
      {
        WriteIds(
          found.objects, DescribeIds(info, found.objects.count), *labels, i, context.budget, PartOf(part, 0.7, 0.85));
      }
      const Backdrop backdrop{ probability.get(), ChannelFor(m_Objects).channel };
      outputs.Add(
        i, found.objects, info, backdrop, context.budget.Holding(probability->WorkingBytes()), PartOf(part, 0.85, 1));
      specks += found.specks;
      context.result["dimensions"] = found.objects.dimensions;
      if (inputs.Count() == 1)
      {
        context.result.update({ { "min_size", found.minSize }, { "smoothing", found.smoothing } });
      }
    }
    context.result["specks"] = specks;
    if (specks > 0 && !m_MinSize)
    {
      context.notes.Inform("Dropped ",
                           specks,
                           specks == 1 ? " speck" : " specks",
                           ", going by the size of the objects ",
                           m_Objects.trained ? "that the model was trained on. " : "in the probability. ",
                           Option("min-size"),
                           " sets another limit.");
    }
    outputs.Finish("Objects in " + m_Probability.input.image.string());
  }

  ImageInfo
  DescribeIds(const ImageInfo & probability, RegionId count) const
  {
    // ImageJ and ITK's label maps take 16 bits, and not always 32.
    ImageInfo info = probability.Like(CanHold(ScalarType::UInt16, count) ? ScalarType::UInt16 : ScalarType::UInt32);
    for (RegionId id = 1; id <= count && IsSegmentationName(m_Labels); ++id)
    {
      const auto [red, green, blue] = ColourOfId(id);
      info.segments.push_back({ id, Text("Object ", id), Triple{ red / 255.0, green / 255.0, blue / 255.0 } });
    }
    return info;
  }

  FoundObjects
  Find(ImageReader & probability, ImageReader * mask, const Budget & budget)
  {
    const ImageShape & shape = probability.Shape();
    m_Probability.Describe(probability.Info(), m_Objects);
    if (m_MinSize)
    {
      const double voxels =
        InVoxels(*m_MinSize, shape.size[2] > 1 && m_Objects.dimensions != 2 ? 3 : 2, shape, "min-size");
      m_Objects.minSize =
        static_cast<Index>(std::ceil(std::min(voxels, 1e18) * (1 - 1e-12))); // Units leave rounding errors.
    }
    if (m_Smoothing)
    {
      m_Objects.smoothing = InVoxels(*m_Smoothing, 1, shape, "smoothing");
    }
    return budget.Holding(probability.WorkingBytes() + (mask != nullptr ? mask->WorkingBytes() : 0))
      .Spend([&](const Resources & left) {
        m_Objects.threads = left.threads;
        m_Objects.memory = left.memory;
        return FindObjects(probability, mask, m_Objects);
      });
  }

  ProbabilityInput         m_Probability;
  std::filesystem::path    m_Labels;
  MeasurePaths             m_Paths;
  std::optional<TypedSize> m_MinSize;
  std::optional<TypedSize> m_Smoothing;
  ObjectOptions            m_Objects;
};
} // namespace

std::unique_ptr<Job>
MakeObjectsJob()
{
  return std::make_unique<ObjectsJob>();
}
} // namespace stackseg
