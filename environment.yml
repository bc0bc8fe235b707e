# Everything that the programs and the tests need. scripts/run.sh creates it in build/env where apt
# cannot serve.
name: breakeven
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc>=12
  - gxx>=12
  - binutils
  - cmake>=3.25
  - ninja
  - pkg-config
  - xsimd>=8.1
  - benchmark>=1.7.1
  - fmt>=9
  - icu
  - cli11>=2
  - eigen>=3.4
  - nlohmann_json>=3.11
  - libonnx
  - libprotobuf
  - clhpp
  - ocl-icd
  - ocl-icd-system  # shows the drivers in /etc/OpenCL/vendors to this loader
  - pocl-cpu
  - matplotlib-base
  - gtest
  - gmock
  - rapidcheck
