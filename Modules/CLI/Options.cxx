// The options that several commands share.
#include "Commands.h"
#include "stackseg/Quantities.h"
#include "stackseg/Simd.h"

#include "itkMultiThreaderBase.h"

#include <iomanip>

namespace stackseg::cli
{
namespace
{
/** Adds an option whose text `parse` interprets. Its errors are prefixed with the option's name. */
CLI::Option *
AddParsedOption(CLI::App &                                       command,
                const std::string &                              name,
                const std::function<void(const std::string &)> & parse,
                const std::string &                              description)
{
  const auto parseOrExplain = [name, parse](const std::string & text) {
    try
    {
      parse(text);
    }
    catch (const Error & cause)
    {
      throw UsageError(name, ": ", MessageOf(cause));
    }
  };
  return command.add_option_function<std::string>(name, parseOrExplain, description);
}
} // namespace

CLI::App &
AddCommand(CLI::App &                                 app,
           const std::string &                        name,
           const std::string &                        description,
           std::function<void(const CommonOptions &)> run)
{
  const auto common = std::make_shared<CommonOptions>();
  common->threads = 0;
  CLI::App & command = *app.add_subcommand(name, description);
  for (CLI::Option * option : {
         AddNumberOption(command, "--threads", common->threads, "Threads to use (default: all cores)")
           ->check(CLI::Range(1, int{ ITK_MAX_THREADS }).description("")),
         AddParsedOption(
           command,
           "--memory",
           [common](const std::string & text) { common->memory = ParseBytes(text); },
           "Most memory for the whole process, as in 512M or 4G (default: half of the machine's or container's)")
           ->type_name("SIZE"),
         command.add_flag("--overwrite", common->overwrite, "Replace outputs that exist"),
         command.add_flag("--json", common->json, "Print the result as JSON"),
         command.add_flag("--quiet", common->quiet, "Show no progress"),
         AddParsedOption(command,
                         "--simd",
                         PinSimdTarget,
                         "Instruction set to use, such as AVX2, so that unlike machines agree exactly")
           ->type_name("NAME"),
       })
  {
    option->group("Common options");
  }
  command.callback([common, run = std::move(run)] {
    common->threads = common->threads > 0 ? common->threads : DefaultThreads();
    common->memory = common->memory > 0 ? common->memory : DefaultMemoryBudget();
    itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(common->threads);
    run(*common);
  });
  return command;
}

CLI::Validator
Decimal(bool whole)
{
  const auto rewrite = [whole](std::string & text) -> std::string {
    try
    {
      text = whole ? std::to_string(ParseInteger(text)) : Text(std::setprecision(17), ParseReal(text));
      return "";
    }
    catch (const UsageError & cause)
    {
      const std::string message = cause.what();
      return message.substr(0, message.size() - 1); // Parse() adds a full stop.
    }
  };
  return { rewrite, "" };
}

void
AddForegroundOption(CLI::App & command, std::optional<std::int64_t> & foreground, const std::string & description)
{
  const auto parse = [&foreground](const std::string & text) { foreground = ParseInteger(text); };
  AddParsedOption(command, "--foreground", parse, description)->type_name("V");
}

void
AddLabelOptions(CLI::App & command, LabelRules & rules)
{
  AddForegroundOption(command, rules.foreground, "Take this label value against all others (default: each is a class)");
  const auto parse = [&rules](const std::string & text) {
    rules.noneUnlabelled = CLI::detail::to_lower(text) == "none";
    if (!rules.noneUnlabelled)
    {
      rules.unlabelled = ParseInteger(text);
    }
  };
  AddParsedOption(command, "--unlabelled", parse, "Leave out pixels of this label value; with none, 0 is a class")
    ->type_name("V|none");
}

void
AddClassesOption(CLI::App & command, std::vector<std::int64_t> & channelValues)
{
  const auto parse = [&channelValues](const std::string & text) {
    for (const std::string & value : CLI::detail::split(text, ','))
    {
      channelValues.push_back(ParseInteger(value));
    }
  };
  AddParsedOption(command, "--classes", parse, "The class of each channel, if the probability doesn't record them")
    ->type_name("V,V,...");
}

void
AddFolderOption(CLI::App & command, FolderMode & mode)
{
  const auto parse = [&mode](const std::string & text) {
    if (text != "stack" && text != "images")
    {
      throw Error(text, " is neither stack nor images.");
    }
    mode = text == "stack" ? FolderMode::Stack : FolderMode::Images;
  };
  AddParsedOption(
    command, "--folder", parse, "Whether a folder's files are the sections of one stack or separate images")
    ->type_name("stack|images");
}

void
AddSpacingOption(CLI::App & command, Triple & voxelSize)
{
  const auto parse = [&voxelSize](const std::string & text) { voxelSize = ParseVoxelSize(text); };
  AddParsedOption(command, "--spacing", parse, "Voxel size in place of the file's, as in 4x4x50nm or 0.2um")
    ->type_name("SIZE");
}

void
AddImageOptions(CLI::App & command, InputOptions & input)
{
  command.add_option("--image", input.image, "Image file, or folder of images")->required()->type_name("PATH");
  command.add_option("--mask", input.mask, "Work only where this image is not 0")->type_name("PATH");
  AddFolderOption(command, input.folder);
  AddSpacingOption(command, input.read.voxelSize);
}

void
AddRegionOption(CLI::App & command, std::string & region)
{
  region = ":,:,:";
  command
    .add_option("--region", region, "Only this part, as in 0:512,0:512,10:20 or z=10:20 (from 0, without the end)")
    ->type_name("X,Y,Z");
}

void
AddScaleOptions(CLI::App & command, ScaleRule & rule)
{
  const auto    choose = [&rule](ScaleRule chosen) { return [&rule, chosen] { rule = chosen; }; };
  CLI::Option * resample = command.add_flag_callback(
    "--resample", choose(ScaleRule::Resample), "Scale an image whose pixel size is over 20 % off the model's");
  command
    .add_flag_callback("--ignore-spacing", choose(ScaleRule::Ignore), "Run the model as it is, whatever the pixel size")
    ->excludes(resample);
}

void
AddCompressOption(CLI::App & command, bool & compress)
{
  command.add_flag("--compress", compress, "Compress TIFF and NRRD outputs, without loss");
}
} // namespace stackseg::cli
