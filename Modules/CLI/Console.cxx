// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "Console.h"

#include "Arguments.h"
#include "stackseg/Simd.h"

#include <cmath>
#include <iostream>

#ifdef _WIN32
#  include <io.h>
#else
#  include <unistd.h>
#endif

namespace stackseg::cli
{
namespace
{
std::string
DescribeSeconds(double seconds)
{
  const auto whole = static_cast<Index>(std::ceil(std::min(seconds, 1e9)));
  return whole < 100    ? Text(whole, " s")
         : whole < 6000 ? Text(CeilDivide(whole, 60), " min")
                        : Text(whole / 3600, " h ", whole / 60 % 60, " min");
}
} // namespace

Console::~Console()
{
  EraseBar();
}

void
Console::AddOptions(OptionTable & table)
{
  table.Add("json", m_Json, "Print the result as JSON");
  table.Add("quiet", m_Quiet, "Show no progress, and no notes but warnings");
  table.AddParsed("simd",
                  OptionType::Text,
                  "Instruction set to use, such as AVX2, so that unlike machines agree exactly",
                  PinSimdTarget);
}

JobHost
Console::Host()
{
  JobHost host;
  host.spelling = SpellAsFlag;
  host.log = [this](const std::string & line) { Log(line); };
  host.note = [this](const Note & note) {
    const std::string line = (note.isWarning ? "Warning: " : "") + note.message.Spelled(SpellAsFlag);
    m_HeldWarnings += m_Quiet && note.isWarning ? line + '\n' : "";
    Log(line);
  };
  if (!m_Quiet && isatty(2) != 0)
  {
    host.progress = [this](const JobProgress & progress) { ShowProgress(progress); };
  }
  host.programBytes = ProgramBytes;
  host.showsJson = m_Json;
  return host;
}

void
Console::Print(const JobResult & result)
{
  EraseBar();
  std::clog << m_HeldWarnings;
  const std::string & text = m_Json ? result.json : result.summary;
  std::cout << text << (text.empty() || text.back() == '\n' ? "" : "\n");
  if (!std::cout.flush())
  {
    throw Error("cannot write the result to standard output.");
  }
}

void
Console::Log(const std::string & line)
{
  if (!m_Quiet)
  {
    EraseBar();
    std::clog << line + '\n';
  }
}

void
Console::EraseBar()
{
  if (const std::size_t width = m_BarWidth.exchange(0); width > 0)
  {
    std::clog << '\r' + std::string(width, ' ') + '\r';
  }
}

void
Console::ShowProgress(const JobProgress & progress)
{
  constexpr int Cells = 30;
  const auto    now = Clock::now();
  if (progress.stage != m_Stage)
  {
    m_Stage = progress.stage;
    m_Start = m_Shown = now;
    m_DoneAtStart = progress.ofStage;
  }
  if (now - m_Shown < std::chrono::milliseconds(100))
  {
    return;
  }
  m_Shown = now;
  const double done = progress.ofStage;
  const double elapsed = std::chrono::duration<double>(now - m_Start).count();
  const auto   filled = static_cast<int>(done * Cells);
  std::string  line = Text(m_Stage, " [", std::string(filled, '#'), std::string(Cells - filled, '-'), "] ");
  line += Text(static_cast<int>(done * 100), " %");
  if (done > m_DoneAtStart && elapsed > 0.5)
  {
    line += ", " + DescribeSeconds(elapsed * (1 - done) / (done - m_DoneAtStart)) + " left";
  }
  line.resize(std::max(m_BarWidth.load(), line.size()), ' ');
  m_BarWidth = line.size();
  std::clog << '\r' + line;
}
} // namespace stackseg::cli
