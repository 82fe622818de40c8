// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

// MetaImage and NIfTI. ITK reads their headers. Their pixels are read here wherever they are a plain array, because
// ITK neither streams compressed ones nor always notices that some are missing.
#include "Array.h"
#include "ImageIOBridge.h"

#include "itkMetaImageIO.h"
#include "itkNiftiImageIO.h"
#include "nifti1_io.h"

#include <cmath>
#include <cstring>

namespace stackseg
{
namespace
{
ImageInfo
ReadHeader(itk::ImageIOBase & io, const Path & path, const char * format)
{
  io.SetFileName(path.string());
  try
  {
    io.ReadImageInformation();
  }
  catch (const itk::ExceptionObject &)
  {
    throw Error(path.string(), " is not a ", format, " file, or its header is damaged.");
  }
  ImageInfo info = InfoOf(io);
  info.format = format;
  return info;
}

/** Lets ITK read all pixels at the first request. */
class WholeDecoder : public Decoder
{
public:
  WholeDecoder(itk::ImageIOBase * io, const ImageInfo & described)
    : m_IO(io)
  {
    info = described;
    workingBytes = 3 * info.Bytes(); // ITK holds up to two copies while it converts.
  }

  void
  Read(const PixelBuffer & rows) override
  {
    if (m_Whole.data == nullptr)
    {
      const PixelBuffer  whole = m_Store.Shape(rows.type, rows.channels, Box::OfSize(info.shape.size));
      itk::ImageIORegion region(m_IO->GetNumberOfDimensions());
      for (unsigned int axis = 0; axis < m_IO->GetNumberOfDimensions(); ++axis)
      {
        region.SetSize(axis, m_IO->GetDimensions(axis));
      }
      m_IO->SetIORegion(region);
      try
      {
        m_IO->Read(whole.data);
      }
      catch (const itk::ExceptionObject &)
      {
        throw Damaged(info.shape.name, "ITK cannot read all its pixels");
      }
      m_Whole = whole;
    }
    CopyPixels(m_Whole, rows, rows.box);
  }

private:
  itk::ImageIOBase::Pointer m_IO;
  PixelStore                m_Store;
  PixelBuffer               m_Whole;
};

// In the order of ScalarType.
constexpr std::array<int, 10> NiftiTypes = { DT_UINT8, DT_INT8,   DT_UINT16, DT_INT16,   DT_UINT32,
                                             DT_INT32, DT_UINT64, DT_INT64,  DT_FLOAT32, DT_FLOAT64 };

std::string
NiftiHeader(const ImageInfo & info)
{
  const ImageShape & shape = info.shape;
  const Geometry     geometry = InMillimetres(info);
  nifti_1_header     header{};
  header.sizeof_hdr = sizeof(header);
  header.vox_offset = sizeof(header) + 4;
  std::memcpy(header.magic, "n+1", 4);
  header.datatype = static_cast<short>(NiftiTypes[static_cast<int>(shape.type)]);
  header.bitpix = static_cast<short>(8 * SizeOf(shape.type));
  header.intent_code = shape.channels > 1 ? NIFTI_INTENT_VECTOR : NIFTI_INTENT_NONE;
  const Index sizes[] = {
    shape.channels > 1 ? 5 : 3, shape.size[0], shape.size[1], shape.size[2], 1, shape.channels, 1, 1
  };
  std::copy_n(sizes, 8, header.dim);
  std::fill_n(header.pixdim, 8, 1.0F);
  header.xyzt_units = NIFTI_UNITS_MM;

  mat44 toWorld{};
  for (int i = 0; i < 3; ++i)
  {
    const double sign = i < 2 ? -1 : 1; // NIfTI's space is right-anterior-superior.
    for (int axis = 0; axis < 3; ++axis)
    {
      toWorld.m[i][axis] = static_cast<float>(sign * geometry.direction[axis][i] * geometry.spacing[axis]);
    }
    toWorld.m[i][3] = static_cast<float>(sign * geometry.origin[i]);
    std::copy_n(toWorld.m[i], 4, std::array{ header.srow_x, header.srow_y, header.srow_z }[i]);
  }
  header.qform_code = header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
  nifti_mat44_to_quatern(toWorld,
                         &header.quatern_b,
                         &header.quatern_c,
                         &header.quatern_d,
                         &header.qoffset_x,
                         &header.qoffset_y,
                         &header.qoffset_z,
                         &header.pixdim[1],
                         &header.pixdim[2],
                         &header.pixdim[3],
                         &header.pixdim[0]);
  return std::string(reinterpret_cast<const char *>(&header), sizeof(header)) + std::string(4, '\0');
}

/** Channels are stored as one volume after another, so an image with several waits in memory. */
class NiftiEncoder : public Encoder
{
public:
  NiftiEncoder(AtomicFile & file, const ImageInfo & info, bool compress)
    : m_Array(OpenArrayEncoder(file, "", info, compress))
    , m_Shape(info.shape)
    , m_Volumes(info.shape.channels)
  {
    std::string header = NiftiHeader(info); // Within the compressed stream.
    m_Array->Write({ header.data(), ScalarType::UInt8, 1, Box::OfSize({ static_cast<Index>(header.size()), 1, 1 }) });
    workingBytes = m_Array->workingBytes + (m_Shape.channels > 1 ? info.Bytes() : 0);
  }

