// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ReportFigures.h"

#include "stackseg/Meshes.h"
#include "stackseg/ObjectTable.h"

#include "itk_png.h"
#include "itksys/Base64.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
std::string
PngAddress(const std::vector<std::uint8_t> & colours, Index width, Index height)
{
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width);
  image.height = static_cast<png_uint_32>(height);
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t          size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::uint8_t> png(size);
  if (png_image_write_to_memory(&image, png.data(), &size, 0, colours.data(), 0, nullptr) == 0)
  {
    throw Error("cannot draw the report: ", image.message, ".");
  }
  std::string text(4 * size / 3 + 8, '\0');
  text.resize(itksysBase64_Encode(png.data(), size, reinterpret_cast<unsigned char *>(text.data()), 0));
  return "data:image/png;base64," + text;
}

/** Every `stride`th pixel of a box, in colour and with its contrast stretched. */
std::vector<std::uint8_t>
DrawBackdrop(const Backdrop & backdrop, const Box & box, Index stride, Index width, Index height)
{
  std::vector<std::uint8_t> colours(3 * width * height);
  if (backdrop.image == nullptr)
  {
    return colours;
  }
  const bool         isColour = !backdrop.channel && backdrop.image->Shape().channels == 3;
  std::vector<float> values(colours.size());
  std::vector<float> row(box.Size(0));
  const Index        rowsPerFetch = std::max<Index>(MiB / box.Size(0) / stride, 1);
  for (const Box & band : Split(box, { box.Size(0), rowsPerFetch * stride, 1 }))
  {
    const PixelBuffer pixels = backdrop.image->Fetch(band);
    for (Index y = band.lo[1]; y < band.hi[1]; y += stride)
    {
      for (int part = 0; part < 3; ++part)
      {
        ReadRow(
          pixels, { box.lo[0], y, box.lo[2] }, box.Size(0), isColour ? part : backdrop.channel.value_or(0), row.data());
        for (Index x = 0; x < width; ++x)
        {
          values[3 * ((y - box.lo[1]) / stride * width + x) + part] =
            std::isfinite(row[x * stride]) ? row[x * stride] : 0;
        }
      }
    }
  }
  std::vector<float> ranked = values;
  const auto         ranking = [&](std::size_t place) {
    std::nth_element(ranked.begin(), ranked.begin() + place, ranked.end());
    return double{ ranked[place] };
  };
  const double black = ranking(ranked.size() / 500);
  const double range = ranking(ranked.size() - 1 - ranked.size() / 500) - black;
  std::transform(values.begin(), values.end(), colours.begin(), [&](float value) {
    return static_cast<std::uint8_t>(range > 0 ? 255 * std::clamp((value - black) / range, 0.0, 1.0) : 0);
  });
  return colours;
}

/** Tints the objects, and draws their outlines in full. */
void
DrawObjects(const ObjectMap &           objects,
            const Box &                 box,
            Index                       stride,
            Index                       width,
            RegionId                    only,
            std::vector<std::uint8_t> & colours)
{
  std::vector<RegionId> ids(colours.size() / 3);
  std::vector<RegionId> row(box.Size(0));
  const auto            count = static_cast<Index>(ids.size());
  for (Index first = 0, y = box.lo[1]; first < count; first += width, y += stride)
  {
    objects.ids.Paint({ row.data(), ScalarTypeOf<RegionId>(), 1, box.With(1, y, y + 1) });
    for (Index x = 0; x < width; ++x)
    {
      ids[first + x] = row[x * stride];
    }
  }
  for (Index i = 0; i < count; ++i)
  {
    const RegionId id = ids[i];
    if (id == 0 || (only != 0 && id != only))
    {
      continue;
    }
    const bool isOutline = (i % width > 0 && ids[i - 1] != id) || ((i + 1) % width > 0 && ids[i + 1] != id) ||
                           (i >= width && ids[i - width] != id) || (i + width < count && ids[i + width] != id);
    const auto colour = ColourOfId(objects.UserId(id));
    for (int part = 0; part < 3; ++part)
    {
      colours[3 * i + part] =
        isOutline ? colour[part] : static_cast<std::uint8_t>((3 * colours[3 * i + part] + colour[part]) / 4);
    }
  }
}

/** The largest of 1, 2, 5, 10, 20, ... and their like below 1 that is at most `limit`. */
double
RoundBelow(double limit)
{
  const double power = std::pow(10, std::floor(std::log10(limit)));
  return power * (limit >= 5 * power ? 5 : limit >= 2 * power ? 2 : 1);
}

std::string
ScaleBar(Index pixels, double nanometres)
{
  const double whole = static_cast<double>(pixels) * (nanometres > 0 ? nanometres : 1);
  const double length = RoundBelow(whole / 3);
  const auto [unit, name] = nanometres <= 0 ? std::pair(1.0, " px")
                            : length < 1e3  ? std::pair(1.0, " nm")
                            : length < 1e6  ? std::pair(1e3, " µm")
                                            : std::pair(1e6, " mm");
  return Text("<span class=bar style='width:", 100 * length / whole, "%'>", Rounded(length / unit), name, "</span>");
}

