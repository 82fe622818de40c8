#include "itkCellsFromMembranesImageFilter.h"

#include "TestPlanes.h"

#include "itkExtractImageFilter.h"
#include "itkStreamingImageFilter.h"

#include <set>

namespace stackseg::testing
{
namespace
{
using Volume = itk::Image<float, 3>;
using Labels = itk::Image<std::uint32_t, 3>;
using Filter = itk::CellsFromMembranesImageFilter<Volume>;

Volume::Pointer
Drawn(const Vec3 & size, const std::function<double(Index, Index, Index)> & value)
{
  Volume::RegionType region;
  for (int axis = 0; axis < 3; ++axis)
  {
    region.SetIndex(axis, 3 - 4 * axis);
    region.SetSize(axis, size[axis]);
  }
  const auto volume = Volume::New();
  volume->SetRegions(region);
  volume->Allocate();
  float * voxel = volume->GetBufferPointer();
  ForEachVoxel(Box::OfSize(size), [&](Index x, Index y, Index z) { *voxel++ = static_cast<float>(value(x, y, z)); });
  return volume;
}

Volume::Pointer
Noise(const Vec3 & size)
{
  Random random(5);
  return Drawn(size, [&](Index, Index, Index) { return std::sqrt(random.Uniform()); });
}

template <typename TFilter>
std::vector<std::uint32_t>
Ids(const TFilter & filter)
{
  filter->Update();
  const auto & pixels = *filter->GetOutput()->GetPixelContainer();
  return { filter->GetOutput()->GetBufferPointer(), filter->GetOutput()->GetBufferPointer() + pixels.Size() };
}

Filter::Pointer
FilterOf(const Volume * probability, int dimensions = 0)
{
  const auto filter = Filter::New();
  filter->SetInput(probability);
  filter->SetDimensions(dimensions);
  return filter;
}

std::size_t
CountOf(const std::vector<std::uint32_t> & ids)
{
  return std::set(ids.begin(), ids.end()).size();
}

TEST(CellsFromMembranes, ASmallGapIsClosedAndALargeOneIsNot)
{
  for (const auto & [gap, cells] : { std::pair{ 0, 2U }, { 3, 2U }, { 8, 2U }, { 50, 1U } })
  {
    const auto wall = [gap = gap](Index x, Index y, Index) { return x >= 39 && x < 42 && (y < 5 || y >= 5 + gap); };
    const std::vector<std::uint32_t> ids = Ids(FilterOf(Drawn({ 80, 60, 1 }, wall)));
    EXPECT_EQ(CountOf(ids), cells) << "gap " << gap;
    ForEachVoxel(Box::OfSize({ 36, 60, 1 }), [&, cells = cells](Index x, Index y, Index) {
      ASSERT_EQ(ids[y * 80 + x], 1U);
      ASSERT_EQ(ids[y * 80 + 79 - x], cells);
    });
  }
}

TEST(CellsFromMembranes, FlatSectionsOfAnySizeAreOneCellEach)
{
  for (const Vec3 & size : { Vec3{ 1, 1, 1 }, Vec3{ 1, 9, 2 }, Vec3{ 33, 1, 1 }, Vec3{ 47, 31, 3 } })
  {
    for (const double level : { 0.0, 0.3, 1.0 })
    {
      const auto flat = Drawn(size, [level](Index, Index, Index) { return level; });
      EXPECT_EQ(CountOf(Ids(FilterOf(flat))), static_cast<std::size_t>(size[2]));
      EXPECT_EQ(CountOf(Ids(FilterOf(flat, 3))), 1U);
    }
  }
}

TEST(CellsFromMembranes, AThickMembraneHoldsNoCells)
{
  Random     random(1);
  const auto band = [&](Index x, Index, Index) { return x >= 20 && x < 70 ? random.Uniform(0.6, 1) : 0; };
  EXPECT_EQ(CountOf(Ids(FilterOf(Drawn({ 90, 60, 1 }, band)))), 2U);
}

TEST(CellsFromMembranes, NearIsotropicSpacingJoinsSections)
{
  const auto octants =
    Drawn({ 24, 24, 24 }, [](Index x, Index y, Index z) { return x / 2 == 6 || y / 2 == 6 || z / 2 == 6; });
  const auto filter = FilterOf(octants);
  EXPECT_EQ(CountOf(Ids(filter)), 22 * 4 + 2U);
  octants->SetSpacing(8e-6);
  EXPECT_EQ(CountOf(Ids(filter)), 8U);
  const double serial[] = { 8e-6, 8e-6, 50e-6 };
  octants->SetSpacing(serial);
  EXPECT_EQ(CountOf(Ids(filter)), 22 * 4 + 2U);
}

TEST(CellsFromMembranes, IdsRunFromOneAndNoCellIsTooSmall)
{
  const auto filter = FilterOf(Noise({ 61, 53, 4 }));
  filter->SetMinimumSize(40);
  std::vector<Index> sizes{ 0 };
  for (const std::uint32_t id : Ids(filter))
  {
    ASSERT_TRUE(id >= 1 && id <= sizes.size());
    sizes.resize(std::max<std::size_t>(sizes.size(), id + 1));
    ++sizes[id];
  }
  EXPECT_GT(sizes.size(), 20U);
  EXPECT_GE(*std::min_element(sizes.begin() + 1, sizes.end()), 40);
}

TEST(CellsFromMembranes, StreamedOutputEqualsWholeOutput)
{
  const auto noise = Noise({ 61, 53, 7 });
  for (const int dimensions : { 2, 3 })
  {
    const auto whole = FilterOf(noise, dimensions);
    whole->SetNumberOfWorkUnits(1);
    const auto pieces = FilterOf(noise, dimensions);
    const auto streamer = itk::StreamingImageFilter<Labels, Labels>::New();
    streamer->SetInput(pieces->GetOutput());
    streamer->SetNumberOfStreamDivisions(3);
    EXPECT_EQ(Ids(streamer), Ids(whole));
  }
}

TEST(CellsFromMembranes, ALateSectionAloneHasTheIdsThatItHasInItsStack)
{
  const auto                       noise = Noise({ 40, 30, 5 });
  const std::vector<std::uint32_t> whole = Ids(FilterOf(noise));
  const auto                       upstream = itk::ExtractImageFilter<Volume, Volume>::New();
  upstream->SetInput(noise);
  upstream->SetExtractionRegion(noise->GetLargestPossibleRegion());
  upstream->SetDirectionCollapseToIdentity();
  const auto filter = FilterOf(upstream->GetOutput());
  filter->UpdateOutputInformation();
  filter->GetOutput()->SetRequestedRegion(ToRegion(*noise, { { 5, 5, 3 }, { 6, 6, 4 } }));
  EXPECT_EQ(Ids(filter), std::vector(whole.begin() + 3 * 1200, whole.begin() + 4 * 1200));
  EXPECT_EQ(upstream->GetOutput()->GetBufferedRegion().GetSize(2), 1U);
}

TEST(CellsFromMembranes, TooNarrowAnOutputTypeIsRefused)
{
  const auto filter = itk::CellsFromMembranesImageFilter<Volume, itk::Image<std::uint8_t, 3>>::New();
  filter->SetInput(Drawn({ 2, 2, 256 }, [](Index, Index, Index) { return 0; }));
  EXPECT_THROW(filter->Update(), Error);
}
} // namespace
} // namespace stackseg::testing
