// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Convolution.h"
#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include "Phantoms.h"
#include "TestPlanes.h"

#include <gmock/gmock.h>

namespace stackseg::testing
{
namespace
{
using ::testing::HasSubstr;

/** Two phases as relief shows them: strongly at their edges, and faintly inside. */
Picture
Relief(const Picture & regions)
{
  Random random(2);
  return Draw(regions.size, [&](const Vec3 & at) {
    double around = 0;
    for (int i = 0; i < 81; ++i)
    {
      around += regions.At({ Mirror(at[0] + 2 * (i % 9 - 4), regions.size[0]),
                             Mirror(at[1] + 2 * (i / 9 - 4), regions.size[1]),
                             at[2] }) /
                81;
    }
    return 100 + 50 * (regions.At(at) - 0.85 * around) + 2 * std::sin(0.25 * at[0]) * std::sin(0.2 * at[1]) +
           3 * random.Normal();
  });
}

TEST(Phases, NoiseAsLargeAsTheContrastAndShadingLeaveFewErrors)
{
  for (const auto & [size, width] : { std::pair{ Vec3{ 300, 280, 1 }, 12 }, { { 64, 56, 48 }, 6 } })
  {
    SCOPED_TRACE(Describe(size));
    const Picture    truth = Blobs(size, 3, width);
    const Picture    image = Phases(truth, 1, 0.2);
    ClusterSettings  settings = SettingsFor(3);
    const ClusterFit fit = FitClusters(ImageInput(image), settings, {});
    ASSERT_EQ(fit.report.lookFor, LookFor::Phases);
    EXPECT_EQ(fit.model.grid.dimensions, size[2] > 1 ? 3 : 2);
    for (int c = 0; c < 3; ++c)
    {
      EXPECT_NEAR(fit.report.centres[c][0], 100 + 50 * c, 25);
    }
    const Maps maps = Apply(fit.model, ImageInput(image));
    ExpectSound(maps);
    const double wrong = 1 - Agreement(maps.labels, truth);
    EXPECT_LT(wrong, 0.07);
    settings.correctShading = false;
    EXPECT_LT(2 * wrong, 1 - Agreement(Segment(ImageInput(image), settings).labels, truth));
    settings = SettingsFor(3, LookFor::Phases);
    settings.window = 0;
    EXPECT_LT(2 * wrong, 1 - Agreement(Segment(ImageInput(image), settings).labels, truth));
  }
}

TEST(Phases, LargeRegionsAreNotTakenForShadingNorShadingForRegions)
{
  for (int trial = 0; trial < 8; ++trial)
  {
    const int     count = 2 + trial % 2;
    const Vec3    size{ 200, 180, 1 };
    const Picture truth =
      trial % 4 < 2 ? Wedges(size, count) : Draw(size, [&](const Vec3 & at) { return at[0] * count / size[0]; });
    const Picture image = Phases(truth, 0.4, trial < 4 ? 0 : 0.15, trial);
    EXPECT_GT(Agreement(Segment(ImageInput(image), SettingsFor(count)).labels, truth), 0.99) << "trial " << trial;
  }
}

TEST(Phases, ADrawingIsKeptToThePixel)
{
  const Picture truth = Blobs({ 300, 200, 1 }, 3, 14);
  ForEachSite(Box::OfSize({ 300, 1, 1 }), [&](const Vec3 & at) { truth.At({ at[0], 77, 0 }) = 2; });
  const Picture image = Phases(truth, 0);
  for (const int clusters : { 0, 3, 4 })
  {
    const Maps maps = Segment(ImageInput(image), SettingsFor(clusters));
    EXPECT_TRUE(maps.labels.values == Draw(truth.size, [&](const Vec3 & at) { return 1 + truth.At(at); }).values)
      << clusters;
  }
}

TEST(Phases, FindsTheirNumberAndARareOne)
{
  for (int count = 2; count <= 5; ++count)
  {
    const Picture   truth = Blobs({ 220, 200, 1 }, count, 10);
    const Picture   image = Phases(truth, 0.3, 0.05);
    ClusterSettings settings;
    settings.mostClusters = 6;
    const ClusterFit fit = FitClusters(ImageInput(image), settings, {});
    EXPECT_EQ(fit.model.channels, count);
    EXPECT_THAT(fit.Verdict().Spelled(), HasSubstr("well separated"));
  }
  const Picture spots =
    Draw({ 400, 400, 1 }, [](const Vec3 & at) { return std::hypot(at[0] % 200 - 70, at[1] % 200 - 90) < 6; });
  EXPECT_GT(Agreement(Segment(ImageInput(Phases(spots, 0.05, 0.03)), SettingsFor(2)).labels, spots), 0.9995);
}

TEST(Phases, ColoursAreToldApartBesideAChannelOfNoise)
{
  const Picture truth = Blobs({ 200, 160, 1 }, 3, 8);
  const Picture image{ truth.size, 3 };
  Random        random(3);
  ForEachSite(Box::OfSize(truth.size), [&](const Vec3 & at) {
    image.At(at, 0) = static_cast<float>((truth.At(at) == 1) + 0.2 * random.Normal());
    image.At(at, 1) = static_cast<float>(900 * ((truth.At(at) == 2) + 0.2 * random.Normal()));
    image.At(at, 2) = static_cast<float>(5000 * random.Normal());
  });
  EXPECT_GT(Agreement(Segment(ImageInput(image), SettingsFor(3)).labels, truth), 0.985);
}

TEST(Phases, ThoseThatShowAtTheirEdgesAreFilledIn)
{
  const Picture truth = Blobs({ 320, 300, 1 }, 2, 9);
  const Picture image = Relief(truth);
  ClusterModel  model = FitClusters(ImageInput(image), SettingsFor(2), {}).model;
  ASSERT_TRUE(model.phases && model.phases->edgeGradient > 0);
  const double wrong = 1 - Agreement(Apply(model, ImageInput(image)).labels, truth);
  model.phases->edgeGradient = 0;
  EXPECT_LT(2 * wrong, 1 - Agreement(Apply(model, ImageInput(image)).labels, truth));
}

TEST(Phases, ResultsDoNotDependOnRegionsThreadsOrMemory)
{
  for (const Vec3 & size : { Vec3{ 601, 303, 1 }, Vec3{ 150, 131, 3 }, Vec3{ 150, 45, 37 }, Vec3{ 401, 290, 1 } })
  {
    SCOPED_TRACE(Describe(size));
    const bool    relief = size[0] == 401;
    const Picture image = relief ? Relief(Blobs(size, 2, 9)) : Phases(Blobs(size, 3, 5), 0.8, 0.2);
    const Picture mask =
      Draw(size, [](const Vec3 & at) { return std::sin(0.11 * at[0] + 0.2 * at[2]) + std::sin(0.07 * at[1]) < 1.5; });
    ForEachSite(Box::OfSize({ size[2] == 3 ? 0 : 37, size[1], size[2] }),
                [&](const Vec3 & at) { image.At(at) = -300; });
    const Box             all = Box::OfSize(size);
    const ClusterInput    input{ image.Source(), nullptr, size[2] == 3 ? nullptr : mask.Source() };
    const ClusterSettings settings = SettingsFor(relief ? 2 : 3, LookFor::Phases);
    const ClusterFit      fit = FitClusters(input, settings, {});
    EXPECT_EQ(fit.model.phases->edgeGradient > 0, relief);
    EXPECT_EQ(FitClusters(input, settings, { 3, 48 * MiB }).model.Encode(), fit.model.Encode());
    const Maps whole = Apply(fit.model, input, fit.prepared);
    ExpectSound(whole);

    Random           random(1);
    const Maps       pieces(size, settings.clusters);
    ClusterSegmenter segmenter(ClusterModel::Decode(fit.model.Encode(), "a fit"), input, { 3, 40 * MiB });
    for (const Box & box : Split(all, { size[0] / 4 + 1, size[1] / 2 + 3, size[2] / 3 + 1 }))
    {
      segmenter.Segment(box, pieces.Outputs());
    }
    for (int label = 0; label <= settings.clusters; ++label)
    {
      EXPECT_EQ(segmenter.Counts()[label], std::count(whole.labels.values.begin(), whole.labels.values.end(), label));
    }
    for (int trial = 0; trial < 6; ++trial)
    {
      // Nothing is read beyond InputBox().
      const Box         box = RandomBox(random, all);
      const Box         known = segmenter.InputBox(box);
      PixelStore        store;
      const PixelBuffer part = store.Shape(ScalarType::Float32, 1, known);
      CopyPixels(image.Buffer(), part, known);
      const ClusterInput partial{ std::make_shared<BufferSource>(input.Shape(), part), nullptr, input.mask };
      ClusterSegmenter(fit.model, partial, {}, fit.prepared).Segment(box, pieces.Outputs());
    }
    EXPECT_TRUE(pieces.superpixels.values == whole.superpixels.values);
    EXPECT_TRUE(pieces.membership.values == whole.membership.values);
    EXPECT_TRUE(pieces.typicality.values == whole.typicality.values);
    EXPECT_TRUE(pieces.labels.values == whole.labels.values);
  }
}

/** Plain double-precision statements of what the kernels compute. */
class Reference
{
public:
  using Map = std::vector<double>;

