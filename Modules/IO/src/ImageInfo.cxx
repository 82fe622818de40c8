#include "stackseg/ImageInfo.h"

#include "Formats.h"

#include <map>

namespace stackseg
{
Triple
Geometry::PositionOf(const Vec3 & voxel) const
{
  Triple position = origin;
  for (int axis = 0; axis < 3; ++axis)
  {
    for (int i = 0; i < 3; ++i)
    {
      position[i] += voxel[axis] * spacing[axis] * direction[axis][i];
    }
  }
  return position;
}

ImageInfo
ImageInfo::Like(ScalarType type, int channels) const
{
  return { { shape.size, channels, type, shape.voxelSize, shape.name }, geometry, {}, {}, part, {} };
}

ImageInfo
ImageInfo::Cut(const Box & box) const
{
  ImageInfo cut = *this;
  if (box == Box::OfSize(shape.size))
  {
    return cut;
  }
  cut.shape.size = box.Size();
  cut.geometry.origin = geometry.PositionOf(box.lo);
  cut.part = part.value_or(Part{ {}, shape.size });
  for (int axis = 0; axis < 3; ++axis)
  {
    cut.part->offset[axis] += box.lo[axis];
  }
  return cut;
}

void
ImageInfo::SetVoxelSize(const Triple & size)
{
  for (int axis = 0; axis < 3; ++axis)
  {
    if (size[axis] > 0)
    {
      shape.voxelSize[axis] = size[axis];
      geometry.spacing[axis] = size[axis] / geometry.unit;
    }
  }
}

std::string
DescribeVoxelSize(const Triple & nanometres)
{
  if (nanometres == Triple{})
  {
    return "unknown";
  }
  const double leading = nanometres[0] > 0 ? nanometres[0] : std::max(nanometres[1], nanometres[2]);
  const double unit = leading >= 1e5 ? 1e6 : leading >= 100 ? 1e3 : 1;
  const auto   along = [&](int axis) { return nanometres[axis] > 0 ? Text(nanometres[axis] / unit) : "?"; };
  return Text(along(0), "×", along(1), "×", along(2), unit == 1 ? " nm" : unit == 1e3 ? " µm" : " mm");
}

double
NanometresIn(const std::string & unit)
{
  // Micro and ångström each have two code points, a Latin-1 byte, and ImageJ's escape.
  static const std::map<std::string, double> units = {
    { "pm", 1e-3 },        { "picometer", 1e-3 }, { "a", 0.1 },          { "\u00C5", 0.1 },     { "\u212B", 0.1 },
    { "\xC5", 0.1 },       { "\\u00c5", 0.1 },    { "\\u212b", 0.1 },    { "angstrom", 0.1 },   { "nm", 1 },
    { "nanometer", 1 },    { "nanometre", 1 },    { "um", 1e3 },         { "\u00B5m", 1e3 },    { "\u03BCm", 1e3 },
    { "\xB5m", 1e3 },      { "\\u00b5m", 1e3 },   { "\\u03bcm", 1e3 },   { "micron", 1e3 },     { "micrometer", 1e3 },
    { "micrometre", 1e3 }, { "mm", 1e6 },         { "millimeter", 1e6 }, { "millimetre", 1e6 }, { "cm", 1e7 },
    { "centimeter", 1e7 }, { "centimetre", 1e7 }, { "m", 1e9 },          { "meter", 1e9 },      { "metre", 1e9 },
    { "km", 1e12 }
  };
  std::string name = Lowered(unit);
  if (name.size() > 3 && name.back() == 's')
  {
    name.pop_back();
  }
  const auto found = units.find(name);
  return found == units.end() ? 0 : found->second;
}
} // namespace stackseg
