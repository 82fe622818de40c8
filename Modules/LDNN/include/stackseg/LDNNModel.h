// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LDNNModel_h
#define stackseg_LDNNModel_h

#include "stackseg/ClassOutputs.h"
#include "stackseg/NetworkTraining.h"

namespace stackseg
{
/** Samples in memory: a row-major table of features, with a label and optionally a weight for each row. */
struct Samples
{
  const float *        features = nullptr;
  Index                rows = 0;
  Index                columns = 0;
  const std::int64_t * labels = nullptr;
  const float *        weights = nullptr;
};

/** A trained LDNN classifier of feature vectors. */
struct LDNNModel
{
  Classes classes;
  Network network;

  /** Subtracted from the features first, so that a large common part costs no precision. */
  std::vector<float> centre;

  /** Every label value is a class, 0 included, unless the rules say otherwise. */
  static LDNNModel
  Train(const Samples &        samples,
        LabelRules             rules,
        const NetworkOptions & options,
        int                    threads,
        const Progress &       progress);

  /** Trains on at most `maxSamples` labelled pixels, drawn evenly, of an image whose channels are the features. */
  static LDNNModel
  Train(PixelSource &          features,
        PixelSource &          labels,
        PixelSource *          mask,
        Index                  maxSamples,
        const LabelRules &     rules,
        const NetworkOptions & options,
        int                    threads,
        const Progress &       progress);

  /** Classifies each pixel of `box`. A table is an image of one row. `mask` may be without data. */
  void
  Classify(const PixelBuffer &  features,
           const PixelBuffer &  mask,
           const Box &          box,
           const ClassOutputs & outputs,
           int                  threads,
           const Progress &     progress) const;

  std::string
  Encode() const;

  static LDNNModel
  Decode(std::string_view bytes, const std::string & name);
};
} // namespace stackseg

#endif
