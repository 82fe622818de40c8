name: stackseg
display_name: StackSeg
categories: [Segmentation, Annotation]
contributions:
  commands:
    - id: stackseg.read
      title: Open a stack without loading it
      python_name: stackseg.napari:get_reader
    - id: stackseg.widget
      title: Paint and learn
      python_name: stackseg.napari:StackSegWidget
  readers:
    - command: stackseg.read
      accepts_directories: true
      filename_patterns:
        ["*.tif", "*.tiff", "*.btf", "*.tf8", "*.nrrd", "*.nhdr", "*.mrc", "*.mrcs", "*.map", "*.rec", "*.st", "*.ali",
         "*.mha", "*.mhd", "*.nii", "*.nii.gz", "*.h5", "*.hdf5", "*.hdf", "*.ilp"]
  widgets:
    - command: stackseg.widget
      display_name: Paint and learn
