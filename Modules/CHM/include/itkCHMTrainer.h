// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkCHMTrainer_h
#define stackseg_itkCHMTrainer_h

#include "itkCHMModel.h"
#include "itkStackSegPixels.h"
#include "stackseg/LabelReview.h"
#include "stackseg/Memory.h"

#include "itkImage.h"

namespace itk
{
/** \class CHMTrainer
 * \brief Learns a CHMModel from images and their labels.
 *
 * Add one or more pairs, of any sizes and pixel types. They are pipeline inputs, and the model is the output: updating
 * it, or a filter that has it, trains if a setting or an image has changed. Inputs are streamed, so they may be larger
 * than memory. Each label value is a class unless a foreground is named. Settings that are left unset follow the preset
 * and the labels; the preset matters most. An IterationEvent follows each classifier, whose score is then last in
 * GetReports().
 *
 * Seyedhosseini, Sajjadi and Tasdizen, "Image Segmentation with Cascaded Hierarchical Models and Logistic Disjunctive
 * Normal Networks", ICCV 2013.
 *
 * \ingroup StackSeg
 */
class CHMTrainer : public ProcessObject
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CHMTrainer);

  using Self = CHMTrainer;
  using Superclass = ProcessObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using PresetEnum = stackseg::Preset;
  using DimensionsEnum = stackseg::Dimensions;
  using SymmetryEnum = stackseg::Symmetry;
  using IntensityEnum = stackseg::IntensityMode;
  using ConstantAreasEnum = stackseg::ConstantAreas;
  using LabelKindEnum = stackseg::LabelKind;

  itkNewMacro(Self);
  itkTypeMacro(CHMTrainer, ProcessObject);

  /** The labels, and the mask if there is one, occupy the same space as the image, which an update checks. Where the
   *  mask is 0 the image is ignored. Each is a raw or a smart pointer. */
  template <typename TImagePointer, typename TLabelsPointer, typename TMaskPointer = std::nullptr_t>
  void
  AddTrainingPair(const TImagePointer & image, const TLabelsPointer & labels, const TMaskPointer & mask = nullptr)
  {
    this->AddInputs({ InputOf(image), InputOf(labels), InputOf(mask) });
  }

  /** The same without templates, for images of numbers, RGB or RGBA pixels. */
  void
  AddTrainingPair(const DataObject * image, const DataObject * labels, const DataObject * mask = nullptr)
  {
    this->AddInputs({ InputOf(image), InputOf(labels), InputOf(mask) });
  }

  void
  ClearTrainingPairs();

  /** Standard, the default, learns its features in some seconds, and Accurate in two minutes. Fast trains a greedy
   *  cascade in a second, and is the default if a setting is made that only such a one has. Paper is the paper's. */
  stacksegOptionalMacro(Preset, PresetEnum, m_Options.preset);
  stacksegSetByNameMacro(Preset, PresetEnum, stackseg::PresetNames());

  /** Learns this label value against all others. Default none. */
  stacksegOptionalMacro(ForegroundValue, std::int64_t, m_Options.labels.foreground);

  /** Learns all values but 0 as one class, for labels that number objects. It overrules ForegroundValue. Default off.
   */
  stacksegOptionMacro(ForegroundIsNonzero, bool, m_ForegroundIsNonzero);
  itkBooleanMacro(ForegroundIsNonzero);

  /** Takes the labels for ids, and learns the objects' borders too, for ObjectsFromProbabilityImageFilter and
   *  CellsFromMembranesImageFilter. The probability needs a VectorImage. It overrules both of those above. Default off.
   */
  stacksegOptionMacro(ForegroundIsObjects, bool, m_ForegroundIsObjects);
  itkBooleanMacro(ForegroundIsObjects);

  /** Leaves this label value out. Default none. */
  stacksegOptionalMacro(UnlabelledValue, std::int64_t, m_Options.labels.unlabelled);

  /** States that 0 is a class in labels with three or more values, and not the gaps between strokes. Default off. */
  stacksegOptionMacro(AllPixelsLabelled, bool, m_Options.labels.noneUnlabelled);
  itkBooleanMacro(AllPixelsLabelled);

  /** Keeps every label value as it is, rather than cut soft edges at half and merge stray values. Default off. */
  stacksegOptionMacro(LabelsAsStored, bool, m_Options.labels.asStored);
  itkBooleanMacro(LabelsAsStored);

  /** Where the labels are complete: "all", or "painted" for the rectangle around the paint in each section. By default,
   *  blank parts are left out if objects turn up in them. A mask leaves out any other region. */
  stacksegOptionalMacro(Labelled, stackseg::LabelExtent, m_Review.extent);
  stacksegSetByNameMacro(Labelled, stackseg::LabelExtent, stackseg::LabelExtentNames());

  /** What makes the labels fit their image: "none", "y", "x", "xy", "z" or "transposed". By default these are tried if
   *  little is learnt. */
  stacksegOptionalMacro(Flip, stackseg::Flip, m_Review.flip);
  stacksegSetByNameMacro(Flip, stackseg::Flip, stackseg::FlipNames());

  /** Gives a model that does no better than chance, where the update would fail. Default off. */
  stacksegOptionMacro(KeepChanceModel, bool, m_Review.keepsChanceModel);
  itkBooleanMacro(KeepChanceModel);

  /** By default Three for 16 or more sections whose z spacing is at most twice x's, and else Two. A spacing of exactly
   * 1 counts as unknown. */
  stacksegOptionalMacro(Dimensions, DimensionsEnum, m_Options.dimensions);
  stacksegSetByNameMacro(Dimensions, DimensionsEnum, stackseg::DimensionsNames());

  void
  SetDimensions(int twoOrThree)
  {
    this->SetDimensions(std::to_string(twoOrThree));
  }

  /** Rounds of bottom-up and top-down classifiers, from 0 to 8. The fast preset has 2. */
  stacksegOptionalMacro(NumberOfStages, int, m_Options.stages);

  /** Height of the pyramid, from 1 to 8. Each level doubles how far context reaches. By default it follows the size of
   *  the labelled objects. */
  stacksegOptionalMacro(NumberOfLevels, int, m_Options.levels);

  /** N and M of every network, from 1 to 64. The fast preset has 4 and 4, but 3 and 4 for top-down in 2D. */
  stacksegOptionalMacro(NumberOfGroups, int, m_Options.groups);
  stacksegOptionalMacro(GroupSize, int, m_Options.groupSize);

  /** Replaces the preset's image features, as in "patch:10, hog, gabor". */
  stacksegOptionalMacro(Features, std::string, m_Options.features);

  /** The flips and turns that leave labels true. Default All; Mirror suits upright photographs. */
  stacksegOptionalMacro(Symmetry, SymmetryEnum, m_Options.symmetry);
  stacksegSetByNameMacro(Symmetry, SymmetryEnum, stackseg::SymmetryNames());

  /** The side, in pixels, of a learned cascade's finest cells: 2, 4 or 8. By default it follows the objects' size. */
  stacksegOptionalMacro(CellSize, int, m_Options.cellSize);

  /** How a learned cascade's mirror images join in: "none", "pairs" at twice the time, or "turns" from section to
   *  section. By default turns for thick objects in a volume, and pairs for thin ones there and for Accurate. */
  stacksegOptionalMacro(Mirroring, stackseg::Mirroring, m_Options.mirroring);
  stacksegSetByNameMacro(Mirroring, stackseg::Mirroring, stackseg::MirroringNames());

  /** With ForegroundIsObjects: "outlines", or only the "contacts" between objects. By default the latter where objects
   *  lie in open background and some touch. */
  stacksegOptionalMacro(Borders, stackseg::Borders, m_Options.borders);
  stacksegSetByNameMacro(Borders, stackseg::Borders, stackseg::BordersNames());

  /** What grey levels are measured against. By default Absolute where the labels show that the stored values matter,
   *  and else Local. */
  stacksegOptionalMacro(Intensity, IntensityEnum, m_Options.intensity);
  stacksegSetByNameMacro(Intensity, IntensityEnum, stackseg::IntensityNames());

  /** Whether areas of one value are padding. By default they are, unless the labels say otherwise. */
  stacksegOptionalMacro(ConstantAreas, ConstantAreasEnum, m_Options.constantAreas);
  stacksegSetByNameMacro(ConstantAreas, ConstantAreasEnum, stackseg::ConstantAreasNames());

  /** By default Strokes where under a quarter is labelled and the classes seldom touch. */
  stacksegOptionalMacro(LabelKind, LabelKindEnum, m_Options.labelKind);
  stacksegSetByNameMacro(LabelKind, LabelKindEnum, stackseg::LabelKindNames());

  /** Goes on from this model as it is now; null starts anew, which is the default. */
  void
  SetInitialModel(const CHMModel * model)
  {
    stackseg::Change(*this, m_Options.from, model ? model->GetSharedCascade() : nullptr);
  }

  /** Training stops at, and drops, the first stage that gains less held-back F-value. Default -0.005, which allows for
   *  noise; with many stages, 0.002 runs until they stop helping. */
  stacksegOptionMacro(MinimumGain, double, m_Options.minimumGain);

  /** The same seed gives the same model on any number of threads. Default 0. */
  stacksegOptionMacro(Seed, std::uint64_t, m_Options.seed);

  /** Working memory in bytes. Default half of the machine's. With little, training draws fewer samples. */
  stacksegOptionMacro(MemoryBudget, stackseg::Index, m_MemoryBudget);

  /** The output. It is the same object after each update, so a filter can be given it beforehand. */
  CHMModel *
  GetModel()
  {
    return static_cast<CHMModel *>(this->GetPrimaryOutput());
  }

  const CHMModel *
  GetModel() const
  {
    return static_cast<const CHMModel *>(this->GetPrimaryOutput());
  }

  CHMModel *
  GetModifiableModel()
  {
    return this->GetModel();
  }

  CHMModel *
  GetOutput()
  {
    return this->GetModel();
  }

  const std::vector<stackseg::ClassifierReport> &
  GetReports() const
  {
    return m_Reports;
  }

  /** What the last training chose from the data, and what it warned of. */
  const std::vector<std::string> &
  GetNotes() const
  {
    return m_Notes;
  }

  /** Unlike ITK's, it doesn't take an input for changed that has only served another region. */
  void
  UpdateOutputInformation() override;

