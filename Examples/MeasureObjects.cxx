// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Finds and measures objects with a saved model: reader → CHM → objects → table.
#include "itkCHMModel.h"
#include "itkCHMSegmentationFilter.h"
#include "itkObjectMeasurementImageFilter.h"
#include "itkObjectsFromProbabilityImageFilter.h"
#include "itkStackSegImageIO.h"

#include "itkImageFileReader.h"

#include <iostream>

int
main(int argc, char ** argv)
try
{
  if (argc != 4)
  {
    std::cerr << "Usage: MeasureObjects MODEL.chm IMAGE TABLE.csv\n";
    return 2;
  }
  using ImageType = itk::Image<float, 3>;
  using ProbabilityType = itk::Image<unsigned char, 3>;
  using IdImageType = itk::Image<std::uint32_t, 3>;
  itk::RegisterStackSegImageIOs(); // ITK's own TIFF and NRRD classes don't stream.

  const auto model = itk::CHMModel::New();
  model->Load(argv[1]);

  const auto reader = itk::ImageFileReader<ImageType>::New();
  reader->SetFileName(argv[2]);

  const auto segmentation = itk::CHMSegmentationFilter<ImageType, ProbabilityType>::New();
  segmentation->SetInput(reader->GetOutput());
  segmentation->SetModel(model);

  const auto objects = itk::ObjectsFromProbabilityImageFilter<ProbabilityType, IdImageType>::New();
  objects->SetInput(segmentation->GetProbabilityOutput());

  const auto measurement = itk::ObjectMeasurementImageFilter<IdImageType, ImageType>::New();
  measurement->SetInput(objects->GetOutput());
  measurement->SetFeatureImage(reader->GetOutput());
  measurement->SetKind("ids");
  measurement->WriteTable(argv[3]);

  std::cout << measurement->GetNumberOfObjects() << " objects\n";
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
