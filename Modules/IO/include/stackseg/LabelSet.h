// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_LabelSet_h
#define stackseg_LabelSet_h

#include "stackseg/ImageReader.h"
#include "stackseg/LabelValues.h"

namespace stackseg
{
/** The labels or the mask of one image, as they were saved. */
struct StoredLabels
{
  using Opener = std::function<std::unique_ptr<ImageReader>()>;

  /** The file's or folder's. */
  std::string name;

  /** One for the whole image, or one for each section, which may be empty. None if the image has no labels. */
  std::vector<Opener> files;
};

/** The labels of all images of a job, from files or memory: with one value for each class, and on each image's grid. */
class LabelSet
{
public:
  /** For each image, its labels, or else a mask for each class. Reads them all. `notes` hears what was made of them. */
  LabelSet(std::vector<std::vector<StoredLabels>> labels, const LabelRules & rules, const Notifier & notes);

  /** As LabelValues' */
  const LabelRules &
  Rules() const
  {
    return m_Values->Rules();
  }

  void
  RequireClasses() const
  {
    m_Values->RequireClasses();
  }

  /** Null if image `i` has none. Where there are none, they are NoLabel. If their place can't be told they are left as
   *  they are, so check their size. They may outlive this object. */
  std::unique_ptr<ImageReader>
  Open(std::size_t i, const ImageInfo & image) const;

private:
  std::vector<std::vector<StoredLabels>> m_Labels;
  std::vector<std::size_t>               m_FirstFiles;
  std::shared_ptr<const LabelValues>     m_Values;
  bool                                   m_ZeroIsSettled;
  Notifier                               m_Notes;
};

/** On the image's grid, and 0 on its data bar. Null if there is neither a mask nor a bar. Non-zero is inside. */
std::unique_ptr<ImageReader>
OpenMaskOn(const ImageInfo & image, const StoredLabels & mask, const Notifier & notes);

/** Throws if two label images of one image mostly contradict each other, as the masks of two classes do. */
void
RequireAgreement(ImageReader & labels, ImageReader & others, const LabelRules & rules, const std::string & imageName);
} // namespace stackseg

#endif
