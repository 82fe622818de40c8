// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "MarchingCubes.h"

#include <numeric>
#include <utility>

namespace stackseg
{
namespace
{
/** A cube lies between eight voxels. The bits of a corner's number are its x, y and z. An edge's number is four times
 *  its axis, plus its place along the next axis and twice that along the one after. */
int
EdgeBetween(int corner, int other)
{
  const int axis = (corner ^ other) / 2;
  return 4 * axis + (corner >> (axis + 1) % 3 & 1) + 2 * (corner >> (axis + 2) % 3 & 1);
}

bool
ShareASide(int edge, int other)
{
  const auto placeAlong = [](int of, int axis) { return axis == of / 4 ? -1 - of : of >> (axis + 2 - of / 4) % 3 & 1; };
  return placeAlong(edge, 0) == placeAlong(other, 0) || placeAlong(edge, 1) == placeAlong(other, 1) ||
         placeAlong(edge, 2) == placeAlong(other, 2);
}

/** The surface in a cube, for one choice of the corners that are inside. */
struct CubeCase
{
  /** Each edge that it crosses, with the next one along its outline. */
  std::vector<std::array<int, 2>> outline;
  std::vector<std::array<int, 3>> triangles;
};

/** On each of the cube's sides, the outline cuts off every stretch of corners that are inside. */
std::array<int, 12>
OutlineOf(int inside)
{
  std::array<int, 12> next;
  next.fill(-1);
  for (int side = 0; side < 6; ++side)
  {
    const int        axis = side / 2;
    const int        u = 1 << (axis + 2 - side % 2) % 3;
    const int        v = 1 << (axis + 1 + side % 2) % 3;
    const int        base = side % 2 << axis;
    const std::array corners{ base, base + u, base + u + v, base + v }; // Anticlockwise from outside.
    const auto       isInside = [&](int i) { return (inside >> corners[i % 4] & 1) != 0; };
    for (int before = 0; before < 4; ++before)
    {
      if (!isInside(before) && isInside(before + 1))
      {
        int last = before + 1;
        while (isInside(last + 1))
        {
          ++last;
        }
        next[EdgeBetween(corners[before], corners[(before + 1) % 4])] =
          EdgeBetween(corners[last % 4], corners[(last + 1) % 4]);
      }
    }
  }
  return next;
}

CubeCase
CaseOf(int inside)
{
  CubeCase            result;
  std::array<int, 12> next = OutlineOf(inside);
  for (int start = 0; start < 12; ++start)
  {
    std::vector<int> loop;
    for (int edge = start; next[edge] >= 0; edge = std::exchange(next[edge], -1))
    {
      loop.push_back(edge);
      result.outline.push_back({ edge, next[edge] });
    }
    // A fan's spoke must not lie in a side of the cube, where the next cube might have one too.
    while (loop.size() > 3 &&
           std::any_of(loop.begin() + 2, loop.end() - 1, [&](int edge) { return ShareASide(loop[0], edge); }))
    {
      std::rotate(loop.begin(), loop.begin() + 1, loop.end());
    }
    for (std::size_t i = 2; i < loop.size(); ++i)
    {
      result.triangles.push_back({ loop[0], loop[i - 1], loop[i] });
    }
  }
  return result;
}

const std::vector<CubeCase> &
Cases()
{
  static const std::vector<CubeCase> cases = [] {
    std::vector<CubeCase> all(256);
    for (int inside = 0; inside < 256; ++inside)
    {
      all[inside] = CaseOf(inside);
    }
    return all;
  }();
  return cases;
}

/** The fourth number lets a point be one vector. */
struct alignas(16) Point
{
  std::array<float, 4> at;
};

/** Builds a surface cube by cube, in storage order. A cube is named by its last corner, counted from the bounds. */
class Surface
{
public:
  Surface(const Vec3 & size, Index faces)
    : m_Width(size[0] + 2)
    , m_Area(m_Width * (size[1] + 2))
    , m_Vertices(2 * 3 * m_Area)
    , m_Neighbours(faces)
  {
    m_Points.reserve(faces);
    m_Mesh.triangles.reserve(2 * faces);
  }

