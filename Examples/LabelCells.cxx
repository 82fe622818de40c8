// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// Gives an id to each cell that membranes enclose: TIFF reader → cells → streamed NRRD writer.
#include "itkCellsFromMembranesImageFilter.h"
#include "itkStackSegImageIO.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <iostream>

int
main(int argc, char ** argv)
try
{
  if (argc != 3)
  {
    std::cerr << "Usage: LabelCells PROBABILITY.tif CELLS.nrrd\n";
    return 2;
  }
  using ProbabilityType = itk::Image<unsigned char, 3>;
  using IdImageType = itk::Image<std::uint32_t, 3>;

  // Naming the ImageIO, instead of calling RegisterStackSegImageIOs(), leaves a program's other readers as they are.
  const auto reader = itk::ImageFileReader<ProbabilityType>::New();
  reader->SetImageIO(itk::StreamingTIFFImageIO::New());
  reader->SetFileName(argv[1]);

  const auto cells = itk::CellsFromMembranesImageFilter<ProbabilityType, IdImageType>::New();
  cells->SetInput(reader->GetOutput());

  const auto writer = itk::ImageFileWriter<IdImageType>::New();
  writer->SetImageIO(itk::StreamingNrrdImageIO::New());
  writer->SetInput(cells->GetOutput());
  writer->SetFileName(argv[2]);
  writer->SetNumberOfStreamDivisions(4);
  writer->Update();

  std::cout << cells->GetNumberOfObjects() << " cells\n";
  return 0;
}
catch (const std::exception & error)
{
  std::cerr << error.what() << '\n';
  return 1;
}
