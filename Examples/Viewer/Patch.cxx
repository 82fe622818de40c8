// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Patch.h"

#include "stackseg/Labels.h"

#include <limits>
#include <numeric>

namespace stackseg::view
{
namespace
{
/** Averaging this many rows calms noise and keeps thin membranes whole; reading more gains little. */
constexpr Index MostRowsPerCell = 4;
constexpr Index PixelsPerRead = Index{ 1 } << 20;

float
FullScale(ScalarType type)
{
  return VisitType(type, [](auto zero) {
    return std::is_integral_v<decltype(zero)> ? static_cast<float>(std::numeric_limits<decltype(zero)>::max()) : 1.0F;
  });
}
} // namespace

Index
Lattice::Offset(int axis, Index voxel) const
{
  const Index stride = (axis > 0 ? Cells(0) : 1) * (axis > 1 ? Cells(1) : 1);
  const bool  inside = voxel >= box.lo[axis] && voxel < box.hi[axis];
  return inside ? (voxel - box.lo[axis]) / step[axis] * stride : -1 - Count(); // No other offsets can make up for that.
}

Index
Lattice::CellOf(const Vec3 & voxel) const
{
  return Offset(0, voxel[0]) + Offset(1, voxel[1]) + Offset(2, voxel[2]);
}

PatchBuilder::PatchBuilder(const Lattice & lattice, int channels, Quantity quantity)
  : m_Quantity(quantity)
  , m_RowsPerCell(quantity == Quantity::Label ? 1 : std::min(lattice.step[1], MostRowsPerCell))
{
  m_Patch.lattice = lattice;
  if (quantity == Quantity::Label)
  {
    m_Patch.labels.resize(lattice.Count());
    m_Labels.resize(lattice.box.Size(0));
    return;
  }
  m_Patch.channels.resize(channels);
  for (std::vector<float> & channel : m_Patch.channels)
  {
    channel.resize(lattice.Count());
  }
  m_Values.resize(lattice.box.Size(0));
}

std::vector<Box>
PatchBuilder::Pieces() const
{
  const auto & [box, step] = m_Patch.lattice;
  const bool       everyRow = m_RowsPerCell == step[1];
  const Index      rows = everyRow ? CeilDivide(PixelsPerRead, std::max<Index>(box.Size(0), 1)) : m_RowsPerCell;
  std::vector<Box> pieces;
  for (Index z = box.lo[2]; z < box.hi[2]; z += step[2])
  {
    for (Index y = box.lo[1]; y < box.hi[1]; y += everyRow ? rows : step[1])
    {
      pieces.push_back(box.Section(z).With(1, y, std::min(y + rows, box.hi[1])));
    }
  }
  return pieces;
}

void
PatchBuilder::Add(const PixelBuffer & pixels, const Box & piece)
{
  const Lattice & lattice = m_Patch.lattice;
  const float     scale = m_Quantity == Quantity::Fraction ? FullScale(pixels.type) : 1;
  ForEachRow(piece, [&](Index y, Index z) {
    const Index rowInCell = (y - lattice.box.lo[1]) % lattice.step[1];
    if (rowInCell >= m_RowsPerCell || (z - lattice.box.lo[2]) % lattice.step[2] != 0)
    {
      return;
    }
    const Vec3 start{ lattice.box.lo[0], y, z };
    if (m_Quantity == Quantity::Label)
    {
      AddLabels(pixels, start);
    }
    else
    {
      AddValues(pixels, start, 1 / (scale * std::min(m_RowsPerCell, lattice.box.hi[1] - (y - rowInCell))));
    }
  });
}

void
PatchBuilder::AddLabels(const PixelBuffer & pixels, const Vec3 & start)
{
  const Lattice & lattice = m_Patch.lattice;
  ReadLabelRow(pixels, start, lattice.box.Size(0), m_Labels.data());
  std::int64_t * cells = &m_Patch.labels[lattice.CellOf(start)];
  for (Index i = 0, count = lattice.Cells(0); i < count; ++i)
  {
    cells[i] = m_Labels[i * lattice.step[0]];
    if ((i == 0 || cells[i] != cells[i - 1]) && cells[i] != NoLabel && m_Patch.labelsSeen.size() <= MaxClasses)
    {
      m_Patch.labelsSeen.insert(cells[i]);
    }
  }
}

void
PatchBuilder::AddValues(const PixelBuffer & pixels, const Vec3 & start, float weight)
{
  const Index width = m_Patch.lattice.box.Size(0);
  const Index step = m_Patch.lattice.step[0];
  for (int channel = 0; channel < pixels.channels; ++channel)
  {
    ReadRow(pixels, start, width, channel, m_Values.data());
    float * cell = &m_Patch.channels[channel][m_Patch.lattice.CellOf(start)];
    if (step == 1)
    {
      std::transform(m_Values.begin(), m_Values.end(), cell, cell, [weight](float value, float sum) {
        return sum + weight * value;
      });
      continue;
    }
    for (Index x = 0; x < width; x += step)
    {
      const Index count = std::min(step, width - x);
      *cell++ += std::accumulate(&m_Values[x], &m_Values[x] + count, 0.0F) * weight / count;
    }
  }
}

Patch
PatchBuilder::Finish()
{
  return std::move(m_Patch);
}

Patch
ReadPatch(ImageReader & reader, const Lattice & lattice, Quantity quantity, const Progress & progress)
{
  const ImageShape &     shape = reader.Shape();
  PatchBuilder           builder(lattice, shape.channels, quantity);
  const std::vector<Box> pieces = builder.Pieces();
  PixelStore             store;
  for (std::size_t i = 0; i < pieces.size(); ++i)
  {
    progress(static_cast<double>(i) / pieces.size());
    const PixelBuffer pixels = store.Shape(shape.type, shape.channels, pieces[i]);
    reader.Read(pixels);
    builder.Add(pixels, pieces[i]);
  }
  return builder.Finish();
}
} // namespace stackseg::view
