#include "Viewer.h"

#include "stackseg/Document.h"
#include "stackseg/Error.h"

#include <iomanip>
#include <iostream>

namespace stackseg::view
{
namespace
{
using Clock = std::chrono::steady_clock;

/** A shorter wait isn't worth a word in the status line. */
constexpr std::chrono::milliseconds NoticeableWait(400);

std::string
DescribeCell(const Patch & patch, Index cell)
{
  if (!patch.labels.empty())
  {
    const std::int64_t value = patch.labels[cell];
    const auto         named =
      std::find_if(patch.classes.begin(), patch.classes.end(), [&](auto & each) { return each.value == value; });
    return value == NoLabel ? "unlabelled" : Text(value, named == patch.classes.end() ? "" : " (" + named->name + ")");
  }
  std::string text;
  for (std::size_t i = 0; i < patch.channels.size(); ++i)
  {
    const float value = patch.channels[i][cell];
    text += Text(i == 0 ? "" : ", ",
                 patch.classes.size() == patch.channels.size()
                   ? Text(NameOf(patch.classes[i]), " ", std::fixed, std::setprecision(2), value)
                   : Text(value));
  }
  return text;
}
} // namespace

Viewer::Viewer(const ViewerOptions & options)
  : m_Scene(options.scene)
  , m_StrokeFile(options.strokes, m_Scene)
  , m_Strokes(m_Scene.Info().shape.size, m_StrokeFile.Recover())
  , m_Model(m_Scene.GivenModel())
  , m_SavedModel(m_Model)
  , m_ModelPath(options.savedModel)
  , m_Navigation(m_Scene.Info())
  , m_Overlays(OverlaysOf(m_Scene, m_Model != nullptr))
  , m_ChosenClass(options.chosenClass)
  , m_Orthogonal(options.orthogonal || options.surface)
  , m_SurfaceShown(options.surface)
  , m_Surface(m_Navigation.Proportions())
  , m_Loader(m_Scene)
{
  const ImageShape & shape = m_Scene.Info().shape;
  if (options.section < 0 || options.section >= shape.size[2])
  {
    throw UsageError("--section must be from 0 to ", shape.size[2] - 1, " for ", shape.name, ".");
  }
  m_Shading.onlyChosen = options.chosenClass.has_value();
  ShowOverlay(options.overlay.empty() ? m_Overlays[0].key : options.overlay);
  if (m_ChosenClass && QuantityOf(m_Shading.overlay.layer) == Quantity::Label) // The first section may not have it.
  {
    m_LabelsSeen[m_Shading.overlay.layer].insert(*m_ChosenClass);
  }
  m_Size = options.size;
  LayOut();
  m_Navigation.MoveTo({ m_Navigation.Crossing()[0], m_Navigation.Crossing()[1], options.section });
  if (options.zoom)
  {
    const Pane pane = m_Navigation.PaneOf(SectionView);
    m_Navigation.ZoomBy(*options.zoom / m_Navigation.Zoom(), SectionView, { int(pane.Middle(0)), int(pane.Middle(1)) });
  }
  if (!m_StrokeFile.IsSaved(m_Strokes.Painted()))
  {
    Say("Recovered strokes that were not saved last time. Press s to save them.");
  }
  for (const Path & sibling : m_StrokeFile.RecoverableSiblings())
  {
    Say("Unsaved strokes from an earlier run open with --strokes " + sibling.string());
  }
  Ask();
}

void
Viewer::Resize(const Point & size)
{
  if (size != m_Size)
  {
    m_Size = size;
    Attempt([this] { LayOut(); });
  }
}

void
Viewer::LayOut()
{
  const Rect area{ SidebarWidth, 0, std::max(m_Size[0] - SidebarWidth, 16), std::max(m_Size[1] - StatusHeight, 16) };
  m_Navigation.LayOut(area, m_Orthogonal);
  m_Navigation.MoveTo(m_Navigation.Crossing());
  m_Panes = {};
  m_Changed = true;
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
    Complain(error.what());
  }
  Ask();
}

void
Viewer::Ask()
{
  Loader::Request request{ {}, { Layer::Image }, m_Model };
  for (const View view : { SectionView, XzView, YzView, SurfaceView })
  {
    request.lattices[view] = view != SurfaceView || m_SurfaceShown ? m_Navigation.Visible(view) : Lattice();
  }
  if (m_Shading.overlay.style == Overlay::Errors)
  {
    request.layers.push_back(Layer::Truth);
  }
  if (m_Shading.overlay.style != Overlay::Nothing)
  {
    request.layers.push_back(m_Shading.overlay.layer);
  }
  if (m_Loader.Ask(request))
  {
    m_Loaded.complete = false;
    m_WaitingSince = Clock::now();
  }
}

