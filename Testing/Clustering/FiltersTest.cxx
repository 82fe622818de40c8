// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "itkPFLICMImageFilter.h"
#include "itkTextureFeatureImageFilter.h"
#include "itkXieBeniFeatureSelector.h"

#include "ITKContract.h"
#include "Phantoms.h"
#include "ScratchFolder.h"

#include "itkStreamingImageFilter.h"

#include <gtest/gtest.h>

namespace stackseg::testing
{
namespace
{
using ImageType = itk::Image<float, 2>;
using VectorImageType = itk::VectorImage<float, 2>;
using Features = itk::TextureFeatureImageFilter<ImageType>;
using Selector = itk::XieBeniFeatureSelector<VectorImageType>;
using PFLICM = itk::PFLICMImageFilter<ImageType>;

/** Its region doesn't start at 0. */
ImageType::Pointer
ToImage(const Picture & picture)
{
  const auto image = ImageType::New();
  image->SetRegions(
    { { { -5, 7 } },
      { { static_cast<itk::SizeValueType>(picture.size[0]), static_cast<itk::SizeValueType>(picture.size[1]) } } });
  image->SetSpacing(ImageType::SpacingType(0.5));
  image->Allocate();
  std::copy(picture.values.begin(), picture.values.end(), image->GetBufferPointer());
  return image;
}

template <typename TImage>
Picture
ToPicture(const TImage * image)
{
  Picture picture{ ShapeOf(*image).size, ShapeOf(*image).channels };
  std::copy_n(image->GetBufferPointer(), picture.values.size(), picture.values.begin());
  return picture;
}

Picture
Streamed(const VectorImageType * image)
{
  const auto streamer = itk::StreamingImageFilter<VectorImageType, VectorImageType>::New();
  streamer->SetInput(image);
  streamer->SetNumberOfStreamDivisions(7);
  streamer->Update();
  return ToPicture(streamer->GetOutput());
}

class Filters : public ::testing::Test
{
protected:
  Picture            truth = Wedges({ 250, 243, 1 }, 3);
  Picture            picture = Textured(truth);
  ImageType::Pointer image = ToImage(picture);
};

TEST_F(Filters, StreamedFeaturesEqualWholeOnes)
{
  const auto features = Features::New();
  features->SetInput(image);
  features->SetFeatures("paper");
  const Picture streamed = Streamed(features->GetOutput());
  features->UpdateLargestPossibleRegion();
  EXPECT_EQ(streamed.channels, 35);
  EXPECT_EQ(features->GetFeatureGroups().size(), 14U);
  EXPECT_TRUE(streamed.values == ToPicture(features->GetOutput()).values);
}

TEST_F(Filters, AFeatureHasTheSameValuesAloneAsAmongOthers)
{
  const auto compute = [this](const char * list) {
    const auto features = Features::New();
    features->SetInput(image);
    features->SetFeatures(list);
    features->Update();
    return ToPicture(features->GetOutput());
  };
  const Picture alone = compute("sobel");
  for (const auto & [list, channel] :
       { std::pair{ "sobel,mean", 0 }, { "lbp,hog,sobel", 18 }, { "sift,sobel,haar", 32 } })
  {
    const Picture all = compute(list);
    for (std::size_t i = 0; i < alone.values.size(); ++i)
    {
      ASSERT_EQ(all.values[i * all.channels + channel], alone.values[i]) << list;
    }
  }
}

TEST_F(Filters, PFLICMStreamsAndEqualsTheEngine)
{
  const auto pflicm = PFLICM::New();
  pflicm->SetInput(image);
  const Maps expected = Segment(ImageInput(picture), {});
  EXPECT_TRUE(Streamed(pflicm->GetMembershipOutput()).values == expected.membership.values);
  EXPECT_LT(pflicm->GetOutput()->GetBufferedRegion().GetSize(1), 40U);
  pflicm->UpdateLargestPossibleRegion();
  EXPECT_TRUE(ToPicture(pflicm->GetLabelOutput()).values == expected.labels.values);
  EXPECT_TRUE(ToPicture(pflicm->GetTypicalityOutput()).values == expected.typicality.values);
  EXPECT_TRUE(ToPicture(pflicm->GetProductOutput()).values == expected.product.values);
  EXPECT_EQ(pflicm->GetProductOutput()->GetSpacing(), image->GetSpacing());
  EXPECT_EQ(pflicm->GetCentres().size(), 3U);
}

TEST_F(Filters, PFLICMStreamsShadedAndPaddedPhasesAndEqualsTheEngine)
{
  const Picture phases = Phases(Blobs(truth.size, 3, 8), 0.4, 0.2);
  ForEachSite(Box::OfSize({ 40, 243, 1 }), [&](const Vec3 & at) { phases.At(at) = -500; });
  const auto pflicm = PFLICM::New();
  pflicm->SetInput(ToImage(phases));
  pflicm->SetNumberOfClusters(3);
  const Maps expected = Segment(ImageInput(phases), SettingsFor(3));
  EXPECT_TRUE(Streamed(pflicm->GetMembershipOutput()).values == expected.membership.values);
  EXPECT_EQ(pflicm->GetFit().report.lookFor, LookFor::Phases);
  EXPECT_EQ(expected.labels.At({ 20, 100, 0 }), 0);
}

TEST_F(Filters, PFLICMFitsAgainWhenItsInputChangesUnlessAModelIsGiven)
{
  const auto pflicm = PFLICM::New();
  pflicm->SetInput(image);
  pflicm->SetNumberOfClusters(3);
  pflicm->Update();
  const ClusterModel first = pflicm->GetModel();
  std::reverse(image->GetBufferPointer(), image->GetBufferPointer() + picture.values.size());
  image->Modified();
  pflicm->Update();
  EXPECT_NE(pflicm->GetModel().Encode(), first.Encode());
  pflicm->SetModel(first);
  pflicm->Update();
  EXPECT_EQ(pflicm->GetModel().Encode(), first.Encode());
  std::reverse(truth.values.begin(), truth.values.end());
  EXPECT_GT(Agreement(ToPicture(pflicm->GetOutput()), truth), 0.95);
}

TEST_F(Filters, PFLICMCanBeAbortedAndRunAgain)
{
  const auto pflicm = PFLICM::New();
  pflicm->SetInput(image);
  pflicm->SetNumberOfClusters(3);
  const auto observer =
    pflicm->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject &) { pflicm->AbortGenerateDataOn(); });
  EXPECT_THROW(pflicm->Update(), itk::ProcessAborted);
  pflicm->RemoveObserver(observer);
  pflicm->Update();
  EXPECT_GT(Agreement(ToPicture(pflicm->GetOutput()), truth), 0.95);
}

