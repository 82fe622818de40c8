// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_TestCascades_h
#define stackseg_TestCascades_h

#include "ReferenceNetwork.h"
#include "TestPlanes.h"

#include "stackseg/Segmenter.h"

#include <gtest/gtest.h>

namespace stackseg::testing
{
/** Two stages and three levels with random weights, using every kind of term, and the normalisation of format 1. */
inline Cascade
RandomCascade(Dimensions dimensions, int channels, int classes, std::uint64_t seed)
{
  Random  random(seed);
  Cascade cascade;
  cascade.dimensions = dimensions;
  cascade.channels = channels;
  cascade.maxPooling = seed % 4 != 3;
  cascade.normalisation.format1.emplace();
  cascade.normalisation.intensity = dimensions == Dimensions::Three ? IntensityMode::Stack : IntensityMode::Section;
  cascade.styles.resize(classes);
  for (int which = 0; which < classes; ++which)
  {
    cascade.classes.values.push_back(Index{ 10 } * which);
  }
  const std::vector<Vec3> stencil{ { 0, 0, 0 }, { -3, 1, 0 }, { 2, -2, dimensions == Dimensions::Two ? 0 : 1 } };
  const auto              add = [&](int level, const std::vector<int> & context, bool upsample) {
    Classifier classifier{ level,
                           { { { MapId::Image, level }, {}, stencil },
                             { { MapId::Image, level }, FeatureSpec{ "differential", 0.8 }, {} } },
                           {} };
    for (const int source : context)
    {
      classifier.terms.push_back(
        { { source, upsample ? level : std::max(level, cascade.classifiers[source].level) }, {}, stencil });
    }
    classifier.terms.push_back(
      { { context.empty() ? MapId::Image : context[0], std::max(level + 1, 2) }, FeatureSpec{ "rays", 2 }, {} });
    classifier.network = RandomNetwork({ 2, 3, OutputsFor(classes) }, cascade.Inputs(classifier), random);
    cascade.classifiers.push_back(classifier);
    return static_cast<int>(cascade.classifiers.size()) - 1;
  };
  for (int stage = 1, first = add(0, {}, false); stage <= 2; ++stage)
  {
    const int second = add(1, { first }, false);
    first = add(0, { first, second, add(2, { first, second }, false) }, stage == 1);
  }
  return cascade;
}

/** Float pixels in memory. */
struct TestImage
{
  TestImage(const Vec3 & size, int channelCount)
    : box(Box::OfSize(size))
    , channels(channelCount)
    , values(box.Count() * channels)
  {}

  /** Waves and noise, brighter from section to section. */
  static TestImage
  Textured(const Vec3 & size, int channels, std::uint64_t seed)
  {
    TestImage image(size, channels);
    Random    random(seed);
    ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
      for (int channel = 0; channel < channels; ++channel)
      {
        image.At(x, y, z, channel) =
          std::round(60 + 3 * z + 20 * std::sin(0.3 * x + channel) * std::cos(0.2 * y + z) + 6 * random.Normal());
      }
    });
    return image;
  }

  float &
  At(Index x, Index y, Index z, int channel = 0)
  {
    return static_cast<float *>(Buffer().At(x, y, z))[channel];
  }

  PixelBuffer
  Buffer() const
  {
    return { const_cast<float *>(values.data()), ScalarType::Float32, channels, box };
  }

  Box                box;
  int                channels;
  std::vector<float> values;
};

constexpr Resources Plenty{ 2, Index{ 1 } << 30 };

/** The probabilities over a box, and zeros elsewhere. */
inline TestImage
Probabilities(const Cascade &   cascade,
              const TestImage & image,
              const Box &       box,
              const Resources & resources = Plenty,
              const TestImage * mask = nullptr)
{
  TestImage    result(image.box.hi, ProbabilityChannels(cascade.classes));
  BufferSource source(image.Buffer());
  BufferSource inside((mask ? *mask : image).Buffer());
  const auto   keep = [&](const ClassOutputs & outputs, const Box & piece) {
    CopyPixels(outputs.probability, result.Buffer(), piece);
  };
  Segmenter(cascade, source.Shape())
    .Stream(source, mask ? &inside : nullptr, box, { ScalarType::Float32, {}, {} }, keep, resources, {});
  return result;
}

inline void
ExpectSame(TestImage & a, TestImage & b, const Box & box)
{
  Index different = 0;
  ForEachVoxel(box, [&](Index x, Index y, Index z) {
    different += !std::equal(&a.At(x, y, z), &a.At(x, y, z) + a.channels, &b.At(x, y, z));
  });
  EXPECT_EQ(different, 0);
}
} // namespace stackseg::testing

#endif
