// What the keys and the mouse do.
#include "Viewer.h"

#include <cctype>
#include <cmath>
#include <utility>

namespace stackseg::view
{
namespace
{
constexpr double ZoomStep = 1.189207115002721; // Four steps double.
constexpr int    LargestBrush = 100;

/** A hand that moves less than this meant to click. */
constexpr int ClickPixels = 3;

/** A drag of this many pixels shifts the window by its width, or doubles it. */
constexpr float WindowPixels = 250;
} // namespace

void
Viewer::Key(std::string key, bool control)
{
  if (key.size() == 1)
  {
    key[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(key[0])));
  }
  m_Problem.clear();
  if (m_Closing)
  {
    AnswerClosing(key);
  }
  else if (!NavigateByKey(key) && !PaintByKey(control && key == "z" ? "u" : key))
  {
    ShowByKey(key);
  }
  m_Changed = true;
}

bool
Viewer::NavigateByKey(const std::string & key)
{
  const Index                        all = m_Scene.Info().shape.size[2];
  const std::map<std::string, Index> pages{ { "Up", -1 },     { "Down", 1 },  { "Left", -1 },   { "Right", 1 },
                                            { "Prior", -10 }, { "Next", 10 }, { "Home", -all }, { "End", all } };
  const std::map<std::string, int>   zooms{
    { "plus", 2 }, { "equal", 2 }, { "KP_Add", 2 }, { "minus", -2 }, { "KP_Subtract", -2 }
  };
  if (pages.count(key) != 0)
  {
    Page(SectionView, pages.at(key));
  }
  else if (zooms.count(key) != 0)
  {
    const Pane  pane = m_Navigation.PaneOf(SectionView);
    const Point middle{ static_cast<int>(pane.Middle(0)), static_cast<int>(pane.Middle(1)) };
    Wheel(-zooms.at(key), pane.rect.Contains(m_Pointer) ? m_Pointer : middle, true);
  }
  else if (key == "f")
  {
    m_Navigation.Fit();
    m_Panes = {};
  }
  else if (key == "x" || key == "v")
  {
    m_SurfaceShown = key == "v" && !m_SurfaceShown;
    m_Orthogonal = key == "v" || !m_Orthogonal;
    LayOut();
  }
  else
  {
    return false;
  }
  return true;
}

bool
Viewer::PaintByKey(const std::string & key)
{
  if (key.size() == 1 && key[0] >= '1' && key[0] <= '9')
  {
    m_Brush = m_StrokeFile.Brushes()[key[0] - '1'].value;
  }
  else if (key == "e")
  {
    m_Brush = 0;
  }
  else if (key == "0" || key == "Escape")
  {
    m_Brush.reset();
    m_HelpShown = false;
  }
  else if (key == "bracketleft" || key == "comma")
  {
    m_BrushRadius = std::max(m_BrushRadius - 1 - m_BrushRadius / 5, 0);
  }
  else if (key == "bracketright" || key == "period")
  {
    m_BrushRadius = std::min(m_BrushRadius + 1 + m_BrushRadius / 4, LargestBrush);
  }
  else if (key == "u")
  {
    m_Message = m_Strokes.Undo() ? "Undid a stroke." : "There is nothing to undo.";
    m_Panes = {};
    KeepStrokes();
  }
  else if (key == "t")
  {
    m_Message.clear();
    m_Learner.Start(m_Scene, m_Strokes.Painted(), m_StrokeFile.Brushes());
  }
  else if (key == "s")
  {
    Save();
  }
  else
  {
    return false;
  }
  return true;
}

void
Viewer::ShowByKey(const std::string & key)
{
  const std::vector<Segment> & classes = m_Shading.classes;
  if (key == "o")
  {
    const auto shown = std::find_if(
      m_Overlays.begin(), m_Overlays.end(), [this](auto & each) { return each.key == m_Shading.overlay.key; });
    m_OverlayHidden = false;
    ShowOverlay(m_Overlays[(shown - m_Overlays.begin() + 1) % m_Overlays.size()].key);
  }
  else if (key == "space")
  {
    m_OverlayHidden = !m_OverlayHidden;
  }
  else if (key == "l")
  {
    m_Shading.onlyChosen = !m_Shading.onlyChosen;
  }
  else if (key == "c" && !classes.empty())
  {
    const auto chosen = std::find_if(
      classes.begin(), classes.end(), [this](auto & each) { return each.value == m_Shading.chosen.value; });
    m_ChosenClass = classes[(chosen - classes.begin() + 1) % classes.size()].value;
    ChooseClass();
  }
  else if (const auto image = Loaded(SectionView, Layer::Image); image && (key == "a" || key == "k"))
  {
    m_Shading.channel = (m_Shading.channel + (key == "k" ? 1 : 0)) % m_Scene.Info().shape.channels;
    m_Shading.FitWindow(*image);
  }
  else if (key == "i")
  {
    Say(Readout());
  }
  else if (key == "h" || key == "question" || key == "F1")
  {
    m_HelpShown = !m_HelpShown;
  }
  else if (key == "q")
  {
    Close();
  }
  m_Panes = {};
}

