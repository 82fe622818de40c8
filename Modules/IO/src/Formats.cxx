// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Formats.h"

#include "Hdf5File.h"
#include "Ilastik.h"

namespace stackseg
{
namespace
{
struct KnownExtension
{
  std::string_view text;
  Format           format;
};

// Double extensions come first.
constexpr KnownExtension KnownExtensions[] = {
  { ".ome.tif", Format::Tiff },    { ".ome.tiff", Format::Tiff }, { ".ome.btf", Format::Tiff },
  { ".seg.nrrd", Format::Nrrd },   { ".seg.nhdr", Format::Nrrd }, { ".nii.gz", Format::Nifti },
  { ".tif", Format::Tiff },        { ".tiff", Format::Tiff },     { ".btf", Format::Tiff },
  { ".tf8", Format::Tiff },        { ".nrrd", Format::Nrrd },     { ".nhdr", Format::Nrrd },
  { ".mrc", Format::Mrc },         { ".mrcs", Format::Mrc },      { ".map", Format::Mrc },
  { ".rec", Format::Mrc },         { ".st", Format::Mrc },        { ".ali", Format::Mrc },
  { ".mha", Format::MetaImage },   { ".mhd", Format::MetaImage }, { ".nii", Format::Nifti },
  { ".png", Format::Png },         { ".jpg", Format::Jpeg },      { ".jpeg", Format::Jpeg },
  { ".h5", Format::Hdf5 },         { ".hdf5", Format::Hdf5 },     { ".hdf", Format::Hdf5 },
  { ".labeling", Format::Labkit }, { ".ilp", Format::Ilastik },   { ".companion.ome", Format::OmeCompanion }
};

struct ForeignFormat
{
  std::string_view extensions;
  const char *     name;
  const char *     wayOut;
};

constexpr const char * ByBioFormats = "Open it in Fiji with File > Import > Bio-Formats, and save it as TIFF";

constexpr ForeignFormat ForeignFormats[] = {
  { ".dm3", "a Gatan DM3 file", ByBioFormats },
  { ".dm4", "a Gatan DM4 file", ByBioFormats },
  { ".czi", "a Zeiss CZI file", ByBioFormats },
  { ".lsm .zvi", "a Zeiss light microscope's file", ByBioFormats },
  { ".lif", "a Leica LIF file", ByBioFormats },
  { ".nd2", "a Nikon ND2 file", ByBioFormats },
  { ".oib .oif .oir .vsi", "an Olympus file", ByBioFormats },
  { ".ims", "an Imaris file", ByBioFormats },
  { ".am .amiramesh",
    "an Amira file",
    "Export it from Amira or Avizo as 3D TIFF, or open it in Fiji with File > Import > Amira and save it as TIFF" },
  { ".emd .ser .emi", "a Thermo Fisher/FEI Velox or TIA file", "Export it from that program as TIFF or MRC" },
  { ".dcm .dicom", "a DICOM file", "Load the series in 3D Slicer, and save it as NRRD" },
  { ".mod", "an IMOD model", "Paint it into an MRC file with imodmop" },
  { ".model", "a model of Microscopy Image Browser", "Save it there as TIFF" },
  { ".roi", "an ImageJ selection", "In Fiji, use Edit > Selection > Create Mask, and save that as TIFF" },
  { ".npy .npz", "a NumPy array", "Load it in Python, and save it with stackseg.write()" },
  { ".zarr", "a Zarr array", "Predict on it with stackseg-zarr, or save it as TIFF or HDF5" },
  { ".bmp", "a BMP file", "Save it as PNG or TIFF" },
  { ".gif", "a GIF file", "Save it as PNG or TIFF" },
  { ".webp .jp2 .heic .pgm .ppm .psd .xcf", "a picture", "Save it as PNG or TIFF" },
};

KnownExtension
FindExtension(const Path & file)
{
  const std::string name = Lowered(file.filename().string());
  for (const KnownExtension & known : KnownExtensions)
  {
    if (name.size() > known.text.size() && name.substr(name.size() - known.text.size()) == known.text)
    {
      return known;
    }
  }
  return { "", Format::Unknown };
}

std::unique_ptr<Decoder>
OpenFile(const Path & path, const ReadOptions & options)
{
  switch (FormatOf(path))
  {
    case Format::Tiff:
      return OpenTiffDecoder(path, options.content);
    case Format::Nrrd:
      return OpenNrrdDecoder(path, options);
    case Format::Mrc:
      return OpenMrcDecoder(path);
    case Format::MetaImage:
      return OpenMetaImageDecoder(path);
    case Format::Nifti:
      return OpenNiftiDecoder(path);
    case Format::Png:
      return OpenPngDecoder(path, options.content);
    case Format::Jpeg:
      return OpenJpegDecoder(path);
    case Format::Hdf5:
      return OpenHdf5Decoder(path, options);
    case Format::OmeCompanion:
      return OpenOmeSeries(path, options.content);
    case Format::Ilastik:
      return OpenIlastikDecoder(path, options);
    case Format::Labkit:
      return OpenLabkitDecoder(path, options);
    default:
      const std::string advice = AdviceOnForeignFormat(path);
      throw Error(File(path).Name(), " is ", advice.empty() ? Text("not named as a ", ReadFormats, " file.") : advice);
  }
}
} // namespace

Path
FileOf(const Path & image)
{
  for (Path file = image.parent_path(); file.has_relative_path(); file = file.parent_path())
  {
    if (std::error_code absent;
        (FindExtension(file).format == Format::Hdf5 || FindExtension(file).format == Format::Ilastik) &&
        !std::filesystem::is_directory(file, absent))
    {
      return file;
    }
  }
  return image;
}

std::string
AdviceOnForeignFormat(const Path & file)
{
  const std::string extension = Lowered(file.extension().string());
  for (const ForeignFormat & foreign : ForeignFormats)
  {
    if (const auto known = Words(foreign.extensions); std::count(known.begin(), known.end(), extension) > 0)
    {
      return Text(foreign.name, ", a format that StackSeg does not read. ", foreign.wayOut, ".");
    }
  }
  return "";
}

std::string
ExtensionOf(const Path & file)
{
  return std::string(FindExtension(FileOf(file)).text);
}

Format
FormatOf(const Path & file)
{
  return FindExtension(FileOf(file)).format;
}

std::string
StemOf(const Path & file)
{
  const std::string name = FileOf(file).filename().string();
  const std::string lane = FormatOf(file) == Format::Ilastik ? DatasetOf(file) : "";
  return name.substr(0, name.size() - ExtensionOf(file).size()) + (lane.empty() ? "" : "-" + lane);
}

bool
IsSegmentationName(const Path & file)
{
  return ExtensionOf(file).rfind(".seg", 0) == 0;
}

std::string
DescribePixels(const ImageShape & shape)
{
  return Text(Describe(shape.size), " ", NameOf(shape.type), shape.channels != 1 ? Text("×", shape.channels) : "");
}

std::string
CNameOf(ScalarType type)
{
  return type == ScalarType::Float32 ? "float" : type == ScalarType::Float64 ? "double" : NameOf(type);
}

void
RequireWithinLimits(const ImageShape & shape)
{
  const auto [shortest, longest] = std::minmax({ shape.size[0], shape.size[1], shape.size[2] });
  const auto refuse = [&](const std::string & limit) {
    throw Error(shape.name, " claims to be ", DescribePixels(shape), ", but ", limit, ". Is its header damaged?");
  };
  if (shortest < 1 || longest > MaxAxisLength)
  {
    refuse(Text("an axis may have 1 to ", MaxAxisLength, " voxels"));
  }
  if (shape.channels < 1 || shape.channels > MaxImageChannels)
  {
    refuse(Text("an image may have 1 to ", MaxImageChannels, " channels"));
  }
  const Index rowBytes = shape.size[0] * shape.channels * SizeOf(shape.type);
  if (rowBytes > MaxRowBytes || shape.size[1] * shape.size[2] > MaxImageBytes / rowBytes)
  {
    refuse(Text("a row may have ", MaxRowBytes / MiB, " MB and an image ", MaxImageBytes >> 40, " TB"));
  }
}

Error
Unfit(const Path & path, const ImageInfo & info, const std::string & limit)
{
  return Error(path.string(), " would be ", DescribePixels(info.shape), ", but ", limit, ". Use .tif or .nrrd.");
}

std::unique_ptr<Decoder>
OpenDecoder(const Path & path, const ReadOptions & options)
{
  if (std::filesystem::is_directory(path))
  {
    const std::vector<Path> files = ListImages(path);
    auto                    series = OpenSeriesOf(files, options);
    return series ? std::move(series) : OpenSectionsDecoder(path, files, options);
  }
  auto decoder = OpenFile(path, options);
  if (const Index rows = decoder->info.conventions.dataBarRows, height = decoder->info.shape.size[1]; rows > 0)
  {
    decoder->info.remarks.push_back({ Message("Rows ",
                                              height - rows,
                                              " to ",
                                              height - 1,
                                              " are the microscope's data bar, and are left out of any analysis.") });
  }
  return options.content == Content::Labels ? WithLabelFlips(std::move(decoder)) : std::move(decoder);
}

void
RequireWritableFormat(const Path & path)
{
  const Format format = FormatOf(path);
  if (format == Format::Unknown || format == Format::Jpeg || format == Format::OmeCompanion ||
      format == Format::Labkit || format == Format::Ilastik)
  {
    throw UsageError(path.string(),
                     format == Format::Jpeg      ? " would be a JPEG, which changes values."
                     : format == Format::Unknown ? " has no known extension."
                                                 : " names a format that is only read.",
                     " Use .tif, .nrrd, .mrc, .h5, .mha, .nii or .png, or end a folder's name with a slash.");
  }
}

std::unique_ptr<Encoder>
OpenEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files)
{
  RequireWritableFormat(path);
  RequireWithinLimits(info.shape);
  switch (FormatOf(path))
  {
    case Format::Tiff:
      return OpenTiffEncoder(path, info, compress, files);
    case Format::Nrrd:
      return OpenNrrdEncoder(path, info, compress, files);
    case Format::Mrc:
      return OpenMrcEncoder(path, info, files);
    case Format::MetaImage:
      return OpenMetaImageEncoder(path, info, files);
    case Format::Nifti:
      return OpenNiftiEncoder(path, info, files);
    case Format::Hdf5:
      return OpenHdf5Encoder(path, info, compress, files);
    default:
      return OpenPngEncoder(path, info, files);
  }
}
} // namespace stackseg