/** Columns of one width, between axes. Each tick is its place from 0 to 1, with its text. */
std::string
ColumnChart(const std::vector<double> &                         heights,
            const std::vector<std::pair<double, std::string>> & ticks,
            const std::string &                                 xTitle,
            const std::string &                                 yTitle,
            const std::string &                                 caption)
{
  constexpr double Left = 60;
  constexpr double Width = 380;
  constexpr double Bottom = 170;
  constexpr double Height = 160;
  const double     highest = *std::max_element(heights.begin(), heights.end());
  const double     top = highest > 0 ? highest : 1;
  std::string      svg = Text("<figure><svg viewBox='0 0 460 215' role=img aria-label='",
                              EscapeHtml(caption),
                              "'><path class=data d='M",
                              Left,
                              ' ',
                              Bottom);
  for (std::size_t i = 0; i < heights.size(); ++i)
  {
    svg += Text('V',
                Bottom - Height * heights[i] / top,
                'H',
                Left + Width * static_cast<double>(i + 1) / static_cast<double>(heights.size()));
  }
  svg += Text('V', Bottom, "Z'/><path class=axis d='M", Left, ' ', Bottom - Height, 'V', Bottom, 'h', Width, "'/>");
  for (const double value : { 0.0, RoundBelow(top) })
  {
    const double y = Bottom - Height * value / top;
    svg += Text("<path class=axis d='M",
                Left,
                ' ',
                y,
                "h-4'/><text text-anchor=end x=",
                Left - 7,
                " y=",
                y + 4,
                '>',
                Rounded(value),
                "</text>");
  }
  for (const auto & [place, text] : ticks)
  {
    const double x = Left + Width * place;
    svg += Text("<path class=axis d='M", x, ' ', Bottom, "v4'/><text x=", x, " y=", Bottom + 18, '>', text, "</text>");
  }
  return Text(svg,
              "<text x=",
              Left + Width / 2,
              " y=208>",
              EscapeHtml(xTitle),
              "</text><text transform='translate(14 90) rotate(-90)'>",
              yTitle,
              "</text></svg><figcaption>",
              EscapeHtml(caption),
              "</figcaption></figure>");
}
} // namespace

std::string
EscapeHtml(const std::string & text)
{
  std::string escaped;
  for (const char letter : text)
  {
    escaped += std::string_view("&<>\"'").find(letter) != std::string::npos ? Text("&#", int{ letter }, ';')
                                                                            : std::string(1, letter);
  }
  return escaped;
}

std::string
Rounded(double value)
{
  std::string text;
  AppendNumber(text, value >= 100 ? std::round(value) : value, value >= 100 ? 15 : 3);
  return text;
}

std::string
OverlayFigure(const ObjectMap &    objects,
              const Measurements & measured,
              const Backdrop &     backdrop,
              const Box &          box,
              Index                longestSide,
              RegionId             only,
              const std::string &  caption)
{
  const Index               stride = CeilDivide(std::max(box.Size(0), box.Size(1)), longestSide);
  const Index               width = CeilDivide(box.Size(0), stride);
  const Index               height = CeilDivide(box.Size(1), stride);
  std::vector<std::uint8_t> colours = DrawBackdrop(backdrop, box, stride, width, height);
  DrawObjects(objects, box, stride, width, only, colours);
  const Triple & voxel = measured.info.shape.voxelSize;
  const double   stretch = voxel[0] > 0 && voxel[1] > 0 ? voxel[1] / voxel[0] : 1;
  return Text("<figure><div><img alt='",
              EscapeHtml(caption),
              "' style='aspect-ratio:",
              width,
              '/',
              static_cast<double>(height) * stretch,
              "' src='",
              PngAddress(colours, width, height),
              "'>",
              ScaleBar(width * stride, voxel[0]),
              "</div><figcaption>",
              EscapeHtml(caption),
              "</figcaption></figure>");
}

std::string
HistogramFigure(const std::vector<double> & sizes, const std::string & axisTitle, const std::string & caption)
{
  const auto [least, most] = std::minmax_element(sizes.begin(), sizes.end());
  const double        first = std::floor(std::log10(*least));
  const auto          decades = static_cast<Index>(std::floor(std::log10(*most)) + 1 - first);
  std::vector<double> counts(decades * std::max<Index>((sizes.size() < 100 ? 16 : 40) / decades, 1));
  for (const double size : sizes)
  {
    const double place = (std::log10(size) - first) / static_cast<double>(decades);
    ++counts[std::min(static_cast<std::size_t>(place * static_cast<double>(counts.size())), counts.size() - 1)];
  }
  std::vector<std::pair<double, std::string>> ticks;
  for (Index decade = 0; decade <= decades; decade += CeilDivide(decades, 6))
  {
    ticks.emplace_back(static_cast<double>(decade) / static_cast<double>(decades),
                       Rounded(std::pow(10, first + static_cast<double>(decade))));
  }
  return ColumnChart(counts, ticks, axisTitle, "Objects", caption);
}

std::string
ProfileFigure(const std::vector<double> & fractions, const std::string & caption)
{
  constexpr Index     MostColumns = 380;
  const auto          sections = static_cast<Index>(fractions.size());
  std::vector<double> percentages(std::min(sections, MostColumns));
  const auto          columns = static_cast<Index>(percentages.size());
  for (Index i = 0; i < columns; ++i)
  {
    const Index from = i * sections / columns;
    const Index to = (i + 1) * sections / columns;
    percentages[i] =
      100 * std::accumulate(fractions.begin() + from, fractions.begin() + to, 0.0) / static_cast<double>(to - from);
  }
  std::vector<std::pair<double, std::string>> ticks;
  const auto step = static_cast<Index>(RoundBelow(std::max(static_cast<double>(sections) / 3, 1.0)));
  for (Index z = 0; z < sections; z += step)
  {
    ticks.emplace_back((static_cast<double>(z) + 0.5) / static_cast<double>(sections), std::to_string(z));
  }
  return ColumnChart(percentages, ticks, "Section", "% of the section", caption);
}
} // namespace stackseg
