// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/Parallel.h"

#include "stackseg/Processors.h"

#include "itkMultiThreaderBase.h"

#include <atomic>
#include <exception>
#include <thread>

namespace stackseg
{
namespace
{
thread_local bool insideTask = false;
}

int
DefaultThreads()
{
  const auto wanted = static_cast<int>(itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads());
  return std::min({ wanted, AllottedCores(), ThreadsThatFit() });
}

void
ParallelFor(Index count, int threads, const std::function<void(Index, int)> & task)
{
  const auto workers = static_cast<itk::ThreadIdType>(std::clamp<Index>(threads, 1, std::max<Index>(count, 1)));
  if (workers == 1 || insideTask)
  {
    for (Index i = 0; i < count; ++i)
    {
      task(i, 0);
    }
    return;
  }

  std::atomic<Index> next{ 0 };
  std::atomic<bool>  failed{ false };
  std::exception_ptr failure;
  const auto         work = [&](itk::SizeValueType worker) {
    insideTask = true;
    try
    {
      while (!failed)
      {
        const Index i = next++; // A call that was taken is always made, since others may wait for it.
        if (i >= count)
        {
          break;
        }
        task(i, static_cast<int>(worker));
      }
    }
    catch (...)
    {
      if (!failed.exchange(true))
      {
        failure = std::current_exception();
      }
    }
    insideTask = false;
  };
  const auto threader = itk::MultiThreaderBase::New();
  threader->SetMaximumNumberOfThreads(std::max(workers, threader->GetMaximumNumberOfThreads()));
  threader->SetNumberOfWorkUnits(workers);
  threader->ParallelizeArray(0, workers, work, nullptr);
  if (failure)
  {
    std::rethrow_exception(failure);
  }
}

void
ParallelRounds(Index rounds, Index count, int threads, const std::function<void(Index, Index)> & task)
{
  // Calls are handed out in order, so those that one waits for are running already, however busy the pool is.
  std::atomic<Index> ended{ 0 };
  ParallelFor(rounds * count, static_cast<int>(std::min<Index>(threads, count)), [&](Index call, int) {
    while (ended < call - call % count)
    {
      std::this_thread::yield();
    }
    try
    {
      task(call / count, call % count);
    }
    catch (...)
    {
      ++ended;
      throw;
    }
    ++ended;
  });
}

Progress
PartOf(const Progress & whole, double from, double to)
{
  return [=](double done) {
    if (whole)
    {
      whole(from + (to - from) * done);
    }
  };
}
} // namespace stackseg
