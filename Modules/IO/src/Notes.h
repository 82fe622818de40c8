// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Notes_h
#define stackseg_Notes_h

#include "stackseg/ImageInfo.h"

#include <map>

/** What the formats have no field for goes into their free keys and values. */
namespace stackseg
{
using Notes = std::map<std::string, std::string>;

/** The channels' values, the place in a whole, a data bar and the like; with `position`, also the origin and direction.
 */
Notes
NotesOf(const ImageInfo & info, bool position);

/** Takes over those notes that fit the image, since another program may have changed it and kept them. */
void
ApplyNotes(const Notes & notes, ImageInfo & info);

/** Empty if there is no such key. */
std::string
ValueOf(const Notes & notes, const std::string & key);

/** Lines of "key=value". */
Notes
ParseNotes(std::string_view text);

std::string
NotesText(const Notes & notes);
} // namespace stackseg

#endif
