// stackseg-view: looks at a stack and its segmentation, and learns from strokes. See docs/viewer.md.
#include "Commands.h"
#include "Program.h"
#include "Viewer.h"
#include "Window.h"
#include "stackseg/AtomicFile.h"

namespace stackseg::view
{
namespace
{
struct Arguments
{
  ViewerOptions viewer;
  Path          screenshot;
  bool          overwrite = false;
};

void
AddFileOptions(CLI::App & app, SceneOptions & scene)
{
  const auto add = [&](const char * name, Layer layer, const char * description) {
    return app.add_option(name, scene.files[layer], description)->type_name("PATH");
  };
  add("image", Layer::Image, "Image file, or folder of sections")->required();
  add("--probability", Layer::Probability, "From stackseg predict");
  add("--labels", Layer::Labels, "Classes, clusters or a mask");
  add("--cells", Layer::Cells, "Object ids, as from stackseg cells");
  add("--membership", Layer::Membership, "From stackseg cluster");
  add("--typicality", Layer::Typicality, "From stackseg cluster");
  add("--truth", Layer::Truth, "Labels to compare the others with");
  cli::AddForegroundOption(app, scene.truthRules.foreground, "The truth's value for what a probability or mask shows");
  cli::AddNumberOption(app, "--unlabelled", scene.truthRules.unlabelled, "The truth's value where it is unknown")
    ->type_name("V");
  cli::AddClassesOption(app, scene.channelValues);
  cli::AddSpacingOption(app, scene.voxelSize);
  app.add_option("--model", scene.model, "Predict what is in view with this model")->type_name("PATH");
  cli::AddScaleOptions(app, scene.scaleRule);
}

void
AddViewOptions(CLI::App & app, Arguments & arguments)
{
  ViewerOptions & viewer = arguments.viewer;
  app.add_option("--strokes", viewer.strokes, "Strokes to edit and save (default: IMAGE-strokes.seg.nrrd)")
    ->type_name("PATH");
  app.add_option("--save-model", viewer.savedModel, "Where s saves a model (default: beside the strokes)")
    ->type_name("OUT");
  cli::AddNumberOption(app, "--section", viewer.section, "The first section to show, from 0")->type_name("Z");
  cli::AddNumberOption(app, "--zoom", viewer.zoom, "Screen pixels per voxel (default: fit)")
    ->check(CLI::Range(1e-6, 64.0).description(""));
  app.add_option("--overlay", viewer.overlay, "The first overlay, such as labels, model-errors or none")
    ->type_name("NAME");
  cli::AddNumberOption(app, "--class", viewer.chosenClass, "Show this class alone")->type_name("V");
  app.add_flag("--orthogonal", viewer.orthogonal, "Show the xz and yz planes too");
  app.add_flag("--surface", viewer.surface, "Show those, and the class in 3D");
  app.add_option("--size", viewer.size, "Of the window, in pixels (default: 1280x900)")
    ->delimiter('x')
    ->check(CLI::Range(320, 8192).description(""))
    ->type_name("WxH");
  app.add_option("--screenshot", arguments.screenshot, "Write a picture of the window, and exit")->type_name("OUT.png");
  app.add_flag("--overwrite", arguments.overwrite, "Replace a screenshot or --save-model that exists");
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

int
Run(int argc, char ** argv)
{
  Arguments arguments;
  CLI::App app("Shows a stack with its segmentation, and learns from painted strokes. In the window, press h for help.",
               "stackseg-view");
  app.set_version_flag("--version", STACKSEG_VERSION);
  AddFileOptions(app, arguments.viewer.scene);
  AddViewOptions(app, arguments);
  if (!cli::Parse(app, { argv + 1, argv + argc }))
  {
    return 0;
  }
  SettlePaths(arguments);
  Viewer viewer(arguments.viewer);
  if (arguments.screenshot.empty())
  {
    RunWindow(viewer);
  }
  else
  {
    WriteScreenshot(viewer, arguments);
  }
  return 0;
}
} // namespace
} // namespace stackseg::view

int
main(int argc, char ** argv)
{
  return stackseg::cli::RunProgram([=] { return stackseg::view::Run(argc, argv); });
}
