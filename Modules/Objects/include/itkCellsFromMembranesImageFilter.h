#ifndef stackseg_itkCellsFromMembranesImageFilter_h
#define stackseg_itkCellsFromMembranesImageFilter_h

#include "itkStackSegPixels.h"
#include "stackseg/Cells.h"
#include "stackseg/Error.h"

#include "itkImage.h"
#include "itkImageToImageFilter.h"

namespace itk
{
/** \class CellsFromMembranesImageFilter
 * \brief Labels the cells that a membrane probability encloses, closing small gaps in the membranes.
 *
 * A watershed cuts the image at every membrane and narrowing; neighbours are then joined while the mean probability
 * along their border is below the Threshold, which is the one parameter to adjust. Every pixel gets an id, from 1 and
 * unique in the whole image. Floating-point input lies from 0 to 1; integer input spans its type's range.
 *
 * The filter streams by whole sections, and in 3D needs the whole volume. A request for later sections first reads the
 * earlier ones, once, to count their cells.
 *
 * \ingroup StackSeg
 */
template <typename TInputImage, typename TOutputImage = Image<std::uint32_t, TInputImage::ImageDimension>>
class ITK_TEMPLATE_EXPORT CellsFromMembranesImageFilter : public ImageToImageFilter<TInputImage, TOutputImage>
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CellsFromMembranesImageFilter);

  using Self = CellsFromMembranesImageFilter;
  using Superclass = ImageToImageFilter<TInputImage, TOutputImage>;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(CellsFromMembranesImageFilter, ImageToImageFilter);

  /** Neighbours are joined while their border's mean probability is below this. Lower it if cells leak into each other,
   *  raise it if they fall apart. Default 0.5, sensible from 0.3 to 0.8. */
  itkSetMacro(Threshold, double);
  itkGetConstMacro(Threshold, double);

  /** Sigma of the watershed's relief, in pixels. Default 2, from 1 to 32; raise it for thick or noisy membranes. */
  itkSetMacro(Smoothing, double);
  itkGetConstMacro(Smoothing, double);

  /** Cells with fewer pixels that are not membrane join the neighbour with the weakest border. Default 20. */
  itkSetMacro(MinimumSize, IndexValueType);
  itkGetConstMacro(MinimumSize, IndexValueType);

  /** 2 labels each section alone, 3 the volume. The default, 0, takes 3 only for a deep image whose spacing is set and
   *  whose z step is within twice the pixel size. */
  itkSetMacro(Dimensions, int);
  itkGetConstMacro(Dimensions, int);

  /** The membranes' component in a vector image. Default 0. */
  itkSetMacro(Channel, int);
  itkGetConstMacro(Channel, int);

protected:
  CellsFromMembranesImageFilter() = default;

  /** Called whenever the input or a setting has changed, which is when the counts of cells become stale. */
  void
  GenerateOutputInformation() override
  {
    Superclass::GenerateOutputInformation();
    stackseg::CellOptions options{ m_Threshold, m_Smoothing, m_MinimumSize, m_Dimensions, m_Channel };
    options.threads = stackseg::ThreadsOf(*this);
    m_Labeller.emplace(options, stackseg::ShapeOf(*this->GetInput()));
  }

  void
  EnlargeOutputRequestedRegion(DataObject *) override
  {
    TOutputImage & output = *this->GetOutput();
    const auto     requested = stackseg::ToBox(output, output.GetRequestedRegion());
    output.SetRequestedRegion(stackseg::ToRegion(output, m_Labeller->Enclosing(requested)));
  }

  void
  GenerateData() override
  {
    using LabelType = typename TOutputImage::PixelType;
    this->AllocateOutputs();
    const stackseg::PixelBuffer           output = stackseg::BufferOf(*this->GetOutput());
    stackseg::PipelineSource<TInputImage> input(this->GetInput(), "the probability");
    const auto                            write = [&](const stackseg::PixelBuffer & cells) {
      const auto * ids = static_cast<const stackseg::RegionId *>(cells.data);
      if (!stackseg::CanHold(output.type, *std::max_element(ids, ids + cells.box.Count())))
      {
        throw stackseg::Error(
          "there are more cells than ", NameOf(output.type), " can number. Use a wider output type.");
      }
      std::transform(ids,
                     ids + cells.box.Count(),
                     static_cast<LabelType *>(output.At(0, 0, cells.box.lo[2])),
                     [](auto id) { return static_cast<LabelType>(id); });
    };
    m_Labeller->Label(input, output.box, write, stackseg::ProgressOf(this));
  }

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Threshold: " << m_Threshold << '\n';
    os << indent << "Smoothing: " << m_Smoothing << '\n';
    os << indent << "MinimumSize: " << m_MinimumSize << '\n';
    os << indent << "Dimensions: " << m_Dimensions << '\n';
    os << indent << "Channel: " << m_Channel << '\n';
  }

private:
  double         m_Threshold = stackseg::CellOptions().threshold;
  double         m_Smoothing = stackseg::CellOptions().smoothing;
  IndexValueType m_MinimumSize = stackseg::CellOptions().minSize;
  int            m_Dimensions = 0;
  int            m_Channel = 0;

  std::optional<stackseg::CellLabeller> m_Labeller;
};
} // namespace itk

#endif
