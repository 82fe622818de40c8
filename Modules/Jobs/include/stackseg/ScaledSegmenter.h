#ifndef stackseg_ScaledSegmenter_h
#define stackseg_ScaledSegmenter_h

#include "stackseg/ImageReader.h"
#include "stackseg/Segmenter.h"

namespace stackseg
{
/** What to do with an image whose pixel size is not within 20 % of the model's. */
enum class ScaleRule
{
  Refuse,
  Resample,
  Ignore
};

/** The size at which the cascade is to see an image. It is the image's own unless the rule is to resample, both sizes
 *  are known along an axis, and they differ there. Only a 3D model compares z. Throws if the rule is to refuse. */
Vec3
SizeForModel(const Cascade & cascade, const ImageShape & image, ScaleRule rule);

/** A Segmenter that sees an image at SizeForModel(), and answers on the image's own grid. */
class ScaledSegmenter
{
public:
  /** All arguments must outlive it. `mask` may be null. */
  ScaledSegmenter(const Cascade & cascade, ImageReader & image, ImageReader * mask, ScaleRule rule);

  /** As Segmenter's, but counting the readers' memory too. */
  Index
  LeastMemory(const Box & region, const OutputTypes & types) const;

  void
  Stream(const Box &             region,
         const OutputTypes &     types,
         const Segmenter::Sink & sink,
         Resources               resources,
         const Progress &        progress);

private:
  ImageReader &
  SeenImage() const;

  ImageReader *
  SeenMask() const;

  Index
  ReaderBytes() const;

  /** For the buffers in which a piece's answers return to the image's grid. */
  Index
  PieceBytes(const Box & piece, const OutputTypes & types) const;

  void
  WriteAnswers(const PixelBuffer & probability, const ClassOutputs & outputs, int threads) const;

  const Cascade &              m_Cascade;
  ImageReader &                m_Image;
  ImageReader *                m_Mask;
  std::unique_ptr<ImageReader> m_ScaledImage; // Null at the image's own size.
  std::unique_ptr<ImageReader> m_ScaledMask;
  std::unique_ptr<Segmenter>   m_Segmenter;
};
} // namespace stackseg

#endif
