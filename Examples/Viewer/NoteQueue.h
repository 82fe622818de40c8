// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_NoteQueue_h
#define stackseg_view_NoteQueue_h

#include "stackseg/Message.h"

#include <mutex>
#include <utility>

namespace stackseg::view
{
/** Carries notes from the threads that train and predict to the window's. */
class NoteQueue
{
public:
  void
  Add(const Note & note)
  {
    const std::lock_guard lock(m_Mutex);
    m_Notes.push_back(note);
  }

  std::vector<Note>
  Take()
  {
    const std::lock_guard lock(m_Mutex);
    return std::exchange(m_Notes, {});
  }

private:
  std::mutex        m_Mutex;
  std::vector<Note> m_Notes;
};
} // namespace stackseg::view

#endif
