// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Sidebar.h"

#include "stackseg/Error.h"

#include <cmath>
#include <iomanip>

namespace stackseg::view
{
Sidebar::Sidebar(ViewState &                              view,
                 const Painting &                         painting,
                 Canvas &                                 canvas,
                 std::function<void(const std::string &)> pressKey)
  : m_View(view)
  , m_Painting(painting)
  , m_Canvas(canvas)
  , m_PressKey(std::move(pressKey))
{}

std::optional<Sidebar::Control>
Sidebar::ControlAt(const Point & point) const
{
  const auto found =
    std::find_if(m_Controls.begin(), m_Controls.end(), [&](const Control & each) { return each.rect.Contains(point); });
  return found == m_Controls.end() ? std::nullopt : std::optional(*found);
}

void
Sidebar::Draw(bool helpShown)
{
  m_Controls.clear();
  m_Line = { Margin, 8, SidebarWidth - 2 * Margin, Line };
  DrawFacts();
  DrawSliders();
  DrawPaintTools(helpShown);
  DrawOverlays();
  DrawLegend();
}

void
Sidebar::Write(const std::string & text, const Colour & colour)
{
  m_Canvas.Write(text, m_Line, colour);
  m_Line.y += Line;
}

void
Sidebar::DrawFacts()
{
  const ImageShape & shape = m_View.Shape();
  const Shading &    shading = m_View.shading;
  Write(Path(shape.name).has_filename() ? Path(shape.name).filename().string() : shape.name, Ink);
  Write(Text(Describe(shape.size), ", ", NameOf(shape.type)), FaintInk);
  Write("Voxel size " + DescribeVoxelSize(shape.voxelSize), FaintInk);
  const bool hasChannels = shape.channels != 1 && shape.channels != 3;
  Write(Text(hasChannels ? Text("Channel ", shading.channel, ": ") : "Window ",
             std::setprecision(5),
             shading.black,
             " to ",
             shading.white),
        FaintInk);
  m_Line.y += Margin;
}

void
Sidebar::DrawSliders()
{
  const Index last = m_View.Shape().size[2] - 1;
  const Index section = m_View.navigation.Crossing()[2];
  Shading &   shading = m_View.shading;
  DrawSlider("Section z",
             Text(section, " / ", last),
             static_cast<double>(section) / std::max<Index>(last, 1),
             [this, last](double share) {
               m_View.Page(SectionView, std::llround(share * last) - m_View.navigation.Crossing()[2]);
             });
  DrawSlider("Opacity", Text(std::lround(100 * shading.opacity), " %"), shading.opacity, [&shading](double share) {
    shading.opacity = share;
  });
  DrawSlider("Threshold", Text(shading.threshold), shading.threshold, [&shading](double share) {
    shading.threshold = std::round(100 * share) / 100;
  });
  m_Line.y += Margin;
}

void
Sidebar::DrawSlider(const std::string & label, const std::string & value, double share, std::function<void(double)> set)
{
  m_Canvas.Write(label, m_Line, FaintInk);
  m_Canvas.Write(value, { m_Line.x + m_Line.width - m_Canvas.WidthOf(value), m_Line.y, m_Line.width, Line }, Ink);
  const Rect track{ m_Line.x, m_Line.y + Line, m_Line.width, Line };
  const auto knob = static_cast<int>(std::lround(share * (track.width - 1)));
  m_Canvas.Fill({ track.x, track.y + 7, track.width, 4 }, Raised);
  m_Canvas.Fill({ track.x, track.y + 7, knob, 4 }, Accent);
  m_Canvas.Fill({ track.x + knob - 3, track.y + 2, 7, 14 }, Ink);
  m_Controls.push_back({ track, std::move(set), true });
  m_Line.y += 2 * Line;
}

void
Sidebar::DrawPaintTools(bool helpShown)
{
  const std::vector<Segment> & brushes = m_Painting.Brushes();
  const auto                   held =
    std::find_if(brushes.begin(), brushes.end(), [this](auto & each) { return each.value == m_Painting.brush; });
  m_Canvas.Write(Text(held == brushes.end() ? "Paint" : held->name, ", ", 2 * m_Painting.brushRadius + 1, " px wide"),
                 m_Line,
                 FaintInk);
  m_Line.y += Line + 2;
  constexpr int Pitch = 24;
  for (int i = 0; i < 9; ++i)
  {
    const Segment &   brush = brushes[i];
    const Rect        rect{ m_Line.x + i * Pitch, m_Line.y, Pitch - 2, Pitch - 2 };
    const std::string key = Text(i + 1);
    DrawButton(rect, key, m_Painting.brush == brush.value, m_Painting.brush == brush.value ? "Escape" : key);
    m_Canvas.Fill({ rect.x, rect.y + rect.height, rect.width, 5 }, ColourOf(brush));
  }
  m_Line.y += Pitch + 8;
  const auto button = [&](int column, const char * label, bool on, const char * key) {
    DrawButton({ m_Line.x + column * 3 * Pitch, m_Line.y, 3 * Pitch - 2, Pitch - 2 }, label, on, key);
  };
  button(0, "Erase", m_Painting.brush == 0, m_Painting.brush == 0 ? "Escape" : "e");
  button(1, "Undo", false, "u");
  button(2, "Train", m_Painting.PercentTrained().has_value(), "t");
  m_Line.y += Pitch;
  button(0, "Save", false, "s");
  button(1, "Planes", m_View.Orthogonal(), "x");
  button(2, "Help", helpShown, "h");
  m_Line.y += Pitch + Margin;
}

void
Sidebar::DrawButton(const Rect & rect, const std::string & label, bool on, const std::string & key)
{
  m_Canvas.Fill(rect, on ? Accent : Raised);
  m_Canvas.Write(label, { rect.x + (rect.width - m_Canvas.WidthOf(label)) / 2, rect.y + 1, rect.width, Line }, Ink);
  m_Controls.push_back({ rect, [this, key](double) { m_PressKey(key); } });
}

void
Sidebar::DrawOverlays()
{
  Write(m_View.overlayHidden ? "Overlay (hidden; space shows it)" : "Overlay", FaintInk);
  for (const Overlay & overlay : m_View.Overlays())
  {
    m_Canvas.Fill(m_Line, overlay.key == m_View.shading.overlay.key ? Accent : Panel);
    m_Canvas.Write(overlay.title, { m_Line.x + 6, m_Line.y, m_Line.width - 6, Line }, Ink);
    m_Controls.push_back({ m_Line, [this, key = overlay.key](double) { m_View.ShowOverlay(key); } });
    m_Line.y += Line;
  }
  m_Line.y += Margin;
}

void
Sidebar::DrawLegend()
{
  const Shading &      shading = m_View.shading;
  const Overlay::Style style = shading.overlay.style;
  if (style == Overlay::Nothing)
  {
    return;
  }
  m_Canvas.Write(style == Overlay::Errors ? Text(NameOf(shading.chosen), " against truth ", shading.truthValue)
                 : style == Overlay::Labels && shading.classes.empty() ? "Colours tell objects apart"
                                                                       : "Legend",
                 m_Line,
                 FaintInk);
  for (const Segment & entry : shading.Legend())
  {
    m_Line.y += Line;
    if (style != Overlay::Errors)
    {
      m_Canvas.Fill(m_Line, entry.value == shading.chosen.value ? Raised : Panel);
      m_Controls.push_back({ m_Line, [this, value = entry.value](double) {
                              m_View.shading.onlyChosen =
                                value == m_View.shading.chosen.value && !m_View.shading.onlyChosen;
                              m_View.ChooseClass(value);
                            } });
    }
    const bool alone = style == Overlay::OneClass || (shading.onlyChosen && style != Overlay::Errors);
    const bool isClear = alone ? entry.value != shading.chosen.value
                               : style != Overlay::Errors && ((style == Overlay::Labels && entry.value == 0) ||
                                                              entry.value == shading.background);
    m_Canvas.Fill({ m_Line.x + 6, m_Line.y + 3, 14, 14 }, ColourOf(entry), isClear ? 48 : 256);
    m_Canvas.Write(NameOf(entry), { m_Line.x + 28, m_Line.y, m_Line.width - 28, Line }, Ink);
  }
}
} // namespace stackseg::view
