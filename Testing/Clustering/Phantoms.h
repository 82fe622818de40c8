// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Phantoms_h
#define stackseg_Phantoms_h

#include "stackseg/ClusterFit.h"
#include "stackseg/ClusterSegmenter.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

namespace stackseg::testing
{
/** Float pixels that own their memory. */
struct Picture
{
  Vec3               size;
  int                channels = 1;
  std::vector<float> values = std::vector<float>(Box::OfSize(size).Count() * channels);

  PixelBuffer
  Buffer() const
  {
    return { const_cast<float *>(values.data()), ScalarType::Float32, channels, Box::OfSize(size) };
  }

  float &
  At(const Vec3 & at, int channel = 0) const
  {
    return static_cast<float *>(Buffer().At(at[0], at[1], at[2]))[channel];
  }

  std::shared_ptr<PixelSource>
  Source() const
  {
    return std::make_shared<BufferSource>(Buffer());
  }
};

template <typename TValue>
Picture
Draw(const Vec3 & size, const TValue & value)
{
  Picture picture{ size };
  ForEachSite(Box::OfSize(size), [&](const Vec3 & at) { picture.At(at) = static_cast<float>(value(at)); });
  return picture;
}

/** Wedges around the image's axis, numbered from 0. */
inline Picture
Wedges(const Vec3 & size, int count)
{
  return Draw(size, [&](const Vec3 & at) {
    const double turn = std::atan2(at[1] - 0.52 * size[1], at[0] - 0.47 * size[0]) / (4 * std::acos(0.0)) + 0.6;
    return std::floor(std::fmod(turn, 1) * count);
  });
}

/** One of five textures of equal mean in each region. */
inline Picture
Textured(const Picture & regions, std::uint64_t seed = 1)
{
  Random random(seed);
  return Draw(regions.size, [&](const Vec3 & at) {
    const double noise = random.Normal();
    const double textures[] = { noise,
                                1.3 * std::sin(at[0]) + 0.4 * noise,
                                1.3 * std::sin(0.6 * at[1]) + 0.4 * noise,
                                0.3 * noise,
                                1.2 * std::sin(1.3 * (at[0] + at[1] + at[2])) + 0.5 * noise };
    return 100 + 20 * textures[static_cast<int>(regions.At(at))];
  });
}

/** Rounded regions about three times `width` across, numbered from 0, of which each kind touches every other. */
inline Picture
Blobs(const Vec3 & size, int count, double width, std::uint64_t seed = 1)
{
  Random                             random(seed);
  std::vector<std::array<double, 4>> waves(6 * count);
  for (auto & wave : waves)
  {
    wave = { random.Normal() / width, random.Normal() / width, random.Normal() / width, random.Uniform(0, 6.3) };
  }
  return Draw(size, [&](const Vec3 & at) {
    std::array<float, 6> heights{};
    for (std::size_t i = 0; i < waves.size(); ++i)
    {
      const auto & [x, y, z, phase] = waves[i];
      heights[i % count] += std::sin(static_cast<float>(0.7 * (x * at[0] + y * at[1] + z * at[2]) + phase));
    }
    return std::max_element(heights.begin(), heights.begin() + count) - heights.begin();
  });
}

/** Grey levels 100, 150, ... with noise as a share of that contrast, under lighting that varies by ± `shading`. */
inline Picture
Phases(const Picture & regions, double noise, double shading = 0, std::uint64_t seed = 1)
{
  Random random(seed);
  return Draw(regions.size, [&](const Vec3 & at) {
    const double lighting =
      1 + shading * (0.8 * std::cos(3.14 * at[0] / regions.size[0]) + 0.2 * std::cos(3.14 * at[1] / regions.size[1]));
    return (100 + 50 * regions.At(at)) * lighting + 50 * noise * random.Normal();
  });
}

struct Maps
{
  Picture labels;
  Picture membership;
  Picture typicality;
  Picture product;
  Picture superpixels;

  Maps(const Vec3 & size, int clusters)
    : labels{ size }
    , membership{ size, clusters }
    , typicality{ size, clusters }
    , product{ size, clusters }
    , superpixels{ size }
  {}

  ClusterOutputs
  Outputs() const
  {
    return { labels.Buffer(), membership.Buffer(), typicality.Buffer(), product.Buffer(), superpixels.Buffer() };
  }
};

inline void
ExpectSound(const Maps & maps)
{
  ForEachSite(Box::OfSize(maps.labels.size), [&](const Vec3 & at) {
    double sum = 0;
    for (int c = 0; c < maps.membership.channels; ++c)
    {
      const float t = maps.typicality.At(at, c);
      ASSERT_TRUE(t >= 0 && t <= 1);
      ASSERT_EQ(maps.product.At(at, c), maps.membership.At(at, c) * t);
      sum += maps.membership.At(at, c);
    }
    ASSERT_NEAR(sum, maps.labels.At(at) > 0 ? 1 : 0, 1e-5);
  });
}

inline Maps
Apply(const ClusterModel & model, const ClusterInput & input, PreparedImage prepared = {})
{
  Maps maps(input.Shape().size, model.channels);
  ClusterSegmenter(model, input, {}, std::move(prepared)).Segment(Box::OfSize(input.Shape().size), maps.Outputs());
  return maps;
}

inline Maps
Segment(const ClusterInput & input, const ClusterSettings & settings)
{
  ClusterFit fit = FitClusters(input, settings, {});
  return Apply(fit.model, input, std::move(fit.prepared));
}

inline ClusterInput
ImageInput(const Picture & image)
{
  return { image.Source(), nullptr, nullptr };
}

inline ClusterSettings
SettingsFor(int clusters, LookFor lookFor = LookFor::Auto)
{
  ClusterSettings settings;
  settings.lookFor = lookFor;
  settings.clusters = clusters;
  return settings;
}

/** The share of pixels that agree under the best renumbering of up to six values. */
inline double
Agreement(const Picture & a, const Picture & b)
{
  double table[6][6] = {};
  for (std::size_t i = 0; i < a.values.size(); ++i)
  {
    ++table[static_cast<int>(a.values[i])][static_cast<int>(b.values[i])];
  }
  std::array<int, 6> match{ 0, 1, 2, 3, 4, 5 };
  double             best = 0;
  do
  {
    double sum = 0;
    for (int i = 0; i < 6; ++i)
    {
      sum += table[i][match[i]];
    }
    best = std::max(best, sum);
  } while (std::next_permutation(match.begin(), match.end()));
  return best / static_cast<double>(a.values.size());
}
} // namespace stackseg::testing

#endif
