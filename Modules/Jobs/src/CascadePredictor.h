// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_CascadePredictor_h
#define stackseg_CascadePredictor_h

#include "stackseg/Predictor.h"

namespace stackseg
{
/** `fileBytes` is the size of the cascade's file, from which its memory is estimated. */
std::shared_ptr<Predictor>
MakeCascadePredictor(std::shared_ptr<const Cascade> cascade, Index fileBytes);
} // namespace stackseg

#endif
