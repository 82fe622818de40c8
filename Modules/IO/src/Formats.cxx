#include "Formats.h"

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
  { ".ome.tif", Format::Tiff },  { ".ome.tiff", Format::Tiff }, { ".ome.btf", Format::Tiff },
  { ".seg.nrrd", Format::Nrrd }, { ".seg.nhdr", Format::Nrrd }, { ".nii.gz", Format::Nifti },
  { ".tif", Format::Tiff },      { ".tiff", Format::Tiff },     { ".btf", Format::Tiff },
  { ".tf8", Format::Tiff },      { ".nrrd", Format::Nrrd },     { ".nhdr", Format::Nrrd },
  { ".mrc", Format::Mrc },       { ".mrcs", Format::Mrc },      { ".map", Format::Mrc },
  { ".rec", Format::Mrc },       { ".st", Format::Mrc },        { ".ali", Format::Mrc },
  { ".mha", Format::MetaImage }, { ".mhd", Format::MetaImage }, { ".nii", Format::Nifti },
  { ".png", Format::Png },       { ".jpg", Format::Jpeg },      { ".jpeg", Format::Jpeg }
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
} // namespace

std::string
ExtensionOf(const Path & file)
{
  return std::string(FindExtension(file).text);
}

Format
FormatOf(const Path & file)
{
  return FindExtension(file).format;
}

std::string
StemOf(const Path & file)
{
  const std::string name = file.filename().string();
  return name.substr(0, name.size() - ExtensionOf(file).size());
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
    return OpenSectionsDecoder(path, ListImages(path), options);
  }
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
    default:
      throw Error(File(path).Name(), " is not named as a TIFF, NRRD, MRC, MetaImage, NIfTI, PNG or JPEG file.");
  }
}

void
RequireWritableFormat(const Path & path)
{
  if (FormatOf(path) == Format::Unknown || FormatOf(path) == Format::Jpeg)
  {
    throw UsageError(path.string(),
                     FormatOf(path) == Format::Jpeg ? " would be a JPEG, which changes values."
                                                    : " has no known extension.",
                     " Use .tif, .nrrd, .mrc, .mha, .nii or .png, or end a folder's name with a slash.");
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
    default:
      return OpenPngEncoder(path, info, files);
  }
}
} // namespace stackseg
