// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Patch_h
#define stackseg_view_Patch_h

#include "stackseg/ImageReader.h"
#include "stackseg/Parallel.h"

#include <set>

namespace stackseg::view
{
/** A box of voxels, cut into cells so that there are no more than the screen can show. */
struct Lattice
{
  Box  box;
  Vec3 step{ 1, 1, 1 };

  Index
  Cells(int axis) const
  {
    return CeilDivide(box.Size(axis), step[axis]);
  }

  Index
  Count() const
  {
    return Cells(0) * Cells(1) * Cells(2);
  }

  /** What a voxel's position along one axis adds to the index of its cell. Negative outside the box. */
  Index
  Offset(int axis, Index voxel) const;

  /** Negative outside the box. */
  Index
  CellOf(const Vec3 & voxel) const;

  bool
  operator==(const Lattice & other) const
  {
    return box == other.box && step == other.step;
  }
};

enum class Quantity
{
  Intensity,
  Fraction, // From 0 to 1; integer pixels span their type.
  Label
};

/** What one layer holds in the cells of a lattice. */
struct Patch
{
  Lattice lattice;

  /** Means over the cells, for each channel. Empty for labels. */
  std::vector<std::vector<float>> channels;

  /** The label of each cell's first voxel, and which occur, up to one more than MaxClasses. */
  std::vector<std::int64_t> labels;
  std::set<std::int64_t>    labelsSeen;

  /** The class of each channel of a fraction, or the labels that have names. */
  std::vector<Segment> classes;
};

/** Builds a patch from pieces of an image. */
class PatchBuilder
{
public:
  PatchBuilder(const Lattice & lattice, int channels, Quantity quantity);

  /** The parts of the lattice's box that Add() must see, in storage order. Large cells are only sampled. */
  std::vector<Box>
  Pieces() const;

  /** `piece` spans the lattice along x. */
  void
  Add(const PixelBuffer & pixels, const Box & piece);

  Patch
  Finish();

private:
  void
  AddLabels(const PixelBuffer & pixels, const Vec3 & start);

  void
  AddValues(const PixelBuffer & pixels, const Vec3 & start, float weight);

  Patch                     m_Patch;
  Quantity                  m_Quantity;
  Index                     m_RowsPerCell;
  std::vector<float>        m_Values;
  std::vector<std::int64_t> m_Labels;
};

/** `progress` may throw to give up. */
Patch
ReadPatch(ImageReader & reader, const Lattice & lattice, Quantity quantity, const Progress & progress);
} // namespace stackseg::view

#endif
