// The panes, and what is written around and over them.
#include "Viewer.h"

#include "stackseg/Error.h"

#include <cmath>
#include <iomanip>

namespace stackseg::view
{
namespace
{
constexpr Colour Panel{ 40, 42, 46 };
constexpr Colour Raised{ 66, 69, 76 };
constexpr Colour Accent{ 58, 110, 165 };
constexpr Colour Ink{ 235, 235, 235 };
constexpr Colour FaintInk{ 160, 163, 170 };
constexpr Colour Alert{ 110, 36, 30 };

constexpr int Line = Canvas::LineHeight;
constexpr int Margin = 12;

constexpr std::array<std::array<const char *, 2>, 22> Help{ {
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
  { "Esc", "Put the brush down" },
  { "u, Ctrl + z", "Undo a stroke" },
  { "t", "Train on the strokes" },
  { "s", "Save strokes and model" },
  { "h", "Hide or show this help" },
  { "q", "Quit" },
} };

/** Text that stays legible over any image. */
void
Caption(Canvas & canvas, const std::string & text, const Rect & pane)
{
  const int width = std::min(canvas.WidthOf(text), pane.width - 12);
  canvas.Fill({ pane.x, pane.y, width + 12, Line + 2 }, Backdrop, 190);
  canvas.Write(text, { pane.x + 6, pane.y + 1, width, Line }, Ink);
}

/** The greatest of 1, 2 and 5 times a power of ten that is at most `length`. */
double
RoundLength(double length)
{
  const double power = std::pow(10.0, std::floor(std::log10(length)));
  return power * (length >= 5 * power ? 5 : length >= 2 * power ? 2 : 1);
}

std::string
DescribeLength(double nanometres)
{
  return nanometres < 1e3   ? Text(nanometres, " nm")
         : nanometres < 1e6 ? Text(nanometres / 1e3, " µm")
         : nanometres < 1e9 ? Text(nanometres / 1e6, " mm")
                            : Text(nanometres / 1e9, " m");
}
} // namespace

const Picture &
Viewer::Draw()
{
  m_Canvas.width = m_Size[0];
  m_Canvas.height = m_Size[1];
  m_Canvas.pixels.assign(static_cast<std::size_t>(m_Size[0]) * m_Size[1], Panel);
  DrawPane(SectionView);
  DrawBrush();
  DrawScaleBar();
  if (m_Orthogonal)
  {
    DrawPane(XzView);
    DrawPane(YzView);
    Attempt([this] { DrawSurface(); });
  }
  DrawSidebar();
  DrawStatus();
  if (m_HelpShown)
  {
    DrawHelp();
  }
  DrawNotice(m_Closing ? "There are unsaved strokes. Press s to save and quit, d to discard them, or Esc to go on."
             : m_Problem.empty() ? m_Loaded.problem
                                 : m_Problem);
  m_Changed = false;
  return m_Canvas;
}

void
Viewer::DrawPane(View view)
{
  const Pane   pane = m_Navigation.PaneOf(view);
  const Rect & rect = pane.rect;
  if (m_Panes[view].pixels.empty())
  {
    Shading shading = m_Shading;
    shading.overlay = m_OverlayHidden ? Overlay() : shading.overlay;
    const Tiles none;
    m_Panes[view] = ShadePane(
      pane, m_Loaded.frames[view], shading, m_OverlayHidden ? none : m_Strokes.Painted(), m_StrokeFile.Brushes());
  }
  m_Canvas.Paste(m_Panes[view], { rect.x, rect.y });
  if (!m_Orthogonal)
  {
    return;
  }
  const auto crossing = [&](int direction) {
    const double place = pane.ScreenAt(direction, m_Navigation.Crossing()[pane.axes[direction]] + 0.5);
    return static_cast<int>(std::clamp(place, -1.0, 1e6));
  };
  if (rect.Contains({ crossing(0), rect.y }))
  {
    m_Canvas.Fill({ crossing(0), rect.y, 1, rect.height }, Ink, 128);
  }
  if (rect.Contains({ rect.x, crossing(1) }))
  {
    m_Canvas.Fill({ rect.x, crossing(1), rect.width, 1 }, Ink, 128);
  }
  const auto   image = Loaded(view, Layer::Image);
  const char * names = "xyz";
  const bool   guessed = view != SectionView && m_Scene.Info().shape.voxelSize[2] == 0;
  Caption(m_Canvas,
          Text(view == XzView   ? "xz"
               : view == YzView ? "yz"
                                : "xy",
               image ? Text(" at ", names[pane.Normal()], " ", image->lattice.box.lo[pane.Normal()]) : "",
               guessed ? " (z step unknown)" : ""),
          rect);
}

void
Viewer::DrawSurface()
{
  const Rect rect = m_Navigation.PaneOf(SurfaceView).rect;
  const auto patch = m_SurfaceShown ? Loaded(SurfaceView, m_Shading.overlay.layer) : nullptr;
  m_Canvas.Fill(rect, Backdrop);
  if (!patch)
  {
    const bool waiting = m_Shading.overlay.style != Overlay::Nothing;
    Caption(m_Canvas, !m_SurfaceShown ? "v shows a 3D surface" : waiting ? "3D" : "A surface needs an overlay", rect);
    return;
  }
  m_SurfaceShown = false; // So that a failure isn't repeated with every frame.
  m_Canvas.Paste(m_Surface.Draw(patch, m_Shading, rect), { rect.x, rect.y });
  m_SurfaceShown = true;
  Caption(
    m_Canvas, m_Shading.classes.empty() ? Text("Object ", m_Shading.chosen.value) : NameOf(m_Shading.chosen), rect);
}

void
Viewer::DrawScaleBar()
{
  const Rect        rect = m_Navigation.PaneOf(SectionView).rect;
  const double      nanometres = m_Scene.Info().shape.voxelSize[0];
  const double      perPixel = (nanometres > 0 ? nanometres : 1) / m_Navigation.Zoom();
  const double      length = RoundLength(perPixel * rect.width / 5);
  const std::string label = nanometres > 0 ? DescribeLength(length) : Text(length, " px");
  const auto        bar = static_cast<int>(std::lround(length / perPixel));
  const int         width = std::max(bar, m_Canvas.WidthOf(label));
  const Rect box{ rect.x + rect.width - width - 2 * Margin, rect.y + rect.height - Line - 2 * Margin, width, Line };
  m_Canvas.Fill({ box.x - 8, box.y - 2, width + 16, Line + 14 }, Backdrop, 190);
  m_Canvas.Write(label, { box.x + (width - m_Canvas.WidthOf(label)) / 2, box.y, width, Line }, Ink);
  m_Canvas.Fill({ box.x + (width - bar) / 2, box.y + Line + 1, bar, 4 }, { 255, 255, 255 });
}

void
Viewer::DrawBrush()
{
  const Pane pane = m_Navigation.PaneOf(SectionView);
  if (!m_Brush || !pane.rect.Contains(m_Pointer))
  {
    return;
  }
  constexpr int Dots = 360;
  for (int dot = 0; dot < Dots; ++dot)
  {
    const double angle = dot * 2 * std::acos(-1.0) / Dots;
    const Point  point{
      m_Pointer[0] + static_cast<int>(std::lround((m_BrushRadius + 0.5) * pane.scale[0] * std::cos(angle))),
      m_Pointer[1] + static_cast<int>(std::lround((m_BrushRadius + 0.5) * pane.scale[1] * std::sin(angle)))
    };
    if (pane.rect.Contains(point))
    {
      m_Canvas.Fill({ point[0], point[1], 1, 1 }, dot / 15 % 2 == 0 ? Ink : Backdrop);
    }
  }
}

void
Viewer::DrawSlider(Rect &                      line,
                   const std::string &         label,
                   const std::string &         value,
                   double                      share,
                   std::function<void(double)> set)
{
  m_Canvas.Write(label, line, FaintInk);
  m_Canvas.Write(value, { line.x + line.width - m_Canvas.WidthOf(value), line.y, line.width, Line }, Ink);
  const Rect track{ line.x, line.y + Line, line.width, Line };
  const auto knob = static_cast<int>(std::lround(share * (track.width - 1)));
  m_Canvas.Fill({ track.x, track.y + 7, track.width, 4 }, Raised);
  m_Canvas.Fill({ track.x, track.y + 7, knob, 4 }, Accent);
  m_Canvas.Fill({ track.x + knob - 3, track.y + 2, 7, 14 }, Ink);
  m_Controls.push_back({ track, std::move(set), true });
  line.y += 2 * Line;
}

void
Viewer::DrawButton(const Rect & rect, const std::string & label, bool on, const std::string & key)
{
  m_Canvas.Fill(rect, on ? Accent : Raised);
  m_Canvas.Write(label, { rect.x + (rect.width - m_Canvas.WidthOf(label)) / 2, rect.y + 1, rect.width, Line }, Ink);
  m_Controls.push_back({ rect, [this, key](double) { Key(key, false); } });
}

void
Viewer::DrawSidebar()
{
  const ImageShape & shape = m_Scene.Info().shape;
  m_Controls.clear();
  Rect       line{ Margin, 8, SidebarWidth - 2 * Margin, Line };
  const auto write = [&](const std::string & text, const Colour & colour) {
    m_Canvas.Write(text, line, colour);
    line.y += Line;
  };
  write(Path(shape.name).has_filename() ? Path(shape.name).filename().string() : shape.name, Ink);
  write(Text(Describe(shape.size), ", ", NameOf(shape.type)), FaintInk);
  write("Voxel size " + DescribeVoxelSize(shape.voxelSize), FaintInk);
  const bool hasChannels = shape.channels != 1 && shape.channels != 3;
  write(Text(hasChannels ? Text("Channel ", m_Shading.channel, ": ") : "Window ",
             std::setprecision(5),
             m_Shading.black,
             " to ",
             m_Shading.white),
        FaintInk);
  line.y += Margin;

  const Index last = shape.size[2] - 1;
  const Index section = m_Navigation.Crossing()[2];
  DrawSlider(
    line,
    "Section z",
    Text(section, " / ", last),
    static_cast<double>(section) / std::max<Index>(last, 1),
    [this, last](double share) { Page(SectionView, std::llround(share * last) - m_Navigation.Crossing()[2]); });
  DrawSlider(
    line, "Opacity", Text(std::lround(100 * m_Shading.opacity), " %"), m_Shading.opacity, [this](double share) {
      m_Shading.opacity = share;
    });
  DrawSlider(line, "Threshold", Text(m_Shading.threshold), m_Shading.threshold, [this](double share) {
    m_Shading.threshold = std::round(100 * share) / 100;
  });
  line.y += Margin;
  DrawPaintTools(line);

  write(m_OverlayHidden ? "Overlay (hidden; space shows it)" : "Overlay", FaintInk);
  for (const Overlay & overlay : m_Overlays)
  {
    m_Canvas.Fill(line, overlay.key == m_Shading.overlay.key ? Accent : Panel);
    m_Canvas.Write(overlay.title, { line.x + 6, line.y, line.width - 6, Line }, Ink);
    m_Controls.push_back({ line, [this, key = overlay.key](double) { ShowOverlay(key); } });
    line.y += Line;
  }
  line.y += Margin;
  DrawLegend(line);
}

void
Viewer::DrawPaintTools(Rect & line)
{
  m_Canvas.Write(Text("Paint, ", 2 * m_BrushRadius + 1, " px wide"), line, FaintInk);
  line.y += Line + 2;
  constexpr int Pitch = 24;
  for (int i = 0; i < 9; ++i)
  {
    const Segment &   brush = m_StrokeFile.Brushes()[i];
    const Rect        rect{ line.x + i * Pitch, line.y, Pitch - 2, Pitch - 2 };
    const std::string key = Text(i + 1);
    DrawButton(rect, key, m_Brush == brush.value, m_Brush == brush.value ? "Escape" : key);
    m_Canvas.Fill({ rect.x, rect.y + rect.height, rect.width, 5 }, ColourOf(brush));
  }
  line.y += Pitch + 8;
  const auto button = [&](int column, const char * label, bool on, const char * key) {
    DrawButton({ line.x + column * 3 * Pitch, line.y, 3 * Pitch - 2, Pitch - 2 }, label, on, key);
  };
  button(0, "Erase", m_Brush == 0, m_Brush == 0 ? "Escape" : "e");
  button(1, "Undo", false, "u");
  button(2, "Train", m_Learner.Busy(), "t");
  line.y += Pitch;
  button(0, "Save", false, "s");
  button(1, "Planes", m_Orthogonal, "x");
  button(2, "Help", m_HelpShown, "h");
  line.y += Pitch + Margin;
}

void
Viewer::DrawLegend(Rect & line)
{
  const Overlay::Style style = m_Shading.overlay.style;
  if (style == Overlay::Nothing)
  {
    return;
  }
  m_Canvas.Write(style == Overlay::Errors ? Text(NameOf(m_Shading.chosen), " against truth ", m_Shading.truthValue)
                 : style == Overlay::Labels && m_Shading.classes.empty() ? "Colours tell objects apart"
                                                                         : "Legend",
                 line,
                 FaintInk);
  for (const Segment & entry : m_Shading.Legend())
  {
    line.y += Line;
    if (style != Overlay::Errors)
    {
      m_Canvas.Fill(line, entry.value == m_Shading.chosen.value ? Raised : Panel);
      m_Controls.push_back({ line, [this, value = entry.value](double) {
                              m_Shading.onlyChosen = value == m_Shading.chosen.value && !m_Shading.onlyChosen;
                              m_ChosenClass = value;
                              ChooseClass();
                            } });
    }
    const bool alone = style == Overlay::OneClass || (m_Shading.onlyChosen && style != Overlay::Errors);
    const bool isClear = alone ? entry.value != m_Shading.chosen.value : style == Overlay::Labels && entry.value == 0;
    m_Canvas.Fill({ line.x + 6, line.y + 3, 14, 14 }, ColourOf(entry), isClear ? 48 : 256);
    m_Canvas.Write(NameOf(entry), { line.x + 28, line.y, line.width - 28, Line }, Ink);
  }
}

void
Viewer::DrawStatus()
{
  Rect line{ SidebarWidth + Margin, m_Size[1] - StatusHeight + 4, m_Size[0] - SidebarWidth - 2 * Margin, Line };
  m_Canvas.Write(Readout(), line, Ink);
  line.y += Line;
  const bool waiting = !m_Loaded.complete && m_WaitingSince == std::chrono::steady_clock::time_point::max();
  m_Canvas.Write(m_PercentTrained >= 0 ? Text("Training: ", m_PercentTrained, " %")
                 : waiting             ? (m_Shading.overlay.layer == Layer::Prediction ? "Predicting..." : "Reading...")
                 : m_Message.empty()   ? "Press h for help."
                                       : m_Message,
                 line,
                 FaintInk);
}

void
Viewer::DrawNotice(const std::string & text)
{
  Rect line{ SidebarWidth + Margin, 0, m_Size[0] - SidebarWidth - 2 * Margin, Line };
  for (const std::string & part : m_Canvas.Wrap(text, line.width))
  {
    m_Canvas.Fill({ SidebarWidth, line.y, m_Size[0], Line + 8 }, Alert);
    m_Canvas.Write(part, { line.x, line.y + 4, line.width, Line }, Ink);
    line.y += Line + 8;
  }
}

void
Viewer::DrawHelp()
{
  constexpr int KeysWidth = 160;
  const Rect    box{ SidebarWidth + 2 * Margin, 2 * Margin, 500, static_cast<int>(Help.size()) * Line + 2 * Margin };
  m_Canvas.Fill(box, Panel, 244);
  int y = box.y + Margin;
  for (const auto & [keys, action] : Help)
  {
    m_Canvas.Write(keys, { box.x + Margin, y, KeysWidth, Line }, Ink);
    m_Canvas.Write(action, { box.x + Margin + KeysWidth, y, box.width - Margin - KeysWidth, Line }, FaintInk);
    y += Line;
  }
}
} // namespace stackseg::view
