// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ITKContract.h"
#include "ScratchFolder.h"
#include "TestCascades.h"

#include "itkCHMSegmentationFilter.h"
#include "itkCHMTrainer.h"

#include "itkImageRegionConstIterator.h"
#include "itkRGBPixel.h"
#include "itkStreamingImageFilter.h"

using namespace stackseg;
using namespace stackseg::testing;

namespace
{
using Stack = itk::Image<float, 3>;
using Filter = itk::CHMSegmentationFilter<Stack>;

template <typename TImage>
typename TImage::Pointer
ToITK(const TestImage & pixels, Index firstIndex = 0)
{
  typename TImage::RegionType region;
  for (unsigned int axis = 0; axis < TImage::ImageDimension; ++axis)
  {
    region.SetIndex(axis, firstIndex);
    region.SetSize(axis, pixels.box.hi[axis]);
  }
  auto image = TImage::New();
  image->SetRegions(region);
  image->SetNumberOfComponentsPerPixel(pixels.channels);
  image->Allocate();
  VisitType(ComponentTypeOf<TImage>, [&](auto zero) {
    std::copy(pixels.values.begin(), pixels.values.end(), static_cast<decltype(zero) *>(BufferOf(*image).data));
  });
  return image;
}

/** Serves only what is asked of it, and keeps a list. */
class RecordingSource : public itk::ImageSource<Stack>
{
public:
  using Self = RecordingSource;
  using Pointer = itk::SmartPointer<Self>;
  itkFactorylessNewMacro(Self);

  Stack::Pointer   image;
  std::vector<Box> requests;

protected:
  void
  GenerateOutputInformation() override
  {
    this->GetOutput()->CopyInformation(image);
  }

  void
  GenerateData() override
  {
    this->AllocateOutputs();
    requests.push_back(BufferOf(*this->GetOutput()).box);
    CopyPixels(BufferOf(*image), BufferOf(*this->GetOutput()), requests.back());
  }
};

itk::CHMModel::Pointer
RandomModel(Dimensions dimensions = Dimensions::Two, int channels = 1, int classes = 2)
{
  auto model = itk::CHMModel::New();
  model->SetCascade(RandomCascade(dimensions, channels, classes, 0));
  return model;
}

std::vector<float>
ValuesOf(const Stack * image, const Stack::RegionType & region)
{
  std::vector<float> values;
  for (itk::ImageRegionConstIterator<Stack> it(image, region); !it.IsAtEnd(); ++it)
  {
    values.push_back(it.Get());
  }
  return values;
}

template <typename TImage>
std::vector<float>
Whole(const TImage * image, const itk::CHMModel * model)
{
  const auto filter = itk::CHMSegmentationFilter<TImage>::New();
  filter->SetInput(image);
  filter->SetModel(model);
  filter->Update();
  const float * values = filter->GetOutput()->GetBufferPointer();
  return { values, values + filter->GetOutput()->GetBufferedRegion().GetNumberOfPixels() };
}

struct Pipeline
{
  Pipeline(const Vec3 & size, const itk::CHMModel * model)
  {
    source->image = ToITK<Stack>(TestImage::Textured(size, 1, 1), -7);
    filter->SetInput(source->GetOutput());
    filter->SetModel(model);
  }

  std::vector<float>
  Request(const Box & box) const
  {
    filter->UpdateOutputInformation();
    filter->GetOutput()->SetRequestedRegion(ToRegion(*source->image, box));
    filter->Update();
    return ValuesOf(filter->GetOutput(), ToRegion(*source->image, box));
  }

