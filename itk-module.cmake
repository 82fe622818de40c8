itk_module(
  StackSeg
  DEPENDS
    ITKCommon
    ITKDoubleConversion
    ITKEigen3
    ITKHDF5
    ITKIOImageBase
    ITKIOMeta
    ITKIONIFTI
    ITKNIFTI
    ITKPNG
  DESCRIPTION
    "Streaming segmentation of 2D and 3D scientific images: CHM with LDNN classifiers, and PFLICM."
  EXCLUDE_FROM_DEFAULT
)
