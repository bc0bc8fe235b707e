#!/usr/bin/env bash
# Installs what is missing, builds into build/ and runs `breakeven run` with the given arguments.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")/setup.sh"

for argument in "$@"; do
  [[ $argument == -h || $argument == --help ]] || continue
  [[ -x $build/bin/breakeven ]] && exec "$build/bin/breakeven" run --help
  echo "Usage: scripts/run.sh [--quick] [--device D|all] [--workload W] [--persistent] [-o DIR]"
  echo "Installs what is missing, builds into build/, measures this machine and gives the verdict."
  exit 0
done

set_up "${program_needs[@]}" "$any_driver"
build_project -DBREAKEVEN_TESTS=OFF
exec "$build/bin/breakeven" run "$@"
