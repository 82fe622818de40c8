#ifndef stackseg_Probabilities_h
#define stackseg_Probabilities_h

#include "stackseg/Pixels.h"

namespace stackseg
{
/** Reads one channel of a row as numbers from 0 to 1. Integer pixels span 0 to their type's maximum. Throws, naming
 *  the image, at a value that is no probability. */
void
ReadProbabilityRow(const PixelBuffer & pixels,
                   const Vec3 &        start,
                   Index               count,
                   int                 channel,
                   const std::string & name,
                   float *             values);

/** Whether a pixel as high as `highest` rules out that the image is a mask, or bytes in a wider type. */
bool
ShowsFullScale(double highest, ScalarType type);

/** Throws if `highest`, the highest pixel of a whole image, shows it to be a mask or bytes in a wider type. Taken over
 *  the type's range, either would read as no probability anywhere. */
void
RequireFullScale(double highest, ScalarType type, const std::string & name);

/** The pixel that stands for certainty. */
float
FullScale(ScalarType type);

/** Which channel is that of a class. `channelValues` has the class of each channel. */
int
ChannelOf(std::int64_t value, const std::vector<std::int64_t> & channelValues, const std::string & name);
} // namespace stackseg

#endif