TEST_F(Filters, TheSelectorPassesOnItsChoiceAndReportsTheProgression)
{
  const auto features = Features::New();
  features->SetInput(image);
  features->SetFeatures("mean,gabor:6,variance");
  const auto selector = Selector::New();
  selector->SetInput(features->GetOutput());
  selector->SetNumberOfClusters(3);
  selector->SetSelection(FeatureSelection::VXB);
  selector->SetFeatureSizes({ 1, 6, 1 });
  const Picture chosen = Streamed(selector->GetOutput());
  EXPECT_EQ(selector->GetScoreProgression().size(), 3U);

  const std::vector<int> components = selector->GetSelectedComponents();
  const Picture          all = Streamed(features->GetOutput());
  ASSERT_EQ(chosen.channels, static_cast<int>(components.size()));
  for (int i = 0; i < chosen.channels; ++i)
  {
    EXPECT_EQ(chosen.At({ 31, 200, 0 }, i), all.At({ 31, 200, 0 }, components[i]));
  }
}

TEST_F(Filters, AFitIsSavedAndLoadedByName)
{
  const ScratchFolder folder;
  const auto          pflicm = PFLICM::New();
  pflicm->SetInput(image);
  pflicm->SetNumberOfClusters(3);
  EXPECT_THROW(pflicm->SaveModel(folder / "fit.pflicm"), itk::ExceptionObject);
  pflicm->Update();
  pflicm->SaveModel(folder / "fit.pflicm");
  const auto other = PFLICM::New();
  other->SetInput(image);
  ExpectSetting(*other, "Model: given", [&] { other->LoadModel(folder / "fit.pflicm"); });
  other->Update();
  EXPECT_TRUE(ToPicture(other->GetOutput()).values == ToPicture(pflicm->GetOutput()).values);
  image->SetSpacing(ImageType::SpacingType(2.0));
  EXPECT_THROW(other->Update(), itk::ExceptionObject);
  EXPECT_SETTING(other, IgnoreSpacing, true, "On");
  EXPECT_NO_THROW(other->Update());
  ExpectSetting(*other, "Model: fitted", [&] { other->UnsetModel(); });
}

