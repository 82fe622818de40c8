// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkLDNNClassifier_h
#define stackseg_itkLDNNClassifier_h

#include "itkClassifyingImageFilter.h"
#include "stackseg/Document.h"
#include "stackseg/LDNNModel.h"

#include "itk_eigen.h"
#include ITK_EIGEN(Core)

namespace itk
{
/** \class LDNNClassifier
 * \brief A logistic disjunctive normal network: a union of N convex regions, each bounded by M soft half-spaces.
 *
 * It learns from a table, or from a feature image and labels. It then classifies tables, or, as a streaming filter,
 * each pixel of its input. Up to 32 classes are learnt one against all. Features need no scaling. The network's size
 * matters most: raise it until held-back accuracy stops rising.
 *
 * Seyedhosseini, Sajjadi and Tasdizen, "Image Segmentation with Cascaded Hierarchical Models and Logistic Disjunctive
 * Normal Networks", ICCV 2013.
 *
 * \ingroup StackSeg
 */
template <typename TFeatureImage = VectorImage<float, 2>,
          typename TProbabilityImage = VectorImage<float, TFeatureImage::ImageDimension>,
          typename TLabelImage = Image<unsigned char, TFeatureImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT LDNNClassifier : public ClassifyingImageFilter<TFeatureImage, TProbabilityImage, TLabelImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(LDNNClassifier);

  using Self = LDNNClassifier;
  using Superclass = ClassifyingImageFilter<TFeatureImage, TProbabilityImage, TLabelImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;
  using typename Superclass::MaskImageType;
  using LossEnum = stackseg::Loss;

  /** A row per sample. Other Eigen layouts convert by themselves. */
  using TableType = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  itkNewMacro(Self);
  itkTypeMacro(LDNNClassifier, ClassifyingImageFilter);

  /** The settings from NumberOfGroups to Seed, all at once. */
  stacksegOptionMacro(Options, stackseg::NetworkOptions, m_Options);

  /** N, the convex regions that make up a class. Default 8, sensible from 2 to 24. */
  stacksegOptionMacro(NumberOfGroups, int, m_Options.groups);

  /** M, the half-spaces around each region. Default 8, sensible from 2 to 24. */
  stacksegOptionMacro(GroupSize, int, m_Options.groupSize);

  /** Default cross-entropy, which learns faster than the paper's quadratic error. */
  stacksegOptionMacro(Loss, LossEnum, m_Options.loss);
  stacksegSetByNameMacro(Loss, LossEnum, stackseg::LossNames());

  /** Trains half of the groups and half of their members in each step. Default off; for networks over about 12×12. */
  stacksegOptionMacro(Dropout, bool, m_Options.dropout);
  itkBooleanMacro(Dropout);

  /** Passes over the samples. Default 40, or for a small table enough to see a million. */
  stacksegOptionalMacro(NumberOfEpochs, double, m_Options.epochs);

  /** The optimiser's first step, which falls to zero. Default 0.01, sensible from 0.002 to 0.05. */
  stacksegOptionMacro(LearningRate, double, m_Options.learningRate);

  /** The share of each weight that a step takes away, per unit of learning rate. Default 0.01, sensible up to 1. */
  stacksegOptionMacro(WeightDecay, double, m_Options.weightDecay);

  /** Noise added to the features against overfitting, in units of their spread. Default 0, sensible up to 0.5. */
  stacksegOptionMacro(InputNoise, double, m_Options.inputNoise);

  /** The length of the starting weight vectors. Default 0.3; the paper has 1. */
  stacksegOptionMacro(StartLength, double, m_Options.startLength);

  /** Scales each feature by its own spread. Default on; turn it off where all share a unit. */
  stacksegOptionMacro(ScaleEachInput, bool, m_Options.scaleEachInput);
  itkBooleanMacro(ScaleEachInput);

  /** The same seed and samples give the same classifier. Default 0. */
  stacksegOptionMacro(Seed, std::uint64_t, m_Options.seed);

  /** Learns this label value against all others. Default none. */
  stacksegOptionalMacro(ForegroundValue, std::int64_t, m_Rules.foreground);

  /** Leaves this label value out. Default none. */
  stacksegOptionalMacro(UnlabelledValue, std::int64_t, m_Rules.unlabelled);

  /** States that 0 is a class in a label image with three or more values. Default off. */
  stacksegOptionMacro(AllPixelsLabelled, bool, m_Rules.noneUnlabelled);
  itkBooleanMacro(AllPixelsLabelled);

  /** The most pixels drawn from an image. Default 500,000. */
  stacksegOptionMacro(MaximumNumberOfSamples, stackseg::Index, m_MaximumNumberOfSamples);

  /** Learns from a table with a label, and optionally a weight, for each row. */
  void
  Train(const Eigen::Ref<const TableType> & samples,
        const Eigen::VectorXi &             labels,
        const Eigen::VectorXf &             weights = {})
  {
    if (labels.size() != samples.rows() || (weights.size() != 0 && weights.size() != samples.rows()))
    {
      throw stackseg::Error("the table has ", samples.rows(), " rows, and needs as many labels and weights.");
    }
    const std::vector<std::int64_t> values(labels.data(), labels.data() + labels.size());
    TableType                       copy;
    const stackseg::Samples         table{ Dense(samples, copy),
                                           samples.rows(),
                                           samples.cols(),
                                           values.data(),
                                           weights.size() != 0 ? weights.data() : nullptr };
    this->SetModel(
      stackseg::LDNNModel::Train(table, m_Rules, m_Options, stackseg::ThreadsOf(*this), this->StartTraining()));
  }

