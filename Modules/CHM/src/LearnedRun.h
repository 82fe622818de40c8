// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LearnedRun_h
#define stackseg_LearnedRun_h

#include "LayerGraph.h"
#include "NormalisedImage.h"

namespace stackseg
{
/** Bytes over a box, `features` for each cell or pixel. */
struct ByteMap
{
  std::uint8_t * data = nullptr;
  Box            box;
  Index          features = 1;

  Index
  RowStride() const
  {
    return box.Size(0) * features;
  }

  Index
  Bytes() const
  {
    return RoundUp(box.Count() * features, 64);
  }

  std::uint8_t *
  At(Index x, Index y) const
  {
    return data + (y - box.lo[1]) * RowStride() + (x - box.lo[0]) * features;
  }
};

/** What each layer must cover for a learned cascade to answer over a box of one section. As in training, maps are 0
 *  beyond the image, which is first rounded up to whole cells of the top level. */
struct LearnedPlan
{
  LearnedPlan(const LearnedShape & shape, const std::vector<Layer> & layers, const Vec3 & imageSize, const Box & box);

  /** Of all the maps. */
  Index
  Bytes() const;

  std::vector<Box>     positions; // Where each layer is computed.
  std::vector<ByteMap> maps;      // Without data. The last layer has none.
  Box                  image;     // The pixels that are read, with the neighbouring sections; partly beyond the image.
};

/** The normalised image as bytes, a plane for each section and channel. Sections are mirrored at the stack's ends. */
class ByteImage
{
public:
  ByteImage(const NormalisedImage & image,
            const Vec3 &            imageSize,
            int                     channels,
            const Box &             box,
            const ThreadTeam &      team,
            Arena &                 memory);

  static Index
  Bytes(const Vec3 & imageSize, int channels, const Box & box);

  ByteMap
  PlaneAt(Index section, int channel) const;

private:
  Index   m_Sections;
  Index   m_FirstSection;
  int     m_Channels;
  ByteMap m_First;
};

/** A learned cascade, laid out for the kernels. Any number of threads may share it. */
class LearnedRun
{
public:
  /** The cascade must outlive it. */
  explicit LearnedRun(const LearnedCascade & cascade);

  LearnedPlan
  Plan(const Vec3 & imageSize, const Box & box) const
  {
    return { m_Shape, m_Layers, imageSize, box };
  }

  /** Shows each block of the answers over a box within one section to `see`. `maps` has room for its plan's. */
  void
  Answer(const ByteImage &    image,
         const Vec3 &         imageSize,
         const Box &          box,
         std::uint8_t *       maps,
         const ThreadTeam &   team,
         const BlockVisitor & see) const;

  Index
  ScratchBytes() const;

private:
  /** A matrix as words, and what scales its sums. A layer that gives two rows of cells has one for each. */
  struct Weights
  {
    std::vector<std::uint32_t> storage;
    const std::uint32_t *      words; // Aligned.
    std::vector<float>         gains;
    std::vector<float>         offsets;
    std::vector<float>         addendGains;
  };

  struct Reader;

  Weights
  Prepare(const LearnedCascade & cascade, std::size_t layer, Index firstSum, Index width) const;

  void
  ComputeFeatures(std::size_t         layer,
                  const Reader &      reader,
                  const LearnedPlan & plan,
                  const Box &         block,
                  Arena &             scratch) const;

  void
  ComputeAnswers(const Reader & reader, const Box & block, const Plane * planes, Arena & scratch) const;

  Vec3
  AnswerBlock() const;

  const LearnedShape &              m_Shape;
  std::vector<Layer>                m_Layers;
  std::vector<std::vector<Weights>> m_Weights;
};
} // namespace stackseg

#endif
