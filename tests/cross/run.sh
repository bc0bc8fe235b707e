#!/usr/bin/env bash
# Runs the CPU paths' tests under QEMU: as an x86-64 processor without AVX, and built for NEON,
# without and with dot products.
#
#     tests/cross/run.sh [BUILD_DIR]
#
# BUILD_DIR (default: build) holds the built tests, without sanitizers. The NEON build goes into
# BUILD_DIR/neon. Debian packages: qemu-user, g++-aarch64-linux-gnu and googletest.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=${1:-$here/../../build}
export BREAKEVEN_TEST_SMALL=1

for tool in qemu-x86_64 qemu-aarch64 aarch64-linux-gnu-g++; do
  command -v "$tool" >/dev/null || {
    echo "$tool is missing: install qemu-user and g++-aarch64-linux-gnu" >&2
    exit 2
  }
done

# Runs the host paths' tests, or those that $filter names. Skipped tests do not fail, so one that
# must have run is looked for.
run_tests() {
  local must_pass=$1 output
  shift
  output=$("$@" --gtest_filter="${filter:-*cpu_*}" --gtest_color=no 2>&1) || { echo "$output"; return 1; }
  grep -F '[  PASSED  ]' <<<"$output"
  grep -q "\[       OK \] .*$must_pass" <<<"$output" || { echo "$must_pass did not run"; return 1; }
}

without_avx() {
  local nehalem=(qemu-x86_64 -cpu Nehalem)
  "${nehalem[@]}" "$build/bin/test_sgemv"
  run_tests cpu_sse2 "${nehalem[@]}" "$build/bin/test_matvec"
  run_tests cpu_simd "${nehalem[@]}" "$build/bin/test_frame"
  # The oldest x86-64 processor, on which a peer library must not crash the benchmark.
  OPENBLAS_CORETYPE=SkylakeX qemu-x86_64 -cpu qemu64 "$build/bin/bench" --device=none \
    --shape=48x16 --batch=1,8 --benchmark_min_time=1x >/dev/null 2>&1
}

with_neon() {
  local arm=(qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu cortex-a53)
  local with_dot=(qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu cortex-a76)
  cmake -S "$here/neon" -B "$build/neon" --toolchain "$here/neon/toolchain.cmake" --log-level=WARNING
  cmake --build "$build/neon" --parallel "$(nproc)" --target test_sgemv test_matvec test_frame
  "${arm[@]}" "$build/neon/test_sgemv"
  run_tests cpu_neon "${arm[@]}" "$build/neon/test_matvec"
  run_tests cpu_simd "${arm[@]}" "$build/neon/test_frame"
  "${with_dot[@]}" "$build/neon/test_sgemv"
  filter='cpu_neon_dot.*:dot/cpu_int8.*:cpu_lpcnet.*int8*' \
    run_tests cpu_neon_dot "${with_dot[@]}" "$build/neon/test_matvec"
}

# QEMU keeps about one core busy, so the two run side by side.
(without_avx 2>&1 | sed 's/^/x86-64 without AVX: /') &
x86=$!
(with_neon 2>&1 | sed 's/^/AArch64 with NEON: /') &
neon=$!
status=0
wait "$x86" || status=1
wait "$neon" || status=1
exit "$status"