  Reference(const Picture & image, const ClusterModel & model)
    : m_Image(image)
    , m_Model(model)
    , m_Sites(Box::OfSize(image.size), 0)
  {}

  /** Of the first cluster. */
  Map
  Membership(const Shading & shading) const
  {
    const Map smooth = Smooth(m_Model.features[0].scale);
    Map       values = Each([&](const Vec3 & at, Index i) {
      const double field = shading.At(at, m_Image.size);
      return (smooth[i] - shading.offset * field) / std::max<double>(1 + shading.slope * field, Shading::LeastGain);
    });
    values = Evened(values);
    std::array<Map, 2> dissent{ Map(values.size()), Map(values.size()) };
    const auto         cost = [&](int c, const Vec3 & at, Index i) {
      double sum = 0;
      ForEachSite(Intersect(Grow({ at, { at[0] + 1, at[1] + 1, 1 } }, { 1, 1, 0 }), m_Sites.Sites()),
                  [&](const Vec3 & other) { sum += dissent[c][m_Sites.IndexOf(other)] / 9; });
      return std::pow(values[i] - m_Model.clusters.centres[c], 2) + m_Model.phases->neighbourCost * sum;
    };
    const auto membership = [&](double m) {
      return Each(
        [&](const Vec3 & at, Index i) { return 1 / (1 + std::pow(cost(0, at, i) / cost(1, at, i), 1 / (m - 1))); });
    };
    for (int sweep = 0; sweep < m_Model.sweeps; ++sweep)
    {
      const Map u = membership(2);
      dissent = { Each([&](const Vec3 &, Index i) { return std::pow(1 - u[i], 2); }),
                  Each([&](const Vec3 &, Index i) { return std::pow(u[i], 2); }) };
    }
    return membership(m_Model.clusters.settings.m);
  }

private:
  template <typename TValue>
  Map
  Each(const TValue & value) const
  {
    Map map;
    ForEachSite(m_Sites.Sites(), [&](const Vec3 & at) { map.push_back(value(at, m_Sites.IndexOf(at))); });
    return map;
  }

