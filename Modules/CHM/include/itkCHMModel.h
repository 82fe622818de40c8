// Copyright the StackSeg contributors. Licensed under the Apache License, Version 2.0; see LICENSE.
// SPDX-License-Identifier: Apache-2.0

#ifndef stackseg_itkCHMModel_h
#define stackseg_itkCHMModel_h

#include "itkStackSegSettings.h"
#include "stackseg/Document.h"
#include "stackseg/Segmenter.h"

#include "itkDataObject.h"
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
class CHMModel : public DataObject
{
public:
  ITK_DISALLOW_COPY_AND_MOVE(CHMModel);

  using Self = CHMModel;
  using Superclass = DataObject;
  using Pointer = SmartPointer<Self>;
  using ConstPointer = SmartPointer<const Self>;

  itkNewMacro(Self);
  itkTypeMacro(CHMModel, DataObject);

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
    return *this->GetSharedCascade();
  }

  /** The same, for holding on to while the model may be trained or loaded anew. */
  const std::shared_ptr<const stackseg::Cascade> &
  GetSharedCascade() const
  {
    if (!m_Cascade)
    {
      throw stackseg::Error("the model has not been trained or loaded.");
    }
    return m_Cascade;
  }

  void
  SetCascade(stackseg::Cascade cascade)
  {
    if (!m_Cascade || m_Cascade->Encode() != cascade.Encode())
    {
      m_Cascade = std::make_shared<stackseg::Cascade>(std::move(cascade));
      this->Modified();
    }
  }

  /** What it has learnt of the objects in its labels, as JSON; empty if nothing. */
  std::string
  GetTrainedObjects() const
  {
    return this->GetCascade().objects ? this->GetCascade().objects->ToJson() : "";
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
    const stackseg::SettingsPrinter print(os, indent);
    print("Trained", m_Cascade != nullptr);
    if (m_Cascade)
    {
      print("Dimensions", NameOf(m_Cascade->dimensions));
      print("Classes", m_Cascade->classes.values);
      print("Halo", stackseg::Describe(this->GetHalo()));
    }
  }

private:
  std::shared_ptr<const stackseg::Cascade> m_Cascade;
};
} // namespace itk

#endif
