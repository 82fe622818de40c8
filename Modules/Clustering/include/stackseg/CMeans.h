// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CMeans_h
#define stackseg_CMeans_h

#include "stackseg/Lattice.h"
#include "stackseg/Random.h"

#include <iosfwd>
#include <tuple>

/** The c-means family, on points that lie on a lattice. Equation numbers are those of Peeples et al., "Possibilistic
 *  Fuzzy Local Information C-Means with Automated Feature Selection for Seafloor Segmentation". */
namespace stackseg
{
constexpr int MaxClusters = 64;
constexpr int MaxWindow = 4;

enum class ClusterMethod
{
  PFLICM,
  FLICM, // Typicality has no say in the centres.
  PFCM,  // No neighbours.
  FCM,   // Neither.
  KMeans
};

/** "pflicm", "flicm", "pfcm", "fcm" and "kmeans", in the enum's order. */
const std::vector<std::string> &
ClusterMethodNames();

std::ostream &
operator<<(std::ostream & stream, ClusterMethod method);

/** The defaults are the paper's. */
struct CMeansSettings
{
  ClusterMethod method = ClusterMethod::PFLICM;

  /** The weights of membership and typicality. */
  double a = 14;
  double b = 1.4;

  /** How soft memberships and typicalities are. Both are above 1. */
  double m = 1.8;
  double q = 2.8;

  /** Iteration stops once no membership changes by more than this. */
  double tolerance = 1e-6;
  int    maxIterations = 300;

  int           starts = 16;
  std::uint64_t seed = 0;

  /** Throws a UsageError that names the setting that is out of range. */
  void
  Validate() const;

  bool
  operator==(const CMeansSettings & other) const
  {
    const auto members = [](const CMeansSettings & s) {
      return std::tie(s.method, s.a, s.b, s.m, s.q, s.tolerance, s.maxIterations, s.starts, s.seed);
    };
    return members(*this) == members(other);
  }
};

/** Which points are neighbours: those whose sites lie within a window. */
struct NeighbourGraph
{
  struct Edge
  {
    Vec3   offset;
    double distance;
  };

  Vec3              radius{};
  std::vector<Edge> edges;

  /** `spacing` is the distance between sites along each axis; distances are given in the least of them. */
  static NeighbourGraph
  Window(int radius, int dimensions, const std::array<double, 3> & spacing = { 1, 1, 1 });
};

/** Contiguous blocks of points of weight 1 or 0. Each has a margin of absent sites as wide as the graph's radius. */
struct PointSet
{
  std::vector<Lattice> blocks;
  NeighbourGraph       graph;

  int
  Dimensions() const
  {
    return blocks.front().Components();
  }

  /** How many points are present. */
  Index
  Count() const;

  PointSet
  Through(const Projection & projection) const
  {
    return { projection(blocks), graph };
  }
};

/** All that assigning a point to clusters needs. */
struct Clusters
{
  CMeansSettings     settings;
  std::vector<float> centres; // Row by row.
  std::vector<float> gamma;   // The mean squared distance within each cluster.

  int
  Count() const
  {
    return static_cast<int>(gamma.size());
  }

  /** The least squared distance between two centres; 0 if there is just one. */
  double
  Separation() const;
};

/** A block's values, with a row for each cluster. */
struct Assignment
{
  Lattice membership;
  Lattice typicality;
};

/** The cluster in which a point has its highest membership. */
inline int
Strongest(const Lattice & membership, Index point)
{
  int best = 0;
  for (int c = 1; c < membership.Components(); ++c)
  {
    best = membership.Row(c)[point] > membership.Row(best)[point] ? c : best;
  }
  return best;
}

struct Partition
{
  Clusters                clusters;
  std::vector<Assignment> blocks;
  int                     iterations = 0;
  bool                    converged = false;
  double                  objective = 0; // The sum of u^m (D + G).
};

/** k-means++ centres. The most remote hundredth of the points is passed over, since it would nearly always be drawn. */
std::vector<float>
DrawCentres(const PointSet & points, int clusters, Random & random);

/** Alternates equations 4 to 6 from the given centres until the stopping rule holds. */
Partition
RunCMeans(const PointSet & points, std::vector<float> centres, const CMeansSettings & settings);

/** Runs the best of several starts to the end. If centres merge, it tries again with a lower m. What is still merged or
 *  empty then is dropped, so the result may have fewer clusters, and another m, than were asked for. */
Partition
FitCMeans(const PointSet & points, int clusters, const CMeansSettings & settings, int threads);

/** Memberships in frozen clusters. Each sweep lets a point hear from neighbours one window further away. */
Assignment
Assign(const Lattice & points, const NeighbourGraph & graph, const Clusters & clusters, int sweeps);

/** Each point's weight in each centre, in proportion to a u^m + b t^q. */
Lattice
PullOf(const Assignment & assignment, const CMeansSettings & settings);

/** How many rows of floats, for each cluster, a thread holds while it fits. */
constexpr int CMeansRowsPerCluster = 5;
} // namespace stackseg

#endif