  RecordingSource::Pointer source = RecordingSource::New();
  Filter::Pointer          filter = Filter::New();
};

/** Dark lines on noise, labelled 3 among 8. */
std::pair<Stack::Pointer, Stack::Pointer>
LinesAndLabels(const Vec3 & size, std::uint64_t seed)
{
  TestImage image(size, 1);
  TestImage labels(size, 1);
  Random    random(seed);
  ForEachVoxel(image.box, [&](Index x, Index y, Index z) {
    const bool line = std::sin(0.21 * x + seed + z + 2 * std::sin(0.13 * y)) > 0.75;
    image.At(x, y, z) = static_cast<float>((line ? 80 : 120) + 20 * random.Normal());
    labels.At(x, y, z) = line ? 3 : 8;
  });
  return { ToITK<Stack>(image, 4), ToITK<Stack>(labels, 4) };
}

itk::CHMTrainer::Pointer
SmallTrainer()
{
  auto trainer = itk::CHMTrainer::New();
  for (const auto & [image, labels] : { LinesAndLabels({ 200, 131, 1 }, 1), LinesAndLabels({ 37, 70, 2 }, 2) })
  {
    trainer->AddTrainingPair(image, labels);
  }
  trainer->SetNumberOfLevels(2);
  trainer->SetNumberOfStages(1);
  return trainer;
}
} // namespace

TEST(CHMSegmentationFilter, StreamedOutputEqualsWholeOutput)
{
  for (const Vec3 & size : { Vec3{ 1, 1, 1 }, { 1, 9, 2 }, { 131, 77, 1 }, { 45, 203, 3 }, { 33, 29, 41 } })
  {
    for (const Dimensions dimensions : { Dimensions::Two, size[2] > 1 ? Dimensions::Three : Dimensions::Two })
    {
      const auto     model = RandomModel(dimensions);
      const Pipeline pipeline(size, model);
      const auto     streamer = itk::StreamingImageFilter<Stack, Stack>::New();
      pipeline.filter->SetNumberOfWorkUnits(1);
      streamer->SetInput(pipeline.filter->GetOutput());
      streamer->SetNumberOfStreamDivisions(7);
      streamer->Update();
      EXPECT_EQ(ValuesOf(streamer->GetOutput(), pipeline.source->image->GetBufferedRegion()),
                Whole(pipeline.source->image.GetPointer(), model));
    }
  }
}

TEST(CHMSegmentationFilter, AsksOnlyForTheHaloAndOnceForStatistics)
{
  const auto     model = RandomModel();
  const Vec3     halo = model->GetHalo();
  const Pipeline pipeline({ 1200, 900, 3 }, model);
  const Box      first{ { 500, 400, 1 }, { 531, 417, 2 } };
  const Box      second{ { 900, 601, 1 }, { 901, 602, 2 } };
  auto &         requests = pipeline.source->requests;
  ASSERT_LT(3 * halo[0], 900);

  pipeline.Request(first);
  EXPECT_TRUE(Grow(first, halo).Contains(requests.back()));
  for (const Box & band : requests)
  {
    EXPECT_TRUE(band.lo[2] == 1 && band.hi[2] == 2 && band.Size(1) < 300);
  }

  requests.clear();
  const std::vector<float> pixel = pipeline.Request(second);
  ASSERT_EQ(requests.size(), 1U);
  EXPECT_TRUE(Grow(second, halo).Contains(requests[0]));
  EXPECT_EQ(pixel[0], Whole(pipeline.source->image.GetPointer(), model)[(900 + 601) * 1200 + 900]);

  requests.clear();
  pipeline.source->Modified();
  pipeline.Request(second);
  EXPECT_GT(requests.size(), 1U);

  requests.clear();
  pipeline.filter->SetIntensityStatistics(pipeline.filter->GetKnownIntensityStatistics());
  pipeline.source->Modified();
  EXPECT_EQ(pipeline.Request(second), pixel);
  EXPECT_EQ(requests.size(), 1U);
}

TEST(CHMSegmentationFilter, ASectionIsTheSameAloneAsInItsStack)
{
  const auto      model = RandomModel();
  const TestImage stack = TestImage::Textured({ 53, 41, 3 }, 1, 1);
  TestImage       last({ 53, 41, 1 }, 1);
  std::copy(stack.values.end() - last.box.Count(), stack.values.end(), last.values.begin());
  const std::vector<float> alone = Whole(ToITK<itk::Image<float, 2>>(last).GetPointer(), model);
  EXPECT_TRUE(std::equal(alone.rbegin(), alone.rend(), Whole(ToITK<Stack>(stack).GetPointer(), model).rbegin()));
}

