// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkCellsFromMembranesImageFilter.h"

#include "TestVolumes.h"

#include "itkExtractImageFilter.h"
#include "itkStreamingImageFilter.h"

namespace stackseg::testing
{
namespace
{
using Filter = itk::CellsFromMembranesImageFilter<Volume>;

Volume::Pointer
Noise(const Vec3 & size)
{
  Random random(5);
  return Drawn(size, [&](Index, Index, Index) { return std::sqrt(random.Uniform()); });
}

Filter::Pointer
FilterOf(const Volume * probability, int dimensions = 0)
{
  const auto filter = Filter::New();
  filter->SetInput(probability);
  filter->SetDimensions(dimensions);
  return filter;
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

TEST(CellsFromMembranes, ALateVoxelAloneHasTheIdThatItHasInItsStack)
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
  EXPECT_EQ(Ids(filter), std::vector{ whole[3 * 1200 + 5 * 40 + 5] });
}

/** Boxes with a side of 30 and soft walls, as a model would give them. */
double
Walls(Index x, Index y, Index z)
{
  const auto nearness = [](Index at) { return std::exp(-std::pow(static_cast<double>(at % 30) - 14.5, 2) / 8); };
  return 0.002 + 0.99 * std::max({ nearness(x), nearness(y), nearness(z) });
}

TEST(CellsFromMembranes, CellsReachAcrossBlocks)
{
  const std::vector<std::uint32_t> ids = Ids(FilterOf(Drawn({ 200, 190, 90 }, Walls), 3));
  EXPECT_EQ(CountOf(ids), 8 * 7 * 4U);
  EXPECT_EQ(ids[(20 * 190 + 80) * 200 + 80], ids[(40 * 190 + 100) * 200 + 102]);
}

TEST(CellsFromMembranes, PaddingAndMaskedPixelsAreBarriers)
{
  const auto isTissue = [](Index x, Index y) { return std::abs(x - 80) + std::abs(y - 80) < 75; };
  const auto padded =
    Drawn({ 160, 160, 1 }, [&](Index x, Index y, Index) { return isTissue(x, y) ? Walls(x, y, 0) : 0; });
  const auto masked = FilterOf(Drawn({ 160, 160, 1 }, Walls));
  const auto mask = Filter::MaskImageType::New();
  mask->SetRegions(padded->GetLargestPossibleRegion());
  mask->Allocate();
  std::transform(padded->GetBufferPointer(),
                 padded->GetBufferPointer() + 160 * 160,
                 mask->GetBufferPointer(),
                 [](float value) { return value > 0; });
  masked->SetMaskImage(mask);
  const std::vector<std::uint32_t> ids = Ids(FilterOf(padded));
  EXPECT_EQ(ids, Ids(masked));
  ForEachVoxel(Box::OfSize({ 160, 160, 1 }),
               [&](Index x, Index y, Index) { ASSERT_EQ(ids[y * 160 + x] != 0, isTissue(x, y)); });
  EXPECT_NE(ids[30 * 160 + 60], ids[30 * 160 + 90]);
}

TEST(CellsFromMembranes, ZerosThatAProbabilityFadesToAreNoBarriers)
{
  const auto faded =
    Drawn({ 90, 90, 1 }, [](Index x, Index y, Index) { return std::floor(100 * Walls(x, y, 0)) / 100; });
  const std::vector<std::uint32_t> ids = Ids(FilterOf(faded));
  EXPECT_EQ(std::count(ids.begin(), ids.end(), 0U), 0);
  EXPECT_EQ(CountOf(ids), 16U);
}

TEST(CellsFromMembranes, SectionsTooFarApartNeverJoinTwoCellsOfOneSection)
{
  const auto shifting =
    Drawn({ 90, 90, 4 }, [](Index x, Index y, Index z) { return Walls(x + (z == 2 ? 15 : 0), y, 0); });
  const double distant[] = { 4e-6, 4e-6, 100e-6 };
  shifting->SetSpacing(distant);
  const auto                       filter = FilterOf(shifting, 3);
  const std::vector<std::uint32_t> ids = Ids(filter);
  const std::vector<std::uint32_t> first(ids.begin(), ids.begin() + 8100);
  EXPECT_EQ(CountOf(first), 16U);
  EXPECT_EQ(first, std::vector(ids.begin() + 8100, ids.begin() + 16200));
}

TEST(CellsFromMembranes, TooNarrowAnOutputTypeIsRefused)
{
  const auto filter = itk::CellsFromMembranesImageFilter<Volume, itk::Image<std::uint8_t, 3>>::New();
  filter->SetInput(Drawn({ 2, 2, 256 }, [](Index, Index, Index) { return 0; }));
  EXPECT_THROW(filter->Update(), Error);
}
} // namespace
} // namespace stackseg::testing
