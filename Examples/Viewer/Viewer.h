#ifndef stackseg_view_Viewer_h
#define stackseg_view_Viewer_h

#include "Learner.h"
#include "StrokeFile.h"
#include "Surface.h"

namespace stackseg::view
{
struct ViewerOptions
{
  SceneOptions scene;
  Path         strokes;
  Path         savedModel; // If empty, a free name beside the strokes.

  // The first view.
  Point                       size{ 1280, 900 };
  Index                       section = 0;
  std::optional<double>       zoom;
  std::string                 overlay;
  std::optional<std::int64_t> chosenClass;
  bool                        orthogonal = false;
  bool                        surface = false;
};

enum class Button
{
  Left,
  Middle,
  Right
};

/** What the window shows and does, apart from the window itself. One thread uses it. */
class Viewer
{
public:
  explicit Viewer(const ViewerOptions & options);

  // Viewer.cxx: the state, and the work in the background.

  const Point &
  Size() const
  {
    return m_Size;
  }

  bool
  Done() const
  {
    return m_Done;
  }

  void
  Resize(const Point & size);

  /** Does something for the user, and shows what it throws. */
  void
  Attempt(const std::function<void()> & action);

  /** Takes in what has been loaded and learnt. Returns whether there is anything new to draw. */
  bool
  Update();

  /** The picture once all is loaded. Throws if anything is missing from it. */
  const Picture &
  Screenshot();

  std::string
  Title() const;

  // ViewerInput.cxx

  /** `key` is an X11 key name, as VTK gives on every platform. */
  void
  Key(std::string key, bool control);

  void
  Press(Button button, const Point & point);

  void
  Move(const Point & point);

  void
  Release();

  void
  Wheel(int steps, const Point & point, bool control);

  /** Asks first if there are unsaved strokes. */
  void
  Close();

  // ViewerDrawing.cxx

  const Picture &
  Draw();

private:
  static constexpr int SidebarWidth = 240;
  static constexpr int StatusHeight = 2 * Canvas::LineHeight + 8;

  /** A part of the sidebar that responds to the mouse. `set` gets the position along it, from 0 to 1. */
  struct Control
  {
    Rect                        rect;
    std::function<void(double)> set;
    bool                        isSlider = false;
  };

  void
  LayOut();
  void
  Ask();
  void
  Receive(Loader::Result result);
  void
  ShowOverlay(const std::string & key);
  void
  ChooseClass();
  void
  Say(const std::string & message);
  void
  Complain(const std::string & problem);
  void
  Save();
  void
  SaveStrokes();
  void
  KeepStrokes();
  std::shared_ptr<const Patch>
  Loaded(View view, Layer layer) const;
  std::string
  Readout() const;

  bool
  NavigateByKey(const std::string & key);
  bool
  PaintByKey(const std::string & key);
  void
  ShowByKey(const std::string & key);
  void
  AnswerClosing(const std::string & key);
  void
  Page(View view, Index steps);
  void
  Click(View view, const Point & point);
  void
  BeginStroke(const Point & point);

  void
  DrawPane(View view);
  void
  DrawSurface();
  void
  DrawScaleBar();
  void
  DrawBrush();
  void
  DrawSidebar();
  void
  DrawSlider(Rect &                      line,
             const std::string &         label,
             const std::string &         value,
             double                      share,
             std::function<void(double)> set);
  void
  DrawButton(const Rect & rect, const std::string & label, bool on, const std::string & key);
  void
  DrawPaintTools(Rect & line);
  void
  DrawLegend(Rect & line);
  void
  DrawStatus();
  void
  DrawNotice(const std::string & text);
  void
  DrawHelp();

  Scene      m_Scene;
  StrokeFile m_StrokeFile;
  Strokes    m_Strokes;
  Model      m_Model;
  Model      m_SavedModel;
  Path       m_ModelPath;

  Point                                   m_Size{};
  Navigation                              m_Navigation;
  Shading                                 m_Shading;
  std::vector<Overlay>                    m_Overlays;
  std::optional<std::int64_t>             m_ChosenClass;
  std::map<Layer, std::set<std::int64_t>> m_LabelsSeen;
  bool                                    m_Orthogonal;
  bool                                    m_SurfaceShown;
  bool                                    m_OverlayHidden = false;
  bool                                    m_HelpShown = false;

  /** The value to paint, 0 to erase, or none to pan. */
  std::optional<std::uint8_t> m_Brush;
  int                         m_BrushRadius = 2;

  /** What the button that is down does when the mouse moves, and when it is let go. */
  std::function<void(const Point & from, const Point & to)> m_Drag;
  std::function<void()>                                     m_Drop;
  Point                                                     m_Pointer{ -1, -1 };

  std::string m_Message;
  std::string m_Problem;
  bool        m_Closing = false;
  bool        m_Done = false;
  int         m_PercentTrained = -1;

  Loader::Result                   m_Loaded;
  std::array<Picture, SurfaceView> m_Panes; // Empty once out of date.
  Surface                          m_Surface;
  Canvas                           m_Canvas;
  std::vector<Control>             m_Controls;
  bool                             m_Changed = true;

  /** When the view began to wait for the loader, or the end of time once the status line says so. */
  std::chrono::steady_clock::time_point m_WaitingSince;

  // Last, so that their threads end first.
  Learner m_Learner;
  Loader  m_Loader;
};
} // namespace stackseg::view

#endif
