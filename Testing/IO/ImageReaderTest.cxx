// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TestImages.h"
#include "stackseg/Quantities.h"

#include <cstring>

namespace stackseg
{
namespace
{
using testing::HasSubstr;

class AnyFile : public testing::TestWithParam<std::tuple<const char *, bool, int>>
{};

TEST_P(AnyFile, PiecesWrittenAndFetchedInAnyWayGiveTheSamePixels)
{
  const auto [name, compress, channels] = GetParam();
  std::mt19937 random(1);
  const auto   between = [&](Index low, Index high) { return low + static_cast<Index>(random() % (high - low + 1)); };
  // Large enough for several strips in a page, and several checkpoints in a stream.
  const Index       depth = std::string(name) == "a.png" ? 1 : 5;
  const ImageInfo   info = InfoOfSize({ 301, 1000 / channels, depth }).Like(ScalarType::UInt16, channels);
  const Box         whole = Box::OfSize(info.shape.size);
  PixelStore        store;
  const PixelBuffer truth = store.Shape(info.shape.type, channels, whole);
  std::generate_n(
    static_cast<std::uint16_t *>(truth.data), whole.Count() * channels, [&] { return random() % 4 * 999; });

  const ScratchFolder folder;
  ImageWriter         writer(folder / name, info, { false, compress });
  for (Index z = 0; z < depth; ++z)
  {
    for (Index y = 0, end = 0; y < whole.hi[1]; y = end)
    {
      end = std::min(y + between(1, 500), whole.hi[1]);
      writer.Write(truth, whole.Section(z).With(1, y, end));
    }
  }
  EXPECT_FALSE(std::filesystem::exists(folder / name));
  writer.Commit();

  ImageReader reader(folder / name);
  for (int i = 0; i < 40; ++i)
  {
    Box box = whole;
    for (int axis = 0; axis < 3; ++axis)
    {
      const Index from = between(0, whole.hi[axis] - 1);
      box = random() % 4 == 0 ? box : box.With(axis, from, between(from + 1, whole.hi[axis]));
    }
    PixelStore        own;
    const PixelBuffer pixels = i % 5 == 0 ? own.Shape(truth.type, channels, box) : reader.Fetch(box);
    if (i % 5 == 0)
    {
      reader.Read(pixels);
    }
    ASSERT_TRUE(pixels.box.Contains(box));
    ForEachRow(box, [&](Index y, Index z) {
      ASSERT_EQ(std::memcmp(pixels.At(box.lo[0], y, z), truth.At(box.lo[0], y, z), box.Size(0) * truth.PixelBytes()),
                0);
    });
    if (i % 17 == 16)
    {
      reader.Release();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(ImageReader,
                         AnyFile,
                         testing::Combine(testing::Values("a.tif", "a.nrrd"), testing::Bool(), testing::Values(1, 3)),
                         [](const auto & test) { return std::to_string(test.index); });
INSTANTIATE_TEST_SUITE_P(OtherFormats,
                         AnyFile,
                         testing::Combine(testing::Values("a.png", "a.mha", "a.nii.gz"),
                                          testing::Values(false),
                                          testing::Values(1, 3)),
                         [](const auto & test) { return std::to_string(test.index); });

TEST(ImageWriter, RefusesPiecesOutOfOrderAndAnEarlyCommit)
{
  const ScratchFolder folder;
  const Box           whole = Box::OfSize({ 4, 3, 2 });
  PixelStore          store;
  const PixelBuffer   pixels = store.Shape(ScalarType::UInt8, 1, whole);
  {
    ImageWriter writer(folder / "a.tif", InfoOfSize(whole.hi));
    EXPECT_THROW(writer.Write(pixels, whole.Section(1)), Error);
    EXPECT_THROW(writer.Write(pixels, whole.With(0, 0, 2)), Error);
    writer.Write(pixels, whole.Section(0));
    EXPECT_THROW(writer.Commit(), Error);
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder / ""));
}

TEST(Quantities, AreReadAsPeopleTypeThem)
{
  for (const char * text : { "1.5G", "1.5 GB", "1536m", " 1.5gib " })
  {
    EXPECT_EQ(ParseBytes(text), 1536 * MiB) << text;
  }
  for (const char * text :
       { "4x4x50nm", "4×4×50 nm", "4, 4, 50 NM", "4 X 4 X 50 nanometres", "4nm x 4nm x 0.05µm", "40,40,500Å" })
  {
    EXPECT_EQ(ParseVoxelSize(text), (Triple{ 4, 4, 50 })) << text;
  }
  EXPECT_EQ(ParseVoxelSize("0.25 microns"), (Triple{ 250, 250, 0 }));
  for (const char * text : { "0:9,0:8,2:5", ":,:,2:5", "Z = 2:5", "y=:99, z=02:05" })
  {
    EXPECT_EQ(ParseRegion(text, { 9, 8, 7 }), Box::OfSize({ 9, 8, 7 }).With(2, 2, 5)) << text;
  }
  EXPECT_EQ(ParseInteger("010"), 10);
}

TEST(Quantities, AreRefusedWhereAmbiguous)
{
  for (const char * text : { "512", "1,5G", "-1G", "0M", "G", "", "1e30G" })
  {
    EXPECT_THROW(ParseBytes(text), UsageError) << text;
  }
  for (const char * text : { "4x4x50", "4,6nm", "4,6x4,6nm", "0nm", "4x4x4x4nm", "4in", "4nm x 4", "" })
  {
    EXPECT_THROW(ParseVoxelSize(text), UsageError) << text;
  }
  for (const char * text :
       { "2:5", "z=", "z=7", "z=5:2", "z=7:9", "z=-1:3", "z=1:2,z=2:3", "t=0:1", ":,:,:,:", "0-5,0-5", "" })
  {
    EXPECT_THROW(ParseRegion(text, { 9, 8, 7 }), UsageError) << text;
  }
  EXPECT_THAT(ErrorOf([] { ParseRegion("z=7:9", { 9, 8, 7 }); }), HasSubstr("9×8×7"));
}
} // namespace
} // namespace stackseg
