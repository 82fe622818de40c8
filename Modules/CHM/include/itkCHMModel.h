#ifndef stackseg_itkCHMModel_h
#define stackseg_itkCHMModel_h

#include "stackseg/Document.h"
#include "stackseg/Error.h"
#include "stackseg/Segmenter.h"

#include "itkObject.h"
#include "itkObjectFactory.h"

namespace itk
{
/** \class CHMModel
 * \brief A trained cascaded hierarchical model, as CHMTrainer makes it and CHMSegmentationFilter applies it.
 *
 * Its files are those of the stackseg command. Any number of filters and threads may share a model.
 *
 * \ingroup StackSeg
 */
class CHMModel : public Object
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CHMModel);

  using Self = CHMModel;
  using Superclass = Object;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(CHMModel, Object);

  /** Throws if the file is damaged, or is from a newer StackSeg. */
  void
  Load(const std::string & fileName)
  {
    this->SetCascade(stackseg::Cascade::Decode(stackseg::ReadDocumentBytes(fileName), fileName));
  }

  /** Replaces the file whole, or leaves it as it was. */
  void
  Save(const std::string & fileName) const
  {
    stackseg::AtomicFile file(fileName, true);
    stackseg::WriteBytes(file, this->GetCascade().Encode());
  }

  /** The classes, dimensions, voxel size and classifiers. */
  const stackseg::Cascade &
  GetCascade() const
  {
    if (m_Cascade.classifiers.empty())
    {
      throw stackseg::Error("the model has not been trained or loaded.");
    }
    return m_Cascade;
  }

  void
  SetCascade(stackseg::Cascade cascade)
  {
    m_Cascade = std::move(cascade);
    this->Modified();
  }

  /** The furthest that a pixel's result looks along x, y and z. */
  stackseg::Vec3
  GetHalo() const
  {
    return stackseg::Halo(this->GetCascade());
  }

protected:
  CHMModel() = default;

  void
  PrintSelf(std::ostream & os, Indent indent) const override
  {
    Superclass::PrintSelf(os, indent);
    os << indent << "Dimensions: " << stackseg::NameOf(m_Cascade.dimensions) << '\n';
    os << indent << "Classes: " << m_Cascade.classes.Count() << '\n';
    os << indent << "Classifiers: " << m_Cascade.classifiers.size() << '\n';
  }

private:
  stackseg::Cascade m_Cascade;
};
} // namespace itk

#endif
