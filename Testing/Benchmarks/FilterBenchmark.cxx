// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Does one job from file to file through the ITK filters. suites/interfaces.py and suites/features.py run it.
#include "Timing.h"

#include "itkCHMSegmentationFilter.h"
#include "itkCHMTrainer.h"
#include "itkCellsFromMembranesImageFilter.h"
#include "itkPFLICMImageFilter.h"
#include "itkStackSegImageIO.h"
#include "itkTextureFeatureImageFilter.h"
#include "itkXieBeniFeatureSelector.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <iostream>

namespace
{
using Bytes = itk::Image<unsigned char, 3>;
using Features = itk::VectorImage<float, 3>;
constexpr int Clusters = 3;

struct Job
{
  unsigned int pieces;
  std::string  input;
  std::string  output;
  std::string  more; // The labels, the model or the feature.
};

template <typename TImage>
auto
Reader(const std::string & path)
{
  auto reader = itk::ImageFileReader<TImage>::New();
  reader->SetFileName(path);
  return reader;
}

template <typename TImage>
void
Write(const TImage * image, const Job & job)
{
  const auto writer = itk::ImageFileWriter<TImage>::New();
  writer->SetInput(image);
  writer->SetFileName(job.output);
  writer->SetNumberOfStreamDivisions(job.pieces);
  writer->Update();
}

void
Train(const Job & job)
{
  const auto image = Reader<Bytes>(job.input);
  const auto labels = Reader<Bytes>(job.more);
  if (job.pieces == 1)
  {
    image->Update();
    labels->Update();
  }
  const auto trainer = itk::CHMTrainer::New();
  trainer->AddTrainingPair(image->GetOutput(), labels->GetOutput());
  trainer->SetForegroundValue(0);
  trainer->Update();
  trainer->GetModel()->Save(job.output);
}

void
Predict(const Job & job)
{
  const auto reader = Reader<Bytes>(job.input);
  const auto filter = itk::CHMSegmentationFilter<Bytes, itk::VectorImage<unsigned char, 3>>::New();
  filter->SetInput(reader->GetOutput());
  const auto model = itk::CHMModel::New();
  model->Load(job.more);
  filter->SetModel(model);
  Write(filter->GetProbabilityOutput(), job);
}

void
Cluster(const Job & job)
{
  const auto reader = Reader<Bytes>(job.input);
  const auto filter = itk::PFLICMImageFilter<Bytes>::New();
  filter->SetInput(reader->GetOutput());
  filter->SetNumberOfClusters(Clusters);
  filter->GenerateMapsOff();
  Write(filter->GetLabelOutput(), job);
}

void
Select(const Job & job)
{
  const auto reader = Reader<Features>(job.input);
  if (job.pieces == 1)
  {
    reader->Update();
  }
  const auto selector = itk::XieBeniFeatureSelector<Features>::New();
  selector->SetInput(reader->GetOutput());
  selector->SetNumberOfClusters(Clusters);
  selector->UpdateOutputInformation();
}

void
Cells(const Job & job)
{
  const auto reader = Reader<Bytes>(job.input);
  const auto filter = itk::CellsFromMembranesImageFilter<Bytes>::New();
  filter->SetInput(reader->GetOutput());
  Write(filter->GetOutput(), job);
}

void
Convert(const Job & job)
{
  Write(Reader<Bytes>(job.input)->GetOutput(), job);
}

/** Prints the time from an image in memory to a new one. */
void
Feature(const Job & job)
{
  using Floats = itk::Image<float, 2>;
  const auto image = itk::ReadImage<Floats>(job.input);
  std::cout << stackseg::MedianSeconds([&] {
    const auto filter = itk::TextureFeatureImageFilter<Floats>::New();
    filter->SetInput(image);
    filter->SetFeatures(job.more);
    filter->LogarithmicOff();
    filter->Update();
  }) << '\n';
}
} // namespace

int
main(int argc, char ** argv)
try
{
  if (argc != 7)
  {
    std::cerr << "Usage: FilterBenchmark THREADS JOB PIECES INPUT OUTPUT LABELS_OR_MODEL_OR_FEATURE\n";
    return 2;
  }
  itk::RegisterStackSegImageIOs();
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(std::stoi(argv[1]));
  const std::map<std::string, void (*)(const Job &)> jobs{ { "train", Train },     { "predict", Predict },
                                                           { "cluster", Cluster }, { "select", Select },
                                                           { "cells", Cells },     { "convert", Convert },
                                                           { "feature", Feature } };
  jobs.at(argv[2])({ static_cast<unsigned int>(std::stoi(argv[3])), argv[4], argv[5], argv[6] });
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
