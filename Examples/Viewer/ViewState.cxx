// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ViewState.h"

#include "stackseg/Error.h"
#include "stackseg/PaintedClasses.h"

#include <cmath>
#include <iomanip>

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

ViewState::ViewState(Scene & scene, Model model, const FirstView & first, const Rect & area)
  : navigation(scene.Info())
  , surfaceShown(first.surface)
  , m_Scene(scene)
  , m_Model(std::move(model))
  , m_Overlays(OverlaysOf(scene, m_Model != nullptr))
  , m_ChosenClass(first.chosenClass)
  , m_Loader(scene)
{
  if (first.section < 0 || first.section >= Shape().size[2])
  {
    throw UsageError(Option("section"), " must be from 0 to ", Shape().size[2] - 1, " for ", Shape().name, ".");
  }
  shading.onlyChosen = first.chosenClass.has_value();
  ShowOverlay(first.overlay.empty() ? m_Overlays[0].key : first.overlay);
  if (m_ChosenClass && QuantityOf(shading.overlay.layer) == Quantity::Label) // The first section may not have it.
  {
    m_LabelsSeen[shading.overlay.layer].insert(*m_ChosenClass);
  }
  LayOut(area, first.orthogonal || first.surface);
  navigation.MoveTo({ navigation.Crossing()[0], navigation.Crossing()[1], first.section });
  if (first.zoom)
  {
    const Pane pane = navigation.PaneOf(SectionView);
    navigation.ZoomBy(*first.zoom / navigation.Zoom(), SectionView, { int(pane.Middle(0)), int(pane.Middle(1)) });
  }
  Request();
}

void
ViewState::LayOut(const Rect & area, bool orthogonal)
{
  m_Orthogonal = orthogonal;
  navigation.LayOut(area, orthogonal);
  navigation.MoveTo(navigation.Crossing());
}

void
ViewState::Page(View view, Index steps)
{
  Vec3 crossing = navigation.Crossing();
  crossing[navigation.PaneOf(view).Normal()] += steps;
  navigation.MoveTo(crossing);
}

void
ViewState::GoTo(const Box & box)
{
  place = box;
  Pane        pane = navigation.PaneOf(SectionView);
  const Point middle{ static_cast<int>(pane.Middle(0)), static_cast<int>(pane.Middle(1)) };
  const auto  timesItFits = [&](int axis) { return pane.Length(axis) / std::abs(pane.scale[axis] * box.Size(axis)); };
  navigation.ZoomBy(std::min(timesItFits(0), timesItFits(1)) / 2, SectionView, middle);
  pane = navigation.PaneOf(SectionView);
  const auto shift = [&](int axis) {
    return static_cast<int>(std::lround(pane.Middle(axis) - pane.ScreenAt(axis, (box.lo[axis] + box.hi[axis]) / 2.0)));
  };
  navigation.Pan(SectionView, { shift(0), shift(1) });
  navigation.MoveTo({ (box.lo[0] + box.hi[0]) / 2, (box.lo[1] + box.hi[1]) / 2, box.lo[2] });
}

std::optional<Vec3>
ViewState::VoxelSeenAt(const Point & point) const
{
  const auto image = Loaded(SectionView, Layer::Image);
  const Vec3 voxel = navigation.VoxelAt(SectionView, point);
  return image ? std::optional(Vec3{ voxel[0], voxel[1], image->lattice.box.lo[2] }) : std::nullopt;
}

void
ViewState::Click(View view, const Point & point)
{
  const Vec3 voxel = navigation.VoxelAt(view, point);
  navigation.MoveTo(voxel);
  const auto patch = Loaded(view, shading.overlay.layer);
  if (patch && shading.overlay.style == Overlay::Labels && shading.classes.empty() && patch->lattice.CellOf(voxel) >= 0)
  {
    ChooseClass(patch->labels[patch->lattice.CellOf(voxel)]);
  }
}

void
ViewState::ShowOverlay(const std::string & key)
{
  std::string keys;
  for (const Overlay & overlay : m_Overlays)
  {
    if (overlay.key == key)
    {
      shading.overlay = overlay;
      ListClasses();
      return;
    }
    keys += (keys.empty() ? "" : ", ") + overlay.key;
  }
  throw UsageError("these files give no ", Option("overlay", key), ", but ", keys, ".");
}