TEST(CHMSegmentationFilter, EveryPixelTypeGivesTheSameResult)
{
  const auto      model = RandomModel();
  const TestImage image = TestImage::Textured({ 31, 17, 1 }, 1, 1);
  const auto      expected = Whole(ToITK<Stack>(image).GetPointer(), model);
  const auto      check = [&](auto... zero) {
    for (const auto & found : { Whole(ToITK<itk::Image<decltype(zero), 2>>(image).GetPointer(), model)... })
    {
      EXPECT_EQ(found, expected);
    }
  };
  check(std::uint8_t{}, char{}, std::int16_t{}, std::uint32_t{}, std::int64_t{}, double{});

  const auto      colourModel = RandomModel(Dimensions::Two, 3);
  const TestImage colour = TestImage::Textured({ 31, 17, 1 }, 3, 1);
  EXPECT_EQ(Whole(ToITK<itk::Image<itk::RGBPixel<unsigned char>, 2>>(colour).GetPointer(), colourModel),
            Whole(ToITK<itk::VectorImage<float, 2>>(colour).GetPointer(), colourModel));
}

TEST(CHMSegmentationFilter, SeveralClassesNeedAVectorImageAndLabelsAreTheLikeliest)
{
  const auto model = RandomModel(Dimensions::Two, 1, 3);
  const auto image = ToITK<Stack>(TestImage::Textured({ 31, 17, 2 }, 1, 1));
  image->SetSpacing(0.25);
  EXPECT_THROW(Whole(image.GetPointer(), model), itk::ExceptionObject);

  const auto filter = itk::CHMSegmentationFilter<Stack, itk::VectorImage<float, 3>>::New();
  filter->SetInput(image);
  filter->SetModel(model);
  filter->GetLabelOutput()->Update();
  EXPECT_EQ(filter->GetLabelOutput()->GetSpacing(), image->GetSpacing());
  for (Index i = 0; i < 31 * 17 * 2; ++i)
  {
    const float * p = filter->GetOutput()->GetBufferPointer() + 3 * i;
    ASSERT_EQ(filter->GetLabelOutput()->GetBufferPointer()[i], 10 * (std::max_element(p, p + 3) - p));
  }
}

TEST(CHMSegmentationFilter, RefusesAnotherPixelSizeUnlessToldToIgnoreIt)
{
  Cascade cascade = RandomCascade(Dimensions::Two, 1, 2, 0);
  cascade.voxelSize = { 4, 4, 50 };
  const auto model = itk::CHMModel::New();
  model->SetCascade(cascade);
  const auto image = ToITK<Stack>(TestImage::Textured({ 31, 17, 2 }, 1, 1));
  const auto unknown = Whole(image.GetPointer(), model);
  image->SetSpacing(4.8e-6);
  EXPECT_EQ(Whole(image.GetPointer(), model), unknown);

  image->SetSpacing(16e-6);
  const auto filter = Filter::New();
  filter->SetInput(image);
  filter->SetModel(model);
  EXPECT_THAT([&] { filter->Update(); },
              ::testing::ThrowsMessage<itk::ExceptionObject>(::testing::HasSubstr("SetIgnoreSpacing(true)")));
  filter->SetIgnoreSpacing(true);
  filter->Update();
  EXPECT_EQ(ValuesOf(filter->GetOutput(), image->GetBufferedRegion()), unknown);
}

