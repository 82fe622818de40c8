// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Lengths_h
#define stackseg_Lengths_h

#include "stackseg/ImageInfo.h"

/** What the formats share in reading and writing voxel sizes and positions. */
namespace stackseg
{
/** A spacing of 1 without a unit is what programs write when they don't know. */
bool
IsBareOne(double spacing);

/** 1 for no unit, and 0 for one that is not known. */
double
SecondsIn(const std::string & unit);

/** Undoes a file's single precision where that has spoilt a short decimal, so that 4.6 stays 4.6. */
double
Tidied(double value);

/** The ASCII name of a unit that NanometresIn() knows. */
std::string
NameOfUnit(double nanometres);

/** As ITK has it: in millimetres, with a spacing of 1 where the size is unknown. */
Geometry
InMillimetres(const ImageInfo & info);

int
DominantAxis(const Triple & vector);

/** 2 for a single section of which nothing is known along z, else 3. */
int
AxesOf(const ImageInfo & info);
} // namespace stackseg

#endif
