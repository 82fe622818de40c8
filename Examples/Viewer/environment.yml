# What only the viewer needs. It lies beside the main environment, whose compiler and ITK the viewer is built with.
name: stackseg-view
channels: [conda-forge]
dependencies: [vtk-base=9, vtk-io-ffmpeg, python=3.12]
