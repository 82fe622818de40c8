#include "Panel.h"

#include "Commands.h"
#include "Program.h"
#include "stackseg/Document.h"

#include <itksys/SystemTools.hxx>
#include <nlohmann/json.hpp>

#include <iostream>

namespace stackseg::slicer
{
namespace
{
/** Slicer searches all of standard output for tags, so no other text there may look like one. */
std::string
Escaped(std::string text)
{
  itksys::SystemTools::ReplaceString(text, "&", "&amp;");
  itksys::SystemTools::ReplaceString(text, "<", "&lt;");
  return text;
}

/** Slicer's progress bar. Each stage has an equal share of it. */
class ProgressTags
{
public:
  explicit ProgressTags(const Panel & panel)
    : m_Panel(panel)
  {
    std::cout << "<filter-start>\n"
              << Name() << Tag("comment", panel.stages[0]) << "</filter-start>" << '\n'
              << std::flush;
  }

  void
  Show(const std::string & label, double done)
  {
    const auto & stages = m_Panel.stages;
    const auto   stage = std::find(stages.begin(), stages.end(), label) - stages.begin();
    const double whole = std::min((stage + done) / stages.size(), 1.0);
    if (whole >= m_Shown + 0.01)
    {
      m_Shown = whole;
      std::cout << Tag("comment", label) << Tag("progress", Text(whole)) << std::flush;
    }
  }

  void
  End() const
  {
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - m_Start;
    std::cout << Tag("progress", "1") << "<filter-end>\n"
              << Name() << Tag("time", Text(seconds.count())) << "</filter-end>" << '\n'
              << std::flush;
  }

private:
  static std::string
  Tag(const char * name, const std::string & text)
  {
    return Text("<filter-", name, ">", Escaped(text), "</filter-", name, ">\n");
  }

  std::string
  Name() const
  {
    return Tag("name", "stackseg " + m_Panel.command[0]);
  }

  const Panel &                         m_Panel;
  double                                m_Shown = 0;
  std::chrono::steady_clock::time_point m_Start = std::chrono::steady_clock::now();
};

std::vector<std::string>
CommandFor(const Panel & panel, Values values)
{
  if (panel.adapt)
  {
    panel.adapt(values);
  }
  std::vector<std::string> command = panel.command;
  for (const Panel::Parameter & parameter : panel.parameters)
  {
    if (const auto given = values.find(parameter.name);
        given != values.end() && !parameter.option.empty() && given->second != "default")
    {
      command.push_back(parameter.isCheckBox ? parameter.option : parameter.option + "=" + given->second);
    }
  }
  command.emplace_back("--json");
  return command;
}

/** A command's message, with the panel's labels for its options. */
std::string
InPanelWords(const Panel & panel, std::string message)
{
  message = message.substr(0, message.find(" See stackseg "));
  for (const Panel::Parameter & parameter : panel.parameters)
  {
    if (!parameter.option.empty())
    {
      itksys::SystemTools::ReplaceString(message, parameter.option, '"' + parameter.label + '"');
    }
  }
  return message;
}

void
WriteReturnParameters(const std::string & path, const Values & values)
{
  std::string text;
  for (auto [name, value] : values)
  {
    std::replace_if(value.begin(), value.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
    text += Text(name, " = ", value, "\n");
  }
  AtomicFile file(path, true);
  WriteBytes(file, text);
}

int
Run(const Panel & panel, const char * xml, int argc, char ** argv)
{
  Values      values;
  std::string returnFile;
  CLI::App    app("A module for 3D Slicer that runs stackseg " + panel.command[0] + ".", argv[0]);
  app.set_version_flag("--xml", xml, "Describe the panel");
  app.add_option("--returnparameterfile", returnFile, "Where to write the results");
  for (const Panel::Parameter & parameter : panel.parameters)
  {
    const auto set = [&](const std::string & value) { values[parameter.name] = value; };
    if (parameter.isCheckBox)
    {
      app.add_flag_callback("--" + parameter.name, [set] { set("true"); }, parameter.label);
    }
    else
    {
      app.add_option_function<std::string>("--" + parameter.name, set, parameter.label);
    }
  }
  if (!cli::Parse(app, { argv + 1, argv + argc }))
  {
    return 0;
  }

  ProgressTags tags(panel);
  std::string  result;
  // Slicer shows whatever is on standard error as an error, so notes go to standard output.
  cli::Redirect({ [](const std::string & line) { std::cout << Escaped(line) << '\n'
                                                           << std::flush; },
                  [&](const std::string & label, double done) { tags.Show(label, done); },
                  [&](const nlohmann::ordered_json & json) {
                    result = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
                  } });
  try
  {
    cli::RunCommand(CommandFor(panel, values));
  }
  catch (const Error & error)
  {
    throw Error(InPanelWords(panel, MessageOf(error).Spelled(cli::SpellAsFlag)));
  }
  if (!returnFile.empty())
  {
    WriteReturnParameters(returnFile, panel.report(values, result));
  }
  tags.End();
  return 0;
}
} // namespace

int
RunPanel(const Panel & panel, const char * xml, int argc, char ** argv)
{
  return cli::RunProgram([&] { return Run(panel, xml, argc, argv); });
}
} // namespace stackseg::slicer
