// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Segmenter_h
#define stackseg_Segmenter_h

#include "stackseg/Cascade.h"
#include "stackseg/ClassOutputs.h"
#include "stackseg/Parallel.h"
#include "stackseg/Resources.h"

namespace stackseg
{
struct PredictionOptions
{
  /** Bright is read as dark, for an image whose contrast is the reverse of the training images'. */
  bool invert = false;

  /** Hears of sections that are unlike the training images, at the end of Stream() or from ReportUnlikeSections(). */
  Notifier notes;

  /** Stream() may then fetch and call its sink on another thread, one call at a time, while it computes. */
  bool usesFiles = false;
};

/** Applies a cascade to one image (Algorithm 2). No result depends on the box asked for, the threads or the memory. */
class Segmenter
{
public:
  /** The cascade must outlive it. Throws if the image lacks the channels or the depth that the cascade needs. */
  Segmenter(const Cascade & cascade, const ImageShape & shape, const PredictionOptions & options = {});
  ~Segmenter();

  /** Throws unless the image has the channels and the depth that the cascade needs. */
  static void
  RequireSuits(const Cascade & cascade, const ImageShape & shape);

  /** The pixels that the answers over a box depend on, besides the statistics. */
  Box
  InputBox(const Box & box) const;

  /** Statistics by section; a model that scales by the whole stack has one entry, at 0. What a caller puts here is used
   * instead of measuring. */
  std::map<Index, IntensityStatistics> &
  Statistics();

  /** What Measure() finds for one of UnitsToMeasure(). It fetches nothing but MeasuredBands(unit) if `mask` is null. */
  static IntensityStatistics
  MeasureUnit(const Cascade & cascade, PixelSource & image, PixelSource * mask, const Box & unit);

  /** The sections, or the volume, whose statistics a box needs, that InputBox(box) doesn't hold whole, and that have
   *  not been measured. */
  std::vector<Box>
  UnitsToMeasure(const Box & box) const;

  /** Streams through UnitsToMeasure(box). */
  void
  Measure(PixelSource & image, PixelSource * mask, const Box & box);

  /** Answers over a box, after Measure(). `pixels`, and `mask` if it has data, cover InputBox(box). */
  void
  Segment(const PixelBuffer &  pixels,
          const PixelBuffer &  mask,
          const Box &          box,
          const ClassOutputs & outputs,
          const Resources &    resources,
          const Progress &     progress);

  /** Warns of the sections that were segmented since the last call, and are unlike the training images. */
  void
  ReportUnlikeSections();

  /** Receives the answers over `piece`: the next whole sections of the region, or its next rows. */
  using Sink = std::function<void(const ClassOutputs & outputs, const Box & piece)>;

  /** Measures, fetches and segments a region piece by piece. The memory includes what is fetched and handed on. */
  void
  Stream(PixelSource &       image,
         PixelSource *       mask,
         const Box &         region,
         const OutputTypes & types,
         const Sink &        sink,
         const Resources &   resources,
         const Progress &    progress);

  /** The least memory with which Stream() can do a region on one thread. */
  Index
  LeastMemory(const Box & region, const OutputTypes & types, const PixelSource * mask = nullptr) const;

private:
  struct State;
  std::unique_ptr<State> m_State;
};

/** The furthest that any voxel's answer looks along each axis. */
Vec3
Halo(const Cascade & cascade);
} // namespace stackseg

#endif
