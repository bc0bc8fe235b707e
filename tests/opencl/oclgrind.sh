#!/usr/bin/env bash
# Runs every OpenCL kernel but the persistent one under Oclgrind, with race detection.
# Usage: oclgrind.sh BUILD_DIR
set -euo pipefail
bin=$(cd "${1:?name the build folder}" && pwd)/bin
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export BREAKEVEN_TEST_SMALL=1 BREAKEVEN_TEST_DEVICE=oclgrind

# Oclgrind exits 0 on a finding, so its log must be empty.
grind() {
  local log=$logs/$BASHPID
  oclgrind --data-races --local-mem-size 65536 --log "$log.findings" \
    "$bin/$1" --gtest_brief=1 --gtest_filter="$2" | tee "$log.output"
  if [ -s "$log.findings" ]; then
    head -n 60 "$log.findings"
    exit 1
  fi
  grep -q '^Test device: Oclgrind' "$log.output"
  grep -q 'PASSED  ] [1-9]' "$log.output"
}

{ grind test_opencl '*OnDevice.*' && grind test_network 'NetworkKernels.*:FormatKernels.*:CooperativeKernel.*'; } &
grind test_opencl 'FusedKernel.IsRightInEveryShape'
grind test_matvec 'cl_copy.*:cl_pinned.*odd*:cl_host_ptr.*odd*:cl_alloc_host.*odd*'
wait $!