void
ViewState::ShowNextOverlay()
{
  const auto shown =
    std::find_if(m_Overlays.begin(), m_Overlays.end(), [this](auto & each) { return each.key == shading.overlay.key; });
  overlayHidden = false;
  ShowOverlay(m_Overlays[(shown - m_Overlays.begin() + 1) % m_Overlays.size()].key);
}

void
ViewState::ShowModel(Model model)
{
  m_Model = std::move(model);
  m_Overlays = OverlaysOf(m_Scene, true);
  overlayHidden = false;
  ShowOverlay(IsPredicted(shading.overlay.layer) ? shading.overlay.key : "model-classes");
}

void
ViewState::ChooseClass(std::int64_t value)
{
  m_ChosenClass = value;
  ListClasses();
}

void
ViewState::ChooseNextClass()
{
  if (const std::vector<Segment> & classes = shading.classes; !classes.empty())
  {
    const auto chosen =
      std::find_if(classes.begin(), classes.end(), [this](auto & each) { return each.value == shading.chosen.value; });
    ChooseClass(classes[(chosen - classes.begin() + 1) % classes.size()].value);
  }
}

void
ViewState::ListClasses()
{
  const Layer                    layer = shading.overlay.layer;
  const auto                     patch = Loaded(SectionView, layer);
  const std::set<std::int64_t> & seen = m_LabelsSeen[layer];
  std::vector<Segment> &         classes = shading.classes;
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

  const auto named = std::find_if(classes.begin(), classes.end(), IsNamedBackground);
  shading.background = named == classes.end() ? std::nullopt : std::optional(named->value);
  shading.background = layer == Layer::Prediction ? BackgroundOf(*m_Model) : shading.background;

  auto chosen = find(m_ChosenClass) != classes.end() ? find(m_ChosenClass) : find(foreground);
  if (chosen == classes.end()) // 0 is usually the background.
  {
    chosen = std::find_if(classes.begin(), classes.end(), [this](const Segment & each) {
      return each.value != 0 && each.value != shading.background;
    });
  }
  if (chosen == classes.end() && layer == Layer::Prediction) // Only 0 is left.
  {
    chosen = classes.begin();
  }
  shading.chosen = chosen != classes.end() ? *chosen : Segment{ m_ChosenClass.value_or(1), {}, {} };
  shading.truthValue = foreground && find(foreground) == classes.end() ? *foreground : shading.chosen.value;
  shading.unlabelled = rules.unlabelled;
}

void
ViewState::Request()
{
  Loader::Request request{ {}, { Layer::Image }, m_Model };
  for (const View view : { SectionView, XzView, YzView, SurfaceView })
  {
    request.lattices[view] = view != SurfaceView || surfaceShown ? navigation.Visible(view) : Lattice();
  }
  if (shading.overlay.style == Overlay::Errors)
  {
    request.layers.push_back(Layer::Truth);
  }
  if (shading.overlay.style != Overlay::Nothing)
  {
    request.layers.push_back(shading.overlay.layer);
  }
  if (m_Loader.Ask(request))
  {
    m_Loaded.complete = false;
    m_WaitingSince = Clock::now();
  }
}

bool
ViewState::Update()
{
  std::optional<Loader::Result> result = m_Loader.Take();
  if (result)
  {
    m_Loaded = std::move(*result);
    for (const Frame & frame : m_Loaded.frames)
    {
      for (const auto & [layer, patch] : frame)
      {
        if (std::set<std::int64_t> & seen = m_LabelsSeen[layer]; seen.size() <= MaxClasses)
        {
          seen.insert(patch->labelsSeen.begin(), patch->labelsSeen.end());
        }
      }
    }
    if (const auto image = Loaded(SectionView, Layer::Image); image && shading.black == shading.white)
    {
      shading.FitWindow(*image); // Until a section isn't blank.
    }
    ListClasses();
  }
  if (!m_Loaded.complete && m_WaitingSince && Clock::now() - *m_WaitingSince > NoticeableWait)
  {
    m_WaitingSince.reset();
    return true;
  }
  return result.has_value();
}

std::shared_ptr<const Patch>
ViewState::Loaded(View view, Layer layer) const
{
  const auto found = m_Loaded.frames[view].find(layer);
  return found == m_Loaded.frames[view].end() ? nullptr : found->second;
}

std::string
ViewState::Readout(const Point & point) const
{
  const View view = navigation.ViewAt(point);
  const auto image = view < SurfaceView ? Loaded(view, Layer::Image) : nullptr;
  const Vec3 voxel = image ? navigation.VoxelAt(view, point) : Vec3();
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
} // namespace stackseg::view
