// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ScaledSegmenter_h
#define stackseg_ScaledSegmenter_h

#include "stackseg/Predictor.h"
#include "stackseg/Resampling.h"
#include "stackseg/Segmenter.h"

namespace stackseg
{
/** The size at which the cascade is to see an image: its own, unless it is to be resampled. Throws if its voxel size
 *  doesn't suit the model, and the settings offer no way out. */
Vec3
SizeForModel(const Cascade & cascade, const ImageShape & image, const PredictionSettings & settings);

/** A Segmenter that sees an image at another size, and answers on the image's own grid. */
class ScaledSegmenter
{
public:
  /** All arguments must outlive it. `mask` may be null. */
  ScaledSegmenter(const Cascade &           cascade,
                  ImageReader &             image,
                  ImageReader *             mask,
                  const Vec3 &              size,
                  const PredictionOptions & options);

  bool
  Scales() const
  {
    return m_ScaledImage != nullptr;
  }

  /** It works on the grid that the cascade sees. */
  Segmenter &
  Inner() const
  {
    return *m_Segmenter;
  }

  /** These four are those of a Prediction. */
  Box
  InputBox(const Box & region) const;

  std::vector<Prediction::Unit>
  UnitsToMeasure(const Box & region) const;

  std::vector<Box>
  BoxesToMeasure(const Prediction::Unit & unit) const;

  IntensityStatistics
  Measure(const Prediction::Unit & unit);

  /** As Segmenter's, but counting the memory for resampling too. */
  Index
  LeastMemory(const Box & region, const OutputTypes & types) const;

  void
  Stream(const Box &             region,
         const OutputTypes &     types,
         const Segmenter::Sink & sink,
         Resources               resources,
         const Progress &        progress);

private:
  ImageReader &
  SeenImage() const;

  ImageReader *
  SeenMask() const;

  /** From the image's grid to the one that the cascade sees, and back. */
  Resampling
  Forth() const;

  Resampling
  Back() const;

  Box
  SeenSections(const Prediction::Unit & unit) const;

  /** What the cascade must give, on its own grid, for these outputs. */
  OutputTypes
  SeenTypes(const OutputTypes & types) const;

  Index
  ReaderBytes() const;

  /** For the buffers in which a piece's answers return to the image's grid. */
  Index
  PieceBytes(const Box & piece, const OutputTypes & types) const;

  void
  WriteAnswers(const ClassOutputs & resampled, const ClassOutputs & outputs) const;

  const Cascade &              m_Cascade;
  ImageReader &                m_Image;
  ImageReader *                m_Mask;
  int                          m_Threads = 1;
  std::unique_ptr<ImageReader> m_ScaledImage; // Null at the image's own size.
  std::unique_ptr<ImageReader> m_ScaledMask;
  std::unique_ptr<Segmenter>   m_Segmenter;
};
} // namespace stackseg

#endif
