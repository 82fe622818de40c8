// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#include "stackseg/LabelReview.h"

#include "LabelProbe.h"

#include <cmath>

namespace stackseg
{
namespace
{
/** Smaller blank parts do a model no harm, whatever they hold. */
constexpr double LeastBlankSections = 0.02;
constexpr double LeastMargins = 0.2;

/** A blank part is unlabelled if both kinds of probe find objects this common in it, relative to the painted part.
 *  Margins alone need more, since any sparse objects have them. */
constexpr double UnlabelledObjects = 0.25;
constexpr double UnlabelledObjectsInMargins = 0.4;

/** A local probe's skill is about 0.7 to 0.95 on labels that fit, and up to 0.2 on flipped ones. */
constexpr double FittingSkill = 0.6;
constexpr double ChanceSkill = 0.25;
constexpr double ClearLead = 0.3;

/** On the way from the F-value of chance to 1: below the first a model is probed, and below the second it has failed.
 */
constexpr double DoubtfulGain = 0.35;
constexpr double ChanceGain = 0.1;

std::string
Percent(double share)
{
  return share > 0.99 ? "over 99 %" : Text(std::max(std::lround(100 * share), 1L), " %");
}

class Reviewer
{
public:
  Reviewer(std::vector<TrainingPair> pairs,
           TrainingOptions           options,
           const LabelReview &       review,
           const Resources &         resources,
           const TrainingObserver &  observer)
    : m_Pairs(std::move(pairs))
    , m_Options(std::move(options))
    , m_Review(review)
    , m_Resources(resources)
    , m_Observer(observer)
    , m_Coverage(m_Pairs, m_Options.labels)
    , m_Flip(review.flip.value_or(Flip::None))
  {}

  /** Settles which part of the labels counts. */
  void
  LeaveOutUnlabelled()
  {
    const bool isBlankUnlabelled = m_Options.labels.unlabelled == m_Coverage.blankValue;
    const bool hasSections = m_Coverage.ShareOfBlankSections() >= LeastBlankSections;
    // Where the user has made 0 a class, a wide margin is rather the air around a body, which a probe has never seen.
    const bool hasMargins = m_Coverage.ShareOfMargins() >= LeastMargins && !m_Options.labels.noneUnlabelled;
    const bool isPainted = std::any_of(m_Coverage.sections.begin(),
                                       m_Coverage.sections.end(),
                                       [](const auto & section) { return !section.painted.Empty(); });
    const bool isOneClass = ClassCounts().size() == 1 && !m_Options.from; // Corrections may well be of one class.
    if (m_Review.extent == LabelExtent::Painted)
    {
      KeepPainted(true, true);
    }
    else if (m_Review.extent || m_Options.labels.asStored || !isPainted || !(hasSections || hasMargins) ||
             (isBlankUnlabelled && !isOneClass))
    {
      return;
    }
    else if (!isBlankUnlabelled)
    {
      LeaveOutWhereObjectsTurnUp(hasSections, hasMargins);
    }
    else // One value is left, so its painter must mean the blank one as background between the objects.
    {
      const LabelRules stated = m_Options.labels;
      m_Options.labels.unlabelled.reset();
      constexpr double OfOutlinedObjects = 0.7; // Strokes leave most of their objects unpainted.
      Probe();
      if (ProbeWithContext().Precision() < OfOutlinedObjects)
      {
        m_Options.labels = stated;
        return;
      }
      m_Observer.notes.Inform(m_Coverage.blankValue,
                              " is the only background, so it counts as that within the painted part, and as "
                              "unlabelled outside it.");
      KeepPainted(true, true);
    }
  }

  void
  NoteClasses() const
  {
    const auto named = [this](std::int64_t value, const std::string & otherwise) {
      const auto name = m_Options.labelNames.find(value);
      return name == m_Options.labelNames.end() || name->second.empty() ? otherwise
                                                                        : Text(name->second, " (", value, ")");
    };
    const auto  counts = ClassCounts();
    const auto  foreground = m_Options.labels.foreground;
    std::string list;
    for (const auto & [value, count] : counts)
    {
      const std::string name = !foreground  ? named(value, Text("value ", value))
                               : value == 0 ? "background"
                                            : named(*foreground, "foreground");
      list += Text(list.empty() ? "" : "; ", name, ": ", count);
    }
    if (!counts.empty() && counts.size() <= MaxClasses)
    {
      m_Observer.notes.Inform("Labelled pixels of each class. ", list, ".");
    }
  }