TEST(ClusteringFilters, SettingsArePlainPrintedAndModifyOnlyOnAChange)
{
  const auto pflicm = PFLICM::New();
  EXPECT_SETTING(pflicm, NumberOfClusters, 5, "5");
  EXPECT_SETTING(pflicm, MaximumNumberOfClusters, 9, "9");
  EXPECT_SETTING(pflicm, LookFor, "phases", "phases");
  EXPECT_SETTING(pflicm, Padding, "none", "none");
  EXPECT_SETTING(pflicm, Smoothing, 1.5, "1.5");
  EXPECT_SETTING(pflicm, CorrectShading, false, "Off");
  EXPECT_SETTING(pflicm, RefineBorders, false, "Off");
  EXPECT_SETTING(pflicm, Method, "fcm", "fcm");
  EXPECT_SETTING(pflicm, Selection, "xb", "xb");
  EXPECT_SETTING(pflicm, GridSearchIndex, "vxb", "vxb");
  EXPECT_SETTING(pflicm, MembershipWeight, 2, "2");
  EXPECT_SETTING(pflicm, TypicalityWeight, 3, "3");
  EXPECT_SETTING(pflicm, MembershipExponent, 1.5, "1.5");
  EXPECT_SETTING(pflicm, TypicalityExponent, 2.5, "2.5");
  EXPECT_SETTING(pflicm, Tolerance, 0.125, "0.125");
  EXPECT_SETTING(pflicm, MaximumNumberOfIterations, 7, "7");
  EXPECT_SETTING(pflicm, NumberOfStarts, 2, "2");
  EXPECT_SETTING(pflicm, Seed, 4, "4");
  EXPECT_SETTING(pflicm, WindowRadius, 3, "3");
  EXPECT_SETTING(pflicm, SuperpixelSize, 6, "6");
  EXPECT_SETTING(pflicm, NumberOfDimensions, 3, "3");
  EXPECT_SETTING(pflicm, FeatureSizes, std::vector{ 6 }, "[6]");
  EXPECT_SETTING(pflicm, Compactness, 0.5, "0.5");
  EXPECT_SETTING(pflicm, NumberOfSweeps, 8, "8");
  EXPECT_SETTING(pflicm, SampleSize, 900, "900");
  EXPECT_SETTING(pflicm, MemoryBudget, 12345, "12345");
  EXPECT_SETTING(pflicm, InputIsFeatures, true, "On");
  EXPECT_SETTING(pflicm, Features, "gabor:6", "gabor:6");
  EXPECT_SETTING(pflicm, GenerateMaps, false, "Off");
  ExpectSetting(*pflicm, "Method: pflicm", [&] { pflicm->SetSettings({}); });

  const auto features = Features::New();
  EXPECT_SETTING(features, Features, "lbp", "lbp");
  EXPECT_SETTING(features, Logarithmic, false, "Off");
  EXPECT_SETTING(features, NumberOfDimensions, 2, "2");
}
} // namespace
} // namespace stackseg::testing