TEST(CHMSegmentationFilter, ReportsProgressAndCanBeAbortedAndRerun)
{
  const auto         model = RandomModel();
  const Pipeline     pipeline({ 90, 70, 1 }, model);
  std::vector<float> seen;
  bool               abort = true;
  pipeline.filter->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject &) {
    seen.push_back(pipeline.filter->GetProgress());
    pipeline.filter->SetAbortGenerateData(abort && seen.back() > 0.3);
  });
  EXPECT_THROW(pipeline.filter->Update(), itk::ProcessAborted);
  EXPECT_LT(seen.back(), 0.6);
  abort = false;
  seen.clear();
  EXPECT_EQ(pipeline.Request(Box::OfSize({ 90, 70, 1 })), Whole(pipeline.source->image.GetPointer(), model));
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()) && seen.size() > 4 && seen.back() == 1);
}

TEST(CHMTrainer, LearnsFromUnequalPairsAndReportsEachClassifier)
{
  const ScratchFolder folder;
  const auto          trainer = SmallTrainer();
  int                 events = 0;
  trainer->AddObserver(itk::IterationEvent(), [&](const itk::EventObject &) { ++events; });
  trainer->SetMinimumGain(-1);
  trainer->Update();
  trainer->Update();
  ASSERT_EQ(events, 3);
  EXPECT_EQ(trainer->GetReports()[1].level, 2);
  EXPECT_TRUE(trainer->GetReports()[2].topDown);
  EXPECT_GT(trainer->GetReports()[2].heldBackScore, 0.9);

  const auto model = itk::CHMModel::New();
  trainer->GetModel()->Save(folder / "m.chm");
  model->Load(folder / "m.chm");
  const auto [image, labels] = LinesAndLabels({ 90, 80, 1 }, 9);
  const std::vector<float> found = Whole(image.GetPointer(), model);
  int                      right = 0;
  for (std::size_t i = 0; i < found.size(); ++i)
  {
    right += (found[i] > 0.5) == (labels->GetBufferPointer()[i] == 8);
  }
  EXPECT_GT(right, 0.95 * found.size());
}

TEST(CHMTrainer, StopsWhenAStageDoesNotHelp)
{
  const auto trainer = SmallTrainer();
  trainer->SetNumberOfStages(5);
  trainer->SetMinimumGain(0.5);
  trainer->Update();
  EXPECT_EQ(trainer->GetReports().size(), 3U);
  EXPECT_EQ(trainer->GetModel()->GetCascade().classifiers.size(), 1U);
}

TEST(CHMTrainer, AnAbortLeavesNoModel)
{
  const auto trainer = SmallTrainer();
  trainer->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject &) { trainer->AbortGenerateDataOn(); });
  EXPECT_THROW(trainer->Update(), itk::ProcessAborted);
  EXPECT_THROW(trainer->GetModel()->GetCascade(), itk::ExceptionObject);
}

TEST(CHMTrainer, UpdatingTheFilterTrainsOnlyWhenSomethingHasChanged)
{
  const auto [image, labels] = LinesAndLabels({ 90, 80, 3 }, 1);
  const auto source = RecordingSource::New();
  source->image = image;
  const auto trainer = itk::CHMTrainer::New();
  trainer->AddTrainingPair(source->GetOutput(), labels);
  trainer->SetNumberOfLevels(1);
  trainer->SetNumberOfStages(0);
  trainer->ReleaseDataFlagOn();
  int trainings = 0;
  trainer->AddObserver(itk::IterationEvent(), [&](const itk::EventObject &) { ++trainings; });

  const auto filter = Filter::New();
  filter->SetInput(source->GetOutput()); // Streaming it for the filter is no change for the trainer.
  filter->SetModel(trainer->GetModel());
  const auto streamer = itk::StreamingImageFilter<Stack, Stack>::New();
  streamer->SetInput(filter->GetOutput());
  streamer->SetNumberOfStreamDivisions(3);
  const auto update = [&, region = image->GetBufferedRegion()] {
    streamer->Update();
    return ValuesOf(streamer->GetOutput(), region);
  };
  const std::vector<float> first = update();
  trainer->SetSeed(0);
  filter->Modified();
  EXPECT_EQ(update(), first);
  EXPECT_EQ(trainings, 1);

  trainer->SetForegroundValue(3);
  const std::vector<float> lines = update();
  EXPECT_NE(lines, first);
  EXPECT_EQ(lines, Whole(image.GetPointer(), trainer->GetModel()));
  EXPECT_EQ(trainings, 2);
  labels->Modified();
  update();
  source->Modified();
  update();
  EXPECT_EQ(trainings, 4);

  trainer->ClearTrainingPairs();
  EXPECT_THROW(update(), itk::ExceptionObject);
}

