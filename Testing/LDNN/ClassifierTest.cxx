// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ITKContract.h"
#include "ScratchFolder.h"

#include "itkLDNNClassifier.h"
#include "stackseg/Random.h"

#include "itkStreamingImageFilter.h"

#include <gmock/gmock.h>

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

namespace
{
using Classifier = itk::LDNNClassifier<>;
using Table = Classifier::TableType;

/** Points in a square, whose class 7 is two opposite quadrants. With three classes, -1 is a disc in the middle. */
struct Quadrants
{
  Quadrants(int rows, int classes, std::uint64_t seed)
    : x(rows, 2)
    , y(rows)
  {
    stackseg::Random random(seed);
    for (int i = 0; i < rows; ++i)
    {
      x.row(i) << random.Uniform(-1, 1), random.Uniform(-1, 1);
      y[i] = classes == 3 && x.row(i).norm() < 0.5 ? -1 : x(i, 0) * x(i, 1) > 0 ? 7 : 0;
    }
  }

  double
  Accuracy(const Classifier * classifier) const
  {
    return (classifier->Predict(x).array() == y.array()).cast<double>().mean();
  }

  Table           x;
  Eigen::VectorXi y;
};

Classifier::Pointer
Trained(const Quadrants & data, const std::function<void(Classifier &)> & adjust = [](Classifier &) {})
{
  auto classifier = Classifier::New();
  adjust(*classifier);
  classifier->Train(data.x, data.y);
  return classifier;
}
} // namespace

TEST(LDNNClassifier, LearnsUnionsOfConvexRegionsWithEachLoss)
{
  const Quadrants train(3000, 2, 1);
  const Quadrants test(2000, 2, 2);
  EXPECT_GT(test.Accuracy(Trained(train)), 0.97);
  EXPECT_GT(test.Accuracy(Trained(train, [](Classifier & c) { c.SetLoss(stackseg::Loss::Quadratic); })), 0.97);
}

TEST(LDNNClassifier, DropoutTrainsEachHalfAndTakesRootsOfTheWhole)
{
  const Quadrants         test(2000, 2, 2);
  const auto              classifier = Trained(Quadrants(3000, 2, 1), [](Classifier & c) {
    c.SetDropout(true);
    c.SetNumberOfEpochs(3000); // A unit learns in one step of four.
    c.SetNumberOfGroups(16);
    c.SetGroupSize(16);
  });
  stackseg::LDNNModel     half = classifier->GetModel();
  const stackseg::Network whole = half.network;
  EXPECT_TRUE(whole.shape.squareRoots);
  EXPECT_GT(test.Accuracy(classifier), 0.8); // The roots only approximate the mean over all halves.

  half.network = { { 8, 8, 1, false }, whole.inputs, {} };
  for (stackseg::Index unit = 0; unit < 64; ++unit)
  {
    const auto row = whole.weights.begin() + (unit / 8 * 32 + unit % 8 * 2) * whole.Stride();
    half.network.weights.insert(half.network.weights.end(), row, row + whole.Stride());
  }
  classifier->SetModel(half);
  EXPECT_GT(test.Accuracy(classifier), 0.93);
}

TEST(LDNNClassifier, SeveralClassesKeepTheirValuesAndSumToOne)
{
  const auto      classifier = Trained(Quadrants(3000, 3, 1));
  const Quadrants test(2000, 3, 2);
  EXPECT_GT(test.Accuracy(classifier), 0.95);
  EXPECT_LT((classifier->PredictProbabilities(test.x).rowwise().sum().array() - 1).abs().maxCoeff(), 1e-5);
}

TEST(LDNNClassifier, FeaturesNeedNoScaling)
{
  Quadrants data(3000, 2, 1);
  data.x.col(0) = data.x.col(0).array() * 1e3F + 1e7F;
  data.x.col(1) *= 1e-9F;
  EXPECT_GT(data.Accuracy(Trained(data)), 0.97);
}

