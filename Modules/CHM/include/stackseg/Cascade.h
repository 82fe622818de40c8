#ifndef stackseg_Cascade_h
#define stackseg_Cascade_h

#include "stackseg/Feature.h"
#include "stackseg/Intensity.h"
#include "stackseg/Labels.h"
#include "stackseg/Network.h"

namespace stackseg
{
enum class Dimensions
{
  Two,      // Each section alone.
  Sections, // Each section, with context from its neighbours.
  Three
};

/** "2", "sections" or "3". */
const char *
NameOf(Dimensions dimensions);

constexpr int         MaxLevels = 8;
constexpr int         MaxStages = 8;
constexpr int         MaxChannels = 256;
constexpr std::size_t MaxTerms = 256;

/** The image, or a classifier's output, at one level of the pyramid. Level 0 is full resolution. */
struct MapId
{
  static constexpr int Image = -1;

  int source = Image; // Or the index of a classifier.
  int level = 0;

  bool
  operator<(const MapId & other) const
  {
    return std::pair(source, level) < std::pair(other.source, other.level);
  }
};

/** Some of a classifier's inputs: a feature or a stencil, on each plane of a map. A map that is coarser than the
 *  classifier is read at its own resolution. */
struct Term
{
  MapId                      map;
  std::optional<FeatureSpec> feature;
  std::vector<Vec3>          stencil; // Used if there is no feature.
};

struct Classifier
{
  int               level = 0;
  std::vector<Term> terms; // From fine to coarse. The network's inputs run by term, plane, then component or tap.
  Network           network;
};

/** How grey levels become the cascade's input. Noise is relative to spread. */
struct Normalisation
{
  /** One offset and gain serve all channels, which keeps colours. */
  bool jointChannels = false;

  /** The gain stops where noise would exceed this, or up to 1.6 times it in a section that is full of tissue. */
  float maxNoise = 2;

  /** A section with less structure than this is blank, and all background. */
  float leastStructure = 0;

  /** Whether padding is hidden from the classifiers and called background, or was learnt as content. */
  bool hidePadding = true;

  int backgroundClass = 0;
};

/** What people call a class. */
struct ClassStyle
{
  std::string                          name;
  std::optional<std::array<double, 3>> colour;
};

/** A trained cascaded hierarchical model: plain data, and all that a model file holds. The last classifier answers. */
struct Cascade
{
  Dimensions dimensions = Dimensions::Two;
  int        channels = 1;

  /** Of the training images, in nanometres; 0 where unknown. */
  std::array<double, 3> voxelSize{};

  /** The z step in pixels, for 3D features. */
  double sectionStep = 1;

  /** Context and labels go up the pyramid by their maximum, as in the paper, or else by their mean. */
  bool maxPooling = true;

  Classes                 classes;
  std::vector<ClassStyle> styles; // One for each class.
  Normalisation           normalisation;
  std::vector<Classifier> classifiers;

  FeatureGrid
  Grid() const
  {
    return { dimensions == Dimensions::Three ? 3 : 2, { 1, 1, sectionStep } };
  }

  int
  Planes(const MapId & map) const
  {
    return map.source == MapId::Image ? channels : OutputsFor(classes.Count());
  }

  Index
  Inputs(const Term & term) const;

  Index
  Inputs(const Classifier & classifier) const;

  /** In the networks, per pixel of the image. */
  double
  MultiplyAdds() const;

  std::string
  Encode() const;

  /** Throws, naming `name`, if the bytes are not a sound model. */
  static Cascade
  Decode(std::string_view bytes, const std::string & name);
};

constexpr int CascadeFormatVersion = 1;
} // namespace stackseg

#endif
