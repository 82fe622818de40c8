// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Learns membranes (label 0) from one stack and finds them in another: reader → CHM → streamed writer.
#include "itkCHMSegmentationFilter.h"
#include "itkCHMTrainer.h"
#include "itkStackSegImageIO.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <iostream>

int
main(int argc, char ** argv)
try
{
  if (argc != 5)
  {
    std::cerr << "Usage: SegmentMembranes TRAIN_IMAGE TRAIN_LABELS IMAGE PROBABILITY\n";
    return 2;
  }
  using ImageType = itk::Image<float, 3>;
  using ProbabilityType = itk::Image<unsigned char, 3>;
  itk::RegisterStackSegImageIOs(); // ITK's own TIFF and NRRD classes don't stream.

  const auto trainer = itk::CHMTrainer::New();
  trainer->AddTrainingPair(itk::ReadImage<ImageType>(argv[1]), itk::ReadImage<ImageType>(argv[2]));
  trainer->SetForegroundValue(0);

  const auto reader = itk::ImageFileReader<ImageType>::New();
  reader->SetFileName(argv[3]);

  const auto filter = itk::CHMSegmentationFilter<ImageType, ProbabilityType>::New();
  filter->SetInput(reader->GetOutput());
  filter->SetModel(trainer->GetModel()); // Updating the writer trains it.

  const auto writer = itk::ImageFileWriter<ProbabilityType>::New();
  writer->SetInput(filter->GetProbabilityOutput());
  writer->SetFileName(argv[4]);
  writer->SetNumberOfStreamDivisions(4);
  writer->Update();
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
