// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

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
#include "itk_hdf5.h"

#include <fstream>
#include <map>
#include <sstream>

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
ReadAsImageAndLabels(const std::string & name, std::size_t seed)
{
  AllowRefusal([&] {
    ImageReader image(name);
    Sample(image);
    if (image.Info().Bytes() > MiB / 16) // Labels are read whole.
    {
      return;
    }
    const InputSet inputs({ name, {}, FolderMode::Unstated, {} });
    ImageInfo      grid = image.Info();
    grid.shape.size[0] += static_cast<Index>(!grid.segments.empty());
    grid.geometry.origin[0] -= grid.geometry.spacing[0] * static_cast<double>(seed % 2);
    Sample(*inputs.OpenLabels(inputs.Pair(name), 0, grid, { 1, {}, false }));
  });
}

void
FuzzImage(const std::string & name, const std::string & bytes)
{
  std::filesystem::remove(name); // Truncating makes some file systems flush.
  std::ofstream(name, std::ios::binary) << bytes;
  ReadAsImageAndLabels(name, bytes.size());
}

void
FuzzNrrd(std::string bytes)
{
  // Data files stay within the current folder.
  const auto headerEnd = static_cast<std::ptrdiff_t>(std::min(bytes.find("\n\n"), bytes.size()));
  std::replace(bytes.begin(), bytes.begin() + headerEnd, '/', '_');
  FuzzImage("a.nrrd", bytes);
}

/** A sound HDF5 file, since HDF5 parses its own structures. The fuzzer's lines become its values and attributes. */
class FuzzedHdf5
{
public:
  FuzzedHdf5(const char * name, const std::string & bytes)
    : m_File(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT))
    , m_Links(H5Pcreate(H5P_LINK_CREATE))
    , m_Lines(bytes)
  {
    H5Pset_create_intermediate_group(m_Links, 1);
  }
  FuzzedHdf5(const FuzzedHdf5 &) = delete;
  FuzzedHdf5 &
  operator=(const FuzzedHdf5 &) = delete;

  ~FuzzedHdf5()
  {
    H5Pclose(m_Links);
    H5Fclose(m_File);
  }

  /** Takes a line for the lengths of its axes. */
  void
  AddPixels(const std::string & path)
  {
    std::vector<hsize_t> lengths;
    for (const char letter : NextLine().substr(0, 6))
    {
      lengths.push_back(static_cast<unsigned char>(letter) % 8);
    }
    const hid_t space = H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr);
    H5Dclose(H5Dcreate2(m_File, path.c_str(), H5T_NATIVE_UINT8, space, m_Links, H5P_DEFAULT, H5P_DEFAULT));
    H5Sclose(space);
  }

  /** Takes a line as text or as doubles, for a dataset's attribute, or without one for a dataset of its own. */
  void
  AddValue(const std::string & path, const char * attribute, bool isText)
  {
    const std::string line = NextLine();
    const hsize_t     count = isText ? !line.empty() : line.size() / sizeof(double);
    const hid_t       type = isText ? H5Tcreate(H5T_STRING, line.size() + 1) : H5Tcopy(H5T_NATIVE_DOUBLE);
    const hid_t       space = H5Screate_simple(1, &count, nullptr);
    if (attribute != nullptr)
    {
      const hid_t made =
        H5Acreate_by_name(m_File, path.c_str(), attribute, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
      H5Awrite(made, type, line.c_str());
      H5Aclose(made);
    }
    else
    {
      const hid_t made = H5Dcreate2(m_File, path.c_str(), type, space, m_Links, H5P_DEFAULT, H5P_DEFAULT);
      H5Dwrite(made, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, line.c_str());
      H5Dclose(made);
    }
    H5Sclose(space);
    H5Tclose(type);
  }

private:
  std::string
  NextLine()
  {
    std::string line;
    std::getline(m_Lines, line);
    return line;
  }

  hid_t              m_File;
  hid_t              m_Links;
  std::istringstream m_Lines;
};

void
FuzzHdf5(const std::string & bytes)
{
  {
    FuzzedHdf5 file("a.h5", bytes);
    file.AddPixels("data");
    for (const char * name : { "axistags", "axes", "stackseg", "element_size_um", "resolution", "offset" })
    {
      file.AddValue("data", name, name[0] == 'a' || name[0] == 's');
    }
  }
  ReadAsImageAndLabels("a.h5", bytes.size());
}

void
FuzzIlastik(std::string bytes)
{
  // Its image stays within the current folder.
  std::replace_if(bytes.begin(), bytes.end(), [](char letter) { return letter == '/' || letter == '\\'; }, '_');
  {
    const std::string lane = "Input Data/infos/lane0000/Raw Data/";
    const std::string block = "PixelClassification/LabelSets/labels000/block0000";
    FuzzedHdf5        file("a.ilp", bytes);
    file.AddPixels("Input Data/local_data/id");
    for (const std::string name : { "axistags", "axisorder", "location", "datasetId", "filePath", "shape" })
    {
      file.AddValue(lane + name, nullptr, name != "shape");
    }
    file.AddPixels(block);
    file.AddValue(block, "blockSlice", true);
    file.AddValue(block, "axistags", true);
    file.AddValue("PixelClassification/LabelNames", nullptr, true);
    file.AddValue("PixelClassification/LabelColors", nullptr, false);
  }
  ReadAsImageAndLabels("a.ilp", bytes.size());
  AllowRefusal([] { Sample(*std::make_unique<ImageReader>("a.ilp", ReadOptions{ Content::Labels })); });
}

/** Planes lie in one small TIFF, or in files that don't exist. */
void
FuzzCompanion(std::string bytes)
{
  if (!std::filesystem::exists("p.tif"))
  {
    ImageInfo info;
    info.shape.size = { 3, 2, 2 };
    PixelStore  store;
    ImageWriter writer("p.tif", info);
    writer.Write(store.Shape(ScalarType::UInt8, 1, Box::OfSize(info.shape.size)));
    writer.Commit();
  }
  for (std::size_t at = 1; at + 1 < bytes.size(); ++at) // Only tags keep their slashes.
  {
    bytes[at] = bytes[at] == '/' && bytes[at - 1] != '<' && bytes[at + 1] != '>' ? '_' : bytes[at];
  }
  FuzzImage("a.companion.ome", bytes);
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
    line >> document.kind >> document.kind >> document.version;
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
      { "hdf5", FuzzHdf5 },
      { "ilastik", FuzzIlastik },
      { "companion", FuzzCompanion },
      { "labkit", [](const std::string & bytes) { FuzzImage("a.labeling", bytes); } },
      { "model", FuzzModel },
      { "options", FuzzOptions }
    };
    const char * name = std::getenv("STACKSEG_FUZZ_TARGET");
    return targets.at(name != nullptr ? name : "");
  }();
  target(std::string(data, data + size));
  return 0;
}
