#!/usr/bin/env bash
# Runs the OpenCL kernels' tests on a conda environment's runtime, which must have host USM:
# conda-forge's pocl-cpu, or its intel-opencl-rt.
# Usage: with_usm.sh BUILD_DIR PREFIX
set -euo pipefail
bin=$(cd "${1:?name the build folder}" && pwd)/bin
prefix=${2:?name the environment}
# The runtime needs its own, newer C++ library.
export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors LD_PRELOAD=$prefix/lib/libstdc++.so.6

run_tests() { "$bin/$1" --gtest_brief=1 --gtest_filter="$2"; }

# A test of a path that the runtime lacks is skipped, and does not fail.
output=$(run_tests test_matvec 'cl_usm_host*') || { echo "$output" && exit 1; }
echo "$output"
if grep -qE 'SKIPPED| 0 tests' <<<"$output"; then echo "cl_usm_host did not run" && exit 1; fi
run_tests test_matvec 'cl_*-cl_usm_host*:cl_clblast*' &
run_tests test_opencl '*'
run_tests test_frame '*cl_*'
run_tests test_network '*'
wait $!
