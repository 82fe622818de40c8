// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Canvas.h"

#include <vtkFreeTypeTools.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkStdString.h>
#include <vtkTextProperty.h>
#include <vtk_utf8.h>

#include <algorithm>
#include <sstream>

namespace stackseg::view
{
namespace
{
constexpr int         FontPixels = 14;
constexpr std::size_t MostLetterings = 512;

Rect
Clipped(const Rect & rect, const Picture & picture)
{
  const int x = std::max(rect.x, 0);
  const int y = std::max(rect.y, 0);
  return { x,
           y,
           std::max(std::min(rect.x + rect.width, picture.width) - x, 0),
           std::max(std::min(rect.y + rect.height, picture.height) - y, 0) };
}
} // namespace

void
Canvas::Fill(const Rect & rect, const Colour & colour, int alpha)
{
  const Rect area = Clipped(rect, *this);
  for (int y = area.y; y < area.y + area.height && area.width > 0; ++y)
  {
    Colour * row = Row(y) + area.x;
    std::transform(row, row + area.width, row, [&](const Colour & under) { return Mix(under, colour, alpha); });
  }
}

void
Canvas::Paste(const Picture & picture, const Point & corner)
{
  const Rect area = Clipped({ corner[0], corner[1], picture.width, picture.height }, *this);
  for (int y = area.y; y < area.y + area.height && area.width > 0; ++y)
  {
    std::copy_n(picture.Row(y - corner[1]) + area.x - corner[0], area.width, Row(y) + area.x);
  }
}

const Canvas::Lettering &
Canvas::LetteringOf(const std::string & text)
{
  if (const auto known = m_Letterings.find(text); known != m_Letterings.end())
  {
    return known->second;
  }
  if (m_Letterings.size() == MostLetterings)
  {
    m_Letterings.clear();
  }
  std::string line; // Names from files need not be UTF-8, nor one line.
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(line), '?');
  std::replace(line.begin(), line.end(), '\n', ' ');

  vtkNew<vtkTextProperty> font;
  font->SetFontSize(FontPixels);
  vtkNew<vtkImageData> image;
  int                  size[2] = {};
  Lettering &          lettering = m_Letterings[text];
  if (line.empty() || !vtkFreeTypeTools::GetInstance()->RenderString(font, vtkStdString(line), 72, image, size))
  {
    return lettering;
  }
  lettering.width = size[0];
  lettering.coverage.resize(static_cast<std::size_t>(size[0]) * LineHeight);
  const int * extent = image->GetExtent();
  for (int up = std::max(extent[2], -2); up <= std::min(extent[3], LineHeight - 3); ++up)
  {
    const auto * rgba = static_cast<const std::uint8_t *>(image->GetScalarPointer(extent[0], up, 0));
    for (int x = 0; x < size[0]; ++x)
    {
      lettering.coverage[(LineHeight - 3 - up) * size[0] + x] = rgba[4 * x + 3];
    }
  }
  return lettering;
}

int
Canvas::WidthOf(const std::string & text)
{
  return LetteringOf(text).width;
}

void
Canvas::Write(const std::string & text, const Rect & rect, const Colour & colour)
{
  const int         dots = WidthOf(text) > rect.width && text != "..." ? WidthOf("...") : 0;
  const Lettering & lettering = LetteringOf(text);
  const Rect        area = Clipped({ rect.x, rect.y, std::min(lettering.width, rect.width - dots), LineHeight }, *this);
  for (int y = area.y; y < area.y + area.height; ++y)
  {
    for (int x = area.x; x < area.x + area.width; ++x)
    {
      Row(y)[x] = Mix(Row(y)[x], colour, lettering.coverage[(y - rect.y) * lettering.width + x - rect.x]);
    }
  }
  if (dots > 0)
  {
    Write("...", { rect.x + rect.width - dots, rect.y, dots, LineHeight }, colour);
  }
}

std::vector<std::string>
Canvas::Wrap(const std::string & text, int lineWidth)
{
  std::vector<std::string> lines;
  std::istringstream       words(text);
  for (std::string word; words >> word;)
  {
    if (!lines.empty() && WidthOf(lines.back() + ' ' + word) <= lineWidth)
    {
      lines.back() += ' ' + word;
    }
    else
    {
      lines.push_back(word);
    }
  }
  return lines;
}
} // namespace stackseg::view
