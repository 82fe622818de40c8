// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "LabelProbe.h"

#include <cmath>
#include <numeric>

namespace stackseg
{
namespace
{
/** A million pixels hold some dozen mitochondria, and take a small part of a second. */
constexpr Index WindowSide = 256;
constexpr Index MostPixels = Index{ 1 } << 20;

/** What is read around the paint, and is too near it to count as margin. */
constexpr Vec3 Surround{ 8, 8, 0 };

/** The windows' pixels, labels and answers. */
constexpr Index BytesPerPixel = 32;

/** With fewer held-back pixels, a class isn't scored. */
constexpr std::size_t FewestScored = 32;
constexpr Index       MostScored = 1 << 16;

/** A strip across each window, wide enough to hold whole objects, and in one of four places by the window's number. */
bool
IsHeldBack(std::size_t window, const Box & box, Index pixel)
{
  const Index x = pixel % box.Size(0);
  const Index y = pixel / box.Size(0);
  const Index place = window % 2 == 0 ? 4 * x / box.Size(0) : 4 * y / box.Size(1);
  return place == (window % 4 < 2 ? 2 : 1);
}

bool
IsIn(const Box & area, const Box & box, Index pixel)
{
  const Index x = box.lo[0] + pixel % box.Size(0);
  const Index y = box.lo[1] + pixel / box.Size(0);
  return x >= area.lo[0] && x < area.hi[0] && y >= area.lo[1] && y < area.hi[1];
}

/** The chance that one of `ins` is higher than one of `outs`, which are sorted, less the chance that it is lower. */
double
RankAdvantage(const std::vector<float> & ins, const std::vector<float> & outs)
{
  double sum = 0;
  for (const float value : ins)
  {
    const auto [lower, higher] = std::equal_range(outs.begin(), outs.end(), value);
    sum += static_cast<double>((lower - outs.begin()) - (outs.end() - higher));
  }
  return sum / ins.size() / outs.size();
}
} // namespace

std::unique_ptr<PixelSource>
LabelProbe::Cutout::Open() const
{
  return pixels.data ? std::make_unique<BufferSource>(shape, pixels) : nullptr;
}

LabelProbe::LabelProbe(const std::vector<TrainingPair> & pairs,
                       const LabelCoverage &             coverage,
                       const LabelRules &                rules,
                       Flip                              flip,
                       Kind                              kind,
                       const Resources &                 resources)
  : m_Pairs(pairs)
  , m_Coverage(coverage)
  , m_Rules(rules)
  , m_Flip(flip)
  , m_Resources(resources)
{
  std::vector<Window> areas;
  for (const LabelCoverage::Section & section : coverage.sections)
  {
    if (!section.painted.Empty())
    {
      areas.push_back({ &section, Intersect(Grow(section.painted, Surround), section.whole) });
    }
  }
  const std::vector<Window> windows = ChooseWindows(areas);
  std::vector<Sample>       samples = Read(windows);
  Index                     heldBytes = 0;
  for (std::size_t i = 0; i < windows.size(); ++i)
  {
    const Box & box = windows[i].box;
    heldBytes += box.Count() * (BytesPerPixel + samples[i].image.pixels.PixelBytes());
    for (Index pixel = 0; pixel < box.Count(); ++pixel)
    {
      const bool outside = windows[i].section->HasMargin() && !IsIn(windows[i].section->painted, box, pixel);
      samples[i].labels[pixel] = outside ? NoLabel : samples[i].labels[pixel];
    }
  }
  m_Resources.memory -= heldBytes;
  try
  {
    m_Strips = ChooseStrips(windows, samples);
    Train(windows, samples, kind);
    Score(windows, samples);
  }
  catch (const TooLittleMemory & shortage)
  {
    throw TooLittleMemory(shortage.least + heldBytes);
  }
  catch (const Error &) // The windows lack a second class, or the like. What is wrong with all labels, training says.
  {
    m_Skill.reset();
    m_ClearObject.reset();
  }
}

std::vector<LabelProbe::Window>
LabelProbe::ChooseWindows(const std::vector<Window> & areas)
{
  std::vector<Window> all;
  double              pixels = 0;
  for (const auto & [section, box] : areas)
  {
    const auto even = [length = box.Size()](int axis) {
      return CeilDivide(length[axis], CeilDivide(length[axis], WindowSide));
    };
    for (const Box & tile : Split(box, { even(0), even(1), 1 }))
    {
      all.push_back({ section, tile });
    }
    pixels += static_cast<double>(box.Count());
  }
  // Steps of the golden ratio spread the choice evenly without locking on to one place in each section.
  const double        share = MostPixels / pixels;
  std::vector<Window> chosen;
  for (std::size_t i = 0; i < all.size(); ++i)
  {
    if (std::fmod(i * 0.6180339887498949, 1.0) < share)
    {
      chosen.push_back(all[i]);
    }
  }
  return chosen;
}

std::vector<LabelProbe::Sample>
LabelProbe::Read(const std::vector<Window> & windows) const
{
  std::vector<Sample>          samples(windows.size());
  std::unique_ptr<PixelSource> image;
  std::unique_ptr<PixelSource> labels;
  std::unique_ptr<PixelSource> mask;
  for (std::size_t i = 0; i < windows.size(); ++i)
  {
    if (i == 0 || windows[i].section->pair != windows[i - 1].section->pair)
    {
      // To flip the image in the labels' stead keeps the windows where the paint is.
      const TrainingPair & pair = m_Pairs[windows[i].section->pair];
      image = Flipped(pair.image(), m_Flip);
      mask = Flipped(pair.mask ? pair.mask() : nullptr, m_Flip);
      labels = pair.labels();
    }
    const Box & box = windows[i].box;
    const auto  cut = [&box](PixelSource & source, Cutout & cutout) {
      cutout.shape = source.Shape();
      cutout.shape.size = box.Size();
      cutout.pixels = cutout.store.Shape(cutout.shape.type, cutout.shape.channels, box);
      CopyPixels(source.Fetch(box), cutout.pixels, box);
      cutout.pixels.box = Box::OfSize(box.Size());
    };
    Sample & sample = samples[i];
    cut(*image, sample.image);
    sample.labels.resize(box.Count());
    const PixelBuffer values = labels->Fetch(box);
    for (Index y = 0; y < box.Size(1); ++y)
    {
      ReadLabelRowOf(*labels, values, box.With(1, box.lo[1] + y, box.lo[1] + y + 1), &sample.labels[y * box.Size(0)]);
    }
    if (mask)
    {
      cut(*mask, sample.mask);
      std::vector<float> inside(box.Count());
      ReadRow(sample.mask.pixels, {}, box.Count(), 0, inside.data());
      std::transform(
        inside.begin(), inside.end(), sample.labels.begin(), sample.labels.begin(), [](float in, auto value) {
          return in != 0 ? value : NoLabel;
        });
    }
  }
  return samples;
}

std::size_t
LabelProbe::ChooseStrips(const std::vector<Window> & windows, const std::vector<Sample> & samples) const
{
  for (std::size_t way = 0; way < 4; ++way)
  {
    std::array<Index, 2> painted{}; // Shown, and held back.
    for (std::size_t i = 0; i < samples.size(); ++i)
    {
      for (Index pixel = 0; pixel < windows[i].box.Count(); ++pixel)
      {
        if (const std::int64_t value = samples[i].labels[pixel]; value != NoLabel && value != m_Coverage.blankValue)
        {
          ++painted[IsHeldBack(i + way, windows[i].box, pixel)];
        }
      }
    }
    if (painted[1] < painted[0] && painted[0] < 10 * painted[1])
    {
      return way;
    }
  }
  return 0;
}

void
LabelProbe::Train(const std::vector<Window> & windows, const std::vector<Sample> & samples, Kind kind)
{
  std::vector<std::vector<std::int64_t>> shown(samples.size());
  std::vector<TrainingPair>              pairs;
  for (std::size_t i = 0; i < samples.size(); ++i)
  {
    const Box & box = windows[i].box;
    shown[i] = samples[i].labels;
    for (Index pixel = 0; pixel < box.Count(); ++pixel)
    {
      shown[i][pixel] = IsHeldBack(i + m_Strips, box, pixel) ? NoLabel : shown[i][pixel];
    }
    const PixelBuffer labels{ shown[i].data(), ScalarType::Int64, 1, Box::OfSize(box.Size()) };
    pairs.push_back({ [&sample = samples[i]] { return sample.image.Open(); },
                      [labels] { return std::make_unique<BufferSource>(labels); },
                      [&sample = samples[i]] { return sample.mask.Open(); } });
  }
  TrainingOptions options;
  options.preset = Preset::Fast;
  options.labels = m_Rules;
  if (m_Rules.foregroundKind == ForegroundKind::Objects) // Their borders are of no interest here.
  {
    options.labels.SetForeground(ForegroundKind::Nonzero);
  }
  options.dimensions = Dimensions::Two;
  options.stages = kind == Kind::Local ? 0 : 1;
  options.symmetry = Symmetry::All;
  m_Cascade = TrainCascade(pairs, options, m_Resources);
}

std::vector<float>
LabelProbe::Predict(const Sample & sample) const
{
  const Box          box = sample.image.pixels.box;
  const int          channels = ProbabilityChannels(m_Cascade->classes);
  std::vector<float> answers(box.Count() * channels);
  const ClassOutputs outputs{ { answers.data(), ScalarType::Float32, channels, box }, {}, {} };
  Segmenter(*m_Cascade, sample.image.shape)
    .Segment(sample.image.pixels, sample.mask.pixels, box, outputs, m_Resources, {});
  if (channels > 1)
  {
    return answers;
  }
  std::vector<float> both(2 * answers.size());
  for (std::size_t i = 0; i < answers.size(); ++i)
  {
    both[2 * i] = 1 - answers[i];
    both[2 * i + 1] = answers[i];
  }
  return both;
}

void
LabelProbe::Score(const std::vector<Window> & windows, const std::vector<Sample> & samples)
{
  const Classes &                 classes = m_Cascade->classes;
  const int                       count = classes.Count();
  const std::uint8_t              blank = classes.IndexOf(m_Coverage.blankValue);
  std::vector<std::vector<float>> ins(count); // A class's probability on its own pixels, and on the others.
  std::vector<std::vector<float>> outs(count);
  Index                           pixels = 0;
  for (const Window & window : windows)
  {
    pixels += window.box.Count();
  }
  const Index step = (pixels / 4 / MostScored) | 1;
  Index       labelled = 0;
  Index       objects = 0;
  for (std::size_t i = 0; i < samples.size(); ++i)
  {
    const std::vector<float> answers = Predict(samples[i]);
    for (Index pixel = 0; pixel < windows[i].box.Count(); pixel += step)
    {
      const std::uint8_t truth = classes.IndexOf(samples[i].labels[pixel]);
      if (truth == Classes::Unlabelled)
      {
        continue;
      }
      ++labelled;
      objects += truth != blank;
      for (int which = 0; which < count && IsHeldBack(i + m_Strips, windows[i].box, pixel); ++which)
      {
        (which == truth ? ins : outs)[which].push_back(answers[pixel * count + which]);
      }
    }
  }

  std::vector<double> skills;
  for (int which = 0; which < count; ++which)
  {
    if (std::min(ins[which].size(), outs[which].size()) < FewestScored)
    {
      continue;
    }
    std::sort(outs[which].begin(), outs[which].end());
    skills.push_back(RankAdvantage(ins[which], outs[which]));
    if (which == blank)
    {
      m_ClearObject = outs[which][outs[which].size() / 2]; // As the blank class's probability.
      const auto clear = [this](float answer) { return answer <= *m_ClearObject; };
      m_FalseAlarms =
        static_cast<double>(std::count_if(ins[which].begin(), ins[which].end(), clear)) / ins[which].size();
      m_ObjectShare = static_cast<double>(objects) / labelled;
    }
  }
  if (!skills.empty())
  {
    m_Skill = std::accumulate(skills.begin(), skills.end(), 0.0) / skills.size();
  }
}

double
LabelProbe::Precision() const
{
  return KnowsObjects() ? m_ObjectShare / (m_ObjectShare + 2 * m_FalseAlarms * (1 - m_ObjectShare)) : 0;
}

double
LabelProbe::ObjectsIn(const std::vector<Window> & areas) const
{
  if (!KnowsObjects())
  {
    return 0;
  }
  const std::vector<Window> windows = ChooseWindows(areas);
  const std::vector<Sample> samples = Read(windows);
  const int                 count = m_Cascade->classes.Count();
  const std::uint8_t        blank = m_Cascade->classes.IndexOf(m_Coverage.blankValue);
  Index                     seen = 0;
  Index                     clear = 0;
  for (std::size_t i = 0; i < samples.size(); ++i)
  {
    const std::vector<float> answers = Predict(samples[i]);
    const Box &              painted = windows[i].section->painted;
    const Box                near = painted.Empty() ? painted : Grow(painted, Surround);
    for (Index pixel = 0; pixel < windows[i].box.Count(); ++pixel)
    {
      if (samples[i].labels[pixel] != NoLabel && !IsIn(near, windows[i].box, pixel))
      {
        ++seen;
        clear += answers[pixel * count + blank] <= *m_ClearObject;
      }
    }
  }
  // Half of the objects' pixels are clear ones, and the false alarms' share of the others.
  const double share = (static_cast<double>(clear) / std::max<Index>(seen, 1) - m_FalseAlarms) / (0.5 - m_FalseAlarms);
  return std::max(share, 0.0) / m_ObjectShare;
}

double
LabelProbe::ObjectsInBlankSections() const
{
  std::vector<Window> areas;
  for (const LabelCoverage::Section & section : m_Coverage.sections)
  {
    if (section.painted.Empty())
    {
      areas.push_back({ &section, section.whole });
    }
  }
  return ObjectsIn(areas);
}

double
LabelProbe::ObjectsInMargins() const
{
  std::vector<Window> areas;
  for (const LabelCoverage::Section & section : m_Coverage.sections)
  {
    if (section.HasMargin())
    {
      areas.push_back({ &section, section.whole });
    }
  }
  return ObjectsIn(areas);
}
} // namespace stackseg
