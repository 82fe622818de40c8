// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Console_h
#define stackseg_Console_h

#include "stackseg/Job.h"

#include <atomic>
#include <chrono>

namespace stackseg::cli
{
/** Code, libraries, stacks and the allocator's slack. */
constexpr Index ProgramBytes = 40 * MiB;

/** Shows a job on the terminal: its log and a progress bar on standard error, and its result on standard output. */
class Console
{
public:
  Console() = default;
  Console(const Console &) = delete;
  Console &
  operator=(const Console &) = delete;
  ~Console();

  /** json, quiet and simd */
  void
  AddOptions(OptionTable & table);

  /** Valid while the console is. */
  JobHost
  Host();

  void
  Print(const JobResult & result);

private:
  using Clock = std::chrono::steady_clock;

  void
  Log(const std::string & line);

  void
  ShowProgress(const JobProgress & progress);

  void
  EraseBar();

  bool m_Json = false;
  bool m_Quiet = false;

  /** With --quiet, a failure is all that is said, so warnings wait for the result. */
  std::string m_HeldWarnings;

  std::string              m_Stage;
  double                   m_DoneAtStart = 0;
  std::atomic<std::size_t> m_BarWidth{ 0 }; // A note may come from any thread.
  Clock::time_point        m_Start;
  Clock::time_point        m_Shown;
};
} // namespace stackseg::cli

#endif
