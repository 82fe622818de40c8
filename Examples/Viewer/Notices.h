// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Notices_h
#define stackseg_view_Notices_h

#include "Canvas.h"

/** The text that is written below and over the panes. */
namespace stackseg::view
{
void
DrawStatus(Canvas & canvas, const std::string & readout, const std::string & message);

/** A red banner, unless the text is empty. */
void
DrawNotice(Canvas & canvas, const std::string & text);

void
DrawHelp(Canvas & canvas);
} // namespace stackseg::view

#endif