bool
Viewer::Update()
{
  if (m_Learner.Busy())
  {
    Attempt([this] {
      if (Model model = m_Learner.Take())
      {
        m_Model = std::move(model);
        m_Overlays = OverlaysOf(m_Scene, true);
        m_OverlayHidden = false;
        ShowOverlay(m_Shading.overlay.layer == Layer::Prediction ? m_Shading.overlay.key : "model-classes");
        Say("Trained. Paint where it is wrong and press t again, or press s to save.");
      }
    });
  }
  if (const int percent = m_Learner.Busy() ? static_cast<int>(m_Learner.Done() * 10) * 10 : -1;
      percent != m_PercentTrained)
  {
    m_PercentTrained = percent;
    m_Changed = true;
  }
  if (auto result = m_Loader.Take())
  {
    Receive(std::move(*result));
  }
  if (!m_Loaded.complete && Clock::now() - NoticeableWait > m_WaitingSince)
  {
    m_WaitingSince = Clock::time_point::max();
    m_Changed = true;
  }
  return m_Changed;
}

void
Viewer::Receive(Loader::Result result)
{
  for (const View view : { SectionView, XzView, YzView, SurfaceView })
  {
    for (const auto & [layer, patch] : result.frames[view])
    {
      if (std::set<std::int64_t> & seen = m_LabelsSeen[layer]; seen.size() <= MaxClasses)
      {
        seen.insert(patch->labelsSeen.begin(), patch->labelsSeen.end());
      }
    }
    if (view != SurfaceView && result.frames[view] != m_Loaded.frames[view])
    {
      m_Panes[view] = {};
    }
  }
  m_Loaded = std::move(result);
  if (const auto image = Loaded(SectionView, Layer::Image); image && m_Shading.black == m_Shading.white)
  {
    m_Shading.FitWindow(*image); // Until a section isn't blank.
    m_Panes = {};
  }
  ChooseClass();
  m_Changed = true;
}

std::shared_ptr<const Patch>
Viewer::Loaded(View view, Layer layer) const
{
  const auto found = m_Loaded.frames[view].find(layer);
  return found == m_Loaded.frames[view].end() ? nullptr : found->second;
}

void
Viewer::ShowOverlay(const std::string & key)
{
  std::string keys;
  for (const Overlay & overlay : m_Overlays)
  {
    if (overlay.key == key)
    {
      m_Shading.overlay = overlay;
      m_Panes = {};
      ChooseClass();
      return;
    }
    keys += (keys.empty() ? "" : ", ") + overlay.key;
  }
  throw UsageError("these files give no --overlay ", key, ", but ", keys, ".");
}

void
Viewer::ChooseClass()
{
  const Layer                    layer = m_Shading.overlay.layer;
  const auto                     patch = Loaded(SectionView, layer);
  const std::set<std::int64_t> & seen = m_LabelsSeen[layer];
  std::vector<Segment> &         classes = m_Shading.classes;
  const auto                     find = [&](const std::optional<std::int64_t> & value) {
    return std::find_if(classes.begin(), classes.end(), [&](const Segment & each) { return each.value == value; });
  };
  const LabelRules & rules = m_Scene.Options().truthRules;
  const bool         modelHasOne = layer == Layer::Prediction && !rules.foreground;
  const auto         foreground = modelHasOne ? m_Model->classes.foreground : rules.foreground;

  classes = patch && layer != Layer::Image ? patch->classes : std::vector<Segment>();
  const bool objects = layer == Layer::Cells || seen.size() > MaxClasses;
  // As for `stackseg evaluate`, labels with one value besides 0 are a mask of the foreground.
  const bool isMask = seen.size() - seen.count(0) <= 1 && layer != Layer::Truth;
  for (const std::int64_t value : seen)
  {
    if (!objects && find(value) == classes.end() && (value != 0 || !isMask))
    {
      classes.push_back({ value, {}, {} });
    }
  }

  auto chosen = find(m_ChosenClass) != classes.end() ? find(m_ChosenClass) : find(foreground);
  if (chosen == classes.end()) // 0 is usually the background.
  {
    chosen = std::find_if(classes.begin(), classes.end(), [](const Segment & each) { return each.value != 0; });
  }
  const auto before = std::pair(m_Shading.chosen.value, m_Shading.truthValue);
  m_Shading.chosen = chosen != classes.end() ? *chosen : Segment{ m_ChosenClass.value_or(1), {}, {} };
  m_Shading.truthValue = foreground && find(foreground) == classes.end() ? *foreground : m_Shading.chosen.value;
  m_Shading.unlabelled = rules.unlabelled;
  if (before != std::pair(m_Shading.chosen.value, m_Shading.truthValue))
  {
    m_Panes = {};
  }
}

