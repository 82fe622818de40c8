// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ImageInfo_h
#define stackseg_ImageInfo_h

#include "stackseg/VoxelSize.h"

#include <optional>

namespace stackseg
{
constexpr double NanometresPerMillimetre = 1e6;

/** Where voxels lie, in ITK's left-posterior-superior space. Whether a spacing is known, ImageShape::voxelSize says. */
struct Geometry
{
  Triple spacing{ 1, 1, 1 };
  Triple origin{};

  /** The unit vector along each axis of the image. */
  std::array<Triple, 3> direction{ { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };

  /** Nanometres in the unit of spacing and origin. A NRRD file's own unit is kept, since viewers ignore units. */
  double unit = NanometresPerMillimetre;

  Triple
  PositionOf(const Vec3 & voxel) const;
};

/** What a label value is called, and how it is shown. */
struct Segment
{
  std::int64_t value = 0;
  std::string  name;

  /** Red, green and blue from 0 to 1. */
  std::optional<Triple> colour;
};

/** The place of an image that was cut from a larger one. */
struct Part
{
  Vec3 offset{};
  Vec3 wholeSize{};
};

/** The image that 3D Slicer showed, and a segmentation's place on it. */
struct DrawnOn
{
  Vec3 size{};

  /** Of the segmentation's first voxel, in its own voxels; and how many of those make one of the image. */
  Triple offset{};
  Triple oversampling{ 1, 1, 1 };
};

/** What outputs keep of their input, so that other programs open both alike. */
struct Conventions
{
  /** Set if z is time: the seconds between sections, or 0 if they are unknown. */
  std::optional<double> frameSeconds;

  /** TIFF's and Exif's number for how to turn the pixels for display. They are always read as stored. */
  int orientation = 1;

  /** Whether the file names a unit of length, and whether an origin of 0 is its word or only a default. */
  bool statesUnit = true;
  bool statesPosition = false;

  /** The origin and axes tell only how it was cut from an image without a position. */
  bool positionIsRelative = false;

  /** Nanometres in the unit that ImageJ shows, or 0. */
  double imageJUnit = 0;

  /** Where ITK's own readers, and so 3D Slicer, put the file, if that may differ from ImageInfo::geometry. */
  std::optional<Geometry> itkGeometry;

  /** The last rows, in which the microscope has printed its settings. */
  Index dataBarRows = 0;
};

/** All that a file says besides its pixels. */
struct ImageInfo
{
  ImageShape shape;
  Geometry   geometry;

  /** For probabilities, the label value that each channel stands for. Empty if not recorded. */
  std::vector<std::int64_t> channelValues;

  /** For a 3D Slicer segmentation. */
  std::vector<Segment> segments;

  std::optional<Part> part;

  /** For people: "TIFF (ImageJ, LZW)". Writers ignore it. */
  std::string format;

  /** For a segmentation that was placed on an image: whether its file reaches beyond that. */
  bool clipped = false;

  Conventions conventions{};

  /** For a segmentation: 0 is no value, but where nothing has been drawn. */
  bool zeroIsEmpty = false;

  /** For a segmentation, how it lies on the image that it was drawn on. */
  std::optional<DrawnOn> drawnOn{};

  /** The bits in which a pixel differs from its value as a label: all for min-is-white, the sign for IMOD's bytes. */
  std::uint64_t labelFlips = 0;

  /** For labels that are indices: the colour of each as 0xRRGGBB, or -1 for a transparent one. */
  std::vector<std::int32_t> palette{};

  /** For a probability, what its model learnt of objects. Empty if not recorded. */
  std::string objects{};

  /** What the user should hear of how the file was read. */
  std::vector<Note> remarks{};

  /** An image on the same grid with other pixels, as outputs are. */
  ImageInfo
  Like(ScalarType type, int channels = 1) const;

  /** A box of this image as an image of its own, which knows its place in the whole. */
  ImageInfo
  Cut(const Box & box) const;

  /** Sets the voxel size in nanometres along the axes where `size` is not 0. */
  void
  SetVoxelSize(const Triple & size);

  /** Likewise on the user's word, which other programs know nothing of. */
  void
  OverrideVoxelSize(const Triple & size);

  /** Whether z is time, and has not been given a length. */
  bool
  IsTimeSeries() const
  {
    return conventions.frameSeconds && shape.voxelSize[2] == 0;
  }

  Index
  RowBytes() const
  {
    return shape.size[0] * shape.channels * SizeOf(shape.type);
  }

  Index
  Bytes() const
  {
    return RowBytes() * shape.size[1] * shape.size[2];
  }
};

/** A box as it is counted in an image that was cut out at `corner`. */
Box
RelativeTo(Box box, const Vec3 & corner);

/** In nanometres, with 0 for a spacing of exactly 1, which is what programs write when they don't know. */
Triple
VoxelSizeOfMillimetres(const Triple & spacing);

/** Nanometres in "um", "µm", "microns", "Å" and so on. 0 for pixels, inches and whatever is no length. */
double
NanometresIn(const std::string & unit);
} // namespace stackseg

#endif