TEST(CHMTrainer, EveryKindOfPointerGivesTheSameModel)
{
  const auto [image, labels] = LinesAndLabels({ 60, 50, 1 }, 1);
  const auto mask = itk::Image<unsigned char, 3>::New();
  mask->SetRegions(image->GetBufferedRegion());
  mask->Allocate();
  mask->FillBuffer(1);
  const auto train = [](const auto &... pair) {
    const auto trainer = itk::CHMTrainer::New();
    trainer->AddTrainingPair(pair...);
    trainer->SetNumberOfLevels(1);
    trainer->SetNumberOfStages(0);
    trainer->Update();
    return trainer->GetModel()->GetCascade().Encode();
  };
  const auto        untyped = [](const itk::DataObject * data) { return data; };
  const std::string expected = train(image, labels, mask);
  EXPECT_EQ(train(image.GetPointer(), Stack::ConstPointer(labels), mask.GetPointer()), expected);
  EXPECT_EQ(train(untyped(image), untyped(labels), untyped(mask)), expected);
  EXPECT_EQ(train(image, untyped(labels), nullptr), train(image.GetPointer(), labels));
  EXPECT_THROW(train(image, untyped(itk::CHMModel::New())), itk::ExceptionObject);
}

TEST(CHMTrainer, LabelsMustLieOnTheImageUnlessTheyStateNoPlace)
{
  const auto outcome = [](const std::function<void(Stack &)> & place) -> std::string {
    const auto [image, labels] = LinesAndLabels({ 60, 50, 1 }, 1);
    image->SetSpacing(0.25);
    image->SetOrigin(7.0);
    labels->CopyInformation(image);
    place(*labels);
    const auto trainer = itk::CHMTrainer::New();
    trainer->AddTrainingPair(image, labels);
    trainer->SetNumberOfLevels(1);
    trainer->SetNumberOfStages(0);
    try
    {
      const Warnings warnings;
      trainer->Update();
      return warnings.Text();
    }
    catch (const itk::ExceptionObject & error)
    {
      return error.what();
    }
  };
  using ::testing::HasSubstr;
  EXPECT_EQ(outcome([](Stack & labels) { labels.SetSpacing(0.25001); }), "");
  EXPECT_THAT(outcome([](Stack & labels) { labels.SetOrigin(7.25); }), HasSubstr("first voxel"));
  EXPECT_THAT(outcome([](Stack & labels) { labels.SetSpacing(0.253); }), HasSubstr("spacing"));
  EXPECT_THAT(outcome([](Stack & labels) {
                Stack::DirectionType flipped = labels.GetDirection();
                flipped[1][1] = -1;
                labels.SetDirection(flipped);
                labels.SetOrigin(itk::MakePoint(7.0, 9.0, 7.0));
              }),
              HasSubstr("y axis"));
  EXPECT_THAT(outcome([](Stack & labels) {
                labels.SetRegions(labels.GetBufferedRegion().GetSize());
                labels.SetSpacing(1.0);
                labels.SetOrigin(0.0);
              }),
              ::testing::ContainsRegex("WARNING: CHMTrainer.*no origin"));
}

