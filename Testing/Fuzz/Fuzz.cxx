// libFuzzer targets for the parsers. STACKSEG_FUZZ_TARGET names one; files go into the current folder.
// Anything but success or a stackseg::Error is a finding.
#include "stackseg/ClusterModel.h"
#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/ImageSet.h"
#include "stackseg/LDNNModel.h"
#include "stackseg/Quantities.h"
#include "stackseg/Segmenter.h"

#include "itkMultiThreaderBase.h"

#include <fstream>
#include <map>

namespace
{
using namespace stackseg;

template <typename TAction>
void
AllowRefusal(TAction && action)
{
  try
  {
    action();
  }
  catch (const Error &) // NOLINT(bugprone-empty-catch)
  {}
}

/** Reads the start, the middle and the start again, as far as that is quick. */
void
Sample(ImageReader & reader)
{
  const Vec3 & size = reader.Shape().size;
  const Index  rows = std::min(size[1], MiB / 16 / reader.Info().RowBytes());
  if (rows == 0 || reader.Info().Bytes() > 16 * MiB || reader.WorkingBytes() > 256 * MiB)
  {
    return;
  }
  const Box top = Box::OfSize({ size[0], rows, 1 });
  reader.Fetch(top);
  reader.Fetch({ { size[0] / 2, size[1] - CeilDivide(rows, 2), size[2] - 1 }, size });
  reader.Fetch(top.With(1, rows / 2, rows));
}

void
FuzzImage(const std::string & name, const std::string & bytes)
{
  std::filesystem::remove(name); // Truncating makes some file systems flush.
  std::ofstream(name, std::ios::binary) << bytes;
  AllowRefusal([&] {
    ImageReader image(name);
    Sample(image);
    const InputSet inputs({ name, {}, FolderMode::Unstated, {} });
    ImageInfo      grid = image.Info();
    grid.shape.size[0] += static_cast<Index>(!grid.segments.empty());
    grid.geometry.origin[0] -= grid.geometry.spacing[0] * static_cast<double>(bytes.size() % 2);
    Sample(*inputs.OpenLabels(inputs.Pair(name), 0, grid, { 1, {}, false }));
  });
}

void
FuzzNrrd(std::string bytes)
{
  // Data files stay within the current folder.
  const auto headerEnd = static_cast<std::ptrdiff_t>(std::min(bytes.find("\n\n"), bytes.size()));
  std::replace(bytes.begin(), bytes.begin() + headerEnd, '/', '_');
  FuzzImage("a.nrrd", bytes);
}

void
DecodeModel(const std::string & bytes)
{
  AllowRefusal([&] { ClusterModel::Decode(bytes, "a.fit"); });
  AllowRefusal([&] { LDNNModel::Decode(bytes, "a.ldnn"); });
  AllowRefusal([&] {
    const Cascade cascade = Cascade::Decode(bytes, "a.chm");
    Cascade::Decode(cascade.Encode(), "again.chm");
    const ImageShape shape{ { 9, 7, 2 }, cascade.channels };
    const Box        whole = Box::OfSize(shape.size);
    Segmenter        segmenter(cascade, shape);
    PixelStore       store;
    BufferSource     image(store.Shape(shape.type, shape.channels, whole));
    auto *           pixels = static_cast<std::uint8_t *>(image.Fetch(whole).data);
    std::generate_n(pixels, whole.Count() * shape.channels, [next = 0]() mutable { return next += 3; });
    const OutputTypes types{ ScalarType::UInt8, ScalarType::Int64, ScalarType::UInt16 };
    if (cascade.MultiplyAdds() < 1e4 && segmenter.LeastMemory(whole, types) < 16 * MiB)
    {
      segmenter.Stream(image, nullptr, whole, types, [](const ClassOutputs &, const Box &) {}, { 1, 32 * MiB }, {});
    }
  });
}

void
FuzzModel(const std::string & bytes)
{
  // No mutation keeps the checksum right, so the parts are also wrapped anew.
  const std::size_t first = bytes.find('\n');
  const std::size_t second = bytes.find('\n', first + 1);
  AllowRefusal([&] { DecodeDocument(bytes, "a.chm", "chm", 1, [](const Document &) {}); });
  if (first != std::string::npos && second != std::string::npos)
  {
    std::istringstream line(bytes.substr(0, first));
    Document           document{ "chm", 1, bytes.substr(first + 1, second - first - 1), {} };
    line >> document.kind >> document.kind;
    document.numbers.resize((bytes.size() - second - 1) / sizeof(float));
    std::copy_n(
      &bytes[second + 1], document.numbers.size() * sizeof(float), reinterpret_cast<char *>(document.numbers.data()));
    DecodeModel(EncodeDocument(document));
  }
}

void
FuzzOptions(const std::string & text)
{
  AllowRefusal([&] { ParseBytes(text); });
  AllowRefusal([&] { ParseVoxelSize(text); });
  AllowRefusal([&] { ParseRegion(text, { 500, 400, 30 }); });
}
} // namespace

extern "C" int
LLVMFuzzerTestOneInput(const std::uint8_t * data, std::size_t size)
{
  static const auto target = [] {
    itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(1);
    const std::map<std::string, std::function<void(const std::string &)>> targets = {
      { "tiff", [](const std::string & bytes) { FuzzImage("a.tif", bytes); } },
      { "nrrd", FuzzNrrd },
      { "mrc", [](const std::string & bytes) { FuzzImage("a.mrc", bytes); } },
      { "model", FuzzModel },
      { "options", FuzzOptions }
    };
    const char * name = std::getenv("STACKSEG_FUZZ_TARGET");
    return targets.at(name != nullptr ? name : "");
  }();
  target(std::string(data, data + size));
  return 0;
}
