// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Notices.h"

#include "Theme.h"

namespace stackseg::view
{
namespace
{
constexpr std::array<std::array<const char *, 2>, 24> Help{ {
  { "Wheel, arrows", "Next or previous section" },
  { "Page Up, Page Down", "Ten sections; Home and End: first and last" },
  { "Drag", "Pan; with a brush, use the middle button" },
  { "Ctrl + wheel, +, -", "Zoom; f fits the section" },
  { "Right drag", "Contrast (sideways) and brightness (up, down)" },
  { "a", "Set contrast from what is in view" },
  { "k", "Next channel" },
  { "o", "Next overlay" },
  { "Space", "Hide or show overlay and strokes" },
  { "c", "Next class; click to choose a cell" },
  { "l", "Show that class alone, or all" },
  { "x", "Orthogonal sections; click to move them" },
  { "v", "3D surface of the class; drag to turn it" },
  { "i", "Print position and values to the terminal" },
  { "1 to 9", "Paint a class; e erases" },
  { "[ and ], or , and .", "Smaller or larger brush" },
  { "g", "Fill the outline under the pointer" },
  { "Esc", "Put the brush down" },
  { "u, Ctrl + z", "Undo a stroke" },
  { "t", "Train on the strokes" },
  { "n", "Go to the next place worth labelling" },
  { "s", "Save strokes and model" },
  { "h", "Hide or show this help" },
  { "q", "Quit" },
} };
} // namespace

void
DrawStatus(Canvas & canvas, const std::string & readout, const std::string & message)
{
  Rect line{ SidebarWidth + Margin, canvas.height - StatusHeight + 4, canvas.width - SidebarWidth - 2 * Margin, Line };
  canvas.Write(readout, line, Ink);
  line.y += Line;
  canvas.Write(message, line, FaintInk);
}

void
DrawNotice(Canvas & canvas, const std::string & text)
{
  Rect line{ SidebarWidth + Margin, 0, canvas.width - SidebarWidth - 2 * Margin, Line };
  for (const std::string & part : canvas.Wrap(text, line.width))
  {
    canvas.Fill({ SidebarWidth, line.y, canvas.width, Line + 8 }, Alert);
    canvas.Write(part, { line.x, line.y + 4, line.width, Line }, Ink);
    line.y += Line + 8;
  }
}

void
DrawHelp(Canvas & canvas)
{
  constexpr int KeysWidth = 160;
  const Rect    box{ SidebarWidth + 2 * Margin, 2 * Margin, 500, static_cast<int>(Help.size()) * Line + 2 * Margin };
  canvas.Fill(box, Panel, 244);
  int y = box.y + Margin;
  for (const auto & [keys, action] : Help)
  {
    canvas.Write(keys, { box.x + Margin, y, KeysWidth, Line }, Ink);
    canvas.Write(action, { box.x + Margin + KeysWidth, y, box.width - Margin - KeysWidth, Line }, FaintInk);
    y += Line;
  }
}
} // namespace stackseg::view
