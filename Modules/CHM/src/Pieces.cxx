// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Pieces.h"

#include <future>

namespace stackseg
{
void
Piece::Fetch(PixelSource & image, PixelSource * maskImage, const Box & input, bool copies)
{
  const auto fetch = [&](PixelSource & source, PixelStore & own) {
    const PixelBuffer fetched = source.Fetch(input);
    if (!copies)
    {
      return fetched;
    }
    const PixelBuffer copy = own.Shape(fetched.type, fetched.channels, input);
    CopyPixels(fetched, copy, input);
    return copy;
  };
  pixels = fetch(image, pixelStore);
  mask = maskImage ? fetch(*maskImage, maskStore) : PixelBuffer();
}

void
RunPieces(const std::vector<Box> & boxes, bool overlaps, const PieceSteps & steps)
{
  std::array<Piece, 2> pieces;
  const auto           planReading = [&](Piece & piece, const Box & box) {
    // The box changes only with the reading, since the piece may yet have to be written.
    return std::function<void()>([&piece, box, read = steps.planReading(piece, box)] {
      piece.box = box;
      read();
    });
  };
  for (std::size_t i = 0; i < boxes.size(); ++i)
  {
    Piece &    piece = pieces[overlaps ? i % 2 : 0];
    Piece &    other = pieces[1 - i % 2];
    const bool isLast = i + 1 == boxes.size();
    if (i == 0 || !overlaps)
    {
      planReading(piece, boxes[i])();
    }
    std::future<void> files; // It waits for them when it is destroyed.
    if (overlaps)
    {
      files = std::async([&, read = isLast ? std::function<void()>([] {}) : planReading(other, boxes[i + 1])] {
        if (i > 0)
        {
          steps.write(other);
        }
        read();
      });
    }
    steps.compute(piece);
    if (overlaps)
    {
      files.get();
    }
    if (isLast || !overlaps)
    {
      steps.write(piece);
    }
  }
}
} // namespace stackseg
