#ifndef stackseg_Commands_h
#define stackseg_Commands_h

#include "Console.h"
#include "stackseg/Error.h"
#include "stackseg/ImageSet.h"
#include "stackseg/ScaledSegmenter.h"

#include <CLI/CLI.hpp>

namespace stackseg::cli
{
/** Returns false if it has answered a request such as --help. Throws a UsageError for wrong arguments. */
bool
Parse(CLI::App & app, const std::vector<std::string> & arguments);

/** Adds a command with the common options. Add its own to the result. `run` is called once all are parsed, with the
 *  threads and the SIMD target set; it throws Error or UsageError to fail. */
CLI::App &
AddCommand(CLI::App &                                 app,
           const std::string &                        name,
           const std::string &                        description,
           std::function<void(const CommonOptions &)> run);

/** A transform for each numeric option. CLI11 alone reads 1,5 as 15, and 010 as 8. */
CLI::Validator
Decimal(bool whole);

template <typename T>
CLI::Option *
AddNumberOption(CLI::App & command, const std::string & name, T & value, const std::string & description)
{
  const bool real = std::is_floating_point_v<T> || std::is_same_v<T, std::optional<double>>;
  return command.add_option(name, value, description)->transform(Decimal(!real))->type_name("N");
}

/** --foreground */
void
AddForegroundOption(CLI::App & command, std::optional<std::int64_t> & foreground, const std::string & description);

/** --foreground and --unlabelled */
void
AddLabelOptions(CLI::App & command, LabelRules & rules);

/** --classes */
void
AddClassesOption(CLI::App & command, std::vector<std::int64_t> & channelValues);

/** --folder */
void
AddFolderOption(CLI::App & command, FolderMode & mode);

/** --spacing */
void
AddSpacingOption(CLI::App & command, Triple & voxelSize);

/** --image, --mask, --folder and --spacing */
void
AddImageOptions(CLI::App & command, InputOptions & input);

/** --region, for ParseRegion once the image's size is known. */
void
AddRegionOption(CLI::App & command, std::string & region);

/** --resample and --ignore-spacing */
void
AddScaleOptions(CLI::App & command, ScaleRule & rule);

/** --compress */
void
AddCompressOption(CLI::App & command, bool & compress);

// Each command has a file of its own, and a line in Program.cxx.

void
AddTrainCommand(CLI::App & app);

void
AddPredictCommand(CLI::App & app);

void
AddEvaluateCommand(CLI::App & app);

void
AddCellsCommand(CLI::App & app);

void
AddClusterCommand(CLI::App & app);

void
AddInfoCommand(CLI::App & app);

void
AddConvertCommand(CLI::App & app);
} // namespace stackseg::cli

#endif
