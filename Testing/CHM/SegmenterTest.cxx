// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TestCascades.h"

#include "stackseg/Document.h"
#include "stackseg/Error.h"

#include <gmock/gmock.h>

using namespace stackseg;
using namespace stackseg::testing;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

namespace
{
constexpr Dimensions AllDimensions[] = { Dimensions::Two, Dimensions::Sections, Dimensions::Three };

/** Algorithm 2 voxel by voxel on whole images, with no plan, blocks or partial sums. Features have their own tests. */
class PlainCascade
{
public:
  PlainCascade(const Cascade & cascade, TestImage image)
    : m_Cascade(cascade)
    , m_Size(image.box.hi)
    , m_Axes(cascade.Grid().dimensions)
  {
    BufferSource source(image.Buffer());
    TestImage    normalised = image;
    for (Index section = 0; section < m_Size[2]; ++section)
    {
      const auto statistics = m_Axes == 3 ? MeasureIntensity(source, nullptr, 0, m_Size[2])
                                          : MeasureIntensity(source, nullptr, section, section + 1);
      ForEachVoxel(image.box.Section(section), [&](Index x, Index y, Index z) {
        for (int c = 0; c < image.channels; ++c)
        {
          normalised.At(x, y, z, c) =
            (image.At(x, y, z, c) - statistics.channels[c].mean) / statistics.channels[c].spread;
        }
      });
    }
    m_Maps.emplace(MapId{}, normalised);
  }

  TestImage &
  Map(const MapId & id)
  {
    if (m_Maps.count(id) == 0)
    {
      const int native = id.source == MapId::Image ? 0 : m_Cascade.classifiers[id.source].level;
      TestImage map(Scaled(m_Size, id.level, true), m_Cascade.Planes(id));
      ForEachVoxel(map.box, [&](Index x, Index y, Index z) {
        const std::vector<double> outputs =
          id.level == native ? Classify(m_Cascade.classifiers[id.source], { x, y, z }) : std::vector<double>();
        for (int c = 0; c < map.channels; ++c)
        {
          map.At(x, y, z, c) = id.level == native ? outputs[c]
                               : id.level > native
                                 ? Pooled(id, { x, y, z }, c)
                                 : Value({ id.source, native }, Scaled({ x, y, z }, native - id.level), c);
        }
      });
      m_Maps.emplace(id, map);
    }
    return m_Maps.at(id);
  }

private:
  Vec3
  Scaled(Vec3 at, int levels, bool roundUp = false) const
  {
    for (int axis = 0; axis < m_Axes; ++axis)
    {
      at[axis] = (at[axis] + (roundUp ? (1 << levels) - 1 : 0)) / (1 << levels);
    }
    return at;
  }

  float
  Value(const MapId & id, const Vec3 & at, int channel)
  {
    TestImage & map = Map(id);
    return map.At(Mirror(at[0], map.box.hi[0]), Mirror(at[1], map.box.hi[1]), Mirror(at[2], map.box.hi[2]), channel);
  }

  double
  Pooled(const MapId & id, const Vec3 & at, int channel)
  {
    double mean = 0;
    double maximum = 0;
    for (int corner = 0; corner < 1 << m_Axes; ++corner)
    {
      const Vec3   below{ 2 * at[0] + corner % 2,
                          2 * at[1] + corner / 2 % 2,
                          m_Axes == 3 ? 2 * at[2] + corner / 4 : at[2] };
      const double value = Value({ id.source, id.level - 1 }, below, channel);
      mean += value / (1 << m_Axes);
      maximum = std::max(maximum, value);
    }
    return id.source != MapId::Image && m_Cascade.maxPooling ? maximum : mean;
  }

  void
  AddFeature(const Term & term, const Vec3 & at, int channel, std::vector<double> & inputs)
  {
    const Arena::Scope scope(m_Arena);
    const auto         feature = MakeFeature(*term.feature, m_Cascade.Grid());
    const Box          voxel{ at, { at[0] + 1, at[1] + 1, at[2] + 1 } };
    const Plane        around = m_Arena.TakePlane(Grow(voxel, feature->Radius()));
    ForEachVoxel(around.box,
                 [&](Index x, Index y, Index z) { *around.At(x, y, z) = Value(term.map, { x, y, z }, channel); });
    std::vector<Plane> components(feature->Components());
    std::generate(components.begin(), components.end(), [&] { return m_Arena.TakePlane(voxel); });
    feature->Compute(around, voxel, components.data(), m_Arena);
    for (const Plane & component : components)
    {
      inputs.push_back(*component.data);
    }
  }

