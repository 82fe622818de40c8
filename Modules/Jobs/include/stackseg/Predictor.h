// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Predictor_h
#define stackseg_Predictor_h

#include "stackseg/Budget.h"
#include "stackseg/ImageReader.h"
#include "stackseg/OptionTable.h"
#include "stackseg/Parallel.h"

namespace stackseg
{
struct Cascade;

struct PredictionSettings
{
  /** Of probabilities and other fractions. */
  ScalarType mapType = ScalarType::UInt8;

  /** What to do with an image whose voxel size doesn't suit the model. With neither, it is refused. */
  bool resample = false;
  bool ignoreSpacing = false;

  bool invert = false;
};

/** The rows that change a model's answer, for every interface that predicts. */
void
AddPredictionOptions(OptionTable & table, PredictionSettings & settings);

/** type */
void
AddMapTypeOption(OptionTable & table, PredictionSettings & settings);

/** At least one of the first two is given. Only a cluster fit takes features. */
struct PredictionInput
{
  std::shared_ptr<ImageReader> image;
  std::shared_ptr<ImageReader> features;
  std::shared_ptr<ImageReader> mask;

  const ImageInfo &
  Info() const
  {
    return (image ? image : features)->Info();
  }

  Index
  WorkingBytes() const;
};

/** Where one of a model's outputs goes. */
struct PredictionTarget
{
  std::string name;
  ScalarType  type = ScalarType::UInt8;

  /** If it has data, it covers the region, and is filled. */
  PixelBuffer pixels;

  /** Otherwise this gets the region's next whole sections, or its next rows. */
  std::function<void(const PixelBuffer &)> write;
};

/** A model at work on one image. No answer depends on the region that it is computed in, or on the budget. */
class Prediction
{
public:
  /** What has been measured of some sections, in numbers that can travel to another process. */
  using Measurement = std::vector<double>;

  /** Sections that are measured together, as the model sees them: the first, and the one after the last. */
  using Unit = std::pair<Index, Index>;

  virtual ~Prediction() = default;

  /** The voxels that the answers over a region depend on, besides what must be measured. */
  virtual Box
  InputBox(const Box & region) const = 0;

  /** What Run() would have to measure first, since InputBox(region) doesn't hold it. */
  virtual std::vector<Unit>
  UnitsToMeasure(const Box & region) const = 0;

  /** Each box that Measure() fetches from the image or the mask lies within one of these. */
  virtual std::vector<Box>
  BoxesToMeasure(const Unit & unit) const = 0;

  virtual Measurement
  Measure(const Unit & unit) = 0;

  /** Takes what Measure() gave in another process, so that Run() reads nothing but InputBox(). */
  virtual void
  Remember(const Unit & unit, const Measurement & numbers) = 0;

  /** What Run() needs at least, if that is known beforehand; otherwise 0. */
  virtual Index
  LeastMemory(const Box & /* region */, const std::vector<PredictionTarget> &) const
  {
    return 0;
  }

  /** `budget` counts the readers' memory as held. */
  virtual void
  Run(const Box & region, const std::vector<PredictionTarget> & targets, const Budget & budget, const Progress &) = 0;
};

/** A CHM model or a cluster fit. Threads may share one, and it must outlive its predictions. */
class Predictor
{
public:
  virtual ~Predictor() = default;

  /** Of a model file of either kind. Throws, naming `name`, if it is none or is damaged. */
  static std::shared_ptr<Predictor>
  Decode(std::string_view bytes, const std::string & name);

  static std::shared_ptr<Predictor>
  Load(const std::filesystem::path & path);

  static std::shared_ptr<Predictor>
  Of(std::shared_ptr<const Cascade> cascade);

  /** The outputs of a kind of model, "chm" or "pflicm". The first is the usual one. */
  static std::vector<std::string>
  OutputsOf(const std::string & kind);

  virtual std::string
  Kind() const = 0;

  /** Null for a cluster fit. */
  virtual std::shared_ptr<const Cascade>
  AsCascade() const
  {
    return nullptr;
  }

  /** The bytes of its file. */
  virtual std::string
  Encode() const = 0;

  /** For people, as a JSON object. */
  virtual std::string
  Summary() const = 0;

  /** Of the images that it takes. */
  virtual int
  Channels() const = 0;

  /** Why it matters whether sections are one stack, or null if it doesn't. */
  virtual const char *
  WhyStacksMatter() const = 0;

  /** The memory that it holds while it predicts. */
  virtual Index
  WorkingBytes() const = 0;

  /** Throws unless OutputsOf(Kind()) has this one. */
  void
  RequireOutput(const std::string & name) const;

  /** An output on the grid of `part`, which is cut from an image of `wholeSize`. Fractions are of `mapType`. */
  virtual ImageInfo
  DescribeOutput(const std::string & name,
                 const ImageInfo &   part,
                 const Vec3 &        wholeSize,
                 ScalarType          mapType) const = 0;

  /** Throws unless the input has the channels, the depth and the voxel size that the model needs. It may read pixels.
   */
  virtual void
  RequireSuits(const PredictionInput & input, const PredictionSettings & settings) const = 0;

  /** For an input that suits it. Nothing is read yet. */
  virtual std::unique_ptr<Prediction>
  Open(const PredictionInput & input, const PredictionSettings & settings, const Notifier & notes = {}) const = 0;
};
} // namespace stackseg

#endif
