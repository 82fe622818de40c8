#ifndef stackseg_itkCHMTrainer_h
#define stackseg_itkCHMTrainer_h

#include "itkCHMModel.h"
#include "itkStackSegPixels.h"
#include "stackseg/CascadeTraining.h"
#include "stackseg/Memory.h"

#include "itkImage.h"

namespace itk
{
/** \class CHMTrainer
 * \brief Learns a CHMModel from images and their labels (Algorithm 1 of the CHM paper).
 *
 * Add one or more pairs, of any sizes and pixel types, and call Update(). Inputs are streamed, so they may be larger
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

  itkNewMacro(Self);
  itkTypeMacro(CHMTrainer, ProcessObject);

  /** The labels, and the mask if there is one, have the image's size. Where the mask is 0 the image is ignored. */
  template <typename TImage, typename TLabelImage>
  void
  AddTrainingPair(const TImage *                                       image,
                  const TLabelImage *                                  labels,
                  const Image<unsigned char, TImage::ImageDimension> * mask = nullptr)
  {
    if (image == nullptr || labels == nullptr)
    {
      throw stackseg::Error("a training pair needs both an image and labels.");
    }
    const std::string number = std::to_string(m_Pairs.size() + 1);
    m_Pairs.push_back({ this->Opener(image, "image " + number),
                        this->Opener(labels, "label image " + number),
                        this->Opener(mask, "mask " + number) });
    this->Modified();
  }

  template <typename TImage, typename TLabelImage>
  void
  AddTrainingPair(const SmartPointer<TImage> & image, const SmartPointer<TLabelImage> & labels)
  {
    this->AddTrainingPair(image.GetPointer(), labels.GetPointer());
  }

  void
  ClearTrainingPairs();

  /** Fast, the default, trains in seconds; Accurate within a minute; Paper is the paper's configuration. */
  stacksegOptionMacro(Preset, PresetEnum, m_Options.preset);

  /** Learns this label value against all others. Default none. */
  stacksegOptionMacro(ForegroundValue, std::optional<std::int64_t>, m_Options.labels.foreground);

  /** Leaves this label value out. Default none. */
  stacksegOptionMacro(UnlabelledValue, std::optional<std::int64_t>, m_Options.labels.unlabelled);

  /** States that 0 is a class in labels with three or more values, and not the gaps between strokes. Default off. */
  stacksegOptionMacro(AllPixelsLabelled, bool, m_Options.labels.noneUnlabelled);

  /** By default Three for 16 or more sections whose z spacing is at most twice x's, and else Two. A spacing of exactly
   * 1 counts as unknown. */
  stacksegOptionMacro(Dimensions, std::optional<DimensionsEnum>, m_Options.dimensions);

  /** Rounds of bottom-up and top-down classifiers, from 0 to 8. The fast preset has 2. */
  stacksegOptionMacro(NumberOfStages, std::optional<int>, m_Options.stages);

  /** Height of the pyramid, from 1 to 8. Each level doubles how far context reaches. By default it follows the size of
   *  the labelled objects. */
  stacksegOptionMacro(NumberOfLevels, std::optional<int>, m_Options.levels);

  /** N and M of every network, from 1 to 64. The fast preset has 4 and 4, but 3 and 4 for top-down in 2D. */
  stacksegOptionMacro(NumberOfGroups, std::optional<int>, m_Options.groups);
  stacksegOptionMacro(GroupSize, std::optional<int>, m_Options.groupSize);

  /** Replaces the preset's image features, as in "patch:10, hog, gabor". */
  stacksegOptionMacro(Features, std::optional<std::string>, m_Options.features);

  /** The flips and turns that leave labels true. By default Mirror for upright photographs, and else All. */
  stacksegOptionMacro(Symmetry, std::optional<SymmetryEnum>, m_Options.symmetry);

  /** Training stops at, and drops, the first stage that gains less held-back F-value. Default -0.005, which allows for
   *  noise; with many stages, 0.002 runs until they stop helping. */
  stacksegOptionMacro(MinimumGain, double, m_Options.minimumGain);

  /** The same seed gives the same model on any number of threads. Default 0. */
  stacksegOptionMacro(Seed, std::uint64_t, m_Options.seed);

  /** Working memory in bytes. Default half of the machine's. With little, training draws fewer samples. */
  stacksegOptionMacro(MemoryBudget, stackseg::Index, m_MemoryBudget);

  /** Trains, unless neither the settings nor the images have changed since the last time. */
  void
  Update() override;

  /** The same object after each Update(), so a filter can be given it beforehand. */
  itkGetModifiableObjectMacro(Model, CHMModel);

  const std::vector<stackseg::ClassifierReport> &
  GetReports() const
  {
    return m_Reports;
  }

protected:
  CHMTrainer() = default;

  void
  PrintSelf(std::ostream & os, Indent indent) const override;

private:
  template <typename TImage>
  stackseg::TrainingPair::Opener
  Opener(const TImage * image, const std::string & name)
  {
    if (image != nullptr)
    {
      m_Images.emplace_back(const_cast<TImage *>(image));
    }
    return [image, name] { return stackseg::SourceOf(image, name); };
  }

  stackseg::TrainingOptions               m_Options;
  stackseg::Index                         m_MemoryBudget = stackseg::DefaultMemoryBudget();
  std::vector<stackseg::TrainingPair>     m_Pairs;
  std::vector<DataObject::Pointer>        m_Images;
  std::vector<stackseg::ClassifierReport> m_Reports;
  CHMModel::Pointer                       m_Model = CHMModel::New();
  TimeStamp                               m_Trained;
};
} // namespace itk

#endif
