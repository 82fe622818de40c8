// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Segments an image by texture, without labels: reader → features → selector → PFLICM → streamed writer.
#include "itkPFLICMImageFilter.h"
#include "itkStackSegImageIO.h"
#include "itkTextureFeatureImageFilter.h"
#include "itkXieBeniFeatureSelector.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <iostream>

int
main(int argc, char ** argv)
try
{
  if (argc != 4)
  {
    std::cerr << "Usage: ClusterTextures IMAGE.tif CLUSTERS LABELS.tif\n";
    return 2;
  }
  using ImageType = itk::Image<float, 2>;
  using FeatureImageType = itk::VectorImage<float, 2>;
  using LabelImageType = itk::Image<unsigned char, 2>;
  const int clusters = std::stoi(argv[2]);
  itk::RegisterStackSegImageIOs(); // ITK's own TIFF and NRRD classes don't stream.

  const auto reader = itk::ImageFileReader<ImageType>::New();
  reader->SetFileName(argv[1]);

  const auto features = itk::TextureFeatureImageFilter<ImageType>::New();
  features->SetInput(reader->GetOutput());

  const auto selector = itk::XieBeniFeatureSelector<FeatureImageType>::New();
  selector->SetInput(features->GetOutput());
  selector->SetNumberOfClusters(clusters);

  const auto pflicm = itk::PFLICMImageFilter<FeatureImageType>::New();
  pflicm->SetInput(selector->GetOutput());
  pflicm->SetNumberOfClusters(clusters);
  pflicm->GenerateMapsOff();

  const auto writer = itk::ImageFileWriter<LabelImageType>::New();
  writer->SetInput(pflicm->GetLabelOutput());
  writer->SetFileName(argv[3]);
  writer->SetNumberOfStreamDivisions(8);
  writer->Update();

  std::cout << "Kept " << selector->GetSelectedComponents().size() << " of "
            << features->GetOutput()->GetNumberOfComponentsPerPixel() << " feature components.\n";
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
