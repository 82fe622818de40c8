name: stackseg
channels: [conda-forge]
dependencies:
  - cxx-compiler
  - c-compiler
  - cmake
  - ninja
  - libitk-devel=5.4
  - eigen
  - libhwy
  - cli11
  - nlohmann_json
  - libjpeg-turbo
  - libtiff
  - zlib
  - isa-l
  - bzip2
  - expat
  - gtest
  - pytest
  - python=3.12
  - numpy
  - tifffile
  - imagecodecs
  - pynrrd
  - mrcfile
  - pip
  - pip: [ctk-cli, python-xlib]
