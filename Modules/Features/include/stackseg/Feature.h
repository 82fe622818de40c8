// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Feature_h
#define stackseg_Feature_h

#include "stackseg/Plane.h"

#include <memory>
#include <string>

namespace stackseg
{
/** The grid that a feature is computed on. */
struct FeatureGrid
{
  /** 2 treats each section alone; 3 looks along z as well. */
  int dimensions = 2;

  /** A voxel's length along each axis, in the unit of the features' scales. */
  std::array<double, 3> step{ 1, 1, 1 };
};

/** A feature as users and model files name it. */
struct FeatureSpec
{
  std::string name;

  /** Its size in pixels: a Gaussian's sigma or a window's radius, as the feature says. */
  double scale = 1;

  bool
  operator==(const FeatureSpec & other) const
  {
    return name == other.name && scale == other.scale;
  }
};

/** A local measurement with one or more components. A voxel's values depend only on the input within Radius() of it and
 *  on its position, never on the box that it was computed in: that is what makes streaming seamless. Models store
 *  features by name, so a released feature's values must not change. */
class Feature
{
public:
  virtual ~Feature() = default;

  virtual int
  Components() const = 0;

  virtual Vec3
  Radius() const = 0;

  /** Whether flipping or turning the image moves each component along with it, and changes nothing else. */
  virtual bool
  IsIsotropic() const
  {
    return false;
  }

  /** Above 0 if the values are strengths that span decades. Clustering then compares log(|value| + this), so it should
   *  be about the least value that matters in an input of spread 1. */
  virtual float
  LogFloor() const
  {
    return 0;
  }

  /** Whether it measures ratios of intensities, so that clustering must not subtract the image's mean first. */
  virtual bool
  NeedsTrueZero() const
  {
    return false;
  }

  /** Fills Components() planes over `box`. `input` covers the box grown by Radius(). The caller gives back the scratch.
   */
  virtual void
  Compute(const Plane & input, const Box & box, const Plane * outputs, Arena & scratch) const = 0;
};

/** A line of the registry. */
struct FeatureKind
{
  const char * name;
  double       defaultScale;
  std::unique_ptr<Feature> (*make)(double scale, const FeatureGrid & grid);
};

/** For FeatureKind::make. */
template <typename TFeature>
std::unique_ptr<Feature>
NewFeature(double scale, const FeatureGrid & grid)
{
  return std::make_unique<TFeature>(scale, grid);
}

constexpr double MinFeatureScale = 0.3;
constexpr double MaxFeatureScale = 64;

const std::vector<FeatureKind> &
FeatureKinds();

/** Throws if the name is unknown or the scale is out of range. */
std::unique_ptr<Feature>
MakeFeature(const FeatureSpec & spec, const FeatureGrid & grid);

/** Reads a list such as "hessian:2, sobel". A name without a scale gets its default. `extraKinds` are
 *  further names that the caller understands. */
std::vector<FeatureSpec>
ParseFeatures(const std::string & list, const std::vector<FeatureKind> & extraKinds = {});

/** "hessian:2" */
std::string
Describe(const FeatureSpec & spec);
} // namespace stackseg

#endif
