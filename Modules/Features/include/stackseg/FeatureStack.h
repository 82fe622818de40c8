// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_FeatureStack_h
#define stackseg_FeatureStack_h

#include "stackseg/Feature.h"
#include "stackseg/Intensity.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
/** What clustering measures unless told otherwise. */
constexpr const char * DefaultTextureFeatures = "mean,variance,sobel,log,hog:1,lbp:1,lbp:2,gabor:3,gabor:6,gabor:12";

/** The PFLICM paper's suite. */
constexpr const char * PaperTextureFeatures =
  "sobel,hog,lbp,mean,variance,shape,contrast,correlation,energy,homogeneity,gabor,gaussian,lacunarity,log";

/** ParseFeatures for lists that may also name those two sets, as "default" and "paper". Repeats are dropped. */
std::vector<FeatureSpec>
ParseTextureFeatures(const std::string & list);

/** The grid for 2 or 3 `dimensions`. With 0, it is 3D only if the image states a z step within twice its pixel size and
 *  has sixteen sections or more. */
FeatureGrid
TextureGridFor(const ImageShape & shape, int dimensions);

/** Pixels, and perhaps a mask, fetched for some region of an image. */
struct MaskedPixels
{
  const ImageShape * shape = nullptr;
  PixelBuffer        pixels;
  PixelBuffer        mask; // Without data if there is none.

  static MaskedPixels
  Fetch(PixelSource & image, PixelSource * mask, const Box & box);

  /** 1 inside the mask and 0 outside, over a box within the image. */
  void
  ReadMask(const Box & box, const Plane & inside) const;

  /** A channel over a box within the image, with 0 outside the mask. Throws on NaN or infinity inside it. */
  void
  ReadChannel(int channel, const Box & box, const Plane & inside, const Plane & values) const;
};

/** A list of features, each taken of every channel of a normalised image. Components run by channel, then feature. */
class FeatureStack
{
public:
  /** One feature of one channel. */
  struct Group
  {
    std::string name;
    int         first;
    int         components;
  };

  /** With `logarithmic`, features that have a LogFloor() give their logarithms. */
  FeatureStack(const std::vector<FeatureSpec> &          specs,
               const FeatureGrid &                       grid,
               std::vector<IntensityStatistics::Channel> intensity,
               bool                                      logarithmic = true);

  const std::vector<Group> &
  Groups() const
  {
    return m_Groups;
  }

  int
  Components() const
  {
    return m_Groups.empty() ? 0 : m_Groups.back().first + m_Groups.back().components;
  }

  /** How far beyond a box Compute() reads. */
  Vec3
  Reach(bool masked) const;

  /** A size of box that keeps the work in cache. */
  Vec3
  TileSize() const;

  /** About the most that Compute() takes from its arena. */
  Index
  ScratchBytes(const Vec3 & tileSize, bool masked) const;

  /** Calls visit(component, values) for each component over `box`. The image is mirrored at its own edges and at the
   *  mask's, so that neither looks like a texture. */
  void
  Compute(const MaskedPixels &                            input,
          const Box &                                     box,
          Arena &                                         scratch,
          const std::function<void(int, const Plane &)> & visit) const;

private:
  void
  Load(const MaskedPixels & input, int channel, const Plane & values, Arena & scratch) const;

  FeatureGrid                               m_Grid;
  std::vector<std::unique_ptr<Feature>>     m_Features;
  std::vector<IntensityStatistics::Channel> m_Intensity;
  std::vector<Group>                        m_Groups;
  Vec3                                      m_Radius{};
  bool                                      m_Logarithmic;
};

/** What each thread of ComputeFeatureImage() takes. */
Index
FeatureImageScratchBytes(const FeatureStack & stack);

/** Fills float pixels with all components over their box. Voxels outside the mask get 0. */
void
ComputeFeatureImage(const FeatureStack & stack,
                    PixelSource &        image,
                    PixelSource *        mask,
                    const PixelBuffer &  output,
                    int                  threads,
                    const Progress &     progress = {});

/** Fills float pixels with some channels of an image. Voxels outside the mask get 0. */
void
PickChannels(PixelSource & image, PixelSource * mask, const std::vector<int> & channels, const PixelBuffer & output);
} // namespace stackseg

#endif