TEST(LDNNClassifier, RareIndicatorsAreNotMagnified)
{
  constexpr int Rows = 1000;
  Quadrants     data(Rows, 2, 1);
  data.x.conservativeResize(Rows, 4);
  for (int i = 0; i < Rows; ++i)
  {
    data.x(i, 2) = i % 200 == 0 ? 1 : 0;
    data.x(i, 3) = 1 - data.x(i, 2);
  }
  // The start has length 0.3 in the scaled inputs. Unit variance would scale these columns by 14.
  const stackseg::Network start = Trained(data, [](Classifier & c) { c.SetNumberOfEpochs(0); })->GetModel().network;
  for (int unit = 0; unit < start.shape.Units(); ++unit)
  {
    EXPECT_LT(std::hypot(start.weights[unit * start.Stride() + 2], start.weights[unit * start.Stride() + 3]), 0.5);
  }
}

TEST(LDNNClassifier, WeightsShiftTheProbability)
{
  const Table           x = Table::Zero(200, 1);
  const Eigen::VectorXi y = Eigen::VectorXi::LinSpaced(200, 0, 199).array() / 100;
  const auto            classifier = Classifier::New();
  classifier->SetNumberOfGroups(2);
  classifier->SetGroupSize(2);
  classifier->SetNumberOfEpochs(3000);
  classifier->Train(x, y, 1 + 2 * y.cast<float>().array());
  EXPECT_NEAR(classifier->PredictProbabilities(x)(0, 1), 0.75, 0.02);
}

TEST(LDNNClassifier, TheSeedAndNotTheThreadsDecideTheModel)
{
  const Quadrants data(500, 3, 1);
  const auto      model = [&](int threads, int seed) {
    return Trained(data,
                   [=](Classifier & c) {
                     c.SetNumberOfWorkUnits(threads);
                     c.SetSeed(seed);
                   })
      ->GetModel()
      .Encode();
  };
  EXPECT_EQ(model(1, 0), model(3, 0));
  EXPECT_NE(model(1, 0), model(1, 1));
}

TEST(LDNNClassifier, ALoadedClassifierGivesTheSameAnswers)
{
  const stackseg::ScratchFolder folder;
  const Quadrants               data(500, 3, 1);
  const auto                    saved = Trained(data);
  const auto                    loaded = Classifier::New();
  saved->Save(folder / "a.ldnn");
  loaded->Load(folder / "a.ldnn");
  EXPECT_EQ(loaded->PredictProbabilities(data.x), saved->PredictProbabilities(data.x));
  EXPECT_EQ(loaded->Predict(data.x), saved->Predict(data.x));
}

TEST(LDNNClassifier, AReleasedModelGivesItsRecordedAnswers)
{
  const auto classifier = Classifier::New();
  classifier->Load(STACKSEG_RELEASED_MODELS "/table-v1.ldnn");
  Table points(3, 2);
  Table expected(3, 3);
  points << -0.5, -0.5, 0, 0.5, 0.1, 0.1;
  expected << 0.6874, 0.3048, 0.0078, 0.06, 0.4957, 0.4443, 0.1676, 0.4902, 0.3422;
  EXPECT_LT((classifier->PredictProbabilities(points) - expected).cwiseAbs().maxCoeff(), 1e-3);
}

TEST(LDNNClassifier, BadTablesAreRefused)
{
  Quadrants  data(50, 2, 1);
  const auto classifier = Trained(data);
  const auto says = [](const char * text) { return ThrowsMessage<stackseg::Error>(HasSubstr(text)); };
  EXPECT_THAT([&] { Classifier::New()->Predict(data.x); }, says("not been trained"));
  EXPECT_THAT([&] { classifier->Predict(data.x.leftCols(1)); }, says("trained on 2 features"));
  EXPECT_THAT([&] { classifier->Train(data.x, data.y.head(9)); }, says("as many labels"));
  EXPECT_THAT([&] { classifier->Train(data.x, data.y * 0); }, says("one class only"));
  EXPECT_THAT([&] { classifier->Train(data.x, data.y, -Eigen::VectorXf::Ones(50)); }, says("not negative"));
  data.x(7, 1) = NAN;
  EXPECT_THAT([&] { classifier->Train(data.x, data.y); }, says("sample 7"));
  EXPECT_THAT([&] { classifier->Predict(data.x); }, says("NaN"));
}

