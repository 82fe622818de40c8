#ifndef stackseg_Intensity_h
#define stackseg_Intensity_h

#include "stackseg/Pixels.h"

namespace stackseg
{
/** The grey levels of a section or a volume, without its padding and what a mask leaves out. */
struct IntensityStatistics
{
  struct Channel
  {
    /** Mean and standard deviation, with the outer half per cent at each end clipped. Spread is 0 if constant. */
    float mean = 0;
    float spread = 0;

    /** The root mean square difference between neighbouring pixels. */
    float noise = 0;

    /** The spread of the middle half of the pixels, scaled to match that of a normal distribution. */
    float bulk = 0;

    bool
    operator==(const Channel & other) const
    {
      return mean == other.mean && spread == other.spread && noise == other.noise && bulk == other.bulk;
    }
  };

  std::vector<Channel> channels;

  /** How much more alike neighbours are than pixels eight apart: 0 for white noise, about 0.8 for tissue. */
  float structure = 0;

  /** The value, in each channel, of the constant border that alignment leaves. Empty if there is none. */
  std::vector<float> padding;

  bool
  operator==(const IntensityStatistics & other) const
  {
    return channels == other.channels && structure == other.structure && padding == other.padding;
  }
};

/** Measures whole sections from `firstSection` up to `endSection`, on a fixed lattice of at least 16,000 pixels, so
 *  that the result depends on the image alone. It fetches bands of rows in storage order. Throws on NaN or infinity.
 *  `mask` may be null; its zeros are left out. */
IntensityStatistics
MeasureIntensity(PixelSource & image, PixelSource * mask, Index firstSection, Index endSection);

/** The bands that MeasureIntensity() fetches from these whole sections, at most, if there is no mask. */
std::vector<Box>
MeasuredBands(const Box & sections);

/** Throws the error for a pixel that is NaN or infinite. */
[[noreturn]] void
RefuseNonFinite(const std::string & imageName, const Vec3 & position);
} // namespace stackseg

#endif
