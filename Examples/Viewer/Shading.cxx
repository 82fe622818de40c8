// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Shading.h"

#include <cmath>
#include <tuple>

namespace stackseg::view
{
namespace
{
/** Okabe and Ito's seven colours, then two of Paul Tol's. */
constexpr std::array<Colour, 9> Palette{ { { 230, 159, 0 },
                                           { 86, 180, 233 },
                                           { 0, 158, 115 },
                                           { 240, 228, 66 },
                                           { 0, 114, 178 },
                                           { 213, 94, 0 },
                                           { 204, 121, 167 },
                                           { 51, 34, 136 },
                                           { 136, 34, 85 } } };

// Values whose colours in the palette are sky blue, vermilion and yellow.
constexpr std::int64_t Hit = 2;
constexpr std::int64_t Miss = 6;
constexpr std::int64_t FalseAlarm = 4;

const Colour &
PaletteColour(std::int64_t value)
{
  // The foreground of a mask gets the first colour.
  return Palette[value == UINT8_MAX ? 0 : (static_cast<std::uint64_t>(value) + Palette.size() - 1) % Palette.size()];
}

/** For each column and row of the image's cells in a pane, the offset of the cell of `patch` that lies there. */
struct Alignment
{
  Alignment(const Pane & pane, const Lattice & image, const Lattice & patch)
  {
    for (const int direction : { 0, 1 })
    {
      const int   axis = pane.axes[direction];
      const Index plane = direction == 0 ? 0 : patch.Offset(pane.Normal(), image.box.lo[pane.Normal()]);
      for (Index voxel = image.box.lo[axis]; voxel < image.box.hi[axis]; voxel += image.step[axis])
      {
        offsets[direction].push_back(plane + patch.Offset(axis, voxel));
      }
    }
  }

  /** Negative where the patch has no cell. */
  Index
  operator()(int x, int y) const
  {
    return offsets[0][x] + offsets[1][y];
  }

