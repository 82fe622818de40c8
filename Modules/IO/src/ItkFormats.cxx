// The formats that ITK's own ImageIOs serve.
#include "Formats.h"

#include "itkJPEGImageIO.h"
#include "itkMRCImageIO.h"
#include "itkMetaImageIO.h"
#include "itkNiftiImageIO.h"
#include "itkNrrdImageIO.h"
#include "itkPNGImageIO.h"
#include "itkTIFFImageIO.h"

namespace stackseg
{
namespace
{
itk::ImageIOBase::Pointer
NewImageIO(const Path & path, Format format)
{
  switch (format)
  {
    case Format::Tiff:
      return itk::TIFFImageIO::New().GetPointer();
    case Format::Nrrd:
      return itk::NrrdImageIO::New().GetPointer();
    case Format::Mrc:
      return itk::MRCImageIO::New().GetPointer();
    case Format::MetaImage:
      return itk::MetaImageIO::New().GetPointer();
    case Format::Nifti:
      return itk::NiftiImageIO::New().GetPointer();
    case Format::Png:
      return itk::PNGImageIO::New().GetPointer();
    case Format::Jpeg:
      return itk::JPEGImageIO::New().GetPointer();
    default:
      throw UsageError(path.string(), " has no known extension. Use .tif, .nrrd, .mrc, .mha, .nii or .png.");
  }
}

void
SelectAll(itk::ImageIOBase & io)
{
  itk::ImageIORegion region(io.GetNumberOfDimensions());
  for (unsigned int axis = 0; axis < io.GetNumberOfDimensions(); ++axis)
  {
    region.SetSize(axis, io.GetDimensions(axis));
  }
  io.SetIORegion(region);
}

class ItkDecoder : public Decoder
{
public:
  ItkDecoder(const Path & path, Format format, Content content)
    : m_IO(NewImageIO(path, format))
  {
    m_IO->SetFileName(path.string());
    m_IO->SetExpandRGBPalette(content == Content::Image);
    m_IO->ReadImageInformation();
    info.shape = { { 1, 1, 1 }, static_cast<int>(m_IO->GetNumberOfComponents()), ScalarType::UInt8, {}, path.string() };
    for (int type = 0; type <= static_cast<int>(ScalarType::Float64); ++type)
    {
      if (VisitType(ScalarType(type), [&](auto zero) {
            return m_IO->GetComponentTypeInfo() == typeid(zero) ||
                   (type == 1 && m_IO->GetComponentTypeInfo() == typeid(char));
          }))
      {
        info.shape.type = ScalarType(type);
      }
    }
    for (unsigned int axis = 0; axis < std::min(m_IO->GetNumberOfDimensions(), 3U); ++axis)
    {
      info.shape.size[axis] = m_IO->GetDimensions(axis);
    }
    info.format = m_IO->GetNameOfClass();
    workingBytes = info.Bytes();
  }

  void
  Read(const PixelBuffer & rows) override
  {
    if (m_Whole.data == nullptr)
    {
      m_Whole = m_Store.Shape(rows.type, rows.channels, Box::OfSize(info.shape.size));
      SelectAll(*m_IO);
      m_IO->Read(m_Whole.data);
    }
    CopyPixels(m_Whole, rows, rows.box);
  }

private:
  itk::ImageIOBase::Pointer m_IO;
  PixelStore                m_Store;
  PixelBuffer               m_Whole;
};

class ItkEncoder : public Encoder
{
public:
  ItkEncoder(const Path & path, Format format, const ImageInfo & info, bool compress, PendingFiles & files)
    : m_IO(NewImageIO(path, format))
    , m_Whole(m_Store.Shape(info.shape.type, info.shape.channels, Box::OfSize(info.shape.size)))
  {
    m_IO->SetFileName(files.Add(path).Path().string());
    m_IO->SetUseCompression(compress);
    m_IO->SetNumberOfDimensions(info.shape.size[2] > 1 ? 3 : 2);
    for (unsigned int axis = 0; axis < m_IO->GetNumberOfDimensions(); ++axis)
    {
      m_IO->SetDimensions(axis, info.shape.size[axis]);
    }
    VisitType(info.shape.type, [&](auto zero) { m_IO->SetPixelTypeInfo(&zero); });
    m_IO->SetNumberOfComponents(info.shape.channels);
    m_IO->SetPixelType(info.shape.channels > 1 ? itk::IOPixelEnum::VECTOR : itk::IOPixelEnum::SCALAR);
    workingBytes = info.Bytes();
  }

  void
  Write(const PixelBuffer & rows) override
  {
    CopyPixels(rows, m_Whole, rows.box);
  }

  void
  Finish() override
  {
    SelectAll(*m_IO);
    m_IO->Write(m_Whole.data);
  }

private:
  itk::ImageIOBase::Pointer m_IO;
  PixelStore                m_Store;
  PixelBuffer               m_Whole;
};
} // namespace

std::unique_ptr<Decoder>
OpenItkDecoder(const Path & path, Format format, Content content)
{
  return std::make_unique<ItkDecoder>(path, format, content);
}

std::unique_ptr<Encoder>
OpenItkEncoder(const Path & path, Format format, const ImageInfo & info, bool compress, PendingFiles & files)
{
  return std::make_unique<ItkEncoder>(path, format, info, compress, files);
}
} // namespace stackseg
