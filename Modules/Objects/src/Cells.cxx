#include "Watershed.h"

#include "stackseg/Error.h"
#include "stackseg/Probabilities.h"
#include "stackseg/Volumes.h"

#include <future>
#include <list>

namespace stackseg
{
namespace
{
constexpr Index PixelsPerFetch = Index{ 1 } << 18;

/** Smaller sections are written sooner than a thread starts. */
constexpr Index LeastWrittenBehind = Index{ 1 } << 16;

constexpr double LeastSmoothing = 1;
constexpr double MostSmoothing = 32;

/** For the graph of the basins, which is largest on pure noise. */
Index
GraphBytesPerVoxel(double smoothing)
{
  return static_cast<Index>(4 + 20 / (smoothing * smoothing));
}

void
RequireSensible(const CellOptions & options, const ImageShape & shape)
{
  if (!(options.threshold > 0 && options.threshold < 1))
  {
    throw UsageError(Option("threshold"), " is ", options.threshold, ", but must lie between 0 and 1.");
  }
  if (!(options.smoothing >= LeastSmoothing && options.smoothing <= MostSmoothing))
  {
    throw UsageError(Option("smoothing"),
                     " is ",
                     options.smoothing,
                     Text(", but must be from ", LeastSmoothing, " to ", MostSmoothing, "."));
  }
  if (options.minSize < 0)
  {
    throw UsageError(Option("min-size"), " is ", options.minSize, ", but can't be negative.");
  }
  if (options.dimensions != 0 && options.dimensions != 2 && options.dimensions != 3)
  {
    throw UsageError(Option("dimensions"), " is ", options.dimensions, ", but must be 2 or 3.");
  }
  if (options.channel < 0 || options.channel >= shape.channels)
  {
    throw Error(shape.name, " has no channel ", options.channel, "; its channels are 0 to ", shape.channels - 1, ".");
  }
}

/** Reads the sections from `firstZ` into a plane whose box starts at 0, and raises `highest` until it passes a half. */
void
ReadUnit(PixelSource & source, int channel, Index firstZ, const Plane & plane, float & highest)
{
  for (const Box & piece : SplitInStorageOrder(plane.box.With(2, firstZ, firstZ + plane.box.Size(2)), PixelsPerFetch))
  {
    const PixelBuffer pixels = source.Fetch(piece);
    ForEachRow(piece, [&](Index y, Index z) {
      float * const row = plane.At(0, y, z - firstZ);
      ReadProbabilityRow(pixels, { 0, y, z }, piece.Size(0), channel, source.Shape().name, row);
      highest = highest > 0.5F ? highest : std::max(highest, *std::max_element(row, row + piece.Size(0)));
    });
  }
}
} // namespace

bool
SuitsCellsIn3D(const ImageShape & shape)
{
  return ReasonAgainst3D(shape) == nullptr;
}

int
MembraneChannel(const ImageShape &                shape,
                std::optional<std::int64_t>       membrane,
                const std::vector<std::int64_t> & channelValues)
{
  if (shape.channels == 1)
  {
    return 0;
  }
  if (!membrane)
  {
    throw UsageError(shape.name,
                     " has ",
                     shape.channels,
                     " channels. Say with ",
                     Option("foreground"),
                     " which class is the membranes.");
  }
  if (static_cast<int>(channelValues.size()) != shape.channels)
  {
    throw Error(shape.name, " has ", shape.channels, " channels. Give the class of each with ", Option("classes"), ".");
  }
  return ChannelOf(*membrane, channelValues, shape.name);
}

CellLabeller::CellLabeller(const CellOptions & options, const ImageShape & shape)
  : m_Options(options)
  , m_Whole(Box::OfSize(shape.size))
{
  RequireSensible(options, shape);
  const bool isVolume =
    shape.size[2] > 1 && (options.dimensions == 0 ? SuitsCellsIn3D(shape) : options.dimensions == 3);
  m_Options.dimensions = isVolume ? 3 : 2;
  m_Depth = isVolume ? shape.size[2] : 1;
  for (int axis = 1; axis < m_Options.dimensions; ++axis)
  {
    const bool isKnown = shape.voxelSize[axis] > 0 && shape.voxelSize[0] > 0;
    m_Step[axis] = isKnown ? std::clamp(shape.voxelSize[axis] / shape.voxelSize[0], 0.125, 64.0) : 1;
  }

  const Box     unit = m_Whole.With(2, 0, m_Depth);
  const Message wayOut = isVolume ? Message(" or label each section alone with ", Option("dimensions", 2), ".")
                                  : Message(" or convert a part of it.");
  if (unit.Count() > MaxRegionVoxels)
  {
    throw Error(shape.name, " has over ", MaxRegionVoxels, " voxels to label as one. Scale it down,", wayOut);
  }
  const Index bytes = static_cast<Index>(Arena::PlaneBytes(unit)) +
                      unit.Count() * GraphBytesPerVoxel(options.smoothing) +
                      BasinScratchBytes(unit, { m_Options.dimensions, m_Step }, options.smoothing);
  if (bytes > options.memory)
  {
    throw Error(shape.name,
                Text(" needs ", CeilDivide(bytes - options.memory, 1 << 20), "M more memory, since cells are found in"),
                isVolume ? " the whole volume." : " whole sections.",
                " Raise ",
                Option("memory"),
                ",",
                wayOut);
  }
  m_UnitsAtOnce = std::clamp<Index>(options.threads, 1, options.memory / bytes);
  const Index withCopy = bytes + unit.Count() * Index{ sizeof(RegionId) };
  m_WritesBehind =
    m_UnitsAtOnce > 1 && m_UnitsAtOnce * withCopy <= options.memory && unit.Count() >= LeastWrittenBehind;
}

Box
CellLabeller::Enclosing(const Box & box) const
{
  return m_Depth > 1 ? m_Whole : m_Whole.With(2, box.lo[2], box.hi[2]);
}

/** The memory of one unit that is being labelled. */
struct CellLabeller::Slot
{
  Arena      arena;
  Plane      probability;
  RegionMap  cells;
  PixelStore outgoing;
};

void
CellLabeller::Allocate(Slot & slot) const
{
  const Box unit = m_Whole.With(2, 0, m_Depth);
  slot.arena.Reserve(Arena::PlaneBytes(unit) +
                     BasinScratchBytes(unit, { m_Options.dimensions, m_Step }, m_Options.smoothing));
  slot.probability = slot.arena.TakePlane(unit);
  const std::vector<Box> bands = SplitInStorageOrder(unit, PixelsPerFetch);
  ParallelFor(static_cast<Index>(bands.size()), m_Options.threads, [&](Index i, int) {
    Fill(slot.probability, bands[i], 0); // Fresh pages are slow to come by, and reading has only one thread.
  });
}

void
CellLabeller::CountCells(Index unit, RegionId cells, const std::string & name)
{
  const Index total = m_CellsBefore[unit] + cells;
  if (total > std::numeric_limits<RegionId>::max())
  {
    throw Error(name, " has more cells than 32 bits can number. Label it in parts.");
  }
  if (unit + 1 == static_cast<Index>(m_CellsBefore.size()))
  {
    m_CellsBefore.push_back(total);
  }
}

PixelBuffer
CellLabeller::FinalIds(Index unit, Slot & slot, bool asCopy) const
{
  const RegionMap & cells = slot.cells;
  const Box         box = m_Whole.With(2, unit * m_Depth, (unit + 1) * m_Depth);
  const PixelBuffer own{ cells.ids, ScalarTypeOf<RegionId>(), 1, box };
  const PixelBuffer ids = asCopy ? slot.outgoing.Shape(own.type, 1, box) : own;
  std::transform(cells.ids,
                 cells.ids + cells.voxels,
                 static_cast<RegionId *>(ids.data),
                 [before = m_CellsBefore[unit]](RegionId id) { return id + before; });
  return ids;
}

void
CellLabeller::Label(PixelSource &                                    probability,
                    const Box &                                      box,
                    const std::function<void(const PixelBuffer &)> & write,
                    const Progress &                                 progress)
{
  const FeatureGrid grid{ m_Options.dimensions, m_Step };
  const Index       firstWanted = Enclosing(box).lo[2] / m_Depth;
  const Index       first = std::min(firstWanted, static_cast<Index>(m_CellsBefore.size()) - 1);
  const Index       end = Enclosing(box).hi[2] / m_Depth;
  std::vector<Slot> slots(std::min(m_UnitsAtOnce, end - first));
  for (Slot & slot : slots)
  {
    Allocate(slot);
  }
  std::future<void> writing;
  for (Index start = first; start < end; start += m_UnitsAtOnce)
  {
    const Index             count = std::min(m_UnitsAtOnce, end - start);
    std::list<Arena::Scope> scopes;
    for (Index i = 0; i < count; ++i)
    {
      scopes.emplace_back(slots[i].arena);
      ReadUnit(probability, m_Options.channel, (start + i) * m_Depth, slots[i].probability, m_Highest);
    }
    if (const ImageShape & shape = probability.Shape(); (start + count) * m_Depth == m_Whole.hi[2])
    {
      RequireFullScale(double{ m_Highest } * FullScale(shape.type), shape.type, shape.name);
    }
    ParallelFor(count, m_Options.threads, [&](Index i, int) {
      slots[i].cells = FindBasins(slots[i].probability, grid, m_Options.smoothing, m_Options.threads, slots[i].arena);
      JoinBasins(slots[i].probability, m_Options, slots[i].cells);
    });
    if (writing.valid())
    {
      writing.get();
    }
    const bool               behind = m_WritesBehind && start + count < end;
    std::vector<PixelBuffer> pieces;
    for (Index i = start; i < start + count; ++i)
    {
      CountCells(i, slots[i - start].cells.count, probability.Shape().name);
      if (i >= firstWanted)
      {
        pieces.push_back(FinalIds(i, slots[i - start], behind));
      }
    }
    const auto writeAll = [&write, pieces] { std::for_each(pieces.begin(), pieces.end(), std::cref(write)); };
    if (behind)
    {
      writing = std::async(std::launch::async, writeAll);
    }
    else
    {
      writeAll();
    }
    PartOf(progress, 0, 1)(static_cast<double>(start + count - first) / static_cast<double>(end - first));
  }
}
} // namespace stackseg
