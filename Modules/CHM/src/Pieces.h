// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Pieces_h
#define stackseg_Pieces_h

#include "stackseg/ClassOutputs.h"
#include "stackseg/Intensity.h"

#include <map>

namespace stackseg
{
/** A part of a stream: what is read for it, and its answers. */
struct Piece
{
  /** With `copies`, the pixels outlast the sources' next fetch. `maskImage` may be null. */
  void
  Fetch(PixelSource & image, PixelSource * maskImage, const Box & input, bool copies);

  Box                                  box;
  std::map<Index, IntensityStatistics> statistics;
  PixelBuffer                          pixels;
  PixelBuffer                          mask;
  ClassOutputs                         outputs;
  PixelStore                           pixelStore;
  PixelStore                           maskStore;
  ClassOutputStore                     outputStore;
};

struct PieceSteps
{
  /** Returns the reading itself, which may then run on another thread. */
  std::function<std::function<void()>(Piece &, const Box &)> planReading;
  std::function<void(Piece &)>                               compute;
  std::function<void(const Piece &)>                         write;
};

/** Reads, computes and writes the boxes in order. With `overlaps`, another thread writes the piece before and reads the
 *  next while one is computed. */
void
RunPieces(const std::vector<Box> & boxes, bool overlaps, const PieceSteps & steps);
} // namespace stackseg

#endif
