// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "TestImages.h"

#include <fstream>

namespace stackseg
{
namespace
{
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::int64_t None = NoLabel;

std::vector<std::int64_t>
ValuesOf(ImageReader & labels)
{
  const Box                 whole = Box::OfSize(labels.Shape().size);
  std::vector<std::int64_t> values(whole.Count());
  ReadLabelRow(labels.Fetch(whole), {}, whole.Count(), values.data());
  return values;
}

class Folders : public testing::Test
{
protected:
  Folders()
  {
    for (const char * name : { "images/s10.tif", "images/s2.tif", "images/s1.png" })
    {
      Save(m_Folder / name, InfoOfSize({ 2, 1, 1 }), {});
    }
    Save(m_Folder / "labels/s1.ome.tif", InfoOfSize({ 2, 1, 1 }), { 1, 2 });
    Save(m_Folder / "labels/s10.png", InfoOfSize({ 2, 1, 1 }), { 3, 0 });
  }

  InputSet
  Images(FolderMode mode) const
  {
    return InputSet({ m_Folder / "images", {}, mode, {} });
  }

  ScratchFolder m_Folder;
};

TEST_F(Folders, InAStackASectionWithoutLabelsIsUnlabelled)
{
  const InputSet   images = Images(FolderMode::Unstated);
  const Companions labels = images.Pair(m_Folder / "labels");
  ASSERT_EQ(images.Count(), 1U);
  EXPECT_EQ(labels.Missing(), 1U);
  EXPECT_THAT(ValuesOf(*images.OpenLabels(labels, 0, images.OpenImage(0)->Info(), {})),
              ElementsAre(1, 2, None, None, 3, 0));
  EXPECT_THROW(images.RequireStatedMode("it matters"), UsageError);
}

TEST_F(Folders, SeparateImagesPairByStem)
{
  const InputSet   images = Images(FolderMode::Images);
  const Companions labels = images.Pair(m_Folder / "labels");
  const ImageInfo  info = images.OpenImage(2)->Info();
  EXPECT_EQ(images.OpenLabels(labels, 1, info, {}), nullptr);
  EXPECT_THAT(ValuesOf(*images.OpenLabels(labels, 2, info, {})), ElementsAre(3, 0));
  EXPECT_THAT(ErrorOf([&] { images.OpenCompanion(labels, 2, info, Content::Labels); }), HasSubstr("s2.tif"));
}

TEST_F(Folders, LabelsWithoutAnImageAndRepeatedStemsAreRefused)
{
  Save(m_Folder / "labels/s3.tif", InfoOfSize({ 2, 1, 1 }), {});
  EXPECT_THAT(ErrorOf([&] { Images(FolderMode::Stack).Pair(m_Folder / "labels"); }), HasSubstr("s3.tif has no file"));
  Save(m_Folder / "images/s2.png", InfoOfSize({ 2, 1, 1 }), {});
  EXPECT_THAT(ErrorOf([&] { Images(FolderMode::Stack).Pair(m_Folder / "labels"); }), HasSubstr("same stem"));
}

TEST_F(Folders, UnequalFilesAreSeparateImages)
{
  Save(m_Folder / "images/s3.tif", InfoOfSize({ 3, 1, 1 }), {});
  EXPECT_EQ(Images(FolderMode::Unstated).Count(), 4U);
  EXPECT_THROW(OutputSet(m_Folder / "out.tif", Images(FolderMode::Unstated), {}), UsageError);
}

TEST_F(Folders, PicturesAtOtherMagnificationsAreSeparateImages)
{
  for (const double size : { 4, 8 })
  {
    ImageInfo info = InfoOfSize({ 2, 1, 1 });
    info.SetVoxelSize({ size, size, 0 });
    Save(m_Folder / Text("images/a", size, ".tif"), info, {});
  }
  EXPECT_EQ(Images(FolderMode::Unstated).Count(), 5U);
}

/** Labels in a row of five voxels, 2 mm apart. */
class Segmentation : public testing::Test
{
protected:
  std::vector<std::int64_t>
  Placed(const std::string & fields, const std::string & data, const LabelRules & rules = {}, double origin = 10)
  {
    ImageInfo image = InfoOfSize({ 5, 1, 1 });
    image.SetVoxelSize({ 2e6, 2e6, 2e6 });
    image.geometry.origin[0] = origin;
    std::ofstream(m_Folder / "a.seg.nrrd") << "NRRD0004\ntype: uchar\nencoding: text\nspace: LPS\n"
                                           << fields << "\n"
                                           << data;
    const InputSet inputs({ m_Folder / "image.nrrd", {}, FolderMode::Unstated, {} });
    return ValuesOf(*inputs.OpenLabels(inputs.Pair(m_Folder / "a.seg.nrrd"), 0, image, rules));
  }

