# shellcheck shell=bash disable=SC2034
# What the project needs, and how to tell that it is there. environment.yml is conda's list.
#
# A need is "rank|name|Debian package|oldest version|probe". Its rank says what follows where it
# cannot be installed: "must" stops, "should" warns, and "may" is not worth a conda environment.

program_needs=(
  "must|g++ 12 or clang 16|g++|12|has_compiler"
  "must|CMake 3.25|cmake|3.25|has_cmake"
  "must|Ninja|ninja-build||has_program ninja"
  "must|pkg-config|pkg-config||has_program pkg-config"
  "must|xsimd 8.1|libxsimd-dev|8.1|has_header xsimd/xsimd.hpp"
  "must|Google Benchmark 1.7|libbenchmark-dev|1.7|has_header benchmark/benchmark.h"
  "must|fmt 9|libfmt-dev|9|has_header fmt/format.h"
  "must|ICU|libicu-dev||has_header unicode/ucnv.h"
  "must|CLI11 2|libcli11-dev|2|has_header CLI/CLI.hpp"
  "must|Eigen 3.4|libeigen3-dev|3.4|has_header eigen3/Eigen/Core"
  "must|nlohmann-json 3.11|nlohmann-json3-dev|3.11|has_header nlohmann/json.hpp"
  "must|ONNX 1.12|libonnx-dev|1.12|has_header onnx/onnx_pb.h"
  "must|protobuf|libprotobuf-dev||has_header google/protobuf/message.h"
  "must|OpenCL's C++ headers|opencl-clhpp-headers||without_opencl_or has_header CL/opencl.hpp"
  "must|an OpenCL loader|ocl-icd-opencl-dev||without_opencl_or has_library libOpenCL.so"
  "should|matplotlib, for the plots|python3-matplotlib||has_matplotlib"
)
any_driver="should|an OpenCL driver, such as PoCL|pocl-opencl-icd||without_opencl_or has_driver"
python_venv="should|Python's venv|python3-venv||python3 -m ensurepip --version"
test_needs=(
  "$python_venv"
  "must|GoogleTest|libgtest-dev||has_header gtest/gtest.h"
  "must|GoogleMock|libgmock-dev||has_header gmock/gmock.h"
  "must|RapidCheck|librapidcheck-dev||has_header rapidcheck.h"
  "should|PoCL|pocl-opencl-icd||without_opencl_or has_driver pocl"
  "may|Chromium, to test report.html|chromium-driver||has_program chromedriver"
  "may|OpenBLAS, a peer|libopenblas-dev||has_library libopenblas.so"
  "may|CLBlast, a peer|libclblast-dev||without_opencl_or has_header clblast_c.h"
)
[[ $(uname -m) != x86_64 ]] || test_needs+=(
  "may|LIBXSMM, a peer|libxsmm-dev||has_header libxsmm.h"
  "may|oneDNN, a peer|libdnnl-dev||has_header oneapi/dnnl/dnnl.h"
)

is_at_least() { printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

has_program() { command -v "$1" >/dev/null; }

has_cmake() {
  has_program cmake && is_at_least "$(cmake --version | sed -n 's/^cmake version //p')" 3.25
}

has_compiler() {
  # shellcheck disable=SC2086 # CXX may hold a launcher or flags.
  printf '#if __clang_major__ < 16 && __GNUC__ < 12\n#error\n#endif\n' |
    ${CXX:-c++} -x c++ -E - &>/dev/null
}

# Whether one of the prefixes that CMake searches has a file that matches one of the patterns.
has_file() {
  local prefixes prefix pattern
  IFS=: read -ra prefixes <<<"/usr:/usr/local:${CMAKE_PREFIX_PATH:-}:${CONDA_PREFIX:-}"
  for prefix in "${prefixes[@]}"; do
    for pattern in "$@"; do
      [[ -n $prefix ]] && compgen -G "$prefix/$pattern" >/dev/null && return
    done
  done
  return 1
}

has_header() { has_file "include/$1"; }

has_library() { has_file "lib/$1" "lib64/$1" "lib/$(uname -m)-*/$1"; }

# The python3 on PATH may not be the one that sees the system's packages.
has_matplotlib() {
  local python
  for python in python3 /usr/bin/python3; do
    "$python" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("matplotlib"))' \
      2>/dev/null && return
  done
  return 1
}

# A user who points the loader elsewhere has chosen the drivers.
has_driver() {
  [[ -n ${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-} ]] ||
    compgen -G "/etc/OpenCL/vendors/*${1:-}*.icd" >/dev/null
}

without_opencl_or() { [[ ${BREAKEVEN_CMAKE_FLAGS:-} == *BREAKEVEN_OPENCL=OFF* ]] || "$@"; }
