#!/usr/bin/env bash
# Runs every OpenCL kernel but the resident one under Oclgrind, with race detection.
# Usage: oclgrind.sh BUILD_DIR
set -euo pipefail
bin=$(cd "${1:?name the build folder}" && pwd)/bin
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export BREAKEVEN_TEST_SMALL=1 BREAKEVEN_TEST_DEVICE=oclgrind

# Oclgrind exits 0 on a finding, so its log must be empty.
grind() {
  oclgrind --data-races --local-mem-size 65536 --log "$logs/findings" \
    "$bin/$1" --gtest_brief=1 --gtest_filter="$2" | tee "$logs/output"
  if [ -s "$logs/findings" ]; then
    head -n 60 "$logs/findings"
    exit 1
  fi
  grep -q '^Test device: Oclgrind' "$logs/output"
}

grind test_opencl 'OnDevice.*:FusedKernel.IsRightInEveryShape'
grind test_matvec 'cl_copy.*:cl_pinned.*:cl_host_ptr.*:cl_alloc_host.*'