  static std::string
  Grid(double origin, double step, int layers = 1, int length = 3)
  {
    return Text("dimension: 4\nsizes: ",
                layers,
                " ",
                length,
                " 1 1\nspace directions: none (",
                step,
                ",0,0) (0,2,0) (0,0,2)\n",
                "space origin: (",
                origin,
                ",0,0)\n");
  }

  const std::string m_One = "Segment0_Name:=a\nSegment0_LabelValue:=1\n";
  const std::string m_Two = m_One + "Segment1_Name:=b\nSegment1_LabelValue:=2\n";
  ScratchFolder     m_Folder;
};

TEST_F(Segmentation, IsPlacedByPositionEvenIfCroppedOrFlipped)
{
  EXPECT_THAT(Placed(Grid(12, 2) + m_Two, "1 0 2"), ElementsAre(None, 1, None, 2, None));
  EXPECT_THAT(Placed(Grid(18, -2) + m_Two, "1 0 2"), ElementsAre(None, None, 2, None, 1));
  EXPECT_THAT(Placed(Grid(6, 2) + m_Two, "1 0 2"), ElementsAre(2, None, None, None, None));
}

TEST_F(Segmentation, OutsideIsAClassWithOneSegmentOrOnRequest)
{
  EXPECT_THAT(Placed(Grid(12, 2) + m_One, "1 0 1"), ElementsAre(0, 1, 0, 1, 0));
  EXPECT_THAT(Placed(Grid(12, 2) + m_Two, "1 0 2", { {}, {}, true }), ElementsAre(0, 1, 0, 2, 0));
}

TEST_F(Segmentation, IsPlacedByIndexOnAnImageWithoutAPosition)
{
  const std::string reference = "Segmentation_ReferenceImageExtentOffset:=2 0 0\nSegmentation_ConversionParameters:="
                                "a|b|c&Reference image geometry|1;0;0;0;0;1;0;0;0;0;1;0;0;0;0;1;0;4;0;0;0;0;|text&\n";
  EXPECT_THAT(Placed(Grid(2, 1) + m_Two + reference, "1 0 2", {}, 0), ElementsAre(None, None, 1, None, 2));
}

TEST_F(Segmentation, IsResampledFromAnotherGridAndRefusedElsewhere)
{
  EXPECT_THAT(Placed(Grid(12.6, 2) + m_Two, "1 0 2"), ElementsAre(None, 1, None, 2, None));
  EXPECT_THAT(Placed(Grid(12, 1) + m_Two, "1 0 2"), ElementsAre(None, 1, 2, None, None));
  EXPECT_THAT(ErrorOf([&] { Placed(Grid(40, 2) + m_Two, "1 0 2"); }), HasSubstr("wholly outside"));
  EXPECT_THAT(Placed(Grid(0.3, 1, 1, 1) + m_Two, "0"), testing::Each(None));
}

TEST_F(Segmentation, LayersMergeAndOnlyAForegroundDecidesAnOverlap)
{
  const std::string layers = Grid(10, 2, 2) + m_Two + "Segment2_Name:=c\nSegment2_LabelValue:=1\nSegment2_Layer:=1\n";
  EXPECT_THAT(Placed(layers, "1 0  0 1  2 0"), ElementsAre(1, 3, 2, None, None));
  EXPECT_THAT(ErrorOf([&] { Placed(layers, "1 0  0 1  2 1"); }), HasSubstr("\"b\" and \"c\" overlap"));
  EXPECT_THAT(Placed(layers, "1 0  0 1  2 1", { 2, {}, false }), ElementsAre(1, 3, 2, None, None));
  EXPECT_THAT(Placed(layers, "1 0  0 1  2 1", { 3, {}, false }), ElementsAre(1, 3, 3, None, None));
}

TEST_F(Segmentation, OfOldSlicerHasALayerForEachSegment)
{
  EXPECT_THAT(Placed(Grid(10, 2, 2) + "Segment0_Name:=a\nSegment1_Name:=b\n", "0 1  255 0  0 0"),
              ElementsAre(2, 1, None, None, None));
}
} // namespace
} // namespace stackseg
