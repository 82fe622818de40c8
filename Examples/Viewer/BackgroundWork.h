// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_view_BackgroundWork_h
#define stackseg_view_BackgroundWork_h

#include "stackseg/Error.h"
#include "stackseg/Parallel.h"

#include <atomic>
#include <future>
#include <optional>

namespace stackseg::view
{
/** Does one piece of work at a time, on a thread of its own. */
template <typename TResult>
class BackgroundWork
{
public:
  ~BackgroundWork()
  {
    Stop();
  }

  /** Gives up any earlier work. */
  void
  Start(std::function<TResult(const Progress &)> work)
  {
    Stop();
    m_Done = 0;
    m_Result = std::async(std::launch::async, std::move(work), [this](double done) {
      m_Done = done;
      if (m_Stopping)
      {
        throw Error("the work was stopped.");
      }
    });
  }

  /** In steps of ten; empty unless it is at work. */
  std::optional<int>
  Percent() const
  {
    return m_Result.valid() ? std::optional(static_cast<int>(m_Done * 10) * 10) : std::nullopt;
  }

  /** Empty until it is ready. Throws what the work threw. */
  std::optional<TResult>
  Take()
  {
    const bool ready = m_Result.valid() && m_Result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    return ready ? std::optional(m_Result.get()) : std::nullopt;
  }

private:
  void
  Stop()
  {
    m_Stopping = true;
    m_Result = {}; // Waits for the work, which gives up at its next report.
    m_Stopping = false;
  }

  std::atomic<double>  m_Done{ 0 };
  std::atomic<bool>    m_Stopping{ false };
  std::future<TResult> m_Result;
};
} // namespace stackseg::view

#endif
