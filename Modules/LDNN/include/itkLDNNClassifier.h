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

  /** All training settings at once; the setters below change the commonest. */
  stacksegOptionMacro(Options, stackseg::NetworkOptions, m_Options);

  /** N, the convex regions that make up a class. Default 8, sensible from 2 to 24. */
  stacksegOptionMacro(NumberOfGroups, int, m_Options.groups);

  /** M, the half-spaces around each region. Default 8, sensible from 2 to 24. */
  stacksegOptionMacro(GroupSize, int, m_Options.groupSize);

  /** Default cross-entropy, which learns faster than the paper's quadratic error. */
  stacksegOptionMacro(Loss, LossEnum, m_Options.loss);

  /** Trains half of the groups and half of their members in each step. Default off; for networks over about 12×12. */
  stacksegOptionMacro(Dropout, bool, m_Options.dropout);

  /** Passes over the samples. Default 40, or for a small table enough to see a million. */
  stacksegOptionMacro(NumberOfEpochs, std::optional<double>, m_Options.epochs);

  /** The same seed and samples give the same classifier. Default 0. */
  stacksegOptionMacro(Seed, std::uint64_t, m_Options.seed);

  /** Learns this label value against all others. Default none. */
  stacksegOptionMacro(ForegroundValue, std::optional<std::int64_t>, m_Rules.foreground);

  /** Leaves this label value out. Default none. */
  stacksegOptionMacro(UnlabelledValue, std::optional<std::int64_t>, m_Rules.unlabelled);

  /** States that 0 is a class in a label image with three or more values. Default off. */
  stacksegOptionMacro(AllPixelsLabelled, bool, m_Rules.noneUnlabelled);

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
    m_Model = std::move(model);
    this->Modified();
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
    os << indent << "Network: " << m_Options.groups << " x " << m_Options.groupSize << '\n';
    os << indent << "Classes: " << m_Model.classes.Count() << '\n';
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