  std::vector<double>
  Classify(const Classifier & classifier, const Vec3 & voxel)
  {
    std::vector<double> inputs;
    for (const Term & term : classifier.terms)
    {
      const Vec3 at = Scaled(voxel, term.map.level - classifier.level);
      for (int channel = 0; channel < m_Cascade.Planes(term.map); ++channel)
      {
        for (const Vec3 & tap : term.stencil)
        {
          inputs.push_back(Value(term.map, { at[0] + tap[0], at[1] + tap[1], at[2] + tap[2] }, channel));
        }
        if (term.feature)
        {
          AddFeature(term, at, channel, inputs);
        }
      }
    }
    return ReferenceOutputs(classifier.network, inputs);
  }

  const Cascade &            m_Cascade;
  Vec3                       m_Size;
  int                        m_Axes;
  std::map<MapId, TestImage> m_Maps;
  Arena                      m_Arena;
};
} // namespace

TEST(Segmenter, AgreesWithAPlainAlgorithmTwo)
{
  for (std::uint64_t seed = 0; seed < 4; ++seed)
  {
    const Cascade cascade = RandomCascade(AllDimensions[seed % 3], 1 + seed % 2, seed == 1 ? 3 : 2, seed);
    const Vec3    sizes[] = { { 211, 9, 1 }, { 19, 13, 3 }, { 13, 9, 7 }, { 7, 71, 2 } };
    const auto    image = TestImage::Textured(sizes[seed], cascade.channels, seed);
    PlainCascade  plain(cascade, image);
    TestImage &   expected = plain.Map({ static_cast<int>(cascade.classifiers.size()) - 1, 0 });
    const auto [least, most] = std::minmax_element(expected.values.begin(), expected.values.end());
    ASSERT_GT(*most - *least, 0.2);
    OnEverySimdTarget([&] {
      TestImage found = Probabilities(cascade, image, image.box);
      ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
        for (int output = 0; output < expected.channels; ++output)
        {
          ASSERT_NEAR(found.At(x, y, z, expected.channels == 1 ? 1 : output), expected.At(x, y, z, output), 1e-4);
        }
      });
    });
  }
}

TEST(Segmenter, AnyBoxThreadsAndMemoryGiveTheSameBits)
{
  Random random(7);
  for (int trial = 0; trial < 18; ++trial)
  {
    const Cascade cascade = RandomCascade(AllDimensions[trial % 3], 1, 2 + trial % 2, trial);
    const Vec3    limit = trial < 6 ? Vec3{ 3, 3, 2 } : trial % 3 == 0 ? Vec3{ 700, 500, 3 } : Vec3{ 150, 120, 30 };
    Vec3          size = RandomBox(random, Box::OfSize(limit)).hi;
    size[2] += cascade.dimensions != Dimensions::Two;
    TestImage image = TestImage::Textured(size, 1, trial);
    TestImage mask = TestImage::Textured(size, 1, trial);
    ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
      image.At(x, y, z) *= trial % 4 != 0 || x + 2 * y > size[0] / 2; // A wedge of padding.
      mask.At(x, y, z) = (x / 9 + y / 7) % 5 != 0;
    });
    const TestImage * inside = trial % 5 == 0 ? &mask : nullptr;
    TestImage         whole = Probabilities(cascade, image, image.box, Plenty, inside);
    for (int piece = 0; piece < 4; ++piece)
    {
      const Box          box = piece == 0 ? image.box : RandomBox(random, image.box);
      const BufferSource source(image.Buffer());
      const Index        least = Segmenter(cascade, source.Shape())
                                   .LeastMemory(box, { ScalarType::Float32, {}, {} }, inside ? &source : nullptr);
      TestImage part = Probabilities(cascade, image, box, { 1 + piece, piece < 2 ? least : piece * least }, inside);
      ExpectSame(whole, part, box);
    }
  }
}

TEST(Segmenter, NothingBeyondTheHaloMatters)
{
  const Cascade cascade = RandomCascade(Dimensions::Two, 1, 2, 0);
  TestImage     image = TestImage::Textured({ 400, 300, 1 }, 1, 0);
  TestImage     whole = Probabilities(cascade, image, image.box);
  BufferSource  source(image.Buffer());
  Segmenter     segmenter(cascade, source.Shape());
  const Box     box{ { 195, 141, 0 }, { 202, 150, 1 } };
  const Box     input = segmenter.InputBox(box);
  EXPECT_TRUE(Grow(box, Halo(cascade)).Contains(input));
  segmenter.Measure(source, nullptr, box);
  ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
    image.At(x, y, z) += input.Contains({ { x, y, z }, { x + 1, y + 1, 1 } }) ? 0 : NAN;
  });
  TestImage part(image.box.hi, 2);
  segmenter.Segment(image.Buffer(), {}, box, { part.Buffer(), {}, {} }, Plenty, {});
  ExpectSame(whole, part, box);
}

