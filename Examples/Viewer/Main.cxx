// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// stackseg-view: looks at a stack and its segmentation, and learns from strokes. See docs/viewer.md.
#include "Arguments.h"
#include "Program.h"
#include "Viewer.h"
#include "Window.h"
#include "stackseg/AtomicFile.h"
#include "stackseg/Quantities.h"
#include "stackseg/SharedOptions.h"

namespace stackseg::view
{
namespace
{
struct Arguments
{
  ViewerOptions viewer;
  Path          screenshot;
  bool          overwrite = false;
  bool          wholeWindow = false;
};

void
AddFileOptions(OptionTable & table, SceneOptions & scene)
{
  const auto add = [&](const char * name, Layer layer, const char * help) -> OptionRow & {
    return table.AddPath(name, OptionType::InputImage, scene.files[layer], help);
  };
  add("image", Layer::Image, "Image file, or folder of sections").Positional().Required();
  add("probability", Layer::Probability, "From stackseg predict");
  add("uncertainty", Layer::Uncertainty, "From stackseg predict");
  add("labels", Layer::Labels, "Classes, clusters or a mask");
  add("cells", Layer::Cells, "Object ids, as from stackseg cells");
  add("membership", Layer::Membership, "From stackseg cluster");
  add("typicality", Layer::Typicality, "From stackseg cluster");
  add("truth", Layer::Truth, "Labels to compare the others with");
  table.Add("foreground", scene.truthRules.foreground, "The truth's value for what a probability or mask shows");
  table.Add("unlabelled", scene.truthRules.unlabelled, "The truth's value where it is unknown");
  AddClassesOption(table, scene.channelValues);
  AddSpacingOption(table, scene.voxelSize);
  table.AddPath("model", OptionType::InputModel, scene.model, "Predict what is in view with this model");
  AddPredictionOptions(table, scene.prediction);
}

Point
ParseWindowSize(const std::string & text)
{
  const std::size_t cross = text.find('x');
  const auto        length = [&text](const std::string & number) {
    const std::int64_t pixels = number.empty() ? 0 : ParseInteger(number);
    if (pixels < 320 || pixels > 8192)
    {
      throw UsageError("\"", text, "\" is not a size such as 1280x900, with each side from 320 to 8192.");
    }
    return static_cast<int>(pixels);
  };
  return { length(text.substr(0, cross)), length(cross == std::string::npos ? "" : text.substr(cross + 1)) };
}

void
AddViewOptions(OptionTable & table, Arguments & arguments)
{
  ViewerOptions & viewer = arguments.viewer;
  table.AddPath("strokes", OptionType::InputLabels, viewer.strokes, "Strokes to edit and save")
    .Default("IMAGE-strokes.seg.nrrd");
  table.AddPath("save-model", OptionType::OutputFile, viewer.savedModel, "Where s saves a model")
    .Default("beside the strokes");
  table.Add("section", viewer.section, "The first section to show, from 0");
  table.Add("zoom", viewer.zoom, "Screen pixels per voxel").Range(1e-6, 64).Default("fit");
  table.Add("overlay", viewer.overlay, "The first overlay, such as labels, model-errors or none");
  table.Add("class", viewer.chosenClass, "Show this class alone");
  table.Add("orthogonal", viewer.orthogonal, "Show the xz and yz planes too");
  table.Add("surface", viewer.surface, "Show those, and the class in 3D");
  table
    .AddParsed("size",
               OptionType::Text,
               "Of the window or the screenshot, in pixels",
               [&viewer](const std::string & text) { viewer.size = ParseWindowSize(text); })
    .Default(Text(DefaultSize[0], 'x', DefaultSize[1]));
  table.AddPath(
    "screenshot", OptionType::OutputFile, arguments.screenshot, "Write a PNG of the view, fit for a figure, and exit");
  table.Add("whole-window", arguments.wholeWindow, "Keep the sidebar, status line and crosshairs in the screenshot");
  table.Add("overwrite", arguments.overwrite, "Replace a screenshot or a saved model that exists");
}

void
SettlePaths(Arguments & arguments)
{
  ViewerOptions &   viewer = arguments.viewer;
  std::vector<Path> inputs{ viewer.scene.model };
  for (const auto & [layer, path] : viewer.scene.files)
  {
    inputs.push_back(path);
  }
  if (viewer.strokes.empty())
  {
    Path image = std::filesystem::absolute(viewer.scene.files[Layer::Image]).lexically_normal();
    image = image.has_filename() ? image : image.parent_path();
    const std::string stem = std::filesystem::is_directory(image) ? image.filename().string() : StemOf(image);
    viewer.strokes = image.parent_path() / (stem + "-strokes.seg.nrrd");
  }
  else
  {
    RequireDistinct(inputs, { viewer.strokes });
  }
  inputs.push_back(viewer.strokes);
  RequireDistinct(inputs, { viewer.savedModel, arguments.screenshot });
  if (!viewer.savedModel.empty())
  {
    const AtomicFile isWritable(viewer.savedModel, arguments.overwrite);
  }
}

void
WriteScreenshot(Viewer & viewer, const Arguments & arguments)
{
  ImageInfo info;
  info.shape = { { viewer.Size()[0], viewer.Size()[1], 1 }, 3 };
  ImageWriter writer(arguments.screenshot, info, { arguments.overwrite, true });
  Picture     picture = viewer.Screenshot();
  writer.Write({ picture.pixels.data(), ScalarType::UInt8, 3, Box::OfSize(info.shape.size) });
  writer.Commit();
}

void
Run(int argc, char ** argv)
{
  Arguments   arguments;
  OptionTable table;
  AddFileOptions(table, arguments.viewer.scene);
  AddViewOptions(table, arguments);
  const cli::Command program{
    "stackseg-view",
    "Shows a stack with its segmentation, and learns from painted strokes. In the window, press h for help.",
    &table
  };
  if (!cli::Parse(program, { argv + 1, argv + argc }))
  {
    return;
  }
  SettlePaths(arguments);
  arguments.viewer.figure = !arguments.screenshot.empty() && !arguments.wholeWindow;
  Viewer viewer(arguments.viewer);
  if (arguments.screenshot.empty())
  {
    RunWindow(viewer);
  }
  else
  {
    WriteScreenshot(viewer, arguments);
  }
}
} // namespace
} // namespace stackseg::view

int
main(int argc, char ** argv)
{
  return stackseg::cli::RunProgram([=] { stackseg::view::Run(argc, argv); }, stackseg::cli::SpellAsFlag);
}
