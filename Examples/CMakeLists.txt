foreach(example ClassifyPixels ClusterTextures LabelCells MeasureObjects SegmentMembranes)
  stackseg_add_program(${example} ${example}.cxx)
endforeach()

if(StackSeg_BUILD_VIEWER)
  add_subdirectory(Viewer)
endif()
