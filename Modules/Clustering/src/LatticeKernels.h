// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LatticeKernels_h
#define stackseg_LatticeKernels_h

#include "stackseg/Lattice.h"

namespace stackseg
{
void
ProjectRows(const Lattice & input, const Projection & projection, Lattice & output);

/** sums(x) = the sum of values · weights over y and z, for each x of the box. */
void
SumColumns(const Plane & values, const Plane & weights, const Box & box, float * sums);

/** The sum of a[i] · b[i] over two rows of a lattice. */
double
Dot(const float * a, const float * b, Index count);

/** A row for each centre. */
void
SquaredDistances(const Lattice & points, const std::vector<float> & centres, Lattice & distances);

/** A neighbour's place in a row, relative to the site, and its 1 / (d + 1). */
struct Link
{
  Index step;
  float weight;
};

/** What one pass over some points works on. All have a row for each cluster. */
struct CMeansRows
{
  Lattice distance;
  Lattice membership;
  Lattice pull;    // The point's weight in the cluster's centre.
  Lattice dissent; // (1 - u)^m D, which a point adds to its neighbours' G.
};

struct MembershipChange
{
  double largest = 0;
  double objective = 0; // The sum of u^m (D + G).
};

/** Equations 3 and 5, from the last memberships. Sets pull to u^m. Points need a margin that holds their links. */
MembershipChange
UpdateMemberships(const Lattice & points, const std::vector<Link> & links, float m, CMeansRows & rows);

/** Gives each point wholly to its nearest centre. */
MembershipChange
UpdateCrispMemberships(const Lattice & points, CMeansRows & rows);

/** Equation 6 for one cluster, where `scale` is b / gamma. */
void
ComputeTypicalities(const Lattice & points, const float * distances, float scale, float q, float * typicalities);

/** pull += share · t^q */
void
AddTypicalPull(const float * typicalities, Index count, float share, float q, float * pull);
} // namespace stackseg

#endif
