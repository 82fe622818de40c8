// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Canvas_h
#define stackseg_view_Canvas_h

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace stackseg::view
{
using Colour = std::array<std::uint8_t, 3>;

/** In pixels from the top left of the window. */
using Point = std::array<int, 2>;

struct Rect
{
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool
  Contains(const Point & point) const
  {
    return point[0] >= x && point[0] < x + width && point[1] >= y && point[1] < y + height;
  }

  /** Its part that lies in another. */
  Rect
  Within(const Rect & other) const
  {
    const int left = std::max(x, other.x);
    const int top = std::max(y, other.y);
    const int right = std::min(x + width, other.x + other.width);
    const int bottom = std::min(y + height, other.y + other.height);
    return { left, top, std::max(right - left, 0), std::max(bottom - top, 0) };
  }

  bool
  operator==(const Rect & other) const
  {
    return x == other.x && y == other.y && width == other.width && height == other.height;
  }
};

/** `alpha` is from 0 to 256. */
inline Colour
Mix(const Colour & under, const Colour & over, int alpha)
{
  const auto mix = [&](int i) { return static_cast<std::uint8_t>((under[i] * (256 - alpha) + over[i] * alpha) >> 8); };
  return { mix(0), mix(1), mix(2) };
}

/** Rows of colours, from the top. */
struct Picture
{
  Picture() = default;
  Picture(int columns, int rows, const Colour & colour = {})
    : width(columns)
    , height(rows)
    , pixels(static_cast<std::size_t>(columns) * rows, colour)
  {}

  Colour *
  Row(int y)
  {
    return pixels.data() + static_cast<std::size_t>(y) * width;
  }

  const Colour *
  Row(int y) const
  {
    return pixels.data() + static_cast<std::size_t>(y) * width;
  }

  int                 width = 0;
  int                 height = 0;
  std::vector<Colour> pixels;
};

/** The window's content. It is drawn on the CPU and shown as one image, which is quick even where OpenGL is emulated,
 *  as over remote desktops, and lets a screenshot do without a display. All drawing is clipped. */
class Canvas : public Picture
{
public:
  static constexpr int LineHeight = 20;

  void
  Fill(const Rect & rect, const Colour & colour, int alpha = 256);

  void
  Paste(const Picture & picture, const Point & corner);

  /** One line, which ends in "..." if it is wider than `rect`. */
  void
  Write(const std::string & text, const Rect & rect, const Colour & colour);

  int
  WidthOf(const std::string & text);

  /** Breaks text into lines at spaces. */
  std::vector<std::string>
  Wrap(const std::string & text, int lineWidth);

private:
  /** How much of each pixel a line of text covers. */
  struct Lettering
  {
    int                       width = 0;
    std::vector<std::uint8_t> coverage;
  };

  const Lettering &
  LetteringOf(const std::string & text);

  std::map<std::string, Lettering> m_Letterings;
};
} // namespace stackseg::view

#endif
