// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Fills in a partly labelled image, where 0 is unlabelled: reader → features → LDNN → writer.
#include "itkLDNNClassifier.h"
#include "itkStackSegImageIO.h"
#include "itkTextureFeatureImageFilter.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <iostream>

int
main(int argc, char ** argv)
try
{
  if (argc != 4)
  {
    std::cerr << "Usage: ClassifyPixels IMAGE STROKES LABELS\n";
    return 2;
  }
  using ImageType = itk::Image<float, 2>;
  using LabelImageType = itk::Image<unsigned char, 2>;
  itk::RegisterStackSegImageIOs();

  const auto features = itk::TextureFeatureImageFilter<ImageType>::New();
  features->SetInput(itk::ReadImage<ImageType>(argv[1]));

  const auto classifier = itk::LDNNClassifier<>::New();
  classifier->SetUnlabelledValue(0);
  classifier->Train(features->GetOutput(), itk::ReadImage<LabelImageType>(argv[2]).GetPointer());
  classifier->SetInput(features->GetOutput());

  itk::WriteImage(classifier->GetLabelOutput(), argv[3]);
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
