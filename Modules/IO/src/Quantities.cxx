// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Quantities.h"

#include "Scanning.h"
#include "stackseg/Error.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Splits "1.5 GB" into "1.5" and "gb". */
std::pair<std::string, std::string>
SplitOffUnit(std::string_view text)
{
  const std::size_t end = text.find_last_of("0123456789") + 1;
  return { std::string(text.substr(0, end)), Lowered(Trimmed(text.substr(end))) };
}

/** The pieces between the separators, with empty ones. */
std::vector<std::string>
Fields(const std::string & text, const char * separators)
{
  std::vector<std::string> fields;
  for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1)
  {
    end = text.find_first_of(separators, start);
    fields.emplace_back(Trimmed(text.substr(start, end - start)));
  }
  return fields;
}
} // namespace

std::int64_t
ParseInteger(const std::string & text)
{
  if (const auto value = ToInteger(text))
  {
    return *value;
  }
  throw UsageError("\"", text, "\" is not a whole number.");
}

double
ParseReal(const std::string & text)
{
  if (const auto value = ToReal(text); value)
  {
    return *value;
  }
  throw UsageError("\"", text, "\" is not a number such as 0.5.");
}

Index
ParseBytes(const std::string & text)
{
  const auto [number, unit] = SplitOffUnit(text);
  double bytes = ToReal(number).value_or(0);
  for (const std::string prefix : { "k", "m", "g", "t" })
  {
    bytes *= 1024;
    if ((unit == prefix || unit == prefix + "b" || unit == prefix + "ib") && bytes >= 1 && bytes < 1e18)
    {
      return static_cast<Index>(bytes);
    }
  }
  throw UsageError("\"", text, "\" is not a size with a unit, such as 512M or 1.5G.");
}

Triple
ParseVoxelSize(const std::string & text)
{
  const auto refuse = [&text] {
    return UsageError("\"", text, "\" is not a voxel size with a unit, such as 4x4x50nm or 0.2um.");
  };
  std::string plain = Lowered(text);
  for (std::size_t at = 0; (at = plain.find("×")) != std::string::npos;)
  {
    plain.replace(at, std::string_view("×").size(), "x");
  }
  // One comma could be a decimal comma, so only two separate.
  const bool commas = std::count(plain.begin(), plain.end(), ',') == 2 && plain.find('x') == std::string::npos;
  const auto fields = Fields(plain, commas ? "," : "x");
  if (fields.size() > 3)
  {
    throw refuse();
  }
  Triple size{};
  double unit = 0;
  for (std::size_t axis = fields.size(); axis-- > 0;)
  {
    const auto [number, name] = SplitOffUnit(fields[axis]);
    unit = name.empty() ? unit : NanometresIn(name);
    size[axis] = ToReal(number).value_or(0) * unit;
    if (!(size[axis] > 1e-6 && size[axis] < 1e15))
    {
      throw refuse();
    }
  }
  size[1] = fields.size() == 1 ? size[0] : size[1];
  return size;
}

TypedSize
ParseSize(const std::string & text)
{
  std::string plain = Lowered(Trimmed(text));
  int         power = 1;
  for (const auto & [ending, value] :
       { std::pair<std::string_view, int>{ "^2", 2 }, { "^3", 3 }, { "²", 2 }, { "³", 3 }, { "2", 2 }, { "3", 3 } })
  {
    if (const std::size_t at = plain.size() - ending.size();
        power == 1 && !ToReal(plain) && plain.size() > ending.size() && plain.substr(at) == ending)
    {
      plain.resize(at);
      power = value;
    }
  }
  const auto [number, unit] = SplitOffUnit(plain);
  const double amount = ToReal(number).value_or(-1);
  const bool   isCount = power == 1 && (unit.empty() || unit == "px" || unit == "pixels" || unit == "voxels");
  if (!(amount >= 0 && amount < 1e18) || (!isCount && NanometresIn(unit) <= 0))
  {
    throw UsageError("\"", text, "\" is not a number of voxels, or a size with a unit, such as 20nm, 5um2 or 0.01um3.");
  }
  return isCount ? TypedSize{ amount, 0 } : TypedSize{ amount * std::pow(NanometresIn(unit), power), power };
}

Box
ParseRegion(const std::string & text, const Vec3 & size)
{
  const auto refuse = [&text] {
    return UsageError("\"", text, "\" is not a region such as 0:512,0:512,10:20 (x, y, z), z=10:20 or z=3.");
  };
  Box                 region = Box::OfSize(size);
  std::array<bool, 3> given{};
  const auto          fields = Fields(Lowered(text), ",");
  for (std::size_t i = 0; i < fields.size(); ++i)
  {
    const auto        sides = Fields(fields[i], "=");
    const bool        named = sides.size() == 2 && sides[0].size() == 1;
    const std::size_t axis = named ? std::string_view("xyz").find(sides[0]) : i;
    auto              ends = Fields(sides.back(), ":");
    if (const auto only = named && ends.size() == 1 ? ToInteger(ends[0]) : std::nullopt; only && *only < INT64_MAX)
    {
      ends.push_back(std::to_string(*only + 1));
    }
    // A lone range without a name is more likely meant for z than for x, so it is refused.
    if (axis > 2 || given[axis] || ends.size() != 2 || (!named && (sides.size() > 1 || fields.size() == 1)))
    {
      throw refuse();
    }
    const auto from = ends[0].empty() ? 0 : ToInteger(ends[0]);
    const auto to = ends[1].empty() ? size[axis] : ToInteger(ends[1]);
    if (!from || !to || *from < 0)
    {
      throw refuse();
    }
    // The last job of an array may reach past the end.
    region = region.With(static_cast<int>(axis), *from, std::clamp<Index>(*to, 0, size[axis]));
    given[axis] = true;
  }
  if (region.Empty())
  {
    throw UsageError(
      "the region ", text, " holds no voxel of a ", Describe(size), " image. Ranges count from 0 and omit their end.");
  }
  return region;
}
} // namespace stackseg
