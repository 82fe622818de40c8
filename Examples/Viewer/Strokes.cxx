// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Strokes.h"

#include <cmath>
#include <queue>

namespace stackseg::view
{
void
SetTile(Tiles & tiles, const Vec3 & key, const Tile & tile)
{
  if (tile == Tile{})
  {
    tiles.erase(key);
  }
  else
  {
    tiles[key] = std::make_shared<Tile>(tile);
  }
}

TileSource::TileSource(Tiles tiles, const ImageShape & image)
  : m_Tiles(std::move(tiles))
  , m_Shape{ image.size, 1, ScalarType::UInt8, image.voxelSize, "the painting" }
{}

PixelBuffer
TileSource::Fetch(const Box & box)
{
  const PixelBuffer pixels = m_Store.Shape(ScalarType::UInt8, 1, box);
  std::fill_n(static_cast<std::uint8_t *>(pixels.data), box.Count(), 0);
  ForEachPainted(m_Tiles, box, [&](const Vec3 & voxel, std::uint8_t value) {
    *static_cast<std::uint8_t *>(pixels.At(voxel[0], voxel[1], voxel[2])) = value;
  });
  return pixels;
}

Strokes::Strokes(const Vec3 & imageSize, Tiles tiles)
  : m_Size(imageSize)
  , m_Tiles(std::move(tiles))
{}

void
Strokes::BeginStroke()
{
  m_History.emplace_back();
}

void
Strokes::Paint(const Vec3 & from, const Vec3 & to, double radius, std::uint8_t value)
{
  const auto dx = static_cast<double>(to[0] - from[0]);
  const auto dy = static_cast<double>(to[1] - from[1]);
  const auto isWithin = [&](double distance, Index x, Index y) {
    const double along =
      std::clamp(((x - from[0]) * dx + (y - from[1]) * dy) / std::max(dx * dx + dy * dy, 1.0), 0.0, 1.0);
    return std::hypot(x - from[0] - along * dx, y - from[1] - along * dy) <= distance;
  };
  const auto reach = static_cast<Index>(radius);
  const Box  line{ { std::min(from[0], to[0]), std::min(from[1], to[1]), from[2] },
                   { std::max(from[0], to[0]) + 1, std::max(from[1], to[1]) + 1, from[2] + 1 } };
  const Box  area = Intersect(Grow(line, { reach, reach, 0 }), Box::OfSize(m_Size));
  for (Index top = area.lo[1] / TileSide * TileSide; top < area.hi[1]; top += TileSide)
  {
    for (Index left = area.lo[0] / TileSide * TileSide; left < area.hi[0]; left += TileSide)
    {
      if (!isWithin(radius + TileSide, left + TileSide / 2, top + TileSide / 2))
      {
        continue;
      }
      const Vec3 key{ from[2], top, left };
      const auto found = m_Tiles.find(key);
      const auto before = found == m_Tiles.end() ? nullptr : found->second;
      Tile       tile = before ? *before : Tile{};
      const Box  part = Intersect(BoxOfTile(key), area);
      bool       changed = false;
      ForEachRow(part, [&](Index y, Index) {
        for (Index x = part.lo[0]; x < part.hi[0]; ++x)
        {
          if (std::uint8_t & label = tile[(y - top) * TileSide + x - left]; label != value && isWithin(radius, x, y))
          {
            label = value;
            changed = true;
          }
        }
      });
      if (changed)
      {
        m_History.back().emplace(key, before);
        SetTile(m_Tiles, key, tile);
      }
    }
  }
}

bool
Strokes::Fill(const Vec3 & voxel, std::uint8_t value)
{
  Box painted;
  ForEachPainted(m_Tiles, Box::OfSize(m_Size).Section(voxel[2]), [&](const Vec3 & at, std::uint8_t) {
    painted = Enclose(painted, { at, { at[0] + 1, at[1] + 1, at[2] + 1 } });
  });
  std::map<Vec3, Tile> changed;
  Box                  filled;
  std::queue<Vec3>     front({ voxel });
  for (; !front.empty(); front.pop())
  {
    const auto [x, y, z] = front.front();
    const Box pixel{ { x, y, z }, { x + 1, y + 1, z + 1 } };
    if (!Box::OfSize(m_Size).Contains(pixel))
    {
      continue;
    }
    const auto [tile, isNew] = changed.try_emplace({ z, y / TileSide * TileSide, x / TileSide * TileSide });
    if (const auto before = isNew ? m_Tiles.find(tile->first) : m_Tiles.end(); before != m_Tiles.end())
    {
      tile->second = *before->second;
    }
    if (std::uint8_t & label = tile->second[y % TileSide * TileSide + x % TileSide]; label == 0)
    {
      label = value;
      filled = Enclose(filled, pixel);
      if (!painted.Contains(pixel) || filled.Size(0) == m_Size[0] || filled.Size(1) == m_Size[1])
      {
        return false;
      }
      for (const Vec3 & next : { Vec3{ x - 1, y, z }, { x + 1, y, z }, { x, y - 1, z }, { x, y + 1, z } })
      {
        front.push(next);
      }
    }
  }
  if (filled.Empty())
  {
    return false;
  }
  BeginStroke();
  for (const auto & [key, tile] : changed)
  {
    m_History.back().emplace(key, m_Tiles.count(key) == 0 ? nullptr : m_Tiles.at(key));
    SetTile(m_Tiles, key, tile);
  }
  return true;
}

bool
Strokes::Undo()
{
  while (m_History.size() > 1 && m_History.back().empty())
  {
    m_History.pop_back();
  }
  const bool any = !m_History.back().empty();
  for (const auto & [key, before] : m_History.back())
  {
    m_Tiles.erase(key);
    if (before)
    {
      m_Tiles[key] = before;
    }
  }
  m_History.back().clear();
  return any;
}
} // namespace stackseg::view