  /** The cubes between four rows, in the order of the corners' bits. */
  void
  AddRow(std::array<RunRow, 4> rows, Index y, Index z)
  {
    // Where each of a cube's edges keeps its vertex: with the voxel at the edge's far end, for two sections.
    std::array<std::uint32_t *, 12> vertices;
    for (int edge = 0; edge < 12; ++edge)
    {
      Vec3 end{ 1, 1, 1 };
      end[(edge / 4 + 1) % 3] = edge & 1;
      end[(edge / 4 + 2) % 3] = edge >> 1 & 1;
      vertices[edge] = &m_Vertices[3 * ((z + end[2]) % 2 * m_Area + (y + end[1]) * m_Width + end[0]) + edge / 4];
    }
    constexpr Index Never = std::numeric_limits<Index>::max();
    int             column = 0; // The bits of the four voxels at x - 1, as the first corners of cube x.
    for (Index x = 0;;)
    {
      const auto changeOf = [&](int i) -> Index {
        return rows[i].first == rows[i].last ? Never : column >> 2 * i & 1 ? rows[i].first->end : rows[i].first->begin;
      };
      const std::array changes{ changeOf(0), changeOf(1), changeOf(2), changeOf(3) };
      const Index      change = *std::min_element(changes.begin(), changes.end());
      if (change == Never)
      {
        return;
      }
      for (; column != 0 && column != 0x55 && x < change; ++x)
      {
        AddCube(3 * column, vertices, { x, y, z });
      }
      const int before = column;
      for (int i = 0; i < 4; ++i)
      {
        if (changes[i] == change)
        {
          rows[i].first += column >> 2 * i & 1;
          column ^= 1 << 2 * i;
        }
      }
      AddCube(before + 2 * column, vertices, { change, y, z });
      x = change + 1;
    }
  }

  /** Taubin's steps towards and away from the neighbours' mean take out the voxels' stairs, and don't shrink. */
  void
  Smooth()
  {
    constexpr int         Rounds = 8;
    constexpr float       Farthest = 0.4F;     // So that the thinnest parts keep a thickness.
    constexpr std::size_t LeastVertices = 100; // The stairs of a smaller object are its shape.
    if (m_Points.size() < LeastVertices)
    {
      return;
    }
    const std::vector<Point> start = m_Points;
    std::vector<Point>       moved(m_Points.size());
    for (int step = 0; step < 2 * Rounds; ++step)
    {
      const float share = step % 2 == 0 ? 0.63F : -0.65F;
      for (std::size_t i = 0; i < moved.size(); ++i)
      {
        const auto & [a, b, c, d] = m_Neighbours[i];
        Point point = m_Points[i];
        for (int k = 0; k < 4; ++k)
        {
          const float sum = (m_Points[a].at[k] + m_Points[b].at[k]) + (m_Points[c].at[k] + m_Points[d].at[k]);
          point.at[k] += share * (0.25F * sum - point.at[k]);
        }
        moved[i] = point;
      }
      m_Points.swap(moved);
    }
    for (std::size_t i = 0; i < start.size(); ++i)
    {
      for (int k = 0; k < 4; ++k)
      {
        m_Points[i].at[k] = std::min(std::max(m_Points[i].at[k], start[i].at[k] - Farthest), start[i].at[k] + Farthest);
      }
    }
  }

