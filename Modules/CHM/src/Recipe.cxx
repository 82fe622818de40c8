#include "Recipe.h"

#include "stackseg/Error.h"
#include "stackseg/Knob.h"

#include <cmath>

namespace stackseg
{
namespace
{
using Stencil = std::vector<Vec3>;

Stencil
Star(const std::string & radii, bool deep)
{
  Stencil taps{ { 0, 0, 0 } };
  for (std::size_t i = 0; i < radii.size(); ++i)
  {
    const char c = radii[i];
    const bool plus = i + 1 < radii.size() && radii[i + 1] == '+';
    const bool cross = i + 1 < radii.size() && radii[i + 1] == 'x';
    if (c == '+' || c == 'x')
    {
      continue;
    }
    const Index r = c <= '9' ? c - '0' : c - 'a' + 10;
    if (r == 0)
    {
      continue;
    }
    for (Index y = -1; y <= 1; ++y)
    {
      for (Index x = -1; x <= 1; ++x)
      {
        if ((x || y) && !(plus && x && y) && !(cross && !(x && y)))
        {
          taps.push_back({ x * r, y * r, 0 });
        }
      }
    }
    if (deep && !cross)
    {
      taps.push_back({ 0, 0, r });
      taps.push_back({ 0, 0, -r });
    }
  }
  std::sort(taps.begin(), taps.end(), [](auto & a, auto & b) {
    return std::tie(a[2], a[1], a[0]) < std::tie(b[2], b[1], b[0]);
  });
  return taps;
}

// "0s123 0differential:1 1structure:2"
void
AddTerms(Classifier & classifier, int source, int level, const std::string & text, bool deep)
{
  std::istringstream words(text);
  for (std::string word; std::getline(words, word, '/');)
  {
    if (word.size() < 2)
    {
      continue;
    }
    const MapId map{ source, std::min(level + word[0] - '0', MaxLevels - 1) };
    if (word[1] == '*')
    {
      classifier.terms.push_back({ map, {}, Star(word.substr(2), deep) });
    }
    else if (word[1] == 'z')
    {
      Stencil taps;
      for (Index z : { -1, 1 })
      {
        for (Vec3 t : Star(word.substr(2), false))
        {
          taps.push_back({ t[0], t[1], z });
        }
      }
      classifier.terms.push_back({ map, {}, taps });
    }
    else
    {
      classifier.terms.push_back({ map,
                                   ParseFeatures(word[1] == 'R'   ? "rays:" + word.substr(2)
                                                 : word[1] == 'O' ? "ring:" + word.substr(2)
                                                 : word[1] == 'D' ? "differential:" + word.substr(2)
                                                 : word[1] == 'S' ? "structure:" + word.substr(2)
                                                                  : word.substr(1))[0],
                                   {} });
    }
  }
}
} // namespace

void
TrainingOptions::Validate() const
{}

Recipe
MakeRecipe(const TrainingOptions & options, const LabelSurvey & survey)
{
  Recipe       recipe{ survey.Blank(),
                       {},
                       options.symmetry.value_or(Symmetry::All),
                       Index(Knob("PIX", 12) * (1 << 20)),
                       Knob("MAXLAB", 0) != 0 };
  Cascade &    cascade = recipe.cascade;
  const bool   deep = cascade.dimensions == Dimensions::Three;
  const int    levels = options.levels.value_or(Knob("L", 4));
  const int    stages = options.stages.value_or(Knob("ST", 2));
  const char * img = KnobText("IMG", "0*12357/0D1/0D2/0D4/0S1/0S2/0S4");
  const char * ctx = KnobText("CTX", "0*12357");
  const auto   add = [&](int stage, int level, bool topDown, const std::vector<int> & context) {
    Classifier classifier{ level, {}, {} };
    AddTerms(classifier,
             MapId::Image,
             level,
             context.empty() ? KnobText("IMG0", img)
             : level > 0     ? KnobText("IMGB", img)
             : stage > 1     ? KnobText("IMG2", img)
                             : img,
             deep);
    for (const int source : context)
    {
      const int own = cascade.classifiers[source].level;
      AddTerms(classifier,
               source,
               std::max(level, own),
               topDown            ? (own == 0 ? ctx : KnobText("CTXC", ctx))
               : own == level - 1 ? KnobText("CTXB", ctx)
                                  : KnobText("CTXO", KnobText("CTXB", ctx)),
               deep);
    }
    std::stable_sort(
      classifier.terms.begin(), classifier.terms.end(), [](auto & a, auto & b) { return a.map.level < b.map.level; });
    NetworkOptions network;
    network.groups = options.groups.value_or(context.empty() ? Knob("N0", Knob("N", 4))
                                             : level > 1     ? Knob("NC", Knob("NB", 4))
                                             : level         ? Knob("NB", Knob("N", 4))
                                                             : Knob("N", 4));
    network.groupSize = options.groupSize.value_or(context.empty() ? Knob("M0", Knob("M", 4))
                                                   : level > 1     ? Knob("MC", Knob("MB", 4))
                                                   : level         ? Knob("MB", Knob("M", 4))
                                                                   : Knob("M", 4));
    network.learningRate = Knob("LR", 0.01);
    network.weightDecay = level ? Knob("WDB", Knob("WD", 0.01)) : Knob("WD", 0.01);
    network.inputNoise = Knob("NOISE", 0);
    network.loss = Knob("QUAD", 0) ? Loss::Quadratic : Loss::CrossEntropy;
    network.seed = options.seed * 1000 + cascade.classifiers.size();
    classifier.network.shape = { network.groups, network.groupSize, OutputsFor(cascade.classes.Count()) };
    cascade.classifiers.push_back(classifier);
    const double scale = level ? Knob("SB", 0.5) : 1;
    recipe.lessons.push_back(
      { stage, topDown, network, Index(Knob("SAMP", 0.6) * 1e6 * scale), Index(Knob("SEEN", 4) * 1e6 * scale) });
    return static_cast<int>(cascade.classifiers.size()) - 1;
  };
  int first = add(1, 0, false, {});
  for (int stage = 1; stage <= stages; ++stage)
  {
    std::vector<int> context{ first };
    for (int level = 1; level < (stage > 1 ? Knob("L2", levels) : levels); ++level)
    {
      context.push_back(add(stage, level, false, context));
    }
    first = add(stage, 0, true, context);
  }
  return recipe;
}
} // namespace stackseg
