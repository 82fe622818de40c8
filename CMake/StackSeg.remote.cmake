# Copy this file to Modules/Remote in ITK's sources, and configure ITK with
#   -DModule_StackSeg=ON -DModule_StackSeg_GIT_REPOSITORY=<URL or folder> [-DModule_StackSeg_GIT_TAG=<commit>]
set(Module_StackSeg_GIT_REPOSITORY "" CACHE STRING "The URL or folder that StackSeg is cloned from")
if(Module_StackSeg AND NOT Module_StackSeg_GIT_REPOSITORY)
  message(FATAL_ERROR "Set Module_StackSeg_GIT_REPOSITORY to the URL or folder of StackSeg's repository.")
endif()

itk_fetch_module(
  StackSeg
  "Streaming segmentation of 2D and 3D scientific images: CHM with LDNN classifiers, and PFLICM."
  MODULE_COMPLIANCE_LEVEL 2
  GIT_REPOSITORY "${Module_StackSeg_GIT_REPOSITORY}"
  GIT_TAG main
)
