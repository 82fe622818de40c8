// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/ObjectTable.h"

#include "vnl/algo/vnl_symmetric_eigensystem.h"

#include <charconv>
#include <cmath>

namespace stackseg
{
namespace
{
const std::array<std::string, 3> Axes{ "x", "y", "z" };

/** Takes a row's values with their columns' names, so that one function states both. Names are kept only if asked. */
class RowWriter
{
public:
  RowWriter(std::vector<TableValue> & values, std::vector<Table::Column> * columns)
    : m_Values(values)
    , m_Columns(columns)
  {
    values.clear();
  }

  template <typename TValue, typename... TParts>
  void
  Add(const TValue & value, const TParts &... name)
  {
    using Stored = std::conditional_t<std::is_integral_v<TValue>,
                                      std::int64_t,
                                      std::conditional_t<std::is_floating_point_v<TValue>, double, std::string>>;
    m_Values.emplace_back(std::in_place_type<Stored>, value);
    if (m_Columns != nullptr)
    {
      m_Columns->push_back({ Text(name...), m_Values.back() });
    }
  }

private:
  std::vector<TableValue> &    m_Values;
  std::vector<Table::Column> * m_Columns;
};

/** `write` takes row -1 for the names, which a table without rows needs too. */
Table
TableOf(Index rows, const std::function<void(Index, RowWriter &)> & write)
{
  Table                   table{ {}, rows, {} };
  std::vector<TableValue> examples;
  RowWriter               names(examples, &table.columns);
  write(-1, names);
  table.read = [write](Index row, std::vector<TableValue> & values) {
    RowWriter writer(values, nullptr);
    write(row, writer);
  };
  return table;
}

Triple
Turned(const Triple & vector, const Geometry & geometry)
{
  Triple turned{};
  for (int axis = 0; axis < 3; ++axis)
  {
    for (int i = 0; i < 3; ++i)
    {
      turned[i] += vector[axis] * geometry.direction[axis][i];
    }
  }
  return turned;
}

/** In the image's physical space, or in pixels from its first voxel. */
Triple
CentreOf(const ObjectSums & sums, const Measurements & measured)
{
  Triple centre = sums.Centre();
  if (measured.hasUnits)
  {
    const Geometry & geometry = measured.info.geometry;
    for (int axis = 0; axis < 3; ++axis)
    {
      centre[axis] *= measured.info.shape.voxelSize[axis] / 1000;
    }
    centre = Turned(centre, geometry);
    for (int axis = 0; axis < 3; ++axis)
    {
      centre[axis] += geometry.origin[axis] * geometry.unit / 1000;
    }
  }
  return centre;
}

/** Of the ellipsoid or ellipse that has the object's second moments. */
struct PrincipalAxes
{
  PrincipalAxes(const ObjectSums & sums, const Measurements & measured)
  {
    if (sums.voxels == 0)
    {
      return;
    }
    const int          size = measured.dimensions;
    const auto         count = static_cast<double>(sums.voxels);
    vnl_matrix<double> covariance(size, size);
    for (int i = 0; i < size; ++i)
    {
      for (int j = 0; j < size; ++j)
      {
        const double product = sums.second[i == j ? i : 2 + i + j] - sums.first[i] * sums.first[j] / count;
        covariance(i, j) = product / count * measured.step[i] * measured.step[j];
      }
    }
    const vnl_symmetric_eigensystem<double> system(covariance);
    for (int i = 0; i < size; ++i)
    {
      lengths[i] = 2 * std::sqrt((size + 2) * std::max(system.get_eigenvalue(size - 1 - i), 0.0));
      longest[i] = system.V(i, size - 1);
    }
    longest = measured.hasUnits ? Turned(longest, measured.info.geometry) : longest;
    const double largest =
      *std::max_element(longest.begin(), longest.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
    std::transform(
      longest.begin(), longest.end(), longest.begin(), [&](double part) { return largest < 0 ? 0 - part : part; });
  }

  Triple lengths{}; // From the longest.
  Triple longest{}; // Its direction, with the largest part positive.
};

void
WriteShape(RegionId id, const Measurements & measured, RowWriter & row)
{
  const ObjectSums & sums = measured.objects[id];
  const int          dimensions = measured.dimensions;
  const char *       unit = measured.hasUnits ? "um" : "px";
  row.Add(sums.surface, dimensions == 3 ? "surface_" : "perimeter_", unit, dimensions == 3 ? "2" : "");
  row.Add(measured.Sphericity(id), dimensions == 3 ? "sphericity" : "roundness");

  const Triple centre = sums.voxels > 0 ? CentreOf(sums, measured) : Triple{};
  for (int axis = 0; axis < dimensions; ++axis)
  {
    row.Add(centre[axis], "centre_", Axes[axis], '_', unit);
  }
  const Box    bounds = sums.Bounds();
  const Vec3 & imageSize = measured.info.shape.size;
  for (int axis = 0; axis < (imageSize[2] > 1 ? 3 : dimensions); ++axis)
  {
    row.Add(bounds.lo[axis], "first_", Axes[axis], "_px");
    row.Add(bounds.hi[axis] - 1, "last_", Axes[axis], "_px");
  }
  row.Add(measured.TouchesEdge(id), "touches_edge");

  const PrincipalAxes axes(sums, measured);
  for (int i = 0; i < dimensions; ++i)
  {
    row.Add(axes.lengths[i], i == 0 ? "major" : i + 1 < dimensions ? "middle" : "minor", "_axis_", unit);
  }
  for (int axis = 0; axis < dimensions; ++axis)
  {
    row.Add(axes.longest[axis], "major_direction_", Axes[axis]);
  }
}

void
WriteIntensities(RegionId id, const Measurements & measured, RowWriter & row)
{
  const Index voxels = measured.objects[id].voxels;
  for (int channel = 0; channel < measured.channels; ++channel)
  {
    const IntensitySums & sums = measured.intensities[Index{ id } * measured.channels + channel];
    const std::string     suffix = measured.channels > 1 ? '_' + std::to_string(channel) : "";
    const double          variance = voxels > 1 ? sums.squaredDeviations / static_cast<double>(voxels - 1) : 0;
    row.Add(sums.mean, "intensity_mean", suffix);
    row.Add(std::sqrt(std::max(variance, 0.0)), "intensity_sd", suffix);
    row.Add(sums.lowest, "intensity_min", suffix);
    row.Add(sums.highest, "intensity_max", suffix);
  }
}

void
AppendText(std::string & line, const std::string & text)
{
  const std::size_t start = text.find_first_not_of(' ');
  line +=
    start != std::string::npos && std::string_view("=+-@\t\r\n").find(text[start]) != std::string::npos ? "\"'" : "\"";
  for (const char letter : text)
  {
    line.append(letter == '"' ? 2 : 1, letter);
  }
  line += '"';
}

std::string
CsvRows(const Table & table, Index from, Index to)
{
  std::string             text;
  std::vector<TableValue> values;
  for (Index row = from; row < to; ++row)
  {
    table.read(row, values);
    for (const TableValue & value : values)
    {
      if (const auto * whole = std::get_if<std::int64_t>(&value))
      {
        text += std::to_string(*whole);
      }
      else if (const auto * real = std::get_if<double>(&value))
      {
        AppendNumber(text, *real);
      }
      else
      {
        AppendText(text, std::get<std::string>(value));
      }
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}
} // namespace

Table
ObjectTable(const ObjectMap & objects, const Measurements & measured, const TableExtras & extras)
{
  return TableOf(objects.count,
                 [&objects, &measured, extras, sizeColumn = measured.SizeColumn()](Index i, RowWriter & row) {
                   const auto         id = static_cast<RegionId>(i + 1);
                   const ObjectSums & sums = measured.objects[id];
                   row.Add(objects.UserId(id), "id");
                   row.Add(sums.voxels, "voxels");
                   if (measured.hasUnits)
                   {
                     row.Add(static_cast<double>(sums.voxels) * measured.VoxelVolume(), sizeColumn);
                   }
                   if (!extras.image.empty())
                   {
                     row.Add(extras.image, "image");
                   }
                   const std::int64_t value = objects.classes.empty() ? objects.UserId(id) : objects.classes[id];
                   if (!objects.classes.empty() || extras.alwaysClasses)
                   {
                     row.Add(objects.classes.empty() ? 0 : value, "class");
                   }
                   if (!measured.info.segments.empty() || extras.alwaysClasses)
                   {
                     row.Add(measured.NameOf(value), "name");
                   }
                   WriteShape(id, measured, row);
                   if (!objects.probabilities.empty())
                   {
                     row.Add(std::round(objects.probabilities[id] * 1e4) / 1e4, "probability");
                   }
                   WriteIntensities(id, measured, row);
                 });
}

Table
ProfileTable(const ObjectMap & objects, const Measurements & measured, const TableExtras & extras)
{
  std::vector<std::int64_t> values;
  values.reserve(measured.classes.size());
  for (const auto & entry : measured.classes)
  {
    values.push_back(entry.first);
  }
  const auto classes = static_cast<Index>(values.size());
  return TableOf(
    classes * measured.info.shape.size[2], [&objects, &measured, extras, values, classes](Index i, RowWriter & row) {
      const Index        z = std::max<Index>(i, 0) / classes;
      const std::int64_t value = values[std::max<Index>(i, 0) % classes];
      const Index        voxels = measured.classes.at(value).profile[z];
      if (!extras.image.empty())
      {
        row.Add(extras.image, "image");
      }
      row.Add(z, "section");
      if (measured.hasUnits && measured.dimensions == 3)
      {
        row.Add(static_cast<double>(z) * measured.step[2], "depth_um");
      }
      if (!objects.classes.empty() || extras.alwaysClasses)
      {
        row.Add(value, "class");
      }
      if (!measured.info.segments.empty() || extras.alwaysClasses)
      {
        row.Add(measured.NameOf(value), "name");
      }
      row.Add(voxels, "voxels");
      if (measured.hasUnits)
      {
        row.Add(static_cast<double>(voxels) * measured.step[0] * measured.step[1], "area_um2");
      }
      row.Add(static_cast<double>(voxels) / static_cast<double>(std::max<Index>(measured.sectionVoxels[z], 1)),
              "fraction");
    });
}

void
WriteCsv(const Table & table, bool withHeader, std::ostream & stream, int threads)
{
  if (withHeader)
  {
    const auto isText = [](const Table::Column & column) {
      return std::holds_alternative<std::string>(column.example);
    };
    stream << (std::any_of(table.columns.begin(), table.columns.end(), isText) ? "\xEF\xBB\xBF" : "");
    for (const Table::Column & column : table.columns)
    {
      stream << column.name << (&column == &table.columns.back() ? '\n' : ',');
    }
  }
  constexpr Index RowsPerTask = 4096;
  for (Index first = 0; first < table.rows; first += threads * RowsPerTask)
  {
    std::vector<std::string> parts(std::min<Index>(threads, CeilDivide(table.rows - first, RowsPerTask)));
    ParallelFor(static_cast<Index>(parts.size()), threads, [&](Index i, int) {
      parts[i] = CsvRows(table, first + i * RowsPerTask, std::min(first + (i + 1) * RowsPerTask, table.rows));
    });
    for (const std::string & part : parts)
    {
      stream << part;
    }
  }
}

void
AppendNumber(std::string & text, double value, int digits)
{
  std::array<char, 32> letters;
  text.append(
    letters.data(),
    std::to_chars(letters.data(), letters.data() + letters.size(), value, std::chars_format::general, digits).ptr);
}
} // namespace stackseg
