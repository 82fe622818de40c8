#include "Nrrd.h"

namespace stackseg
{
namespace
{
std::string
Escaped(const std::string & text)
{
  std::string escaped;
  for (const char letter : text)
  {
    const bool control = static_cast<unsigned char>(letter) < ' ';
    escaped += letter == '\n' ? "\\n" : letter == '\\' ? "\\\\" : std::string(1, control ? ' ' : letter);
  }
  return escaped;
}

std::string
SpaceFields(const ImageInfo & info, int axes)
{
  const Geometry & geometry = info.geometry;
  const auto       vector = [axes](Triple values, double factor) {
    std::transform(values.begin(), values.end(), values.begin(), [factor](double x) { return x * factor; });
    return "(" + Joined(std::vector(values.begin(), values.begin() + axes), ",") + ")";
  };
  std::string              directions = info.shape.channels > 1 ? " none" : "";
  std::vector<std::string> units(axes, "\"\"");
  bool                     stated = false;
  for (int axis = 0; axis < axes; ++axis)
  {
    directions += " " + vector(geometry.direction[axis], geometry.spacing[axis]);
    const bool known = info.shape.voxelSize[axis] > 0;
    if (known || !IsBareOne(geometry.spacing[axis]))
    {
      stated = true;
      // At 45° two axes could claim one slot, so an image whose size is all known goes by position.
      const bool allKnown = std::count(info.shape.voxelSize.begin(), info.shape.voxelSize.begin() + axes, 0.0) == 0;
      const int  slot = allKnown ? axis : std::min(DominantAxis(geometry.direction[axis]), axes - 1);
      units[slot] = Text('"', known ? NameOfUnit(geometry.unit) : "pixel", '"');
    }
  }
  return Text(axes == 3 ? "space: left-posterior-superior\n" : "space dimension: 2\n",
              Text("space directions:", directions, "\nspace origin: ", vector(geometry.origin, 1), "\n"),
              stated ? Text("space units: ", Joined(units), "\n") : "");
}

std::string
HeaderText(const ImageInfo & info, bool segmentation, bool compress)
{
  const ImageShape & shape = info.shape;
  const int          axes = segmentation ? 3 : AxesOf(info);
  const bool         vector = shape.channels > 1;
  const std::string  type = CNameOf(shape.type);
  std::string        text = Text("NRRD0004\ntype: ", type, "\ndimension: ", axes + vector, "\nsizes: ");
  text +=
    Text(vector ? Text(shape.channels, " ") : "", Joined(std::vector(shape.size.begin(), shape.size.begin() + axes)));
  text += Text("\nkinds: ", vector ? "vector " : "", Joined(std::vector<std::string>(axes, "domain")), "\n");
  text += SpaceFields(info, axes);
  text += Text("endian: ", MachineIsBigEndian() ? "big" : "little", "\nencoding: ", compress ? "gzip" : "raw", "\n");

  Notes notes = NotesOf(info, false);
  if (segmentation)
  {
    notes.merge(SegmentationNotes(info));
  }
  for (const auto & [key, value] : notes)
  {
    text += Text(key, ":=", Escaped(value), "\n");
  }
  return text;
}
} // namespace

std::unique_ptr<Decoder>
OpenNrrdDecoder(const Path & path, const ReadOptions & options)
{
  const NrrdHeader header = ReadNrrdHeader(path);
  return InterpretSegmentation(OpenArrayDecoder(header.info, header.layout), header.notes, options);
}

std::unique_ptr<Encoder>
OpenNrrdEncoder(const Path & path, const ImageInfo & info, bool compress, PendingFiles & files)
{
  const bool segmentation = IsSegmentationName(path);
  if (segmentation && (info.shape.channels != 1 || info.shape.type >= ScalarType::Float32 || info.segments.empty()))
  {
    throw UsageError(path.string(), " names a 3D Slicer segmentation, which holds classes only. Use a plain .nrrd.");
  }
  compress = compress || segmentation;
  const std::string header = HeaderText(info, segmentation, compress);
  if (Lowered(path.extension().string()) != ".nhdr")
  {
    return OpenArrayEncoder(files.Add(path), header + "\n", info, compress);
  }
  const Path data = Path(path).replace_extension(compress ? ".raw.gz" : ".raw");
  auto       encoder = OpenArrayEncoder(files.Add(data), "", info, compress);
  WriteHeaderFile(files.Add(path), Text(header, "data file: ./", data.filename().string(), "\n"));
  return encoder;
}
} // namespace stackseg
