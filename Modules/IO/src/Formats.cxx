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

std::unique_ptr<Decoder>
OpenDecoder(const Path & path, Content content)
{
  if (std::filesystem::is_directory(path))
  {
    return OpenSectionsDecoder(path, ListImages(path), content);
  }
  if (!std::filesystem::exists(path))
  {
    throw Error(path.string(), " does not exist.");
  }
  const Format format = FormatOf(path);
  if (format == Format::Unknown)
  {
    throw Error(path.string(), " is not named as a TIFF, NRRD, MRC, MetaImage, NIfTI, PNG or JPEG file.");
  }
  return OpenItkDecoder(path, format, content);
}

std::unique_ptr<Encoder>
OpenEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files)
{
  return OpenItkEncoder(path, FormatOf(path), info, compress, files);
}
} // namespace stackseg