void
Viewer::Close()
{
  m_Closing = !m_StrokeFile.IsSaved(m_Strokes.Painted());
  m_Done = !m_Closing;
  m_Changed = true;
}

void
Viewer::AnswerClosing(const std::string & key)
{
  m_Closing = key != "s" && key != "d" && key != "Escape";
  if (key == "s")
  {
    Save();
    m_Done = true;
  }
  else if (key == "d")
  {
    m_StrokeFile.DropJournal();
    m_Done = true;
  }
}

void
Viewer::Page(View view, Index steps)
{
  Vec3 crossing = m_Navigation.Crossing();
  crossing[m_Navigation.PaneOf(view).Normal()] += steps;
  m_Navigation.MoveTo(crossing);
  m_Panes[XzView] = m_Panes[YzView] = {};
  m_Changed = m_Changed || m_Orthogonal; // Otherwise there is nothing to draw until the section has been read.
}

void
Viewer::Wheel(int steps, const Point & point, bool control)
{
  const View view = m_Navigation.ViewAt(point);
  if (view == SurfaceView)
  {
    m_Surface.ZoomBy(std::pow(ZoomStep, -steps));
    m_Changed = true;
  }
  else if (view != ViewCount && (control || m_Scene.Info().shape.size[2] == 1))
  {
    m_Navigation.ZoomBy(std::pow(ZoomStep, -steps), view, point);
    m_Panes = {};
    m_Changed = true;
  }
  else
  {
    Page(view == ViewCount ? SectionView : view, steps);
  }
}

void
Viewer::Press(Button button, const Point & point)
{
  Release();
  m_Problem.clear();
  m_Pointer = point;
  m_Changed = true;
  const View view = m_Navigation.ViewAt(point);
  const auto control =
    std::find_if(m_Controls.begin(), m_Controls.end(), [&](const Control & each) { return each.rect.Contains(point); });
  if (control != m_Controls.end())
  {
    const auto slide = [this, used = *control](const Point &, const Point & to) {
      m_Panes = {};
      used.set(std::clamp((to[0] - used.rect.x) / (used.rect.width - 1.0), 0.0, 1.0));
    };
    m_Drag = control->isSlider ? slide : m_Drag;
    slide(point, point);
  }
  else if (view == SurfaceView)
  {
    m_Drag = [this](const Point & from, const Point & to) { m_Surface.Turn({ to[0] - from[0], to[1] - from[1] }); };
  }
  else if (view != ViewCount && button == Button::Right)
  {
    m_Drag = [this, point, black = m_Shading.black, white = m_Shading.white](const Point &, const Point & to) {
      const float level = (black + white) / 2 + (white - black) * (to[1] - point[1]) / WindowPixels;
      const float width = (white - black) * std::exp2((point[0] - to[0]) / WindowPixels);
      m_Shading.black = level - width / 2;
      m_Shading.white = level + width / 2;
      m_Panes = {};
    };
  }
  else if (view == SectionView && button == Button::Left && m_Brush)
  {
    BeginStroke(point);
  }
  else if (view != ViewCount)
  {
    m_Drop = [this, view, point] { Click(view, point); };
    m_Drag = [this, view, point](const Point & from, const Point & to) {
      if (!m_Drop || std::hypot(to[0] - point[0], to[1] - point[1]) > ClickPixels)
      {
        const Point & start = std::exchange(m_Drop, {}) ? point : from;
        m_Navigation.Pan(view, { to[0] - start[0], to[1] - start[1] });
        m_Panes = {};
      }
    };
  }
}

void
Viewer::BeginStroke(const Point & point)
{
  m_Strokes.BeginStroke();
  m_OverlayHidden = false;
  m_Drop = [this] { KeepStrokes(); };
  m_Drag = [this, value = *m_Brush](const Point & from, const Point & to) {
    if (const auto image = Loaded(SectionView, Layer::Image))
    {
      Vec3 start = m_Navigation.VoxelAt(SectionView, from);
      start[2] = image->lattice.box.lo[2]; // The section that is seen, even if the next is on its way.
      m_Strokes.Paint(start, m_Navigation.VoxelAt(SectionView, to), m_BrushRadius + 0.5, value);
      m_Panes = {};
    }
  };
  m_Drag(point, point);
}

void
Viewer::Click(View view, const Point & point)
{
  const Vec3 voxel = m_Navigation.VoxelAt(view, point);
  m_Navigation.MoveTo(voxel);
  const auto patch = Loaded(view, m_Shading.overlay.layer);
  if (patch && m_Shading.overlay.style == Overlay::Labels && m_Shading.classes.empty() &&
      patch->lattice.CellOf(voxel) >= 0)
  {
    m_ChosenClass = patch->labels[patch->lattice.CellOf(voxel)];
    ChooseClass();
  }
  m_Panes = {};
  m_Changed = true;
}

void
Viewer::Move(const Point & point)
{
  const Point from = std::exchange(m_Pointer, point);
  m_Changed = true;
  if (m_Drag)
  {
    m_Drag(from, point);
  }
}

void
Viewer::Release()
{
  m_Drag = {};
  if (const auto drop = std::exchange(m_Drop, {}))
  {
    drop();
  }
}
} // namespace stackseg::view