  void
  Write(const PixelBuffer & rows) override
  {
    if (rows.channels == 1)
    {
      m_Array->Write(rows);
      return;
    }
    const Index bytes = SizeOf(rows.type);
    for (int channel = 0; channel < rows.channels; ++channel)
    {
      const char * first = static_cast<const char *>(rows.data) + channel * bytes;
      CopyStrided(first, rows.PixelBytes(), View(Volume(channel), rows.box).data, bytes, rows.box.Count(), bytes);
    }
  }

  void
  Finish() override
  {
    for (int channel = 0; m_Shape.channels > 1 && channel < m_Shape.channels; ++channel)
    {
      m_Array->Write(Volume(channel));
    }
    m_Array->Finish();
  }

private:
  PixelBuffer
  Volume(int channel)
  {
    return m_Volumes[channel].Shape(m_Shape.type, 1, Box::OfSize(m_Shape.size));
  }

  std::unique_ptr<Encoder> m_Array;
  ImageShape               m_Shape;
  std::vector<PixelStore>  m_Volumes;
};

} // namespace

std::unique_ptr<Decoder>
OpenMetaImageDecoder(const Path & path)
{
  const std::string text = File(path).ReadText(0, MiB);
  const std::size_t lastField = text.find("ElementDataFile");
  if (lastField == std::string::npos || text.find("NDims") > lastField)
  {
    throw Error(path.string(), " is not a MetaImage file, or its header is damaged.");
  }
  const auto        io = itk::MetaImageIO::New();
  const ImageInfo   info = ReadHeader(*io, path, "MetaImage");
  const MetaImage & meta = *io->GetMetaImagePointer();
  const std::string dataFile = meta.ElementDataFileName();
  if (dataFile.rfind("LIST", 0) == 0 || dataFile.find('%') != std::string::npos)
  {
    return std::make_unique<WholeDecoder>(io, info);
  }

  const bool  local = Lowered(dataFile) == "local";
  StoredBytes stored{ local ? path : DataFileOf(path, dataFile) };
  stored.encoding = !meta.BinaryData() ? Encoding::Text : meta.CompressedData() ? Encoding::Deflate : Encoding::Raw;
  stored.exact = local;
  stored.start = local ? static_cast<Index>(std::min(text.find('\n', lastField), text.size() - 1)) + 1 : 0;
  if (meta.HeaderSize() != 0) // -1 means that the data are the end of the file.
  {
    stored.start =
      meta.HeaderSize() > 0 ? meta.HeaderSize() : std::max(stored.start, File(stored.path).Size() - info.Bytes());
  }
  return OpenArrayDecoder(info, { { stored }, meta.BinaryDataByteOrderMSB() });
}

std::unique_ptr<Encoder>
OpenMetaImageEncoder(const Path & path, const ImageInfo & info, PendingFiles & files)
{
  // In the order of ScalarType.
  constexpr const char * types[] = { "UCHAR", "CHAR",       "USHORT",    "SHORT", "UINT",
                                     "INT",   "ULONG_LONG", "LONG_LONG", "FLOAT", "DOUBLE" };
  const Geometry         geometry = InMillimetres(info);
  const int              axes = AxesOf(info);
  const auto  list = [axes](const auto & values) { return Joined(std::vector(values.begin(), values.begin() + axes)); };
  std::string header = Text("ObjectType = Image\nNDims = ", axes, "\nBinaryData = True\n");
  header += Text("BinaryDataByteOrderMSB = ", MachineIsBigEndian() ? "True" : "False", "\nTransformMatrix =");
  for (int axis = 0; axis < axes; ++axis)
  {
    header += " " + list(geometry.direction[axis]);
  }
  header += Text("\nOffset = ", list(geometry.origin), "\nElementSpacing = ", list(geometry.spacing));
  header += Text("\nDimSize = ", list(info.shape.size), "\nElementNumberOfChannels = ", info.shape.channels);
  header += Text("\nElementType = MET_", types[static_cast<int>(info.shape.type)], "\nElementDataFile = ");
  if (ExtensionOf(path) == ".mha")
  {
    return OpenArrayEncoder(files.Add(path), header + "LOCAL\n", info, false);
  }
  const Path data = Path(path).replace_extension(".raw");
  auto       encoder = OpenArrayEncoder(files.Add(data), "", info, false);
  WriteHeaderFile(files.Add(path), header + data.filename().string() + "\n");
  return encoder;
}

std::unique_ptr<Decoder>
OpenNiftiDecoder(const Path & path)
{
  nifti_1_header  header{};
  constexpr Index HeaderBytes = sizeof(header);
  StoredBytes     stored{ path, ExtensionOf(path) == ".nii.gz" ? Encoding::Deflate : Encoding::Raw };
  stored.size = HeaderBytes + 1;
  OpenByteSource(stored, 1)->Read(0, HeaderBytes, reinterpret_cast<char *>(&header));
  const bool swapped = header.sizeof_hdr != HeaderBytes;
  if (swapped)
  {
    swap_nifti_header(&header, 1);
  }
  // The library would print its own complaints about these.
  if (header.sizeof_hdr != HeaderBytes || std::memcmp(header.magic, "n+1", 4) != 0 || header.dim[0] < 1 ||
      header.dim[0] > 7 || *std::min_element(header.dim, header.dim + header.dim[0] + 1) < 1 ||
      nifti_is_valid_datatype(header.datatype) == 0)
  {
    throw Error(path.string(), " is not a NIfTI-1 file, or its header is damaged.");
  }

  const auto io = itk::NiftiImageIO::New();
  ImageInfo  info = ReadHeader(*io, path, "NIfTI");
  info.conventions.statesPosition = header.qform_code > 0 || header.sform_code > 0;
  const float  slope = std::isfinite(header.scl_slope) ? header.scl_slope : 0;
  const bool   scaled = slope != 0 && (slope != 1 || (std::isfinite(header.scl_inter) && header.scl_inter != 0));
  const double offset = header.vox_offset;
  stored.skip = offset > HeaderBytes && offset < MaxHeaderBytes ? static_cast<Index>(offset) : HeaderBytes + 4;
  // A vector's components are whole volumes, but those of RGB and complex pixels lie together.
  const bool  vector = header.dim[0] >= 5 && header.dim[5] > 1;
  ArrayLayout layout{ { stored }, swapped != MachineIsBigEndian(), vector ? 3 : 0 };
  if (!scaled)
  {
    // With a slope of 0 ITK still applies the intercept, and so reports floats.
    const auto index = std::find(NiftiTypes.begin(), NiftiTypes.end(), header.datatype) - NiftiTypes.begin();
    info.shape.type = index < std::ptrdiff_t{ NiftiTypes.size() } ? static_cast<ScalarType>(index) : info.shape.type;
    return OpenArrayDecoder(info, layout);
  }
  stored.size = Box::OfSize(info.shape.size).Count(); // At least a byte each.
  OpenByteSource(stored, 1);
  return std::make_unique<WholeDecoder>(io, info);
}

std::unique_ptr<Encoder>
OpenNiftiEncoder(const Path & path, const ImageInfo & info, PendingFiles & files)
{
  if (*std::max_element(info.shape.size.begin(), info.shape.size.end()) > INT16_MAX)
  {
    throw Unfit(path, info, "NIfTI holds at most 32767 voxels along an axis");
  }
  return std::make_unique<NiftiEncoder>(files.Add(path), info, ExtensionOf(path) == ".nii.gz");
}
} // namespace stackseg