  /** Learns from the labelled pixels of a feature image, which it streams. */
  template <typename TTrainingLabelImage>
  void
  Train(const TFeatureImage * features, const TTrainingLabelImage * labels, const MaskImageType * mask = nullptr)
  {
    this->SetModel(stackseg::LDNNModel::Train(*stackseg::SourceOf(features, "the feature image"),
                                              *stackseg::SourceOf(labels, "the label image"),
                                              stackseg::SourceOf(mask, "the mask").get(),
                                              m_MaximumNumberOfSamples,
                                              m_Rules,
                                              m_Options,
                                              stackseg::ThreadsOf(*this),
                                              this->StartTraining()));
  }

  /** The same without templates. */
  void
  Train(const TFeatureImage * features, const DataObject * labels, const MaskImageType * mask = nullptr)
  {
    this->template Train<DataObject>(features, labels, mask);
  }

  /** A column per class in ascending order of value, or one column if a foreground was named. */
  TableType
  PredictProbabilities(const Eigen::Ref<const TableType> & samples) const
  {
    TableType result(samples.rows(), stackseg::ProbabilityChannels(this->GetClasses()));
    this->ClassifyTable(samples, { AsRow(result.data(), result.rows(), result.cols()), {}, {} });
    return result;
  }

  Eigen::VectorXi
  Predict(const Eigen::Ref<const TableType> & samples) const
  {
    Eigen::VectorXi result(samples.rows());
    this->ClassifyTable(samples, { {}, AsRow(result.data(), result.rows(), 1), {} });
    return result;
  }

  const stackseg::LDNNModel &
  GetModel() const
  {
    if (m_Model.network.weights.empty())
    {
      throw stackseg::Error("the classifier has not been trained or loaded.");
    }
    return m_Model;
  }

  void
  SetModel(stackseg::LDNNModel model)
  {
    if (m_Model.network.weights.empty() || m_Model.Encode() != model.Encode())
    {
      m_Model = std::move(model);
      this->Modified();
    }
  }

  /** Replaces the file whole, or leaves it as it was. */
  void
  Save(const std::string & fileName) const
  {
    stackseg::AtomicFile file(fileName, true);
    stackseg::WriteBytes(file, this->GetModel().Encode());
  }

  void
  Load(const std::string & fileName)
  {
    this->SetModel(stackseg::LDNNModel::Decode(stackseg::ReadDocumentBytes(fileName), fileName));
  }

protected:
  LDNNClassifier() = default;

  const stackseg::Classes &
  GetClasses() const override
  {
    return this->GetModel().classes;
  }

  void
  GenerateInputRequestedRegion() override
  {
    this->RequestInputs(this->GetRequestedBox());
  }

  void
  GenerateData() override
  {
    const MaskImageType * mask = this->GetMaskImage();
    this->GetModel().Classify(stackseg::BufferOf(*this->GetInput()),
                              mask ? stackseg::BufferOf(*mask) : stackseg::PixelBuffer(),
                              this->GetRequestedBox(),
                              this->AllocateClassOutputs(),
                              stackseg::ThreadsOf(*this),
                              stackseg::ProgressOf(this));
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    const stackseg::SettingsPrinter print(os, indent);
    print("NumberOfGroups", m_Options.groups);
    print("GroupSize", m_Options.groupSize);
    print("Loss", m_Options.loss, stackseg::LossNames());
    print("Dropout", m_Options.dropout);
    print("NumberOfEpochs", m_Options.epochs);
    print("LearningRate", m_Options.learningRate);
    print("WeightDecay", m_Options.weightDecay);
    print("InputNoise", m_Options.inputNoise);
    print("StartLength", m_Options.startLength);
    print("ScaleEachInput", m_Options.scaleEachInput);
    print("Seed", m_Options.seed);
    print("ForegroundValue", m_Rules.foreground);
    print("UnlabelledValue", m_Rules.unlabelled);
    print("AllPixelsLabelled", m_Rules.noneUnlabelled);
    print("MaximumNumberOfSamples", m_MaximumNumberOfSamples);
    print("Model", m_Model.network.weights.empty() ? "(none)" : stackseg::Text(m_Model.classes.Count(), " classes"));
  }

private:
  static const float *
  Dense(const Eigen::Ref<const TableType> & samples, TableType & copy)
  {
    return samples.outerStride() == samples.cols() ? samples.data() : (copy = samples).data();
  }

  template <typename T>
  static stackseg::PixelBuffer
  AsRow(const T * data, Eigen::Index rows, Eigen::Index columns)
  {
    return { const_cast<T *>(data),
             stackseg::ScalarTypeOf<T>(),
             static_cast<int>(columns),
             stackseg::Box::OfSize({ rows, 1, 1 }) };
  }

  void
  ClassifyTable(const Eigen::Ref<const TableType> & samples, const stackseg::ClassOutputs & outputs) const
  {
    TableType                   copy;
    const stackseg::PixelBuffer row = AsRow(Dense(samples, copy), samples.rows(), samples.cols());
    this->GetModel().Classify(row, {}, row.box, outputs, stackseg::ThreadsOf(*this), {});
  }

  stackseg::Progress
  StartTraining()
  {
    this->AbortGenerateDataOff();
    return stackseg::ProgressOf(this);
  }

  stackseg::NetworkOptions m_Options;
  stackseg::LabelRules     m_Rules;
  stackseg::Index          m_MaximumNumberOfSamples = 500000;
  stackseg::LDNNModel      m_Model;
};
} // namespace itk

#endif
