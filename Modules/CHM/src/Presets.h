#ifndef stackseg_Presets_h
#define stackseg_Presets_h

#include "LabelSurvey.h"

#include "stackseg/NetworkTraining.h"

namespace stackseg
{
/** What is taken from a map: a list of features at its level, then lists for the levels above. A feature one level up
 *  sees twice as far for a quarter of the work. */
using Reading = std::vector<std::string>;

/** The settings of a preset. */
struct Design
{
  /** Of the image: by the first classifier, by the top-down ones, and by those above full resolution. */
  Reading firstImage;
  Reading topDownImage;
  Reading coarseImage;

  Reading fineContext;   // The top-down classifier's, of the full-resolution output before it.
  Reading coarseContext; // Of every other output.

  /** Makes every classifier read the image alike. */
  void
  SetImage(const Reading & reading)
  {
    firstImage = topDownImage = coarseImage = reading;
  }

  /** The paper's Omega: coarse outputs are enlarged before the top-down classifier reads them. */
  bool upsampleContext = false;
  bool maxPooling = true;

  int stages = 2;
  int levels = 3;

  NetworkOptions network; // One size serves all levels: larger coarse networks only overfit.

  /** The most pixels that training holds, distorted copies included, and the most copies of each. */
  Index pixels = 0;
  int   copies = 0;

  /** For a full-resolution classifier: the most samples in its table, and how many it sees, repeats included. */
  Index samples = 0;
  Index samplesSeen = 0;
};

/** A preset, adapted to the labels' dimensions, amount and kind, and to the size of their objects. */
Design
DesignFor(Preset preset, Symmetry symmetry, const LabelSurvey & survey);
} // namespace stackseg

#endif
