// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_Program_h
#define stackseg_Program_h

#include "stackseg/Job.h"

namespace stackseg::cli
{
/** Runs a job on files, as the only work of this process. */
JobResult
RunOnFiles(Job & job, const JobHost & host);

/** Makes Ctrl-C and termination remove unfinished outputs. Call it before any thread starts. */
void
PrepareProcess();

/** The frame of every main(): prepares the process, and turns what `body` throws into one line and an exit code. */
int
RunProgram(const std::function<void()> & body, const Spelling & spelling);
} // namespace stackseg::cli

#endif