  Cascade
  TrainWell()
  {
    if (m_Options.labels.asStored)
    {
      return Train();
    }
    if (m_Review.flipIsLikely)
    {
      Probe();
    }
    Cascade    cascade = Train();
    const bool strokes = 10 * m_Coverage.census.Contacts() < m_Coverage.census.AllRuns(); // Too few to judge by.
    // Then the model's classes are not the labels' own, so their counts don't tell what chance is.
    const bool otherClasses = m_Options.from || m_Options.labels.foregroundKind == ForegroundKind::Objects;
    if (otherClasses || (m_Gain ? *m_Gain >= DoubtfulGain : strokes))
    {
      return cascade;
    }
    const Flip                  trained = m_Flip;
    const std::optional<double> skill = Probe().Skill();
    if (m_Flip != trained)
    {
      return Train();
    }
    if (skill && *skill < ChanceSkill && !m_Review.keepsChanceModel &&
        (m_Gain ? *m_Gain < ChanceGain : ProbeWithContext().Skill().value_or(1) < FittingSkill))
    {
      RefuseChance();
    }
    return cascade;
  }

private:
  /** By value; with a foreground, that is 1 and the rest 0. */
  std::map<std::int64_t, Index>
  ClassCounts() const
  {
    const LabelCensus & census = m_Coverage.census;
    if (!m_Options.labels.foreground)
    {
      return census.Counts();
    }
    const auto                    found = census.Counts().find(*m_Options.labels.foreground);
    const Index                   inside = found == census.Counts().end() ? 0 : found->second;
    std::map<std::int64_t, Index> counts{ { 0, census.Labelled() - inside }, { 1, inside } };
    counts.erase(inside == 0 ? 1 : inside == census.Labelled() ? 0 : 2);
    return counts;
  }

  /** The best F-value that guessing gets. */
  double
  ChanceScore() const
  {
    auto counts = ClassCounts();
    if (!m_Options.labels.foreground)
    {
      return 1.0 / counts.size();
    }
    return 2.0 * counts[1] / (2 * counts[1] + counts[0]);
  }

  void
  ReportProgress(double done)
  {
    m_Done = std::max(m_Done, done); // A second training doesn't take the bar back.
    PartOf(m_Observer.progress, 0, 1)(m_Done);
  }

  /** Of the labels as they fit best. The first call settles the flip, unless that was stated. */
  const LabelProbe &
  Probe()
  {
    if (m_Probe)
    {
      return *m_Probe;
    }
    const auto probe = [this](Flip flip) {
      ReportProgress(0); // Lets the user abort.
      return std::make_unique<LabelProbe>(
        m_Pairs, m_Coverage, m_Options.labels, flip, LabelProbe::Kind::Local, m_Resources);
    };
    m_Probe = probe(m_Flip);
    if (m_Review.flip || m_Probe->Skill().value_or(1) >= FittingSkill)
    {
      return *m_Probe;
    }
    double toBeat = std::max(FittingSkill, *m_Probe->Skill() + ClearLead);
    for (const Flip flip : { Flip::Y, Flip::X, Flip::XY, Flip::Z, Flip::Transposed })
    {
      if ((flip == Flip::Z && !m_Coverage.stacks) || (flip == Flip::Transposed && !m_Coverage.squares))
      {
        continue;
      }
      if (auto other = probe(flip); other->Skill() >= toBeat)
      {
        toBeat = *other->Skill() + ClearLead; // An earlier flip is the likelier one.
        m_Probe = std::move(other);
        m_Flip = flip;
      }
      if (toBeat > 1)
      {
        break;
      }
    }
    if (m_Flip != Flip::None)
    {
      NoteFlip();
    }
    return *m_Probe;
  }

  LabelProbe
  ProbeWithContext()
  {
    ReportProgress(0);
    return { m_Pairs, m_Coverage, m_Options.labels, m_Flip, LabelProbe::Kind::Contextual, m_Resources };
  }

  void
  NoteFlip() const
  {
    static const std::map<Flip, const char *> ways{
      { Flip::Y, "flipped upside down, as when they are drawn on an MRC file in IMOD or Fiji" },
      { Flip::X, "flipped left to right" },
      { Flip::XY, "turned by half a turn" },
      { Flip::Z, "flipped to the reverse order of sections" },
      { Flip::Transposed, "flipped to exchange x and y" }
    };
    m_Observer.notes.Warn(
      Text("The labels fit their image only when ", ways.at(m_Flip), ", so they are used that way. "),
      "Results lie as the image does. To use the labels as they are, give ",
      Option("flip", "none"),
      ".");
  }

  /** Few people label most of a stack and find nothing in it. */
  void
  GuessWithoutEvidence()
  {
    if (const double share = m_Coverage.ShareOfBlankSections(); share > 0.5)
    {
      m_Observer.notes.Warn(
        Text(Percent(share), " of the labels are blank sections, and too little is painted to tell "),
        "whether they hold objects. They are left out. Say where the labels are complete with ",
        Option("labelled"),
        ".");
      KeepPainted(true, false);
    }
  }