TEST(Segmenter, PaddingIsBackgroundAndMaskedPixelsAreZero)
{
  const Cascade cascade = RandomCascade(Dimensions::Two, 1, 2, 0);
  TestImage     image = TestImage::Textured({ 120, 90, 1 }, 1, 0);
  TestImage     mask(image.box.hi, 1);
  ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
    mask.At(x, y, z) = x < 100;
    image.At(x, y, z) = x >= 100 ? NAN : y < 20 || (x == 50 && y == 50) ? 0 : image.At(x, y, z);
  });
  TestImage found = Probabilities(cascade, image, image.box, Plenty, &mask);
  EXPECT_EQ(found.At(30, 19, 0, 0), 1);
  EXPECT_EQ(found.At(100, 50, 0, 0) + found.At(100, 50, 0, 1), 0);
  EXPECT_GT(found.At(50, 50, 0, 1), 0); // A black pixel in the tissue is no padding.
  EXPECT_TRUE(std::all_of(found.values.begin(), found.values.end(), [](float p) { return p >= 0 && p <= 1; }));
}

TEST(Segmenter, EveryNaNIsRefused)
{
  const Cascade cascade = RandomCascade(Dimensions::Two, 1, 2, 0);
  Random        random(3);
  for (int trial = 0; trial < 10; ++trial)
  {
    TestImage  image = TestImage::Textured({ 300, 280, 1 }, 1, 0);
    const Vec3 at = RandomBox(random, image.box).lo;
    image.At(at[0], at[1], 0) = trial % 2 ? NAN : -INFINITY;
    EXPECT_THAT([&] { Probabilities(cascade, image, image.box); },
                ThrowsMessage<Error>(HasSubstr(Text("(", at[0], ", ", at[1], ", 0)"))));
  }
}

TEST(Segmenter, SaysWhatTheModelNeeds)
{
  const TestImage section = TestImage::Textured({ 9, 9, 1 }, 1, 0);
  const auto      refusal = [&](const Cascade & cascade, const Resources & resources, const char * text) {
    EXPECT_THAT([&] { Probabilities(cascade, section, section.box, resources); },
                ThrowsMessage<Error>(HasSubstr(text)));
  };
  refusal(RandomCascade(Dimensions::Three, 1, 2, 0), Plenty, "needs depth");
  refusal(RandomCascade(Dimensions::Two, 3, 2, 0), Plenty, "trained on 3");
  refusal(RandomCascade(Dimensions::Two, 1, 2, 0), { 1, 1000 }, "needs at least");
}

TEST(Cascade, SurvivesItsFileWhole)
{
  Cascade cascade = RandomCascade(Dimensions::Three, 2, 3, 3);
  cascade.styles[1] = { "a<b & \"c\"\n", { { 0.25, 0.5, 1 } } };
  cascade.voxelSize = { 4.6, 4.6, 0 };
  const Cascade loaded = Cascade::Decode(cascade.Encode(), "m");
  const auto    image = TestImage::Textured({ 20, 9, 4 }, 2, 0);
  EXPECT_EQ(loaded.Encode(), cascade.Encode());
  EXPECT_EQ(loaded.styles[1].name, cascade.styles[1].name);
  EXPECT_EQ(Probabilities(loaded, image, image.box).values, Probabilities(cascade, image, image.box).values);
}

TEST(Cascade, UnsoundModelsAreRefusedDespiteTheirChecksum)
{
  const std::vector<std::function<void(Cascade &)>> faults{
    [](Cascade & c) { c.classifiers[1].terms[2].map.source = 1; },
    [](Cascade & c) { c.classifiers[1].terms[0].map.level = 0; },
    [](Cascade & c) { c.classifiers[0].terms[0].stencil[0][0] = 1000000; },
    [](Cascade & c) { c.classifiers[0].terms[0].stencil[0][2] = 1; },
    [](Cascade & c) { c.classifiers[0].terms[0].stencil.pop_back(); },
    [](Cascade & c) { c.classifiers[0].terms[1].feature->name = "unknown"; },
    [](Cascade & c) { c.classifiers[0].network.weights[0] = NAN; },
    [](Cascade & c) { c.classifiers[0].network.weights.pop_back(); },
    [](Cascade & c) { c.classifiers.pop_back(); },
    [](Cascade & c) { c.normalisation.backgroundClass = 2; },
  };
  for (const auto & fault : faults)
  {
    Cascade cascade = RandomCascade(Dimensions::Two, 1, 2, 0);
    fault(cascade);
    EXPECT_THAT([&] { Cascade::Decode(cascade.Encode(), "m"); }, ThrowsMessage<Error>(HasSubstr("m is damaged")));
  }
}
