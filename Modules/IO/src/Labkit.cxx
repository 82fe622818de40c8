// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Labkit's ".labeling": JSON with the image's interval, and for each label's name the list of its pixels.
#include "Formats.h"
#include "stackseg/Labels.h"

#include <nlohmann/json.hpp>

#include <charconv>
#include <cmath>

namespace stackseg
{
namespace
{
using Json = nlohmann::ordered_json;

constexpr Index       MaxLabelingBytes = 1024 * MiB;
constexpr std::size_t MaxLabels = 4096;

struct Pixel
{
  std::array<std::int32_t, 3> zyx;
  std::int32_t                label; // Counts from 1, in the file's order.
};

class LabkitDecoder : public Decoder
{
public:
  LabkitDecoder(const Path & path, const ReadOptions & options)
  {
    const File file(path);
    info.shape.name = file.Name();
    if (file.Size() > MaxLabelingBytes)
    {
      throw Error(file.Name(),
                  " is larger than the ",
                  DescribeBytes(MaxLabelingBytes),
                  " that a Labkit file may have. In Labkit, save the labeling as TIFF.");
    }
    try
    {
      const Json document = Parse(file.ReadText(0, file.Size()));
      ReadInterval(document.at("interval"));
      ReadColours(document.value("colors", Json::object()));
    }
    catch (const Json::exception & cause)
    {
      throw Damaged(file.Name(), "it is not JSON as Labkit writes it: ", Quoted(cause.what(), 120));
    }
    // Where labels overlap, the last one stays, unless another is to prevail.
    std::sort(m_Pixels.begin(), m_Pixels.end(), [&](const Pixel & a, const Pixel & b) {
      const auto rank = [&](const Pixel & pixel) {
        return std::tuple(pixel.zyx, pixel.label == options.prevailingSegment, pixel.label);
      };
      return rank(a) < rank(b);
    });
    std::vector<bool> drawn(info.segments.size() + 1);
    for (const Pixel & pixel : m_Pixels)
    {
      drawn[pixel.label] = true;
    }
    info.shape.type = LabelType({ static_cast<std::int64_t>(info.segments.size()) });
    const auto unused = [&](const Segment & segment) { return !drawn[segment.value]; };
    info.segments.erase(std::remove_if(info.segments.begin(), info.segments.end(), unused), info.segments.end());
    RequireWithinLimits(info.shape);
    info.format = "Labkit labeling";
    info.zeroIsEmpty = true;
    workingBytes = file.Size() + static_cast<Index>(m_Pixels.capacity() * sizeof(Pixel));
  }

  void
  Read(const PixelBuffer & rows) override
  {
    const auto from = [this](Index y, Index z) {
      return std::partition_point(m_Pixels.begin(), m_Pixels.end(), [=](const Pixel & pixel) {
        return std::pair<Index, Index>(pixel.zyx[0], pixel.zyx[1]) < std::pair(z, y);
      });
    };
    VisitType(rows.type, [&](auto zero) {
      using T = decltype(zero);
      std::fill_n(static_cast<T *>(rows.data), rows.box.Count(), zero);
      std::for_each(
        from(rows.box.lo[1], rows.box.lo[2]), from(rows.box.hi[1], rows.box.hi[2] - 1), [&](const Pixel & pixel) {
          *static_cast<T *>(rows.At(pixel.zyx[2], pixel.zyx[1], pixel.zyx[0])) = static_cast<T>(pixel.label);
        });
    });
  }

private:
  /** Takes the pixels out as they are parsed, since as JSON values they would fill ten times the memory. */
  Json
  Parse(const std::string & text)
  {
    bool inLabels = false;
    return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json & value) {
      if (depth > 4 || info.segments.size() > MaxLabels)
      {
        throw Damaged(info.shape.name, "it has more labels or levels than Labkit writes");
      }
      if (event == Json::parse_event_t::key && depth == 1)
      {
        inLabels = value == "labels";
      }
      else if (inLabels && event == Json::parse_event_t::key && depth == 2)
      {
        info.segments.push_back({ static_cast<std::int64_t>(info.segments.size()) + 1, value.get<std::string>(), {} });
      }
      else if (inLabels && event == Json::parse_event_t::array_end && depth == 3 && !info.segments.empty())
      {
        m_Pixels.push_back({ Coordinates(value), static_cast<std::int32_t>(info.segments.size()) });
        return false;
      }
      return true;
    });
  }

  std::array<std::int32_t, 3>
  Coordinates(const Json & point) const
  {
    if (point.size() > 3)
    {
      throw Error(info.shape.name, " has more axes than x, y and z. Label each time point as an image of its own.");
    }
    std::array<std::int32_t, 3> zyx{};
    for (std::size_t axis = 0; axis < std::max<std::size_t>(point.size(), 2); ++axis)
    {
      const Json & value = point.at(axis);
      if (!value.is_number_integer() || std::abs(value.get<double>()) > MaxAxisLength)
      {
        throw Damaged(info.shape.name, "a pixel's position is no whole number within the limits");
      }
      zyx[2 - axis] = value.get<std::int32_t>();
    }
    return zyx;
  }

  void
  ReadInterval(const Json & interval)
  {
    const auto first = Coordinates(interval.at("min"));
    const auto last = Coordinates(interval.at("max"));
    for (int i = 0; i < 3; ++i)
    {
      info.shape.size[2 - i] = last[i] - first[i] + 1;
      for (Pixel & pixel : m_Pixels)
      {
        if (pixel.zyx[i] < first[i] || pixel.zyx[i] > last[i])
        {
          throw Damaged(info.shape.name, "a pixel lies outside its interval");
        }
        pixel.zyx[i] -= first[i];
      }
    }
  }

  void
  ReadColours(const Json & colours)
  {
    for (Segment & segment : info.segments)
    {
      const std::string text = colours.value(segment.name, "");
      if (std::int32_t rgb = 0;
          text.size() == 7 && std::from_chars(text.data() + 1, text.data() + 7, rgb, 16).ec == std::errc())
      {
        segment.colour = ColourOf(rgb);
      }
    }
  }

  std::vector<Pixel> m_Pixels;
};
} // namespace

std::unique_ptr<Decoder>
OpenLabkitDecoder(const Path & path, const ReadOptions & options)
{
  return std::make_unique<LabkitDecoder>(path, options);
}
} // namespace stackseg