  void
  LeaveOutWhereObjectsTurnUp(bool hasSections, bool hasMargins)
  {
    const LabelProbe & probe = Probe();
    if (!probe.KnowsObjects())
    {
      GuessWithoutEvidence();
      return;
    }
    bool       sections = hasSections;
    bool       margins = true;
    const auto ask = [&](const LabelProbe & each) {
      sections = sections && each.ObjectsInBlankSections() >= UnlabelledObjects;
      margins = margins && (hasMargins || sections) &&
                each.ObjectsInMargins() >= (sections ? UnlabelledObjects : UnlabelledObjectsInMargins);
    };
    ask(probe);
    if (sections || margins)
    {
      if (const LabelProbe second = ProbeWithContext(); second.KnowsObjects())
      {
        ask(second);
      }
    }
    if (!sections && !margins)
    {
      m_Observer.notes.Inform(
        Text(Percent(m_Coverage.ShareOfBlankSections() + m_Coverage.ShareOfMargins()), " of the labels are blank. "),
        "Few objects turn up there, so that part is learnt as it is. If it was never labelled, give ",
        Option("labelled", "painted"),
        ".");
      return;
    }
    const double share =
      (sections ? m_Coverage.ShareOfBlankSections() : 0) + (margins ? m_Coverage.ShareOfMargins() : 0);
    m_Observer.notes.Inform(
      Text(Percent(share), " of the labels are blank (", m_Coverage.blankValue, "), but objects turn up there too. "),
      "That part is left out as unlabelled. If it is labelled, give ",
      Option("labelled", "all"),
      ".");
    KeepPainted(sections, margins);
  }

  void
  KeepPainted(bool withoutBlankSections, bool withoutMargins)
  {
    std::vector<std::vector<Box>> kept(m_Pairs.size());
    for (const LabelCoverage::Section & section : m_Coverage.sections)
    {
      if (!section.painted.Empty() || !withoutBlankSections)
      {
        kept[section.pair].push_back(withoutMargins && section.HasMargin() ? section.painted : section.whole);
      }
    }
    for (std::size_t i = 0; i < m_Pairs.size(); ++i)
    {
      m_Pairs[i].labels = [open = m_Pairs[i].labels, boxes = kept[i]] { return LabelsWithin(open(), boxes); };
    }
    m_Coverage = LabelCoverage(m_Pairs, m_Options.labels);
  }

  Cascade
  Train()
  {
    std::vector<TrainingPair> pairs = m_Pairs;
    for (TrainingPair & pair : pairs)
    {
      pair.labels = [open = pair.labels, flip = m_Flip] { return Flipped(open(), flip); };
    }
    Cascade cascade =
      TrainCascade(pairs,
                   m_Options,
                   m_Resources,
                   { [this](double done) { ReportProgress(done); }, m_Observer.report, m_Observer.notes });
    const std::optional<double> score = cascade.training->heldBackScore;
    m_Gain = score ? std::optional((*score - ChanceScore()) / (1 - ChanceScore())) : std::nullopt;
    return cascade;
  }

  [[noreturn]] void
  RefuseChance() const
  {
    throw Error(Text("nothing was learnt from ", m_Coverage.labelsName, ": on pixels that were held back, the model "),
                Text("does no better than chance", m_Review.flip ? ". " : ", also with the labels flipped. "),
                "They may belong to another image or to other sections, be shifted, or mark what the image doesn't "
                "show. Lay them over the image in a viewer to see. If only a part is labelled, name it with ",
                Option("labelled"),
                ". To write the model all the same, give ",
                Switch("keep-chance-model"),
                ".");
  }

  std::vector<TrainingPair> m_Pairs;
  TrainingOptions           m_Options;
  const LabelReview &       m_Review;
  const Resources &         m_Resources;
  const TrainingObserver &  m_Observer;
  LabelCoverage             m_Coverage;
  Flip                      m_Flip;

  std::unique_ptr<LabelProbe> m_Probe;
  double                      m_Done = 0;

  /** The last training's held-back score, from 0 for chance to 1. */
  std::optional<double> m_Gain;
};
} // namespace

Cascade
ReviewAndTrain(std::vector<TrainingPair> pairs,
               TrainingOptions           options,
               const LabelReview &       review,
               const Resources &         resources,
               const TrainingObserver &  observer)
{
  options.Validate();
  review.Complete(options.labels);
  Reviewer reviewer(std::move(pairs), std::move(options), review, resources, observer);
  reviewer.LeaveOutUnlabelled();
  reviewer.NoteClasses();
  return reviewer.TrainWell();
}
} // namespace stackseg