  Index
  Mirrored(Index x, Index y) const
  {
    return m_Sites.IndexOf({ Mirror(x, m_Image.size[0]), Mirror(y, m_Image.size[1]), 0 });
  }

  Map
  Smooth(double sigma) const
  {
    const Kernel kernel = GaussianKernel(sigma);
    return Each([&](const Vec3 & at, Index) {
      double sum = 0;
      ForEachSite(Grow(Box::OfSize({ 1, 1, 1 }), { kernel.Radius(), kernel.Radius(), 0 }), [&](const Vec3 & by) {
        sum += kernel.weights[std::abs(by[0])] * kernel.weights[std::abs(by[1])] *
               m_Image.values[Mirrored(at[0] + by[0], at[1] + by[1])];
      });
      return (sum - m_Model.intensity[0].mean) / m_Model.intensity[0].spread;
    });
  }

  Map
  Evened(const Map & values) const
  {
    const Map guide = Smooth(1.5);
    const Map open = Each([&](const Vec3 & p, Index) {
      const double gradient = std::hypot(guide[Mirrored(p[0] + 1, p[1])] - guide[Mirrored(p[0] - 1, p[1])],
                                         guide[Mirrored(p[0], p[1] + 1)] - guide[Mirrored(p[0], p[1] - 1)]) /
                              2;
      return std::max(1 - std::pow(gradient / m_Model.phases->edgeGradient, 4) / 2, 0.0);
    });
    Map       even = values;
    for (const Index step : { 8, 16, 8, 16, 8, 4, 2, 1 })
    {
      for (int axis = 0; axis < 2; ++axis)
      {
        even = Each([&](const Vec3 & at, Index i) {
          double value = even[i];
          for (const Index way : { -1, 1 })
          {
            const Index stride = way * (axis == 0 ? 1 : m_Image.size[0]);
            double      link = at[axis] + way * step >= 0 && at[axis] + way * step < m_Image.size[axis];
            for (Index k = 0; link > 0 && k < step; ++k)
            {
              link *= open[i + k * stride] * open[i + (k + 1) * stride];
            }
            value += link > 1e-4 ? link * (even[i + step * stride] - even[i]) / 3 : 0;
          }
          return value;
        });
      }
    }
    const double limit = 0.75 * std::sqrt(m_Model.clusters.Separation());
    return Each([&](const Vec3 &, Index i) { return std::clamp(even[i], values[i] - limit, values[i] + limit); });
  }

