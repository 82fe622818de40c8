// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Program.h"
#include "stackseg/AtomicFile.h"

#include <csignal>
#include <cstdio>
#include <iostream>
#include <thread>

#ifndef _WIN32
#  include <sys/resource.h>
#endif
#ifdef __GLIBC__
#  include <malloc.h>
#endif

namespace stackseg::cli
{
namespace
{
void
EndOnSignal(int signal)
{
  AtomicFile::AbandonAll();
  std::fputs("\nstackseg: interrupted; no unfinished output is left.\n", stderr);
  // Dying of the signal itself tells a calling shell script to stop too.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}
} // namespace

void
PrepareProcess()
{
  // ITK and MetaIO explain failures there, over many lines. Ours go to std::clog, which is standard error too.
  std::cerr.rdbuf(nullptr);

#ifdef __GLIBC__
  // A heap of its own reserves 64 MB of address space for each thread.
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
  {
    mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<rlim_t>(space.rlim_cur / (1024 * MiB), 1, 1024)));
  }
#endif

#ifdef _WIN32
  std::signal(SIGINT, EndOnSignal); // Windows runs the handler on a thread of its own.
#else
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : { SIGINT, SIGTERM, SIGHUP, SIGXCPU })
  {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) // As under nohup.
    {
      std::signal(signal, SIG_IGN);
      continue;
    }
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    if (int signal = 0; sigwait(&signals, &signal) == 0)
    {
      EndOnSignal(signal);
      pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    }
  }).detach();
  std::signal(SIGXFSZ, SIG_IGN); // A limit on file size is then reported like a full disk.

  // A folder's outputs stay open until all are complete.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0)
  {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
#endif
}
} // namespace stackseg::cli
