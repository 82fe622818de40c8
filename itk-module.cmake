itk_module(
  StackSeg
  DEPENDS
    ITKCommon
    ITKEigen3
    ITKIOImageBase
    ITKZLIB
  DESCRIPTION
    "Streaming segmentation of 2D and 3D scientific images: CHM with LDNN classifiers, and PFLICM."
  EXCLUDE_FROM_DEFAULT
)