  Mesh
  Place(const Vec3 & corner, const Geometry & geometry)
  {
    const Triple          origin = geometry.PositionOf(corner);
    std::array<Triple, 3> steps = geometry.direction;
    double                handedness = 0;
    for (int axis = 0; axis < 3; ++axis)
    {
      const auto & [u, v, w] = geometry.direction;
      handedness += u[axis] * (v[(axis + 1) % 3] * w[(axis + 2) % 3] - v[(axis + 2) % 3] * w[(axis + 1) % 3]);
      std::transform(steps[axis].begin(), steps[axis].end(), steps[axis].begin(), [&](double part) {
        return part * geometry.spacing[axis];
      });
    }
    m_Mesh.vertices.resize(m_Points.size());
    for (std::size_t i = 0; i < m_Points.size(); ++i)
    {
      const auto & at = m_Points[i].at;
      for (int k = 0; k < 3; ++k)
      {
        m_Mesh.vertices[i][k] =
          static_cast<float>(origin[k] + at[0] * steps[0][k] + at[1] * steps[1][k] + at[2] * steps[2][k]);
      }
    }
    for (std::size_t i = 0; handedness < 0 && i < m_Mesh.triangles.size(); ++i)
    {
      std::swap(m_Mesh.triangles[i][1], m_Mesh.triangles[i][2]);
    }
    return std::move(m_Mesh);
  }

private:
  void
  AddCube(int inside, const std::array<std::uint32_t *, 12> & vertices, const Vec3 & cube)
  {
    const auto vertexOf = [&](int edge) -> std::uint32_t & { return vertices[edge][3 * cube[0]]; };
    const int  last = inside >> 7;
    for (int axis = 0; axis < 3; ++axis) // The edges at the last corner are new. Earlier cubes have had the others.
    {
      if ((inside >> (7 - (1 << axis)) & 1) != last)
      {
        Point point{ { static_cast<float>(cube[0]), static_cast<float>(cube[1]), static_cast<float>(cube[2]), 0 } };
        point.at[axis] -= last ? 0.495F : 0.505F; // A little inside, so that touching objects share no vertex.
        vertexOf(4 * axis + 3) = static_cast<std::uint32_t>(m_Points.size());
        m_Points.push_back(point);
      }
    }
    const CubeCase & cubeCase = m_Cases[inside];
    for (const auto & [edge, next] : cubeCase.outline)
    {
      m_Neighbours[vertexOf(edge)][edge % 4] = vertexOf(next);
    }
    for (const auto & [a, b, c] : cubeCase.triangles)
    {
      m_Mesh.triangles.push_back({ vertexOf(a), vertexOf(b), vertexOf(c) });
    }
  }

  const std::vector<CubeCase> &             m_Cases = Cases();
  Index                                     m_Width;
  Index                                     m_Area;
  std::vector<std::uint32_t>                m_Vertices;
  std::vector<Point>                        m_Points;
  std::vector<std::array<std::uint32_t, 4>> m_Neighbours; // One in each of the four cubes around a vertex.
  Mesh                                      m_Mesh;
};
} // namespace

Mesh
MarchCubes(const std::vector<PlacedRun> & runs, const Box & bounds, Index faces, const Geometry & geometry)
{
  const Vec3                 size = bounds.Size();
  std::vector<std::uint32_t> starts(size[1] * size[2] + 1);
  for (const PlacedRun & run : runs)
  {
    ++starts[run.id + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const auto rowAt = [&](Index y, Index z) -> RunRow {
    if (y < 0 || y >= size[1] || z < 0 || z >= size[2])
    {
      return {};
    }
    return { runs.data() + starts[z * size[1] + y], runs.data() + starts[z * size[1] + y + 1] };
  };
  Surface surface(size, faces);
  ForEachRow(Box::OfSize({ 1, size[1] + 1, size[2] + 1 }), [&](Index y, Index z) {
    const std::array rows{ rowAt(y - 1, z - 1), rowAt(y, z - 1), rowAt(y - 1, z), rowAt(y, z) };
    if (std::any_of(rows.begin(), rows.end(), [](RunRow row) { return row.first != row.last; }))
    {
      surface.AddRow(rows, y, z);
    }
  });
  surface.Smooth();
  return surface.Place(bounds.lo, geometry);
}
} // namespace stackseg
