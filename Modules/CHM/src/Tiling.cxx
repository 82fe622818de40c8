#include "Tiling.h"

#include "NormalisedImage.h"

#include "stackseg/Error.h"
#include "stackseg/Memory.h"

namespace stackseg
{
namespace
{
constexpr Index CoarsestCell = Index{ 1 } << (MaxLevels - 1);

/** Larger tiles save under 5 % of the work, however much memory there is. */
constexpr Index LargestFlatTile = Index{ 4096 } * 4096;
constexpr Index LargestDeepTile = Index{ 512 } * 512 * 512;

/** A section up to this size is done by one thread. */
constexpr Index SmallSection = Index{ 2048 } * 2048;

/** Enough for threads to finish a piece of small sections at nearly the same time. */
constexpr Index PixelsPerThread = Index{ 1 } << 22;

Index
Count(const Vec3 & size)
{
  return Box::OfSize(size).Count();
}
} // namespace

Vec3
Halo(const Cascade & cascade)
{
  constexpr Index        Far = Index{ 1 } << 30;
  const ClassifierInputs classifierInputs(cascade);
  const Vec3             size{ 2 * Far, 2 * Far, 2 * Far };
  Vec3                   halo{};
  for (Index at = Far; at < Far + CoarsestCell; ++at) // Each place within the pyramid's cells.
  {
    const Box voxel{ { at, at, at }, { at + 1, at + 1, at + 1 } };
    const Box input =
      NormalisedImage::InputBox(cascade.normalisation, size, CascadePlan(classifierInputs, size, voxel).Inside({}));
    for (int axis = 0; axis < 3; ++axis)
    {
      halo[axis] = std::max({ halo[axis], at - input.lo[axis], input.hi[axis] - at - 1 });
    }
  }
  return halo;
}

Tiling::Tiling(const ClassifierInputs & classifierInputs, const ImageShape & shape)
  : m_Inputs(classifierInputs)
  , m_ImageSize(shape.size)
  , m_Halo(Halo(classifierInputs.cascade))
  , m_Scratch(classifierInputs.ScratchBytes())
{}

Index
Tiling::MapBytes(const Vec3 & tile) const
{
  // A tile in the middle has the most halo. The slack covers its place within the cells of the pyramid.
  Box box;
  for (int axis = 0; axis < 3; ++axis)
  {
    const Index slack = axis < m_Inputs.pyramid.dimensions ? 16 : 0;
    const Index length = std::min(tile[axis] + slack, m_ImageSize[axis]);
    box.lo[axis] = (m_ImageSize[axis] - length) / 2;
    box.hi[axis] = box.lo[axis] + length;
  }
  return CascadePlan(m_Inputs, m_ImageSize, box).Bytes();
}

Vec3
Tiling::SmallestTile(const Vec3 & size) const
{
  // Below this, nearly all the time would go to the halo.
  Vec3 tile{};
  for (int axis = 0; axis < 3; ++axis)
  {
    tile[axis] = std::min(size[axis], std::max<Index>(m_Halo[axis] / 2, axis < 2 ? 32 : 1));
  }
  return tile;
}

Tiling::Tiles
Tiling::ChooseTiles(const Vec3 & size, const Resources & resources) const
{
  const bool  flat = m_Halo[2] == 0;
  const Vec3  smallest = SmallestTile(size);
  const Index least = MapBytes(smallest);
  if (resources.memory < least + m_Scratch)
  {
    throw TooLittleMemory(least + m_Scratch);
  }
  const Index affordable = std::min(resources.memory - least, resources.memory / 2) / m_Scratch;
  Tiles       tiles{ { size[0], size[1], flat ? 1 : size[2] },
                     static_cast<int>(std::clamp<Index>(affordable, 1, std::max(resources.threads, 1))),
                     false,
                     0 };
  const Index budget = resources.memory - tiles.threads * m_Scratch;
  const Index largest = flat ? LargestFlatTile : LargestDeepTile;
  for (tiles.bytes = MapBytes(tiles.size);
       tiles.size != smallest && (tiles.bytes > budget || Count(tiles.size) > largest);)
  {
    // Cut once more along the axis where that adds the least halo.
    const auto room = [&](int axis) {
      return tiles.size[axis] > smallest[axis] ? tiles.size[axis] / (m_Halo[axis] + 1.0) : 0;
    };
    const int axis = std::max({ 2, 1, 0 }, [&](int a, int b) { return room(a) < room(b); });
    tiles.size[axis] = std::max(CeilDivide(size[axis], CeilDivide(size[axis], tiles.size[axis] - 1)), smallest[axis]);
    tiles.bytes = MapBytes(tiles.size);
  }
  tiles.onePerThread = flat && Count(tiles.size) <= SmallSection && tiles.threads * tiles.bytes <= budget;
  return tiles;
}

Index
Tiling::PieceBytes(const Vec3 & piece, const PixelBytes & bytes) const
{
  Vec3 input{};
  for (int axis = 0; axis < 3; ++axis)
  {
    input[axis] = std::min(piece[axis] + 2 * m_Halo[axis], m_ImageSize[axis]);
  }
  return Count(input) * bytes.input + Count(piece) * bytes.output;
}

Vec3
Tiling::SmallestPiece(const Vec3 & region) const
{
  return { region[0], SmallestTile(region)[1], 1 };
}

Vec3
Tiling::ChoosePiece(const Vec3 & region, const PixelBytes & bytes, const Resources & resources) const
{
  const Index section = region[0] * region[1];
  const bool  flat = m_Halo[2] == 0;
  const Index sections = flat ? resources.threads * std::max<Index>(PixelsPerThread / section, 1) : 16 * m_Halo[2];
  Vec3        piece{ region[0], region[1], flat && section > SmallSection ? 1 : std::min(sections, region[2]) };
  if (flat && section > LargestFlatTile)
  {
    piece[1] = CeilDivide(region[1], CeilDivide(region[1], std::max<Index>(4096, LargestFlatTile / region[0])));
  }

  // Pixels cost far less than maps, so a third of the memory makes pieces about as thick as the tiles can be. A piece
  // that is deep may take more, as the halo in z is otherwise computed anew for every few sections.
  const Vec3  smallest = SmallestPiece(region);
  const Index spare = resources.memory - MapBytes(SmallestTile(region)) - m_Scratch;
  const Index share = std::min(spare, resources.memory / (flat ? 3 : 2));
  const auto  shrink = [&](int axis, Index limit) {
    while (piece[axis] > smallest[axis] && PieceBytes(piece, bytes) > limit)
    {
      piece[axis] = std::max(piece[axis] * 7 / 8, smallest[axis]);
    }
  };
  shrink(2, share);
  shrink(1, flat ? share : spare);
  return piece;
}

Index
Tiling::LeastMemory(const Vec3 & region, const PixelBytes & bytes) const
{
  return PieceBytes(SmallestPiece(region), bytes) + MapBytes(SmallestTile(region)) + m_Scratch;
}
} // namespace stackseg
