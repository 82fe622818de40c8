#include "Console.h"

#include "stackseg/Error.h"
#include "stackseg/Memory.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <iomanip>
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
/** Code, libraries, stacks and the allocator's slack. */
constexpr Index ProgramBytes = 40 * MiB;

std::size_t barWidth = 0;
Listener    redirected;

void
EraseBar()
{
  if (barWidth > 0)
  {
    std::clog << '\r' + std::string(barWidth, ' ') + '\r';
    barWidth = 0;
  }
}

std::string
DescribeSeconds(double seconds)
{
  const auto whole = static_cast<Index>(std::ceil(std::min(seconds, 1e9)));
  return whole < 100    ? Text(whole, " s")
         : whole < 6000 ? Text(CeilDivide(whole, 60), " min")
                        : Text(whole / 3600, " h ", whole / 60 % 60, " min");
}

std::string
DescribeValue(const nlohmann::ordered_json & value)
{
  if (!value.is_structured())
  {
    return value.is_string()         ? value.get<std::string>()
           : value.is_number_float() ? Text(value.get<double>())
                                     : value.dump();
  }
  std::string text;
  for (const auto & item : value.items())
  {
    const std::string part = DescribeValue(item.value());
    text += Text(text.empty() ? "" : ", ",
                 value.is_object() ? item.key() + " " : "",
                 item.value().is_structured() ? "(" + part + ")" : part);
  }
  return text;
}
} // namespace

Index
CommonOptions::EngineMemory(Index heldBytes, Index leastBytes) const
{
  if (const Index needed = ProgramBytes + heldBytes + leastBytes; needed > memory)
  {
    throw Error(
      Text("this job needs --memory ", DescribeBytes(needed), " or more, but has ", DescribeBytes(memory), "."),
      heldBytes > needed / 2 && heldBytes > 128 * MiB
        ? " Most of that is for a file that can't be read or written in small pieces; plain TIFF and NRRD can."
        : "");
  }
  return memory - ProgramBytes - heldBytes;
}

std::string
SpellAsFlag(const OptionMention & option)
{
  return Text(option.name.size() == 1 ? "-" : "--", option.name, option.value.empty() ? "" : " ", option.value);
}

void
Redirect(Listener listener)
{
  redirected = std::move(listener);
}

void
Log(const CommonOptions & common, const std::string & line)
{
  if (redirected.log)
  {
    redirected.log(line);
  }
  else if (!common.quiet)
  {
    EraseBar();
    std::clog << line + '\n';
  }
}

void
PrintResult(const CommonOptions & common, const nlohmann::ordered_json & result, const std::string & text)
{
  EraseBar();
  if (redirected.result)
  {
    redirected.result(result);
  }
  else if (common.json)
  {
    // Names from files need not be UTF-8.
    std::cout << result.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  }
  else if (!text.empty())
  {
    std::cout << text << (text.back() == '\n' ? "" : "\n");
  }
  else
  {
    std::size_t width = 0;
    for (const auto & item : result.items())
    {
      width = std::max(width, item.key().size());
    }
    for (const auto & item : result.items())
    {
      std::string key = item.key();
      std::replace(key.begin(), key.end(), '_', ' ');
      std::cout << std::left << std::setw(static_cast<int>(width) + 2) << key << DescribeValue(item.value()) << '\n';
    }
  }
  if (!std::cout.flush())
  {
    throw Error("cannot write the result to standard output.");
  }
}

ProgressBar::ProgressBar(const CommonOptions & common, std::string label)
  : m_Label(std::move(label))
  , m_Visible(!common.quiet && isatty(2) != 0)
{}

ProgressBar::~ProgressBar()
{
  EraseBar();
}

Progress
ProgressBar::Callback()
{
  return [this](double done) { Show(std::clamp(done, 0.0, 1.0)); };
}

void
ProgressBar::Show(double done)
{
  if (redirected.progress)
  {
    redirected.progress(m_Label, done);
    return;
  }
  constexpr int Cells = 30;
  const auto    now = Clock::now();
  if (!m_Visible || now - m_Shown < std::chrono::milliseconds(100))
  {
    return;
  }
  m_Shown = now;
  const double elapsed = std::chrono::duration<double>(now - m_Start).count();
  const auto   filled = static_cast<int>(done * Cells);
  std::string  line = Text(m_Label, " [", std::string(filled, '#'), std::string(Cells - filled, '-'), "] ");
  line += Text(static_cast<int>(done * 100), " %");
  if (done > 0 && elapsed > 0.5)
  {
    line += ", " + DescribeSeconds(elapsed * (1 - done) / done) + " left";
  }
  barWidth = std::max(barWidth, line.size());
  line.resize(barWidth, ' ');
  std::clog << '\r' + line;
}
} // namespace stackseg::cli
