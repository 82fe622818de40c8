#include "Commands.h"
#include "stackseg/Cells.h"

#include <nlohmann/json.hpp>

namespace stackseg::cli
{
namespace
{
struct CellsArguments
{
  InputOptions                input;
  std::filesystem::path       labels;
  std::optional<std::int64_t> foreground;
  std::vector<std::int64_t>   channelValues;
  WriteOptions                write;
  CellOptions                 options;
};

void
LabelCells(CellsArguments arguments, const CommonOptions & common)
{
  RequireDistinct({ arguments.input.image }, { arguments.labels });
  const InputSet inputs(arguments.input);
  CellOptions &  options = arguments.options;
  if (options.dimensions == 3 || (options.dimensions == 0 && SuitsCellsIn3D(inputs.OpenImage(0)->Shape())))
  {
    inputs.RequireStatedMode("cells in 3D reach across the sections of a stack");
  }
  arguments.write.overwrite = common.overwrite;
  OutputSet   outputs(arguments.labels, inputs, arguments.write);
  ProgressBar bar(common, "Finding cells");
  Index       cells = 0;
  int         dimensions = 2;
  for (std::size_t i = 0; i < inputs.Count(); ++i)
  {
    const auto        probability = inputs.OpenImage(i);
    const ImageInfo & info = probability->Info();
    options.channel = MembraneChannel(
      info.shape, arguments.foreground, arguments.channelValues.empty() ? info.channelValues : arguments.channelValues);
    ImageWriter & writer = outputs.Begin(i, info.Like(ScalarTypeOf<RegionId>()));
    options.threads = common.threads;
    options.memory = common.EngineMemory(probability->WorkingBytes() + writer.WorkingBytes());

    CellLabeller labeller(options, info.shape);
    const auto   count = static_cast<double>(inputs.Count());
    labeller.Label(
      *probability,
      Box::OfSize(info.shape.size),
      [&](const PixelBuffer & ids) { writer.Write(ids); },
      PartOf(bar.Callback(), i / count, (i + 1) / count));
    cells += labeller.Count();
    dimensions = std::max(dimensions, labeller.Dimensions());
  }
  outputs.Commit();
  PrintResult(common,
              { { "cells", cells }, { "dimensions", dimensions } },
              Text(cells, cells == 1 ? " cell, " : " cells, ", dimensions == 3 ? "in 3D" : "section by section"));
}
} // namespace

void
AddCellsCommand(CLI::App & app)
{
  const auto arguments = std::make_shared<CellsArguments>();
  CLI::App & command =
    AddCommand(app, "cells", "Label the cells that a membrane probability encloses", [arguments](const auto & common) {
      LabelCells(*arguments, common);
    });
  CellOptions & options = arguments->options;
  command.add_option("--probability", arguments->input.image, "Probability of membrane: a file or a folder")
    ->required()
    ->type_name("PATH");
  command.add_option("--labels", arguments->labels, "Output: cell ids from 1, as uint32")
    ->required()
    ->type_name("PATH");
  AddForegroundOption(command, arguments->foreground, "The membranes' class, if the probability has several channels");
  AddClassesOption(command, arguments->channelValues);
  AddNumberOption(
    command, "--threshold", options.threshold, "Cells are joined where their border's mean probability is below this")
    ->capture_default_str();
  AddNumberOption(command, "--smoothing", options.smoothing, "Sigma in pixels; raise it for thick or noisy membranes")
    ->capture_default_str();
  AddNumberOption(
    command, "--min-size", options.minSize, "Cells with fewer pixels inside their membrane join a neighbour")
    ->capture_default_str();
  command
    .add_option("--dimensions",
                options.dimensions,
                "2 for each section alone, 3 for the volume. The default is 3 only for known, near-isotropic voxels")
    ->check(CLI::IsMember({ "2", "3" }).description(""))
    ->type_name("2|3");
  AddFolderOption(command, arguments->input.folder);
  AddSpacingOption(command, arguments->input.read.voxelSize);
  AddCompressOption(command, arguments->write.compress);
}
} // namespace stackseg::cli