  const Picture &      m_Image;
  const ClusterModel & m_Model;
  Lattice              m_Sites;
};

TEST(Phases, MembershipsEqualThePlainDefinition)
{
  const Picture image = Phases(Blobs({ 83, 70, 1 }, 2, 7), 0.5, 0.2);
  ClusterFit    fit = FitClusters(ImageInput(image), SettingsFor(2, LookFor::Phases), {});
  fit.model.phases->edgeGradient = 0.3F;
  const Reference::Map expected = Reference(image, fit.model).Membership(fit.prepared.survey->shading.at(0));
  OnEverySimdTarget([&] {
    const Maps maps = Apply(fit.model, ImageInput(image), fit.prepared);
    for (std::size_t i = 0; i < expected.size(); ++i)
    {
      ASSERT_NEAR(maps.membership.values[2 * i], expected[i], 1e-3) << i;
      ASSERT_EQ(maps.labels.values[i], maps.membership.values[2 * i] >= 0.5 ? 1 : 2);
    }
  });
}

TEST(Phases, ASavedFitMeasuresEachImagesOwnShadingAndKeepsItsMeaning)
{
  const Picture      first = Phases(Blobs({ 200, 200, 1 }, 3, 7), 0.4, 0.2);
  const ClusterModel model =
    ClusterModel::Decode(FitClusters(ImageInput(first), SettingsFor(3), {}).model.Encode(), "a fit");
  const Picture one = Draw({ 150, 170, 1 }, [](const Vec3 &) { return 2; });
  for (const Picture & truth : { Blobs(one.size, 3, 7, 2), Wedges(one.size, 2), one })
  {
    const Picture labels = Apply(model, ImageInput(Phases(truth, 0.4, -0.15, 2))).labels;
    const auto    right = std::inner_product(
      labels.values.begin(), labels.values.end(), truth.values.begin(), 0.0, std::plus<>(), [](float a, float b) {
        return a == b + 1;
      });
    EXPECT_GT(right / static_cast<double>(labels.values.size()), 0.97);
  }
}

TEST(Phases, APatternInOnePhaseIsSmoothedAwayIfTexturesAreNotWanted)
{
  const Picture truth = Wedges({ 240, 200, 1 }, 3);
  const Picture pattern =
    Textured(Draw(truth.size, [&](const Vec3 & at) { return truth.At(at) == 2 ? 3 : truth.At(at); }));
  const Picture image = Draw(truth.size, [&](const Vec3 & at) { return pattern.At(at) + 10 * truth.At(at); });
  EXPECT_EQ(FitClusters(ImageInput(image), SettingsFor(3), {}).report.lookFor, LookFor::Textures);
  EXPECT_GT(Agreement(Segment(ImageInput(image), SettingsFor(3, LookFor::Phases)).labels, truth), 0.95);
}

TEST(Phases, UnrelatedSectionsAreNoVolume)
{
  const Picture    plane = Blobs({ 64, 64 * 16, 1 }, 2, 5);
  const Picture    truth{ { 64, 64, 16 }, 1, plane.values };
  const Picture    image = Phases(truth, 0.5);
  const ClusterFit fit = FitClusters(ImageInput(image), SettingsFor(2), {});
  EXPECT_EQ(fit.model.grid.dimensions, 2);
  EXPECT_GT(Agreement(Apply(fit.model, ImageInput(image)).labels, truth), 0.97);
}

TEST(Phases, SettingsThatAreGivenWin)
{
  const Picture image = Phases(Blobs({ 160, 160, 1 }, 2, 6), 0.3);
  const auto    fit = [&](LookFor lookFor, const auto & change) {
    ClusterSettings settings = SettingsFor(2, lookFor);
    change(settings);
    return FitClusters(ImageInput(image), settings, {}).model;
  };
  const auto coarse = [](ClusterSettings & settings) { settings.superpixelSize = 4; };
  const auto smooth = [](ClusterSettings & settings) { settings.smoothing = 2.5; };
  EXPECT_EQ(fit(LookFor::Auto, coarse).features, ClusterSettings().features);
  EXPECT_EQ(fit(LookFor::Phases, coarse).superpixels.Cell()[0], 4);
  EXPECT_EQ(fit(LookFor::Phases, coarse).features, ParseFeatures("gaussian:1"));
  EXPECT_EQ(fit(LookFor::Auto, smooth).features, ParseFeatures("gaussian:2.5"));
  EXPECT_THROW(fit(LookFor::Textures, smooth), UsageError);
}

TEST(Phases, NoiseAloneGetsAPoorVerdictWithAdvice)
{
  const Picture image = Phases(Picture{ { 200, 200, 1 } }, 1);
  for (const LookFor lookFor : { LookFor::Textures, LookFor::Phases })
  {
    const std::string verdict = FitClusters(ImageInput(image), SettingsFor(3, lookFor), {}).Verdict().Spelled();
    EXPECT_THAT(verdict, HasSubstr("poorly separated"));
    EXPECT_THAT(verdict, HasSubstr(lookFor == LookFor::Phases ? "textures" : "phases"));
  }
}

TEST(Phases, OddSizesWildValuesAndExtremeSettingsStaySound)
{
  for (int trial = 0; trial < 120; ++trial)
  {
    SCOPED_TRACE(trial);
    Random       random(trial);
    const Vec3   size{ 3 + random.Below(40), 1 + random.Below(trial % 3 == 0 ? 2 : 40), 1 + random.Below(3) };
    const double scale = trial % 11 == 0 ? 0 : std::pow(10, random.Uniform(-40, 37));
    Picture      image{ size, 1 + trial % 5 / 3 };
    std::generate(image.values.begin(), image.values.end(), [&] {
      return trial % 4 == 0 && random.Below(50) == 0 ? 3e38 : scale * random.Normal();
    });
    ClusterSettings settings = SettingsFor(trial % 7 == 0 ? 0 : 3, trial % 6 == 0 ? LookFor::Auto : LookFor::Phases);
    settings.dimensions = size[2] > 1 && trial % 2 == 0 ? 3 : 2;
    settings.window = trial % 5;
    settings.sweeps = trial % 9;
    settings.smoothing = trial % 13 == 1 ? MaxSmoothing : 0;
    settings.cmeans = { static_cast<ClusterMethod>(random.Below(5)),
                        trial % 2 == 0 ? 1e-3 : 1e6,
                        1e6 * random.Below(2),
                        trial % 4 < 2 ? 1.0001 : 8,
                        trial % 8 < 4 ? 1.0001 : 8,
                        0,
                        5,
                        2 };
    const ClusterInput input = ImageInput(image);
    const Maps maps = Apply(ClusterModel::Decode(FitClusters(input, settings, {}).model.Encode(), "a fit"), input);
    ExpectSound(maps);
    EXPECT_THAT(maps.labels.values, ::testing::Each(::testing::Ge(1)));
  }
}
} // namespace
} // namespace stackseg::testing
