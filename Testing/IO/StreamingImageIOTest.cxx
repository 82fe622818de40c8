// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "ITKContract.h"
#include "TestImages.h"
#include "itkStackSegImageIO.h"

#include "itkImageFileReader.h"
#include "itkImageFileWriter.h"

#include <numeric>

namespace stackseg
{
namespace
{
using Image = itk::Image<float, 3>;

TEST(StreamingImageIO, AnItkPipelineStreamsFromFileToFileOnceRegistered)
{
  const ScratchFolder folder;
  ImageInfo           info = InfoOfSize({ 5, 4, 6 });
  info.SetVoxelSize({ 4, 4, 50 });
  std::vector<std::uint8_t> values(info.Bytes());
  std::iota(values.begin(), values.end(), 0);
  Save(folder / "in.tif", info, values);
  Save(folder / "in.nrrd", info, values);

  const auto before = itk::ImageIOFactory::CreateImageIO((folder / "in.tif").c_str(), itk::IOFileModeEnum::ReadMode);
  EXPECT_EQ(dynamic_cast<itk::StackSegImageIO *>(before.GetPointer()), nullptr);
  itk::RegisterStackSegImageIOs();
  const std::size_t factories = itk::ObjectFactoryBase::GetRegisteredFactories().size();
  itk::RegisterStackSegImageIOs();
  EXPECT_EQ(itk::ObjectFactoryBase::GetRegisteredFactories().size(), factories);

  for (const auto & [from, to] : { std::pair("in.tif", "out.nrrd"), std::pair("in.nrrd", "out.TIF") })
  {
    const std::string output = folder / to;
    const auto        reader = itk::ImageFileReader<Image>::New();
    const auto        writer = itk::ImageFileWriter<Image>::New();
    reader->SetFileName(folder / from);
    writer->SetFileName(output);
    writer->SetInput(reader->GetOutput());
    writer->SetNumberOfStreamDivisions(3);
    writer->UseCompressionOn();
    std::vector<std::size_t> pieces;
    reader->AddObserver(itk::EndEvent(), [&](const itk::EventObject &) {
      pieces.push_back(reader->GetOutput()->GetBufferedRegion().GetNumberOfPixels());
      EXPECT_FALSE(std::filesystem::exists(output));
    });
    writer->Update();
    EXPECT_THAT(pieces, ::testing::ElementsAre(40, 40, 40));
    EXPECT_DOUBLE_EQ(reader->GetOutput()->GetSpacing()[2], 50e-6);

    ImageReader  written(output);
    const auto * pixels = static_cast<const float *>(written.Fetch(Box::OfSize(info.shape.size)).data);
    ASSERT_EQ(written.Shape().type, ScalarType::Float32);
    EXPECT_TRUE(std::equal(values.begin(), values.end(), pixels));
    EXPECT_THAT(written.Shape().voxelSize, ::testing::Pointwise(::testing::DoubleNear(1e-9), info.shape.voxelSize));
  }
  itk::ObjectFactoryBase::UnRegisterAllFactories();
}

TEST(StreamingImageIO, ASingleSectionStreamsByRowsAndKeepsItsSegments)
{
  const ScratchFolder folder;
  ImageInfo           info = InfoOfSize({ 2, 3, 1 });
  info.segments = { { 7, "nucleus", Triple{ 0, 0.5, 1 } } };
  Save(folder / "in.seg.nrrd", info, { 0, 7, 7, 0, 0, 7 });

  const auto input = itk::StreamingNrrdImageIO::New();
  const auto output = itk::StreamingNrrdImageIO::New();
  const auto reader = itk::ImageFileReader<itk::Image<std::uint8_t, 2>>::New();
  const auto writer = itk::ImageFileWriter<itk::Image<std::uint8_t, 2>>::New();
  input->ReadAsLabelsOn();
  reader->SetImageIO(input);
  reader->SetFileName(folder / "in.seg.nrrd");
  reader->UpdateOutputInformation();
  output->SetSegments(input->GetSegments());
  writer->SetImageIO(output);
  writer->SetFileName(folder / "out.seg.nrrd");
  writer->SetInput(reader->GetOutput());
  writer->SetNumberOfStreamDivisions(3);
  writer->Update();
  EXPECT_EQ(reader->GetOutput()->GetBufferedRegion().GetNumberOfPixels(), 2U);

  ImageReader  written(folder / "out.seg.nrrd");
  const auto * pixels = static_cast<const std::uint8_t *>(written.Fetch(Box::OfSize(info.shape.size)).data);
  EXPECT_THAT(std::vector(pixels, pixels + 6), ::testing::ElementsAre(0, 7, 7, 0, 0, 7));
  EXPECT_EQ(written.Info().segments.at(0).name, "nucleus");
}

TEST(StackSegImageIO, SettingsArePlainPrintedAndModifyOnlyOnAChange)
{
  const auto io = itk::StreamingNrrdImageIO::New();
  EXPECT_SETTING(io, ReadAsLabels, true, "On");
  testing::ExpectSetting(*io, "Segments: 1", [&] { io->SetSegments({ { 1, "nucleus", {} } }); });
  io->AddSegment(4, "vesicle", 1, 0.5, 0);
  EXPECT_EQ(io->GetSegments().at(1).colour, (Triple{ 1, 0.5, 0 }));
  testing::ExpectSetting(*io, "Segments: 0", [&] { io->ClearSegments(); });
}
} // namespace
} // namespace stackseg
