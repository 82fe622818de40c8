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

  /** For a probability, TrainedObjects::ToJson() of its model. Empty if not recorded. */
  std::string objects{};

  /** An image on the same grid with other pixels, as outputs are. */
  ImageInfo
  Like(ScalarType type, int channels = 1) const;

  /** A box of this image as an image of its own, which knows its place in the whole. */
  ImageInfo
  Cut(const Box & box) const;

  /** Sets the voxel size in nanometres along the axes where `size` is not 0. */
  void
  SetVoxelSize(const Triple & size);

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