TEST(CHMTrainer, ErrorsNameSettersAndChoicesAreNoted)
{
  const auto trainer = SmallTrainer();
  trainer->SetForegroundValue(5);
  EXPECT_THAT([&] { trainer->Update(); },
              ::testing::ThrowsMessage<itk::ExceptionObject>(::testing::HasSubstr("SetForegroundValue(")));
  trainer->UnsetForegroundValue();
  trainer->Update();
  EXPECT_FALSE(trainer->GetNotes().empty());
  EXPECT_THAT([&] { trainer->SetPreset("quick"); },
              ::testing::ThrowsMessage<itk::ExceptionObject>(::testing::HasSubstr("\"accurate\"")));
}

TEST(CHMTrainer, SettingsArePlainPrintedAndModifyOnlyOnAChange)
{
  const auto trainer = itk::CHMTrainer::New();
  EXPECT_SETTING(trainer, Preset, "paper", "paper");
  EXPECT_SETTING(trainer, Labelled, "painted", "painted");
  EXPECT_SETTING(trainer, Flip, "y", "y");
  EXPECT_SETTING(trainer, Preset, itk::CHMTrainer::PresetEnum::Accurate, "accurate");
  EXPECT_SETTING(trainer, ForegroundValue, 0, "0");
  EXPECT_SETTING(trainer, ForegroundValue, {}, "(unset)");
  EXPECT_SETTING(trainer, UnlabelledValue, std::optional(9), "9");
  EXPECT_SETTING(trainer, UnlabelledValue, std::nullopt, "(unset)");
  EXPECT_SETTING(trainer, AllPixelsLabelled, true, "On");
  EXPECT_SETTING(trainer, ForegroundIsNonzero, true, "On");
  EXPECT_SETTING(trainer, LabelsAsStored, true, "On");
  EXPECT_SETTING(trainer, Dimensions, "sections", "sections");
  EXPECT_SETTING(trainer, Dimensions, Dimensions::Three, "3");
  EXPECT_SETTING(trainer, Dimensions, 2, "2");
  EXPECT_SETTING(trainer, NumberOfStages, 3, "3");
  EXPECT_SETTING(trainer, NumberOfLevels, 5, "5");
  EXPECT_SETTING(trainer, NumberOfGroups, 6, "6");
  EXPECT_SETTING(trainer, GroupSize, 7, "7");
  EXPECT_SETTING(trainer, Features, "hog", "hog");
  EXPECT_SETTING(trainer, Symmetry, "mirror", "mirror");
  EXPECT_SETTING(trainer, CellSize, 8, "8");
  EXPECT_SETTING(trainer, Mirroring, "pairs", "pairs");
  EXPECT_SETTING(trainer, Borders, "contacts", "contacts");
  EXPECT_SETTING(trainer, Intensity, "absolute", "absolute");
  EXPECT_SETTING(trainer, ConstantAreas, "content", "content");
  EXPECT_SETTING(trainer, LabelKind, "strokes", "strokes");
  EXPECT_SETTING(trainer, MinimumGain, 0.25, "0.25");
  EXPECT_SETTING(trainer, Seed, 11, "11");
  EXPECT_SETTING(trainer, MemoryBudget, 12345, "12345");
}

TEST(CHMSegmentationFilter, SettingsArePlainPrintedAndModifyOnlyOnAChange)
{
  const auto filter = Filter::New();
  const auto model = RandomModel();
  EXPECT_SETTING(filter, IgnoreSpacing, true, "On");
  EXPECT_SETTING(filter, Invert, true, "On");
  EXPECT_SETTING(filter, MemoryBudget, 12345, "12345");
  ExpectSetting(*filter, Text("Model: ", model.GetPointer()), [&] { filter->SetModel(model); });
  const auto other = Filter::New();
  other->SetIntensityStatistics({ { 0, {} }, { 1, {} } });
  ExpectSetting(*filter, "IntensityStatistics: given for 2 sections", [&] { filter->CopyIntensityStatistics(other); });
  const auto copy = itk::CHMModel::New();
  ExpectSetting(*copy, "Trained: On", [&] { copy->SetCascade(model->GetCascade()); });
}
