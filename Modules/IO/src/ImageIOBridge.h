// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_ImageIOBridge_h
#define stackseg_ImageIOBridge_h

#include "Formats.h"

#include "itkImageIOBase.h"

/** Between ImageInfo and the fields of an ITK ImageIO. */
namespace stackseg
{
/** Spacing is taken as millimetres, and exactly 1 as unknown. Throws for more than three axes. */
ImageInfo
InfoOf(const itk::ImageIOBase & io);

void
DescribeTo(const ImageInfo & info, itk::ImageIOBase & io);

Box
BoxOf(const itk::ImageIORegion & region);
} // namespace stackseg

#endif
