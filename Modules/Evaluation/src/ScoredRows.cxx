// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ScoredRows.h"

#include "stackseg/Error.h"

namespace stackseg
{
namespace
{
constexpr Index PixelsPerFetch = Index{ 1 } << 18;

void
ReadLabelsOf(const ImageShape & shape, const PixelBuffer & pixels, const Vec3 & start, std::int64_t * values)
{
  RequireCovers(shape, shape); // Only its single channel is in question.
  try
  {
    ReadLabelRow(pixels, start, shape.size[0], values);
  }
  catch (const Error & cause)
  {
    throw Error(shape.name, ": ", MessageOf(cause));
  }
}
} // namespace

void
ScoredRow::ReadLabels(std::int64_t * values) const
{
  ReadLabelsOf(resultShape, result, start, values);
}

void
ForEachScoredRow(const ScoredImages &                           images,
                 const Progress &                               progress,
                 const std::function<void(const ScoredRow &)> & visit)
{
  for (Index i = 0; i < images.count; ++i)
  {
    const TruthAndResult pair = images.open(i);
    const ImageShape &   shape = pair.truth->Shape();
    RequireCovers(shape, pair.result->Shape());
    const Progress            part = PartOf(progress, static_cast<double>(i) / images.count, (i + 1.0) / images.count);
    const Box                 whole = Box::OfSize(shape.size);
    std::vector<std::int64_t> truthRow(shape.size[0]);
    Index                     done = 0;
    for (const Box & piece : SplitInStorageOrder(whole, PixelsPerFetch))
    {
      const PixelBuffer truth = pair.truth->Fetch(piece);
      const PixelBuffer result = pair.result->Fetch(piece);
      ForEachRow(piece, [&](Index y, Index z) {
        ReadLabelsOf(shape, truth, { 0, y, z }, truthRow.data());
        visit({ truthRow.data(), result, pair.result->Shape(), { 0, y, z }, shape.size[0] });
      });
      done += piece.Count();
      part(static_cast<double>(done) / whole.Count());
    }
  }
}
} // namespace stackseg
