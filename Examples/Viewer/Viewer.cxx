// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Viewer.h"

#include "Notices.h"
#include "stackseg/Error.h"

#include <cctype>
#include <cmath>

namespace stackseg::view
{
namespace
{
constexpr int LargestBrush = 100;

/** Without a size, a figure follows the section's proportions, so that it has no margins. */
Point
SizeOfPicture(const ViewerOptions & options, const ImageInfo & image)
{
  if (options.size || !options.figure || options.zoom)
  {
    return options.size.value_or(DefaultSize);
  }
  const double width = static_cast<double>(image.shape.size[0]);
  const double height = static_cast<double>(image.shape.size[1]) * std::abs(Navigation(image).Proportions()[1]);
  const double scale = DefaultSize[0] / std::max(width, height);
  const auto   pixels = [scale](double length) { return std::max(static_cast<int>(std::lround(scale * length)), 64); };
  const Point  section{ pixels(width), pixels(height) };
  return options.orthogonal || options.surface ? Navigation::AreaAround(section) : section;
}
} // namespace

Viewer::Viewer(const ViewerOptions & options)
  : m_Scene(options.scene)
  , m_IsFigure(options.figure)
  , m_Size(SizeOfPicture(options, m_Scene.Info()))
  , m_Painting(m_Scene, options.strokes, options.savedModel, m_Status)
  , m_View(m_Scene, m_Painting.CurrentModel(), options, AreaOfPanes())
  , m_Panes(m_View, m_Painting, m_Canvas)
  , m_Sidebar(m_View, m_Painting, m_Canvas, [this](const std::string & key) { Key(key, false); })
  , m_Mouse(m_View, m_Painting, m_Sidebar, m_Panes.surface)
  , m_Places(m_Scene)
{}

Rect
Viewer::AreaOfPanes() const
{
  return m_IsFigure
           ? Rect{ 0, 0, m_Size[0], m_Size[1] }
           : Rect{ SidebarWidth, 0, std::max(m_Size[0] - SidebarWidth, 16), std::max(m_Size[1] - StatusHeight, 16) };
}

void
Viewer::Resize(const Point & size)
{
  if (size != m_Size)
  {
    m_Size = size;
    m_Changed = true;
    Attempt([this] { m_View.LayOut(AreaOfPanes(), m_View.Orthogonal()); });
  }
}

void
Viewer::Attempt(const std::function<void()> & action)
{
  try
  {
    action();
  }
  catch (const std::exception & error)
  {
    m_Status.Complain(MessageOf(error).Spelled(cli::SpellAsFlag));
    m_Changed = true;
  }
  m_View.Request();
}

void
Viewer::Key(std::string key, bool control)
{
  if (key.size() == 1)
  {
    key[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(key[0])));
  }
  m_Status.problem.clear();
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
  const Index                        all = m_View.Shape().size[2];
  const std::map<std::string, Index> pages{ { "Up", -1 },     { "Down", 1 },  { "Left", -1 },   { "Right", 1 },
                                            { "Prior", -10 }, { "Next", 10 }, { "Home", -all }, { "End", all } };
  const std::map<std::string, int>   zooms{
    { "plus", 2 }, { "equal", 2 }, { "KP_Add", 2 }, { "minus", -2 }, { "KP_Subtract", -2 }
  };
  if (pages.count(key) != 0)
  {
    m_View.Page(SectionView, pages.at(key));
  }
  else if (zooms.count(key) != 0)
  {
    const Pane  pane = m_View.navigation.PaneOf(SectionView);
    const Point middle{ static_cast<int>(pane.Middle(0)), static_cast<int>(pane.Middle(1)) };
    m_Mouse.Wheel(-zooms.at(key), pane.rect.Contains(m_Mouse.Pointer()) ? m_Mouse.Pointer() : middle, true);
  }
  else if (key == "f")
  {
    m_View.navigation.Fit();
  }
  else if (key == "x" || key == "v")
  {
    m_View.surfaceShown = key == "v" && !m_View.surfaceShown;
    m_View.LayOut(AreaOfPanes(), key == "v" || !m_View.Orthogonal());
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
    m_Painting.brush = m_Painting.Brushes()[key[0] - '1'].value;
  }
  else if (key == "e")
  {
    m_Painting.brush = 0;
  }
  else if (key == "0" || key == "Escape")
  {
    m_Painting.brush.reset();
    m_HelpShown = false;
  }
  else if (key == "bracketleft" || key == "comma")
  {
    m_Painting.brushRadius = std::max(m_Painting.brushRadius - 1 - m_Painting.brushRadius / 5, 0);
  }
  else if (key == "bracketright" || key == "period")
  {
    m_Painting.brushRadius = std::min(m_Painting.brushRadius + 1 + m_Painting.brushRadius / 4, LargestBrush);
  }
  else if (const auto voxel = m_View.VoxelSeenAt(m_Mouse.Pointer()); voxel && key == "g")
  {
    m_Painting.Fill(*voxel);
  }
  else if (key == "n")
  {
    m_Places.AskForNext(m_Painting.CurrentModel(), m_Painting.Painted());
  }
  else if (key == "u")
  {
    m_Painting.Undo();
  }
  else if (key == "t")
  {
    m_Painting.Train();
  }
  else if (key == "s")
  {
    m_Painting.Save();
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
  Shading & shading = m_View.shading;
  if (key == "o")
  {
    m_View.ShowNextOverlay();
  }
  else if (key == "space")
  {
    m_View.overlayHidden = !m_View.overlayHidden;
  }
  else if (key == "l")
  {
    shading.onlyChosen = !shading.onlyChosen;
  }
  else if (key == "c")
  {
    m_View.ChooseNextClass();
  }
  else if (const auto image = m_View.Loaded(SectionView, Layer::Image); image && (key == "a" || key == "k"))
  {
    shading.channel = (shading.channel + (key == "k" ? 1 : 0)) % m_View.Shape().channels;
    shading.FitWindow(*image);
  }
  else if (key == "i")
  {
    m_Status.Say(m_View.Readout(m_Mouse.Pointer()));
  }
  else if (key == "h" || key == "question" || key == "F1")
  {
    m_HelpShown = !m_HelpShown;
  }
  else if (key == "q")
  {
    Close();
  }
}

void
Viewer::Press(Button button, const Point & point)
{
  m_Changed = true;
  m_Mouse.Release();
  m_Status.problem.clear();
  m_Mouse.Press(button, point);
}

void
Viewer::Move(const Point & point)
{
  m_Changed = true;
  m_Mouse.Move(point);
}

void
Viewer::Release()
{
  m_Changed = true;
  m_Mouse.Release();
}

void
Viewer::Wheel(int steps, const Point & point, bool control)
{
  m_Changed = m_Mouse.Wheel(steps, point, control) || m_Changed;
}

void
Viewer::Close()
{
  m_Closing = !m_Painting.StrokesAreSaved() || !m_Painting.ModelIsSaved();
  m_Done = !m_Closing;
  m_Changed = true;
}

void
Viewer::AnswerClosing(const std::string & key)
{
  m_Closing = key != "s" && key != "d" && key != "Escape";
  if (key == "s")
  {
    m_Painting.Save();
    m_Done = true;
  }
  else if (key == "d")
  {
    m_Painting.Discard();
    m_Done = true;
  }
}

void
Viewer::TakeBackgroundWork()
{
  if (m_Painting.TakeModel())
  {
    m_View.ShowModel(m_Painting.CurrentModel());
    m_Changed = true;
  }
  if (const std::optional<Box> place = m_Places.Take())
  {
    m_View.GoTo(*place);
    const auto & [lo, hi] = *place;
    m_Status.Say(Text("Label this box: ", lo[0], ':', hi[0], ',', lo[1], ':', hi[1], ',', lo[2], ':', hi[2]));
    m_Changed = true;
  }
}

bool
Viewer::Update()
{
  Attempt([this] { TakeBackgroundWork(); });
  for (const Note & note : m_Scene.Notes().Take())
  {
    m_Status.Show(note);
    m_Changed = true;
  }
  m_Changed = m_View.Update() || Activity() != m_Activity || m_Changed;
  m_Activity = Activity();
  return m_Changed;
}

const Picture &
Viewer::Draw()
{
  m_Canvas.width = m_Size[0];
  m_Canvas.height = m_Size[1];
  m_Canvas.pixels.assign(static_cast<std::size_t>(m_Size[0]) * m_Size[1], Panel);
  m_Panes.DrawPlanes();
  if (m_View.Orthogonal())
  {
    Attempt([this] { DrawSurface(); });
  }
  m_Changed = false;
  if (m_IsFigure)
  {
    return m_Canvas;
  }
  m_Panes.DrawGuides(m_Mouse.Pointer());
  m_Sidebar.Draw(m_HelpShown);
  const std::string message = m_Status.message.empty() ? "Press h for help." : m_Status.message;
  DrawStatus(m_Canvas, m_View.Readout(m_Mouse.Pointer()), m_Activity.empty() ? message : m_Activity);
  if (m_HelpShown)
  {
    DrawHelp(m_Canvas);
  }
  DrawNotice(m_Canvas, m_Closing ? Question() : Problem());
  return m_Canvas;
}

void
Viewer::DrawSurface()
{
  try
  {
    m_Panes.DrawSurface(m_IsFigure);
  }
  catch (const std::exception &)
  {
    m_View.surfaceShown = false; // So that the failure isn't repeated with every frame.
    throw;
  }
}

std::string
Viewer::Activity() const
{
  if (const auto percent = m_Places.PercentSearched())
  {
    return Text("Looking for the next place: ", *percent, " %");
  }
  if (const auto percent = m_Painting.PercentTrained())
  {
    return Text("Training: ", *percent, " %");
  }
  return !m_View.IsWaiting() ? "" : IsPredicted(m_View.shading.overlay.layer) ? "Predicting..." : "Reading...";
}

std::string
Viewer::Question() const
{
  return Text(m_Painting.ModelIsSaved()      ? "The strokes are"
              : m_Painting.StrokesAreSaved() ? "The model is"
                                             : "The strokes and the model are",
              " not saved. Press s to save and quit, d to quit without, or Esc to go on.");
}

std::string
Viewer::Problem() const
{
  return m_Status.problem.empty() ? m_View.Loaded().problem : m_Status.problem;
}

const Picture &
Viewer::Screenshot()
{
  while (!m_View.Loaded().complete)
  {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    Update();
  }
  Draw();
  if (!Problem().empty())
  {
    throw Error(Problem());
  }
  return m_Canvas;
}

std::string
Viewer::Title() const
{
  const auto image = m_View.Loaded(SectionView, Layer::Image);
  return Text(m_View.Shape().name,
              image ? Text(", z ", image->lattice.box.lo[2]) : "",
              m_Painting.StrokesAreSaved() ? "" : " (unsaved strokes)",
              " - StackSeg");
}
} // namespace stackseg::view
