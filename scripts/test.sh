#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs every test. Arguments go to ctest.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/setup.sh"

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  echo "Usage: scripts/test.sh [CTEST ARGUMENTS, such as -R model]"
  echo "Installs what is missing, builds into build/ and runs the tests."
  exit 0
fi

set_up "${program_needs[@]}" "${test_needs[@]}"
[[ ${BREAKEVEN_SETUP:-} == none ]] || need_python_packages tests/python/requirements.txt ||
  say "Going on without the tests of time-model, time-python and the Python package."
build_project -DBREAKEVEN_TESTS=ON
exec ctest --test-dir "$build" --output-on-failure --no-tests=error "$@"