TEST(LDNNClassifier, LearnsFromAnImageAndStreamsIt)
{
  using FeatureImage = itk::VectorImage<float, 2>;
  using LabelImage = itk::Image<unsigned char, 2>;
  const Quadrants           data(61 * 47, 2, 1);
  const itk::ImageRegion<2> region({ { 5, -3 } }, { { 61, 47 } });
  const auto                features = FeatureImage::New();
  const auto                labels = LabelImage::New();
  const auto                mask = LabelImage::New();
  features->SetVectorLength(2);
  for (itk::ImageBase<2> * image : std::initializer_list<itk::ImageBase<2> *>{ features, labels, mask })
  {
    image->SetRegions(region);
    image->Allocate();
  }
  std::copy_n(data.x.data(), data.x.size(), features->GetBufferPointer());
  std::copy_n(data.y.data(), data.y.size(), labels->GetBufferPointer());
  mask->FillBuffer(1);
  std::fill_n(mask->GetBufferPointer(), 100, 0);

  const auto classifier = Classifier::New();
  classifier->SetMaximumNumberOfSamples(2000);
  classifier->Train(features.GetPointer(), labels.GetPointer());
  EXPECT_GT(data.Accuracy(classifier), 0.96);

  classifier->SetInput(features);
  classifier->SetMaskImage(mask);
  const auto streamer = itk::StreamingImageFilter<LabelImage, LabelImage>::New();
  streamer->SetInput(classifier->GetLabelOutput());
  streamer->SetNumberOfStreamDivisions(5);
  streamer->Update();
  Eigen::VectorXi expected = classifier->Predict(data.x);
  expected.head(100).setZero();
  EXPECT_TRUE(
    std::equal(expected.data(), expected.data() + expected.size(), streamer->GetOutput()->GetBufferPointer()));
  EXPECT_LT(classifier->GetOutput()->GetBufferedRegion().GetSize(1), 47U);
}

TEST(LDNNClassifier, SettingsArePlainPrintedAndModifyOnlyOnAChange)
{
  const auto classifier = itk::LDNNClassifier<>::New();
  EXPECT_SETTING(classifier, NumberOfGroups, 3, "3");
  EXPECT_SETTING(classifier, GroupSize, 5, "5");
  EXPECT_SETTING(classifier, Loss, "quadratic", "quadratic");
  EXPECT_SETTING(classifier, Dropout, true, "On");
  EXPECT_SETTING(classifier, NumberOfEpochs, 12, "12");
  EXPECT_SETTING(classifier, LearningRate, 0.125, "0.125");
  EXPECT_SETTING(classifier, WeightDecay, 0.5, "0.5");
  EXPECT_SETTING(classifier, InputNoise, 0.25, "0.25");
  EXPECT_SETTING(classifier, StartLength, 1, "1");
  EXPECT_SETTING(classifier, ScaleEachInput, false, "Off");
  EXPECT_SETTING(classifier, Seed, 4, "4");
  EXPECT_SETTING(classifier, ForegroundValue, 0, "0");
  EXPECT_SETTING(classifier, UnlabelledValue, 9, "9");
  EXPECT_SETTING(classifier, AllPixelsLabelled, true, "On");
  EXPECT_SETTING(classifier, MaximumNumberOfSamples, 700, "700");
  stackseg::testing::ExpectSetting(*classifier, "GroupSize: 8", [&] { classifier->SetOptions({}); });
}
