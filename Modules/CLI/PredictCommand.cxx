#include "Commands.h"

#include "stackseg/ClassNames.h"
#include "stackseg/Document.h"
#include "stackseg/Quantities.h"
#include "stackseg/ScaledSegmenter.h"

#include <nlohmann/json.hpp>

namespace stackseg::cli
{
namespace
{
using Path = std::filesystem::path;

struct PredictArguments
{
  Path         model;
  InputOptions input;
  Path         probability;
  Path         labels;
  Path         uncertainty;
  std::string  type = "uint8";
  std::string  region;
  ScaleRule    scaleRule = ScaleRule::Refuse;
  bool         compress = false;
};

/** One of the command's outputs, which may not be wanted. */
class Output
{
public:
  Output(const Path & path, const InputSet & inputs, const WriteOptions & options)
    : m_Files(path.empty() ? nullptr : std::make_unique<OutputSet>(path, inputs, options))
  {}

  /** Returns the type, if the output is wanted. */
  std::optional<ScalarType>
  Begin(std::size_t i, const ImageInfo & info)
  {
    m_Writer = m_Files ? &m_Files->Begin(i, info) : nullptr;
    return m_Writer ? std::optional(info.shape.type) : std::nullopt;
  }

  Index
  WorkingBytes() const
  {
    return m_Writer ? m_Writer->WorkingBytes() : 0;
  }

  void
  Write(PixelBuffer pixels, const Box & region)
  {
    if (m_Writer)
    {
      pixels.box = RelativeTo(pixels.box, region.lo);
      m_Writer->Write(pixels);
    }
  }

  void
  Commit()
  {
    if (m_Files)
    {
      m_Files->Commit();
    }
  }

private:
  std::unique_ptr<OutputSet> m_Files;
  ImageWriter *              m_Writer = nullptr;
};

ImageInfo
ProbabilityInfo(const ImageInfo & image, const Classes & classes, ScalarType type)
{
  ImageInfo info = image.Like(type, ProbabilityChannels(classes));
  if (!classes.foreground)
  {
    info.channelValues = classes.values;
  }
  return info;
}

ImageInfo
LabelInfo(const ImageInfo & image, const Cascade & cascade)
{
  ImageInfo info = image.Like(LabelType(cascade.classes.values));
  info.segments = SegmentsOf(cascade);
  return info;
}

void
Predict(const PredictArguments & arguments, const CommonOptions & common)
{
  if (arguments.probability.empty() && arguments.labels.empty() && arguments.uncertainty.empty())
  {
    throw UsageError("name an output with --probability, --labels or --uncertainty.");
  }
  RequireDistinct({ arguments.model, arguments.input.image, arguments.input.mask },
                  { arguments.probability, arguments.labels, arguments.uncertainty });
  const Cascade  cascade = Cascade::Decode(ReadDocumentBytes(arguments.model), arguments.model.string());
  const InputSet inputs(arguments.input);
  if (cascade.dimensions != Dimensions::Two)
  {
    inputs.RequireStatedMode("this model looks at neighbouring sections");
  }
  const ScalarType   type = arguments.type == "uint8"    ? ScalarType::UInt8
                            : arguments.type == "uint16" ? ScalarType::UInt16
                                                         : ScalarType::Float32;
  const WriteOptions options{ common.overwrite, arguments.compress };
  Output             probability(arguments.probability, inputs, options);
  Output             labels(arguments.labels, inputs, options);
  Output             uncertainty(arguments.uncertainty, inputs, options);

  // The weights are held as they were read and as the kernels want them.
  const auto modelBytes = 3 * static_cast<Index>(std::filesystem::file_size(arguments.model));
  for (std::size_t i = 1; i < inputs.Count(); ++i) // What would stop a later image stops the job now.
  {
    const auto image = inputs.OpenImage(i);
    Segmenter::RequireSuits(cascade, image->Shape());
    SizeForModel(cascade, image->Shape(), arguments.scaleRule);
    ParseRegion(arguments.region, image->Shape().size);
    common.EngineMemory(modelBytes + image->WorkingBytes());
  }

  Index pixels = 0;
  {
    ProgressBar bar(common, "Predicting");
    for (std::size_t i = 0; i < inputs.Count(); ++i)
    {
      const auto        image = inputs.OpenImage(i);
      const auto        mask = inputs.OpenMask(i, image->Info());
      const Box         region = ParseRegion(arguments.region, image->Shape().size);
      const ImageInfo   info = image->Info().Cut(region);
      ScaledSegmenter   segmenter(cascade, *image, mask.get(), arguments.scaleRule);
      const OutputTypes types{ probability.Begin(
                                 i, ProbabilityInfo(info, cascade.classes, StoredType(arguments.probability, type))),
                               labels.Begin(i, LabelInfo(info, cascade)),
                               uncertainty.Begin(i, info.Like(StoredType(arguments.uncertainty, type))) };
      const Index held = modelBytes + probability.WorkingBytes() + labels.WorkingBytes() + uncertainty.WorkingBytes();
      const auto  write = [&](const ClassOutputs & outputs, const Box &) {
        probability.Write(outputs.probability, region);
        labels.Write(outputs.labels, region);
        uncertainty.Write(outputs.uncertainty, region);
      };
      const Resources resources{ common.threads, common.EngineMemory(held, segmenter.LeastMemory(region, types)) };
      const double    share = 1.0 / inputs.Count();
      segmenter.Stream(region, types, write, resources, PartOf(bar.Callback(), i * share, (i + 1) * share));
      pixels += region.Count();
    }
  }
  probability.Commit();
  labels.Commit();
  uncertainty.Commit();
  PrintResult(common, { { "pixels", pixels } }, Text("Segmented ", pixels, " pixels."));
}
} // namespace

void
AddPredictCommand(CLI::App & app)
{
  const auto arguments = std::make_shared<PredictArguments>();
  CLI::App & command =
    AddCommand(app, "predict", "Segment an image of any size with a trained model", [arguments](const auto & common) {
      Predict(*arguments, common);
    });
  command.add_option("--model", arguments->model, "A model from stackseg train")->required()->type_name("M");
  AddImageOptions(command, arguments->input);
  command.add_option("--probability", arguments->probability, "Write the foreground's probability, or each class's")
    ->type_name("OUT");
  command.add_option("--labels", arguments->labels, "Write the likeliest class; a foreground is 255")->type_name("OUT");
  command
    .add_option(
      "--uncertainty", arguments->uncertainty, "Write how close the two likeliest classes are: label there next")
    ->type_name("OUT");
  command.add_option("--type", arguments->type, "Of probability and uncertainty; default uint8, from 0 to 255")
    ->transform(CLI::IsMember({ "uint8", "uint16", "float32" }, CLI::ignore_case))
    ->type_name("");
  AddRegionOption(command, arguments->region);
  AddScaleOptions(command, arguments->scaleRule);
  AddCompressOption(command, arguments->compress);
  command.footer("Example: stackseg predict --model membranes.chm --image stack.tif --probability p.tif");
}
} // namespace stackseg::cli
