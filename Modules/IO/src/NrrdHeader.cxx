// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Follows "Definition of NRRD File Format", https://teem.sourceforge.net/nrrd/format.html.
#include "Nrrd.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
constexpr Index MaxDataFiles = 100'000;

/** In lower case and without blanks, which the spellings of a field or type differ by. */
std::string
Squeezed(std::string_view text)
{
  std::string name = Lowered(text);
  name.erase(std::remove_if(name.begin(), name.end(), [](char c) { return c == ' ' || c == '\t'; }), name.end());
  return name;
}

bool
IsAmong(const std::string & word, std::string_view list)
{
  const auto words = Words(list);
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::string
Unescaped(std::string_view text)
{
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i)
  {
    const bool escape = text[i] == '\\' && i + 1 < text.size() && (text[i + 1] == 'n' || text[i + 1] == '\\');
    plain += !escape ? text[i] : text[++i] == 'n' ? '\n' : '\\';
  }
  return plain;
}

/** Splits into words, "(vectors)" and "quoted strings", without their brackets. */
std::vector<std::string>
Items(std::string_view text)
{
  std::vector<std::string> items;
  while (!(text = Trimmed(text)).empty())
  {
    const bool        enclosed = text[0] == '(' || text[0] == '"';
    const std::size_t end = std::min(text.find_first_of(!enclosed        ? Blanks
                                                        : text[0] == '(' ? ")"
                                                                         : "\"",
                                                        1),
                                     text.size());
    items.emplace_back(text.substr(enclosed, end - enclosed));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return items;
}

class Parser
{
public:
  explicit Parser(const Path & path)
    : m_Path(path)
  {
    m_Header.info.shape.name = path.string();
    ReadLines();
    ParseAxes();
    ParseGeometry();
    ParseStorage();
  }

  NrrdHeader m_Header;

private:
  std::string
  Field(const std::string & name) const
  {
    return ValueOf(m_Fields, Squeezed(name));
  }

  [[noreturn]] void
  Refuse(const std::string & field) const
  {
    if (Field(field).empty())
    {
      throw Damaged(m_Path.string(), "its header lacks the field \"", field, "\"");
    }
    throw Damaged(m_Path.string(), "its header's \"", field, "\" can't be ", Quoted(Field(field)));
  }

  /** Empty if the field is absent. */
  std::vector<std::string>
  List(const std::string & field, std::size_t count) const
  {
    auto items = Items(Field(field));
    if (!items.empty() && items.size() != count)
    {
      Refuse(field);
    }
    items.resize(count);
    return items;
  }

  Index
  Count(const std::string & field, Index least) const
  {
    const auto count = Field(field).empty() ? 0 : ToInteger(Field(field));
    if (!count || *count < least || *count > MaxImageBytes)
    {
      Refuse(field);
    }
    return *count;
  }

  void
  ReadLines()
  {
    const File  file(m_Path);
    std::string text = file.ReadText(0, MiB / 16);
    if (text.find("\n\n") == std::string::npos && text.find("\n\r\n") == std::string::npos)
    {
      text = file.ReadText(0, MaxHeaderBytes);
    }
    std::size_t start = text.rfind("\xEF\xBB\xBF", 0) == 0 ? 3 : 0;
    if (text.compare(start, 6, "NRRD00") != 0)
    {
      throw Error(m_Path.string(), " is not a NRRD file, or its start is damaged.");
    }
    for (int number = 1; start < text.size(); ++number)
    {
      const std::size_t end = std::min(text.find('\n', start), text.size());
      std::string_view  line = std::string_view(text).substr(start, end - start);
      line.remove_suffix(!line.empty() && line.back() == '\r');
      start = end + 1;
      if (line.empty())
      {
        m_DataStart = static_cast<Index>(start);
        return;
      }
      if (number > 1 && !Trimmed(line).empty() && line[0] != '#')
      {
        ParseLine(line, number);
      }
    }
    if (file.Size() > MaxHeaderBytes || Field("data file").empty())
    {
      throw Damaged(m_Path.string(),
                    "its header must be lines that end in LF or CRLF, then a blank one, within ",
                    DescribeBytes(MaxHeaderBytes));
    }
  }

  void
  ParseLine(std::string_view line, int number)
  {
    const std::size_t colon = line.find(':');
    const std::size_t assignment = line.find(":=");
    if (m_Listing)
    {
      m_Listed.emplace_back(Trimmed(line));
    }
    else if (assignment < line.find(": "))
    {
      m_Header.notes[Unescaped(line.substr(0, assignment))] = Unescaped(Trimmed(line.substr(assignment + 2)));
    }
    else if (const std::string name = Squeezed(line.substr(0, colon));
             colon == std::string_view::npos || !IsAmong(name, KnownFields) || m_Fields.count(name) != 0)
    {
      throw Damaged(
        m_Path.string(), "line ", number, " of its header, ", Quoted(line), ", is no NRRD field or repeats one");
    }
    else
    {
      m_Fields[name] = Trimmed(line.substr(colon + 1));
      m_Listing = name == "datafile" && (m_Fields[name] == "LIST" || m_Fields[name].rfind("LIST ", 0) == 0);
    }
  }

  void
  ParseAxes()
  {
    ImageShape & shape = m_Header.info.shape;
    // In the order of ScalarType.
    constexpr std::string_view typeNames[] = { "uchar unsignedchar uint8 uint8_t",
                                               "signedchar int8 int8_t",
                                               "ushort unsignedshort unsignedshortint uint16 uint16_t",
                                               "short shortint signedshort signedshortint int16 int16_t",
                                               "uint unsignedint uint32 uint32_t",
                                               "int signedint int32 int32_t",
                                               "ulonglong unsignedlonglong unsignedlonglongint uint64 uint64_t",
                                               "longlong longlongint signedlonglong signedlonglongint int64 int64_t",
                                               "float",
                                               "double" };
    const auto * type = std::find_if(std::begin(typeNames), std::end(typeNames), [&](std::string_view names) {
      return IsAmong(Squeezed(Field("type")), names);
    });
    if (type == std::end(typeNames))
    {
      Refuse("type");
    }
    shape.type = static_cast<ScalarType>(type - std::begin(typeNames));

    m_Dimension = Count("dimension", 1);
    const auto sizes = ToIntegers(Field("sizes"));
    if (m_Dimension > 16 || sizes.size() != m_Dimension || *std::min_element(sizes.begin(), sizes.end()) < 1)
    {
      Refuse(m_Dimension > 16 ? "dimension" : "sizes");
    }
    const auto kinds = List("kinds", m_Dimension);
    const auto directions = List("space directions", m_Dimension);
    shape.size = { 1, 1, 1 };
    for (std::size_t axis = 0; axis < m_Dimension; ++axis)
    {
      const std::string kind = Lowered(kinds[axis]);
      const bool        unstated = kind.empty() || IsAmong(kind, "??? none");
      const bool        spatial = unstated ? Lowered(directions[axis]) != "none" : IsAmong(kind, "domain space time");
      if (spatial && m_Axes.size() < 3)
      {
        shape.size[m_Axes.size()] = sizes[axis];
        m_TimeAxis = kind == "time" ? static_cast<int>(m_Axes.size()) : m_TimeAxis;
        m_Axes.push_back(axis);
      }
      else if (sizes[axis] > 1 && (spatial || shape.channels > 1))
      {
        throw Error(m_Path.string(),
                    Text(" has the axes ", Joined(sizes, "×"), ", but an image has at most x, y, z and channels."),
                    " Save each time point as a file, or mark the channels' axis as \"list\" in the field \"kinds\".");
      }
      else if (sizes[axis] > 1)
      {
        shape.channels = static_cast<int>(std::min<Index>(sizes[axis], INT32_MAX));
        m_Header.layout.channelPosition = static_cast<int>(m_Axes.size());
      }
    }
    RequireWithinLimits(shape);
  }

  /** In ITK's space. Empty for "none" and for NaN, which both mean that there is none. */
  std::optional<Triple>
  Vector(const std::string & field, const std::string & text) const
  {
    if (text.empty() || Lowered(text) == "none" || Lowered(text).find("nan") != std::string::npos)
    {
      return std::nullopt;
    }
    auto numbers = ToReals(text, ",");
    if (numbers.empty() || numbers.size() > 4 || (m_SpaceDimension != 0 && numbers.size() != m_SpaceDimension))
    {
      Refuse(field);
    }
    numbers.resize(3);
    const std::string space = Lowered(Field("space"));
    const bool        right = space.rfind("right-anterior", 0) == 0 || IsAmong(space, "ras rast");
    const bool        anterior = right || space.rfind("left-anterior", 0) == 0 || IsAmong(space, "las last");
    return Triple{ right ? 0 - numbers[0] : numbers[0], anterior ? 0 - numbers[1] : numbers[1], numbers[2] };
  }

  /** Of x, y and z. People pair either field with either kind of spacing. */
  std::vector<std::string>
  UnitsOfAxes() const
  {
    const auto axisUnits = List("units", m_Dimension);
    auto       units = Items(Field("space units"));
    for (std::size_t axis = units.size(); axis < m_Axes.size(); ++axis)
    {
      units.push_back(axisUnits[m_Axes[axis]]);
    }
    units.resize(3);
    return units;
  }

  void
  ParseGeometry()
  {
    Geometry &        geometry = m_Header.info.geometry;
    const std::string space = Lowered(Field("space"));
    const bool        withTime = space.find("time") != std::string::npos || IsAmong(space, "rast last lpst");
    m_SpaceDimension = space.empty() ? Count("space dimension", 0) : withTime ? 4 : 3;
    const auto directions = List("space directions", m_Dimension);
    const auto spacings = List("spacings", m_Dimension);
    const auto units = UnitsOfAxes();

    // Lengths are kept in the first unit that is stated.
    const auto stated = std::find_if(units.begin(), units.end(), NanometresIn);
    geometry.unit = stated == units.end() ? NanometresPerMillimetre : NanometresIn(*stated);
    Conventions & conventions = m_Header.info.conventions;
    conventions.statesUnit = units != std::vector<std::string>(3);
    conventions.statesPosition = !Field("space origin").empty() && m_Header.notes.count("stackseg_position") == 0;
    const auto inCommonUnit = [&](double length, const std::string & unit) {
      return NanometresIn(unit) > 0 ? length * (NanometresIn(unit) / geometry.unit) : length;
    };

    const Triple origin = Vector("space origin", List("space origin", 1)[0]).value_or(Triple{});
    for (int i = 0; i < 3; ++i)
    {
      geometry.origin[i] = inCommonUnit(origin[i], units[i]);
    }
    std::array<bool, 3> bare{};
    for (int axis = 0; axis < static_cast<int>(m_Axes.size()); ++axis)
    {
      Triple      step{};
      std::string unit = units[axis];
      if (const auto direction = Vector("space directions", directions[m_Axes[axis]]))
      {
        std::transform(direction->begin(), direction->end(), units.begin(), step.begin(), inCommonUnit);
        unit = units[DominantAxis(step)];
      }
      else if (const std::string & spacing = spacings[m_Axes[axis]]; !spacing.empty())
      {
        if (!ToReal(spacing))
        {
          Refuse("spacings");
        }
        step[axis] = inCommonUnit(*ToReal(spacing), unit);
      }
      const double length = std::sqrt(std::inner_product(step.begin(), step.end(), step.begin(), 0.0));
      if (!std::isnormal(length))
      {
        continue;
      }
      geometry.spacing[axis] = length;
      std::transform(step.begin(), step.end(), geometry.direction[axis].begin(), [=](double x) { return x / length; });
      m_Header.info.shape.voxelSize[axis] = unit.empty() || NanometresIn(unit) > 0 ? length * geometry.unit : 0;
      bare[axis] = unit.empty() && IsBareOne(length);
    }
    const Triple meant = VoxelSizeOfMillimetres(geometry.spacing);
    for (int axis = 0; axis < 3; ++axis)
    {
      const bool standsIn = conventions.statesUnit || meant[axis] == 0 || m_Header.info.shape.size[axis] == 1;
      if (axis == m_TimeAxis || (bare[axis] && standsIn))
      {
        m_Header.info.shape.voxelSize[axis] = 0;
      }
    }
    if (m_TimeAxis == 2)
    {
      const auto seconds = ToReals(ValueOf(m_Header.notes, "stackseg_frame_seconds"));
      conventions.frameSeconds = !seconds.empty() ? seconds[0]
                                 : bare[2]        ? 0
                                                  : geometry.spacing[2] * SecondsIn(units[2]);
    }
    if (auto & [x, y, z] = geometry.direction; m_Axes.size() == 2 && (x[2] != 0 || y[2] != 0))
    {
      z = { x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0] };
    }
  }

  /** One name, a list, or "format first last step" with a printf format such as s%03d.raw. */
  std::vector<std::string>
  DataFileNames() const
  {
    const std::string field = Field("data file");
    const auto        words = Words(field);
    const std::size_t percent = field.find('%');
    if (m_Listing || words.size() < 4 || percent >= words[0].size())
    {
      return m_Listing ? m_Listed : std::vector{ field };
    }
    const std::string format(words[0]);
    const std::size_t end = format.find_first_not_of("0123456789", percent + 1);
    const auto        range = ToIntegers(field.substr(format.size()));
    if (end == std::string::npos || format[end] != 'd' || end - percent > 3 || range.size() < 3 || range[2] == 0 ||
        std::any_of(range.begin(), range.end(), [](Index value) { return value != std::int32_t(value); }) ||
        (range[1] - range[0]) / range[2] >= MaxDataFiles)
    {
      Refuse("data file");
    }
    const std::size_t        width = ToInteger(format.substr(percent + 1, end - percent - 1)).value_or(0);
    std::vector<std::string> names;
    for (Index i = range[0]; range[2] > 0 ? i <= range[1] : i >= range[1]; i += range[2])
    {
      std::string number = std::to_string(i);
      number.insert(0, width - std::min(width, number.size()), format[percent + 1] == '0' ? '0' : ' ');
      names.push_back(format.substr(0, percent) + number + format.substr(end + 1));
    }
    return names;
  }

  static Index
  SkipLines(const File & file, Index offset, Index lines)
  {
    while (lines > 0)
    {
      const std::string text = file.ReadText(offset, MiB / 16);
      if (text.empty() || offset > MaxHeaderBytes)
      {
        throw Damaged(file.Name(), "it lacks the lines that \"line skip\" counts");
      }
      for (auto letter = text.begin(); letter != text.end() && lines > 0; ++letter, ++offset)
      {
        lines -= *letter == '\n';
      }
    }
    return offset;
  }

  void
  ParseStorage()
  {
    // In the order of Encoding.
    constexpr std::string_view encodings[] = { "raw", "gzip gz", "bzip2 bz2", "text txt ascii", "hex" };
    const auto * names = std::find_if(std::begin(encodings), std::end(encodings), [&](std::string_view spellings) {
      return IsAmong(Lowered(Field("encoding")), spellings);
    });
    if (names == std::end(encodings))
    {
      Refuse("encoding");
    }
    const auto encoding = static_cast<Encoding>(names - std::begin(encodings));
    m_Header.info.format = Text("NRRD (", Words(*names)[0], ")");

    const std::string endian = Lowered(Field("endian"));
    if (!IsAmong(endian, "little big") && SizeOf(m_Header.info.shape.type) > 1 && encoding != Encoding::Text)
    {
      Refuse("endian");
    }
    m_Header.layout.bigEndian = endian == "big";

    const bool  attached = Field("data file").empty();
    const auto  files = attached ? std::vector{ m_Path.filename().string() } : DataFileNames();
    const Index byteSkip = Count("byte skip", encoding == Encoding::Raw ? -1 : 0);
    for (const std::string & name : files)
    {
      StoredBytes stored{ DataFileOf(m_Path, name), encoding };
      const File  file(stored.path);
      stored.start = SkipLines(file, attached ? m_DataStart : 0, Count("line skip", 0));
      stored.exact = attached || encoding == Encoding::Text;
      if (byteSkip < 0) // The data are the end of the file.
      {
        stored.start = std::max(stored.start, file.Size() - m_Header.info.Bytes() / static_cast<Index>(files.size()));
      }
      else
      {
        (encoding == Encoding::Deflate || encoding == Encoding::Bzip2 ? stored.skip : stored.start) += byteSkip;
      }
      m_Header.layout.files.push_back(stored);
    }
  }

  static constexpr std::string_view KnownFields =
    "dimension type blocksize encoding endian content min max oldmin oldmax datafile lineskip byteskip number "
    "sampleunits sizes spacings thicknesses axismins axismaxs centers centerings labels units kinds space "
    "spacedimension spaceunits spaceorigin spacedirections measurementframe";

  Path                     m_Path;
  Notes                    m_Fields;
  bool                     m_Listing = false;
  std::vector<std::string> m_Listed;
  Index                    m_DataStart = 0;
  std::size_t              m_Dimension = 0;
  std::size_t              m_SpaceDimension = 0;
  std::vector<std::size_t> m_Axes; // The file's axes that are x, y and z.
  int                      m_TimeAxis = -1;
};
} // namespace

NrrdHeader
ReadNrrdHeader(const Path & path)
{
  return Parser(path).m_Header;
}
} // namespace stackseg
