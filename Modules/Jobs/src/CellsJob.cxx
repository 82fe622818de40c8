// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ProbabilityInput.h"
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
    table.AddPath("probability", OptionType::InputImage, m_Probability.input.image, "Probability of membrane")
      .Required();
    table.AddPath("labels", OptionType::OutputLabels, m_Labels, "Write cell ids from 1, as uint32").Required();
    table.Add("threshold", m_Cells.threshold, "Cells are joined where their border's mean probability is below this");
    table.Add("smoothing", m_Cells.smoothing, "Sigma in pixels; raise it for thick or noisy membranes")
      .Range(1, 32)
      .Default("2, and 1 in 3D");
    table.Add("min-size", m_Cells.minSize, "Cells with fewer pixels inside their membrane join a neighbour");
    table
      .AddChoice<int>(
        "dimensions", m_Cells.dimensions, { { "2", 2 }, { "3", 3 } }, "2 for each section alone, 3 for the volume")
      .Default("3 for near-isotropic voxels, and for a model that was trained on a stack of ids");
    m_Probability.AddOptions(table, "membranes");
  }

private:
  void
  Work(JobContext & context) override
  {
    InputImages &   inputs = m_Probability.Open(context);
    const ImageInfo first = inputs.Open(0)->Info();
    m_Probability.Describe(first, m_Cells);
    if (m_Cells.dimensions == 3 || FindsCellsIn3D(first.shape, m_Cells))
    {
      inputs.RequireStatedMode("cells in 3D reach across the sections of a stack");
    }
    OutputImages & output = inputs.Claim(m_Labels, context.write);
    const Progress progress = context.Stage("Finding cells");
    Index          cells = 0;
    int            dimensions = 2;
    m_Cells.notes = context.notes;
    for (std::size_t i = 0; i < inputs.Count(); ++i)
    {
      const Progress  part = StepOf(progress, i, inputs.Count());
      auto            probability = inputs.Open(i);
      const ImageInfo info = probability->Info();
      m_Probability.Describe(info, m_Cells);
      m_Cells.progress = PartOf(part, 0, 0.8);
      const FoundObjects found = Find(std::move(probability), inputs.OpenMask(i, info), context.budget);
      WriteIds(found.objects, info.Like(ScalarTypeOf<RegionId>()), output, i, context.budget, PartOf(part, 0.8, 1));
      cells += found.objects.count;
      dimensions = std::max(dimensions, found.objects.dimensions);
    }
    context.result = { { "cells", cells }, { "dimensions", dimensions } };
    context.summary =
      Text(cells, cells == 1 ? " cell, " : " cells, ", dimensions == 3 ? "in 3D" : "section by section");
  }

  FoundObjects
  Find(std::unique_ptr<ImageReader> probability, std::unique_ptr<ImageReader> mask, const Budget & budget)
  {
    return budget.Holding(probability->WorkingBytes() + (mask ? mask->WorkingBytes() : 0))
      .Spend([&](const Resources & left) {
        m_Cells.threads = left.threads;
        m_Cells.memory = left.memory;
        return FindCells(*probability, mask.get(), m_Cells);
      });
  }

  ProbabilityInput      m_Probability;
  std::filesystem::path m_Labels;
  CellOptions           m_Cells;
};
} // namespace

std::unique_ptr<Job>
MakeCellsJob()
{
  return std::make_unique<CellsJob>();
}
} // namespace stackseg
