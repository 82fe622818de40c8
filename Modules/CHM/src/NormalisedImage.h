#ifndef stackseg_NormalisedImage_h
#define stackseg_NormalisedImage_h

#include "stackseg/Cascade.h"
#include "stackseg/ClassOutputs.h"

namespace stackseg
{
/** Padding is a run of the padding's value that is this long, or that reaches the image's edge. Saturated tissue seldom
 *  is. */
constexpr Index PaddingRun = 32;

/** Pixels as the cascade sees them: of mean 0 and spread 1. Tissue is mirrored a short way into padding, as at the
 *  image's edge, and wherever else there is nothing to see they are 0. */
struct NormalisedImage
{
  const Normalisation & rules;
  const ImageShape &    shape;
  PixelBuffer           pixels;
  PixelBuffer           mask; // May be without data.

  /** Those of a section, or of the volume that it is in. */
  std::function<const IntensityStatistics &(Index section)> statistics;

  /** The cascade's. With one, the image may be grey saved as RGB. */
  int channels;

  /** The pixels that a box depends on. */
  static Box
  InputBox(const Normalisation & rules, const Vec3 & imageSize, const Box & box);

  /** The way from a pixel of padding to the tissue that is mirrored into it; none if that is too far. */
  struct Reflection
  {
    std::int8_t x = 0;
    std::int8_t y = 0;
  };

  /** The state of each pixel of a box within one section, row by row; null if all are ordinary. If the box has padding,
   *  `reflections` is pointed at theirs. */
  PixelState *
  States(const Box & box, Arena & scratch, const Reflection ** reflections = nullptr) const;

  /** Fills a plane for each channel. Throws on a NaN or infinity that the mask leaves in. */
  void
  Read(const Box & box, const Plane * planes, Arena & scratch) const;

private:
  void
  RequireGrey(const Box & section, Arena & scratch) const;

  /** A pixel as it is stored. */
  float
  Raw(const Vec3 & position, int channel) const;
};
} // namespace stackseg

#endif
