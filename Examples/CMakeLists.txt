stackseg_add_program(ClusterTextures ClusterTextures.cxx)
stackseg_add_program(SegmentMembranes SegmentMembranes.cxx)

if(StackSeg_BUILD_VIEWER)
  add_subdirectory(Viewer)
endif()
