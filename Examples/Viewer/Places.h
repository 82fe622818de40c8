// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_Places_h
#define stackseg_view_Places_h

#include "BackgroundWork.h"
#include "Scene.h"
#include "Strokes.h"
#include "stackseg/Suggestions.h"

namespace stackseg::view
{
/** Leads the user through the places that are worth labelling, each once. */
class Places
{
public:
  /** The scene must outlive this. */
  explicit Places(const Scene & scene)
    : m_Scene(scene)
  {}

  /** Take() will give the next. For a new model, that takes a search in the background. */
  void
  AskForNext(const Model & model, const Tiles & painted);

  std::optional<int>
  PercentSearched() const
  {
    return m_Search.Percent();
  }

  /** Empty unless a place was asked for and is ready. Throws if there is none. */
  std::optional<Box>
  Take();

private:
  const Scene &                           m_Scene;
  Model                                   m_Model; // That m_Ahead is for.
  std::vector<Box>                        m_Ahead; // The best is last.
  std::vector<Box>                        m_Visited;
  bool                                    m_Asked = false;
  BackgroundWork<std::vector<Suggestion>> m_Search;
};
} // namespace stackseg::view

#endif
