// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Theme_h
#define stackseg_view_Theme_h

#include "Canvas.h"

/** The colours and measures of all that is drawn around the image. */
namespace stackseg::view
{
constexpr Colour Backdrop{ 16, 16, 18 };
constexpr Colour Panel{ 40, 42, 46 };
constexpr Colour Raised{ 66, 69, 76 };
constexpr Colour Accent{ 58, 110, 165 };
constexpr Colour Ink{ 235, 235, 235 };
constexpr Colour FaintInk{ 160, 163, 170 };
constexpr Colour Alert{ 110, 36, 30 };

constexpr int Line = Canvas::LineHeight;
constexpr int Margin = 12;
constexpr int SidebarWidth = 240;
constexpr int StatusHeight = 2 * Line + 8;
} // namespace stackseg::view

#endif
