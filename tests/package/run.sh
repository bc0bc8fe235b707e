#!/usr/bin/env bash
# Uses a finished build as other projects would: the Debian package's programs, the examples against
# its CMake package and pkg-config files, and FetchContent of the checked-out commit.
#   tests/package/run.sh BUILD_DIR
set -euo pipefail
root=$(readlink -f -- "$(dirname -- "$0")/../..")
build=$(readlink -f -- "${1:?name the build folder}")
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"

# Shows a command's output only where it fails.
quietly() { "$@" &>log || { cat log && echo "FAILED: $*" && exit 1; }; }

expect() {
  local pattern=$1
  shift
  quietly "$@"
  grep -qE "$pattern" log || { cat log && echo "FAILED: no '$pattern' from $*" && exit 1; }
  echo "ok: $*"
}

expect_drop_in() { expect '^last row: dense 98, sparse 63$' "$1"; }
expect_plan() { expect '^1152x128 batch 256: .* last output 1280$' "$1" measured/profile.json; }

build_consumer() {
  quietly cmake -G Ninja -S "$root/$1" -B "${1##*/}" "${@:2}"
  quietly cmake --build "${1##*/}"
}

# Unpacked here, the package is away from the prefix that it was made for, as a moved install is.
quietly cpack --config "$build/CPackConfig.cmake" -B "$scratch"
dpkg-deb --extract breakeven_*.deb unpacked
prefix=$scratch/unpacked/usr
expect 'libbenchmark.*libstdc\+\+' dpkg-deb --field breakeven_*.deb Depends
if grep -rlF "$root/" "$prefix"; then echo "FAILED: these name the source folder" && exit 1; fi

for program in breakeven breakeven-bench; do
  expect '[0-9]+\.[0-9]+\.[0-9]+' "$prefix/bin/$program" --version
  expect '^Examples' "$prefix/bin/$program" --help
done
# A model of one MatMul, byte for byte: y = x w, where w is 3 by 2.
printf '%b' '\x08\x08\x3a\x2f\x0a\x11\x0a\x01x\x0a\x01w\x12\x01y\x22\x06MatMul' \
  '\x2a\x09\x08\x03\x08\x02\x10\x01\x42\x01w\x5a\x0f\x0a\x01x' \
  '\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x03\x42\x02\x10\x11' >model.onnx
expect '^y,product,2,3,1,float32,20,,,1$' "$prefix/bin/breakeven" layers model.onnx
if grep -rliE 'onnx|protobuf' "$prefix"/lib*; then echo "FAILED: these need ONNX" && exit 1; fi
quietly "$prefix/bin/breakeven" run --quick -o measured
expect '\.png$' ls measured
expect '^model, 1 stream' "$prefix/bin/breakeven" advise --profile measured --workload model.onnx
expect '^saxpy: ' "$prefix/bin/breakeven" time-kernel "$root"/examples/saxpy/saxpy.{cl,c} \
  --value a=0.5 --sizes 256,4096 --quick -o saxpy

# The drop-in needs neither a C++ compiler nor any other package.
CXX=false build_consumer examples/drop_in -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_DISABLE_FIND_PACKAGE_{OpenCL,fmt}=ON
expect_drop_in drop_in/drop_in
build_consumer examples/plan -DCMAKE_PREFIX_PATH="$prefix"
expect_plan plan/plan
build_consumer examples/network -DCMAKE_PREFIX_PATH="$prefix"
expect '^streams 256: ran on .* last output 3.5$' network/network measured/profile.json

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name breakeven.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs breakeven-sgemv)
quietly cc -std=c99 -Wall -Werror -pedantic "$root/examples/drop_in/main.c" "${flags[@]}" -o drop_in_pc
expect_drop_in ./drop_in_pc
read -ra flags < <(pkg-config --cflags --libs breakeven)
quietly c++ -std=c++20 "$root/examples/plan/main.cpp" "${flags[@]}" -o plan_pc
expect_plan ./plan_pc

# Without OpenCL, so that this build is tested too.
build_consumer tests/package/fetch_content -DREPOSITORY="file://$root" \
  -DREVISION="$(git -C "$root" rev-parse HEAD)" -DBREAKEVEN_OPENCL=OFF -DBREAKEVEN_WERROR=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_OpenCL=ON -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
expect_drop_in fetch_content/drop_in
expect_plan fetch_content/plan