protected:
  CHMTrainer();

  using Superclass::MakeOutput;
  DataObject::Pointer MakeOutput(DataObjectPointerArraySizeType) override;

  void
  GenerateInputRequestedRegion() override;

  void
  GenerateData() override;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  /** An image, and the way to read its type. */
  struct Input
  {
    const DataObject *                                                         data = nullptr;
    std::function<std::unique_ptr<stackseg::PixelSource>(const std::string &)> open;
  };

  /** The image, its labels and its mask. */
  using Pair = std::array<Input, 3>;

  template <typename TImage>
  static Input
  InputOf(const TImage * image)
  {
    return { image, [image](const std::string & name) { return stackseg::SourceOf(image, name); } };
  }

  template <typename TImage>
  static Input
  InputOf(const SmartPointer<TImage> & image)
  {
    return InputOf(image.GetPointer());
  }

  static Input
  InputOf(std::nullptr_t)
  {
    return {};
  }

  void
  AddInputs(const Pair & pair);

  /** Under ITK's ReleaseDataFlag the pipeline asks for the model again with each streamed piece. */
  bool
  IsTrained() const;

  std::vector<stackseg::TrainingPair>
  CheckedPairs(const stackseg::Notifier & notes) const;

  stackseg::TrainingOptions               m_Options;
  stackseg::LabelReview                   m_Review;
  bool                                    m_ForegroundIsNonzero = false;
  bool                                    m_ForegroundIsObjects = false;
  stackseg::Index                         m_MemoryBudget = stackseg::DefaultMemoryBudget();
  std::vector<Pair>                       m_Pairs;
  std::vector<stackseg::ClassifierReport> m_Reports;
  std::vector<std::string>                m_Notes;
  ModifiedTimeType                        m_TrainedTime = 0;
};
} // namespace itk

#endif