  std::array<std::vector<Index>, 2> offsets;
};

/** Calls visit(colour, cell, x, y) wherever the patch has a cell. */
template <typename TVisit>
void
ForEachCell(Picture & cells, const Alignment & cellAt, TVisit && visit)
{
  for (int y = 0; y < cells.height; ++y)
  {
    Colour * row = cells.Row(y);
    for (int x = 0, width = cells.width; x < width; ++x)
    {
      if (const Index cell = cellAt(x, y); cell >= 0)
      {
        visit(row[x], cell, x, y);
      }
    }
  }
}

void
ShadeImage(Picture & cells, const Alignment & cellAt, const Patch & image, const Shading & shading)
{
  const float black = shading.black;
  const float gain = shading.white > black ? 255 / (shading.white - black) : 0;
  const auto  level = [=](float value) { // NaN comes out black.
    return static_cast<std::uint8_t>(std::min(std::max(0.0F, (value - black) * gain + 0.5F), 255.0F));
  };
  if (const auto & rgb = image.channels; rgb.size() == 3)
  {
    ForEachCell(cells, cellAt, [&](Colour & colour, Index cell, int, int) {
      colour = { level(rgb[0][cell]), level(rgb[1][cell]), level(rgb[2][cell]) };
    });
    return;
  }
  const float * grey = image.channels[shading.channel].data();
  ForEachCell(cells, cellAt, [=](Colour & colour, Index cell, int, int) { colour.fill(level(grey[cell])); });
}

void
ShadeFractions(Picture & cells, const Alignment & cellAt, const Patch & patch, const Shading & shading)
{
  std::vector<std::pair<const float *, Colour>> shown;
  const float *                                 chosen = nullptr;
  const float *                                 clear = nullptr;
  for (std::size_t i = 0; i < patch.classes.size(); ++i)
  {
    const bool isChosen = patch.classes[i].value == shading.chosen.value;
    chosen = isChosen ? patch.channels[i].data() : chosen;
    if (shading.overlay.style == Overlay::Strongest && patch.classes[i].value == shading.background)
    {
      clear = patch.channels[i].data();
    }
    if (shading.overlay.style == Overlay::Strongest || isChosen)
    {
      shown.emplace_back(patch.channels[i].data(), ColourOf(patch.classes[i]));
    }
  }
  const float cut = shading.Cut();
  const auto  alpha = static_cast<float>(256 * shading.opacity);
  ForEachCell(cells, cellAt, [&](Colour & colour, Index cell, int, int) {
    const auto top = std::max_element(
      shown.begin(), shown.end(), [cell](auto & a, auto & b) { return a.first[cell] < b.first[cell]; });
    if (top != shown.end() && top->first[cell] >= cut &&
        (shading.onlyChosen ? top->first == chosen : top->first != clear))
    {
      colour = Mix(colour, top->second, static_cast<int>(alpha * std::min(top->first[cell], 1.0F)));
    }
  });
}

void
ShadeLabels(Picture & cells, const Alignment & cellAt, const Patch & patch, const Shading & shading)
{
  const bool   objects = shading.classes.empty();
  const auto   alpha = static_cast<int>(256 * shading.opacity);
  std::int64_t last = NoLabel;
  Colour       tint{};
  ForEachCell(cells, cellAt, [&](Colour & colour, Index cell, int x, int y) {
    const std::int64_t value = patch.labels[cell];
    const bool unlabelled = value == NoLabel || (shading.overlay.layer == Layer::Truth && value == shading.unlabelled);
    if (unlabelled || (shading.onlyChosen ? value != shading.chosen.value : value == 0 || value == shading.background))
    {
      return;
    }
    if (value != last)
    {
      const auto named =
        std::find_if(patch.classes.begin(), patch.classes.end(), [&](auto & each) { return each.value == value; });
      tint = named == patch.classes.end() ? PaletteColour(value) : ColourOf(*named);
      last = value;
    }
    // There are more objects than colours, so an outline parts neighbours that share one.
    const auto differs = [&](Index other) { return other >= 0 && patch.labels[other] != value; };
    const bool outline = objects && (differs(cellAt(std::max(x - 1, 0), y)) || differs(cellAt(x, std::max(y - 1, 0))));
    colour = outline ? Mix(colour, Backdrop, std::min(2 * alpha, 256)) : Mix(colour, tint, alpha);
  });
}

void
ShadeErrors(Picture &         cells,
            const Alignment & cellAt,
            const Patch &     result,
            const Alignment & truthAt,
            const Patch &     truth,
            const Shading &   shading)
{
  const std::vector<float> shares = shading.ShareOfChosen(result);
  const float              cut = shading.Cut();
  const auto               alpha = static_cast<int>(256 * shading.opacity);
  ForEachCell(cells, cellAt, [&](Colour & colour, Index cell, int x, int y) {
    const std::int64_t value = truthAt(x, y) < 0 ? NoLabel : truth.labels[truthAt(x, y)];
    const bool         found = shares[cell] >= cut;
    const bool         present = value == shading.truthValue;
    if (value != NoLabel && value != shading.unlabelled && (found || present))
    {
      colour = Mix(colour, PaletteColour(!found ? Miss : present ? Hit : FalseAlarm), alpha);
    }
  });
}

void
ShadeStrokes(Picture &                    cells,
             const Pane &                 pane,
             const Lattice &              lattice,
             const Tiles &                strokes,
             const std::vector<Segment> & brushes)
{
  std::array<Colour, 256> colours{};
  for (const Segment & brush : brushes)
  {
    colours[brush.value] = ColourOf(brush);
  }
  ForEachPainted(strokes, lattice.box, [&](const Vec3 & voxel, std::uint8_t value) {
    const auto place = [&](int axis) {
      return static_cast<int>((voxel[axis] - lattice.box.lo[axis]) / lattice.step[axis]);
    };
    cells.Row(place(pane.axes[1]))[place(pane.axes[0])] = colours[value];
  });
}

/** A pixel lies over two cells, or none if `first` is negative. */
struct Tap
{
  int first = -1;
  int second = -1;
  int weight = 0; // Of the second, out of 256.
};

/** Cells stay crisp squares at any zoom: a pixel blends two only where it straddles their edge. */
std::vector<Tap>
TapsOf(const Pane & pane, int direction, const Lattice & lattice)
{
  const int        axis = pane.axes[direction];
  const double     sharpness = std::max(std::abs(pane.scale[direction]) * lattice.step[axis], 1.0);
  const auto       last = static_cast<int>(lattice.Cells(axis)) - 1;
  std::vector<Tap> taps(pane.Length(direction));
  for (int i = 0; i < pane.Length(direction); ++i)
  {
    const double voxel = pane.VoxelAt(direction, (direction == 0 ? pane.rect.x : pane.rect.y) + i + 0.5);
    if (voxel >= lattice.box.lo[axis] && voxel < lattice.box.hi[axis])
    {
      const double cell = (voxel - lattice.box.lo[axis]) / lattice.step[axis] - 0.5;
      const auto   below = static_cast<int>(std::floor(cell));
      const double share = std::clamp((cell - below - 0.5) * sharpness + 0.5, 0.0, 1.0);
      taps[i] = { std::max(below, 0), std::min(below + 1, last), static_cast<int>(std::lround(256 * share)) };
    }
  }
  return taps;
}

void
Project(const Picture & cells, const Pane & pane, const Lattice & lattice, Picture & picture)
{
  const std::vector<Tap> columns = TapsOf(pane, 0, lattice);
  const std::vector<Tap> rows = TapsOf(pane, 1, lattice);
  std::vector<Colour>    blended(cells.width);
  for (int y = 0; y < picture.height; ++y)
  {
    if (const Tap row = rows[y]; row.first >= 0)
    {
      const Colour * first = cells.Row(row.first);
      std::transform(first, first + cells.width, cells.Row(row.second), blended.begin(), [row](auto & a, auto & b) {
        return Mix(a, b, row.weight);
      });
      std::transform(columns.begin(), columns.end(), picture.Row(y), [source = blended.data()](const Tap & tap) {
        return tap.first < 0 ? Backdrop : Mix(source[tap.first], source[tap.second], tap.weight);
      });
    }
  }
}
} // namespace

Colour
ColourOf(const Segment & segment)
{
  Colour colour = PaletteColour(segment.value);
  for (int i = 0; i < 3 && segment.colour; ++i)
  {
    colour[i] = static_cast<std::uint8_t>(std::lround(255 * std::min(std::max(0.0, (*segment.colour)[i]), 1.0)));
  }
  return colour;
}

std::string
NameOf(const Segment & segment)
{
  return segment.name.empty() ? "Class " + std::to_string(segment.value) : segment.name;
}

std::vector<Overlay>
OverlaysOf(const Scene & scene, bool hasModel)
{
  std::vector<Overlay> overlays{
    { "model", "Model: probability", Layer::Prediction, Overlay::OneClass },
    { "model-classes", "Model: classes", Layer::Prediction, Overlay::Strongest },
    { "model-uncertainty", "Model: uncertainty", Layer::PredictedUncertainty, Overlay::OneClass },
    { "model-errors", "Model against truth", Layer::Prediction, Overlay::Errors },
    { "probability", "Probability", Layer::Probability, Overlay::OneClass },
    { "probability-errors", "Probability against truth", Layer::Probability, Overlay::Errors },
    { "uncertainty", "Uncertainty", Layer::Uncertainty, Overlay::OneClass },
    { "labels", "Labels", Layer::Labels, Overlay::Labels },
    { "labels-errors", "Labels against truth", Layer::Labels, Overlay::Errors },
    { "cells", "Cells", Layer::Cells, Overlay::Labels },
    { "membership", "Membership", Layer::Membership, Overlay::Strongest },
    { "typicality", "Typicality", Layer::Typicality, Overlay::Strongest },
    { "truth", "Truth", Layer::Truth, Overlay::Labels },
    { "none", "None", Layer::Image, Overlay::Nothing },
  };
  const auto isMissing = [&](const Overlay & overlay) {
    return !(IsPredicted(overlay.layer) ? hasModel : scene.Has(overlay.layer)) ||
           (overlay.style == Overlay::Errors && !scene.Has(Layer::Truth));
  };
  overlays.erase(std::remove_if(overlays.begin(), overlays.end(), isMissing), overlays.end());
  return overlays;
}

void
Shading::FitWindow(const Patch & image)
{
  std::vector<float> values;
  const std::size_t  stride = image.lattice.Count() / 50000 * 2 + 1; // Odd, so as not to stay in a few columns.
  for (std::size_t i = 0; i < image.channels.size(); ++i)
  {
    const bool shown = image.channels.size() == 3 || static_cast<int>(i) == channel;
    for (std::size_t cell = 0; shown && cell < image.channels[i].size(); cell += stride)
    {
      if (std::isfinite(image.channels[i][cell]))
      {
        values.push_back(image.channels[i][cell]);
      }
    }
  }
  std::sort(values.begin(), values.end());
  black = white = 0;
  for (const std::size_t tail : { values.size() / 500, std::size_t{ 0 } }) // The tails may be all that there is.
  {
    if (black == white && !values.empty())
    {
      black = values[tail];
      white = values[values.size() - 1 - tail];
    }
  }
}

std::vector<float>
Shading::ShareOfChosen(const Patch & patch) const
{
  for (std::size_t i = 0; i < patch.channels.size(); ++i)
  {
    if (patch.classes[i].value == chosen.value)
    {
      return patch.channels[i];
    }
  }
  std::vector<float> shares(patch.lattice.Count());
  std::transform(
    patch.labels.begin(), patch.labels.end(), shares.begin(), [this](auto value) { return value == chosen.value; });
  return shares;
}

float
Shading::Cut() const
{
  return QuantityOf(overlay.layer) == Quantity::Label ? 0.5F : static_cast<float>(threshold);
}

std::vector<Segment>
Shading::Legend() const
{
  if (overlay.style == Overlay::Errors)
  {
    return { { Hit, "Hit", {} }, { Miss, "Miss", {} }, { FalseAlarm, "False alarm", {} } };
  }
  return classes;
}

bool
Shading::ColoursLike(const Shading & other) const
{
  const auto settings = [](const Shading & s) {
    return std::tuple(s.black,
                      s.white,
                      s.channel,
                      s.overlay.key,
                      s.opacity,
                      s.threshold,
                      s.classes.empty(),
                      s.chosen.value,
                      s.onlyChosen,
                      s.background,
                      s.truthValue,
                      s.unlabelled);
  };
  return settings(*this) == settings(other);
}

Picture
ShadePane(const Pane &                 pane,
          const Frame &                frame,
          const Shading &              shading,
          const Tiles &                strokes,
          const std::vector<Segment> & brushes)
{
  Picture    picture(pane.rect.width, pane.rect.height, Backdrop);
  const auto patchOf = [&](Layer layer) { return frame.count(layer) == 0 ? nullptr : frame.at(layer).get(); };
  if (patchOf(Layer::Image) == nullptr)
  {
    return picture;
  }
  const Lattice & lattice = patchOf(Layer::Image)->lattice;
  const auto      align = [&](const Patch & patch) { return Alignment(pane, lattice, patch.lattice); };
  Picture         cells(static_cast<int>(lattice.Cells(pane.axes[0])), static_cast<int>(lattice.Cells(pane.axes[1])));
  ShadeImage(cells, align(*patchOf(Layer::Image)), *patchOf(Layer::Image), shading);

  const Overlay::Style style = shading.overlay.style;
  if (const Patch * patch = patchOf(shading.overlay.layer); patch != nullptr && style != Overlay::Nothing)
  {
    if (style != Overlay::Errors)
    {
      (style == Overlay::Labels ? ShadeLabels : ShadeFractions)(cells, align(*patch), *patch, shading);
    }
    else if (const Patch * truth = patchOf(Layer::Truth))
    {
      ShadeErrors(cells, align(*patch), *patch, align(*truth), *truth, shading);
    }
  }
  ShadeStrokes(cells, pane, lattice, strokes, brushes);
  Project(cells, pane, lattice, picture);
  return picture;
}
} // namespace stackseg::view
