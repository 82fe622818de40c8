// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Lengths.h"

#include "Scanning.h"
#include "stackseg/Error.h"

#include <cmath>
#include <map>

namespace stackseg
{
bool
IsBareOne(double spacing)
{
  return std::abs(spacing - 1) < 1e-6;
}

Triple
VoxelSizeOfMillimetres(const Triple & spacing)
{
  // Beside 0.7 a spacing of 1 is a measurement, but beside 0.000004 it stands in for a z step that nobody knew.
  const bool oneIsMeant = std::any_of(spacing.begin(), spacing.end(), [](double millimetres) {
    return !IsBareOne(millimetres) && millimetres > 0.02 && millimetres < 50;
  });
  Triple     size{};
  std::transform(spacing.begin(), spacing.end(), size.begin(), [=](double millimetres) {
    return IsBareOne(millimetres) && !oneIsMeant ? 0 : millimetres * NanometresPerMillimetre;
  });
  return size;
}

double
SecondsIn(const std::string & unit)
{
  static const std::map<std::string, double> units = { { "", 1 },        { "s", 1 },       { "sec", 1 },
                                                       { "second", 1 },  { "seconds", 1 }, { "ms", 1e-3 },
                                                       { "msec", 1e-3 }, { "min", 60 },    { "h", 3600 },
                                                       { "hr", 3600 },   { "hour", 3600 } };
  const auto                                 found = units.find(Lowered(unit));
  return found == units.end() ? 0 : found->second;
}

double
Tidied(double value)
{
  const double rounded = ToReal(Text(value)).value_or(value); // To six digits.
  return std::abs(rounded - value) <= 1.2e-7 * std::abs(value) ? rounded : value;
}

std::string
NameOfUnit(double nanometres)
{
  for (const char * name : { "pm", "angstrom", "nm", "um", "mm", "cm", "m", "km" })
  {
    if (NanometresIn(name) == nanometres)
    {
      return name;
    }
  }
  throw Error("no unit is ", nanometres, " nm long.");
}

Geometry
InMillimetres(const ImageInfo & info)
{
  Geometry     geometry = info.geometry;
  const double scale = geometry.unit / NanometresPerMillimetre;
  geometry.unit = NanometresPerMillimetre;
  for (int axis = 0; axis < 3; ++axis)
  {
    geometry.spacing[axis] = info.shape.voxelSize[axis] > 0 ? geometry.spacing[axis] * scale : 1;
    geometry.origin[axis] *= scale;
  }
  return geometry;
}

int
DominantAxis(const Triple & vector)
{
  const auto smaller = [](double a, double b) { return std::abs(a) < std::abs(b); };
  return static_cast<int>(std::max_element(vector.begin(), vector.end(), smaller) - vector.begin());
}

int
AxesOf(const ImageInfo & info)
{
  const Geometry & geometry = info.geometry;
  const bool       flat = geometry.origin[2] == 0 && geometry.direction[2] == Geometry().direction[2];
  return info.shape.size[2] == 1 && info.shape.voxelSize[2] == 0 && flat ? 2 : 3;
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
