#ifndef stackseg_Console_h
#define stackseg_Console_h

#include "stackseg/Message.h"
#include "stackseg/Parallel.h"

#include <nlohmann/json_fwd.hpp>

#include <chrono>

namespace stackseg::cli
{
/** The options that every command has, with their defaults filled in. */
struct CommonOptions
{
  int threads = 1;

  /** Bytes for the whole process. */
  Index memory = 0;
  bool  overwrite = false;
  bool  json = false;
  bool  quiet = false;

  /** What is left of `memory` for an engine, after the program itself and `heldBytes` for readers and writers. Throws,
   *  naming the --memory that would do, if that is under `leastBytes`. */
  Index
  EngineMemory(Index heldBytes, Index leastBytes = 0) const;
};

/** "--kind mask", "-a" */
std::string
SpellAsFlag(const OptionMention & option);

/** Takes the terminal's place, for a program that runs commands on behalf of another. */
struct Listener
{
  std::function<void(const std::string & line)>               log;
  std::function<void(const std::string & label, double done)> progress;
  std::function<void(const nlohmann::ordered_json & result)>  result;
};

/** From now on Log, ProgressBar and PrintResult call `listener`, and print nothing. */
void
Redirect(Listener listener);

/** Makes Ctrl-C and termination remove unfinished outputs. Call it before any thread starts. */
void
PrepareProcess();

/** A line on standard error, unless --quiet. It may be called while a bar is showing. */
void
Log(const CommonOptions & common, const std::string & line);

/** Writes a command's result to standard output: as JSON with --json, else `text`, or else a line for each key. */
void
PrintResult(const CommonOptions & common, const nlohmann::ordered_json & result, const std::string & text = "");

/** A bar with the time left on standard error, if that is a terminal and --quiet was not given. */
class ProgressBar
{
public:
  ProgressBar(const CommonOptions & common, std::string label);
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &
  operator=(const ProgressBar &) = delete;
  ~ProgressBar();

  /** Valid while the bar is. */
  Progress
  Callback();

private:
  using Clock = std::chrono::steady_clock;

  void
  Show(double done);

  std::string       m_Label;
  bool              m_Visible;
  Clock::time_point m_Start = Clock::now();
  Clock::time_point m_Shown = m_Start;
};
} // namespace stackseg::cli

#endif