const Picture &
Viewer::Screenshot()
{
  while (!m_Loaded.complete)
  {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    Update();
  }
  Draw();
  if (const std::string problem = m_Problem.empty() ? m_Loaded.problem : m_Problem; !problem.empty())
  {
    throw Error(problem);
  }
  return m_Canvas;
}

void
Viewer::Say(const std::string & message)
{
  std::cout << message << '\n' << std::flush;
  m_Message = message;
  m_Changed = true;
}

void
Viewer::Complain(const std::string & problem)
{
  std::clog << "stackseg: " + problem + '\n';
  m_Problem = problem;
  m_Changed = true;
}

void
Viewer::KeepStrokes()
{
  m_Changed = true;
  try
  {
    m_StrokeFile.Keep(m_Strokes.Painted());
  }
  catch (const std::exception & error)
  {
    throw Error("Your strokes would not outlive a crash: ", error.what(), " Choose a better place with --strokes.");
  }
}

void
Viewer::SaveStrokes()
{
  try
  {
    m_StrokeFile.Save(m_Strokes.Painted());
  }
  catch (const std::exception & error)
  {
    const Path copy = FreeName(std::filesystem::temp_directory_path() / (StemOf(m_StrokeFile.Name()) + ".seg.nrrd"));
    m_StrokeFile.WriteCopy(copy, m_Strokes.Painted());
    throw Error(error.what(), " A copy of the strokes is in ", copy.string(), ".");
  }
}

void
Viewer::Save()
{
  std::string saved;
  if (!m_StrokeFile.IsSaved(m_Strokes.Painted()))
  {
    SaveStrokes();
    saved = m_StrokeFile.Name().string();
  }
  if (m_Model != m_SavedModel)
  {
    const Path & strokes = m_StrokeFile.Name();
    m_ModelPath = m_ModelPath.empty() ? FreeName(strokes.parent_path() / (StemOf(strokes) + ".chm")) : m_ModelPath;
    AtomicFile file(m_ModelPath, true);
    WriteBytes(file, m_Model->Encode());
    m_SavedModel = m_Model;
    saved += (saved.empty() ? "" : " and ") + m_ModelPath.string();
  }
  Say(saved.empty() ? "There is nothing new to save." : "Saved " + saved);
}

std::string
Viewer::Readout() const
{
  const View view = m_Navigation.ViewAt(m_Pointer);
  const auto image = view < SurfaceView ? Loaded(view, Layer::Image) : nullptr;
  const Vec3 voxel = image ? m_Navigation.VoxelAt(view, m_Pointer) : Vec3();
  if (!image || image->lattice.CellOf(voxel) < 0)
  {
    return {};
  }
  std::string text = Text("x ", voxel[0], ", y ", voxel[1], ", z ", voxel[2]);
  for (const auto & [layer, patch] : m_Loaded.frames[view])
  {
    if (const Index cell = patch->lattice.CellOf(voxel); cell >= 0)
    {
      const bool   exact = patch->lattice.step == Vec3{ 1, 1, 1 };
      const char * name = layer == Layer::Image    ? (exact ? "value " : "local mean ")
                          : layer == Layer::Truth  ? "truth "
                          : layer == Layer::Labels ? "label "
                          : layer == Layer::Cells  ? "cell "
                                                   : "";
      text += Text("     ", name, DescribeCell(*patch, cell));
    }
  }
  return text;
}

std::string
Viewer::Title() const
{
  const auto image = Loaded(SectionView, Layer::Image);
  return Text(m_Scene.Info().shape.name,
              image ? Text(", z ", image->lattice.box.lo[2]) : "",
              m_StrokeFile.IsSaved(m_Strokes.Painted()) ? "" : " (unsaved strokes)",
              " - StackSeg");
}
} // namespace stackseg::view
