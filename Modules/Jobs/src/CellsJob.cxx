#include "JobContext.h"
#include "stackseg/Cells.h"

namespace stackseg
{
namespace
{
class CellsJob : public Job
{
public:
  CellsJob()
  {
    OptionTable & table = Options();
    table.AddPath("probability", OptionType::InputImage, m_Input.image, "Probability of membrane").Required();
    table.AddPath("labels", OptionType::OutputLabels, m_Labels, "Write cell ids from 1, as uint32").Required();
    table.Add("foreground", m_Foreground, "The membranes' class, if the probability has several channels");
    AddClassesOption(table, m_ChannelValues);
    table.Add("threshold", m_Cells.threshold, "Cells are joined where their border's mean probability is below this");
    table.Add("smoothing", m_Cells.smoothing, "Sigma in pixels; raise it for thick or noisy membranes");
    table.Add("min-size", m_Cells.minSize, "Cells with fewer pixels inside their membrane join a neighbour");
    table
      .AddChoice<int>(
        "dimensions", m_Cells.dimensions, { { "2", 2 }, { "3", 3 } }, "2 for each section alone, 3 for the volume")
      .Default("3 only for known, near-isotropic voxels");
    AddFolderOption(table, m_Input.folder);
    AddSpacingOption(table, m_Input.read.voxelSize);
  }

private:
  void
  Work(JobContext & context) override
  {
    InputImages & inputs = context.storage.OpenImages(m_Input);
    if (m_Cells.dimensions == 3 || (m_Cells.dimensions == 0 && SuitsCellsIn3D(inputs.Open(0)->Shape())))
    {
      inputs.RequireStatedMode("cells in 3D reach across the sections of a stack");
    }
    OutputImages & output = inputs.Claim(m_Labels, context.write);
    const Progress progress = context.Stage("Finding cells");
    Index          cells = 0;
    int            dimensions = 2;
    for (std::size_t i = 0; i < inputs.Count(); ++i)
    {
      const auto        probability = inputs.Open(i);
      const ImageInfo & info = probability->Info();
      m_Cells.channel =
        MembraneChannel(info.shape, m_Foreground, m_ChannelValues.empty() ? info.channelValues : m_ChannelValues);
      output.Begin(i, info.Like(ScalarTypeOf<RegionId>()));
      const Resources left = context.budget.Holding(probability->WorkingBytes() + output.WorkingBytes()).Left();
      m_Cells.threads = left.threads;
      m_Cells.memory = left.memory;

      CellLabeller labeller(m_Cells, info.shape);
      labeller.Label(
        *probability,
        Box::OfSize(info.shape.size),
        [&output](const PixelBuffer & ids) { output.Write(ids); },
        StepOf(progress, i, inputs.Count()));
      cells += labeller.Count();
      dimensions = std::max(dimensions, labeller.Dimensions());
    }
    context.result = { { "cells", cells }, { "dimensions", dimensions } };
    context.summary =
      Text(cells, cells == 1 ? " cell, " : " cells, ", dimensions == 3 ? "in 3D" : "section by section");
  }

  InputOptions                m_Input;
  std::filesystem::path       m_Labels;
  std::optional<std::int64_t> m_Foreground;
  std::vector<std::int64_t>   m_ChannelValues;
  CellOptions                 m_Cells;
};
} // namespace

std::unique_ptr<Job>
MakeCellsJob()
{
  return std::make_unique<CellsJob>();
}
} // namespace stackseg
