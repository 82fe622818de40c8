#ifndef stackseg_Panel_h
#define stackseg_Panel_h

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace stackseg::slicer
{
/** Parameters by the names in a module's XML. A ticked box is "true"; what is unset or not ticked is absent. */
using Values = std::map<std::string, std::string>;

/** How a panel in 3D Slicer maps to a command of `stackseg`. */
struct Panel
{
  struct Parameter
  {
    /** Its name and long flag in the XML. Slicer allows no hyphens in them. */
    std::string name;

    /** The command's option that takes the value, unless that is "default". Empty for a parameter that only `adapt`
     * reads. */
    std::string option;

    /** What the panel calls it, for messages that name the option. */
    std::string label;
    bool        isCheckBox = false;
  };

  std::vector<std::string> command;
  std::vector<Parameter>   parameters;

  /** The labels of the command's progress bars, in order. */
  std::vector<std::string> stages;

  /** Changes the values that the command can't take as they are. May be empty. */
  std::function<void(Values &)> adapt;

  /** The return parameters, once the command has printed `result` as JSON. */
  std::function<Values(const Values &, const std::string & result)> report;
};

Panel
TrainPanel();

Panel
PredictPanel();

Panel
ClusterPanel();

/** Speaks Slicer's protocol for command-line modules: --xml, progress tags and --returnparameterfile. */
int
RunPanel(const Panel & panel, const char * xml, int argc, char ** argv);
} // namespace stackseg::slicer

#endif
