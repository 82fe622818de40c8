// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Nrrd.h"

#include <utility>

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
  // Without units, readers take millimetres.
  const bool implied = geometry.unit == NanometresPerMillimetre && [&] {
    const Triple meant = VoxelSizeOfMillimetres(geometry.spacing);
    return std::equal(meant.begin(), meant.begin() + axes, info.shape.voxelSize.begin(), [](double a, double b) {
      return (a > 0) == (b > 0);
    });
  }();
  stated = stated && (info.conventions.statesUnit || !implied);
  return Text(axes == 3 ? "space: left-posterior-superior\n" : "space dimension: 2\n",
              Text("space directions:", directions, "\nspace origin: ", vector(geometry.origin, 1), "\n"),
              stated ? Text("space units: ", Joined(units), "\n") : "");
}

/** A segmentation must overlay its image in 3D Slicer, which knows neither ImageJ's voxel size nor the user's. */
ImageInfo
AsItkPlacesIt(ImageInfo info)
{
  info.geometry = info.conventions.itkGeometry.value_or(info.geometry);
  info.conventions.statesUnit = false;
  for (int axis = 0; axis < 3; ++axis)
  {
    const double spacing = info.geometry.spacing[axis];
    info.shape.voxelSize[axis] = IsBareOne(spacing) ? 0 : spacing * info.geometry.unit;
  }
  return info;
}

/** Undoes AsItkPlacesIt(). */
void
RestoreGeometry(const Notes & notes, ImageInfo & info)
{
  if (const auto size = ToReals(ValueOf(notes, "stackseg_voxel_size_nm")); size.size() == 3)
  {
    info.conventions.itkGeometry = std::exchange(info.geometry, {});
    info.conventions.statesUnit = true;
    info.shape.voxelSize = {};
    info.SetVoxelSize({ size[0], size[1], size[2] });
  }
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
  const char * third = axes == 2 ? "" : info.IsTimeSeries() && !segmentation ? " time" : " domain";
  text += Text("\nkinds: ", vector ? "vector " : "", "domain domain", third, "\n");
  const bool asInSlicer = segmentation && info.conventions.itkGeometry;
  text += SpaceFields(asInSlicer ? AsItkPlacesIt(info) : info, axes);
  text += Text("endian: ", MachineIsBigEndian() ? "big" : "little", "\nencoding: ", compress ? "gzip" : "raw", "\n");

  Notes notes = NotesOf(info, asInSlicer);
  if (asInSlicer)
  {
    notes["stackseg_voxel_size_nm"] = Joined(shape.voxelSize);
  }
  if (!info.conventions.statesPosition && shape.voxelSize != Triple{} && info.geometry.origin == Triple{})
  {
    notes.emplace("stackseg_position", "none");
  }
  if (info.IsTimeSeries())
  {
    notes["stackseg_frame_seconds"] = ExactText(*info.conventions.frameSeconds);
  }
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
  NrrdHeader header = ReadNrrdHeader(path);
  RestoreGeometry(header.notes, header.info);
  ApplyNotes(header.notes, header.info);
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
