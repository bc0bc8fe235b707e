# shellcheck shell=bash
# The set-up and the build that run.sh, test.sh and .ci/run share. All its output goes to standard
# error, and it leaves the caller's folder as the current one.
#
#   BREAKEVEN_SETUP        auto (the default); apt or conda for that source alone; none
#   BREAKEVEN_CMAKE_FLAGS  more arguments for CMake, such as -DBREAKEVEN_OPENCL=OFF

root=$(dirname -- "$(dirname -- "$(readlink -f -- "${BASH_SOURCE[0]}")")")
build=$root/build
conda_prefix=$build/env
toolchain=system
toolchain_flags=()
missing=()
# shellcheck source=scripts/needs.sh
source "$root/scripts/needs.sh"

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "${0##*/}: $*"
  exit 1
}

# Debian's versions may start with an epoch, as in 4:12.2.0-3.
package_is_older() { [[ -n $1 && -n $2 ]] && ! is_at_least "${1#*:}" "$2"; }

# Sets `missing` to those of the given needs that are not met.
find_missing() {
  local need package oldest probe installed
  missing=()
  for need in "$@"; do
    IFS='|' read -r _ _ package oldest probe <<<"$need"
    installed=
    # Programs are asked for their version; for a library the package database knows it.
    if [[ $package == *-dev && -n $oldest && -z ${CMAKE_PREFIX_PATH:-}${CONDA_PREFIX:-} ]]; then
      installed=$(dpkg-query --show --showformat='${Version}\n' "$package" 2>/dev/null | head -1) ||
        true
    fi
    if ! $probe >/dev/null || package_is_older "$installed" "$oldest"; then missing+=("$need"); fi
  done
}

# Whether a need of one of the given ranks is missing.
lacks() {
  local need
  for need in "${missing[@]}"; do [[ " $* " == *" ${need%%|*} "* ]] && return; done
  return 1
}

list_missing() {
  local need name package
  for need in "${missing[@]}"; do
    IFS='|' read -r _ name package _ <<<"$need"
    printf '  %-34s %s\n' "$name" "$package" >&2
  done
}

# sudo may ask for a password only on a terminal, and only of a user who is likely to be allowed.
can_be_root() {
  ((EUID == 0)) && return
  has_program sudo || return
  sudo -n true 2>/dev/null || [[ -t 0 && " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]]
}

apt_get() {
  local command=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=120 "$@")
  ((EUID == 0)) || command=(sudo "${command[@]}")
  "${command[@]}" >&2
}

# Installs nothing unless apt has a new enough version of everything that must be there.
install_with_apt() {
  has_program apt-get && can_be_root || return 0
  say "These are missing, and will be installed with apt-get:"
  list_missing
  # One unreachable source fails the update, while the others may have all that we need.
  apt_get update -qq || say "apt-get update failed; trying the package lists as they are."
  local need rank package oldest offered packages=()
  local quietly=(-y -qq --no-install-recommends -o Dpkg::Use-Pty=0)
  for need in "${missing[@]}"; do
    IFS='|' read -r rank _ package oldest _ <<<"$need"
    offered=$(LC_ALL=C apt-cache policy "$package" | sed -n 's/^ *Candidate: \([0-9]\)/\1/p')
    if [[ -n $offered ]] && ! package_is_older "$offered" "$oldest"; then
      packages+=("$package")
    else
      say "apt has no $package${oldest:+ of version $oldest or later}."
      [[ $rank != must ]] || return 0
    fi
  done
  ((${#packages[@]} == 0)) || apt_get install "${quietly[@]}" "${packages[@]}" ||
    say "apt-get could not install them."
}

# Prints the program. In a user's shell these are often functions, which a script does not inherit.
find_conda() {
  local program
  for program in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
    [[ -n $program ]] && command -v "$program" && return
  done
  return 1
}

# The copy of environment.yml is made last, so an interrupted or outdated prefix is made again.
use_conda() {
  local conda consent=(--yes)
  if ! cmp -s "$root/environment.yml" "$conda_prefix/environment.yml"; then
    conda=$(find_conda) || fail "found no micromamba, mamba or conda to create $conda_prefix with."
    say "These will be installed from conda-forge into $conda_prefix (about 2 GB):"
    sed -n '/^dependencies:/,$s/^  - \([^ ]*\).*/\1/p' "$root/environment.yml" | xargs |
      fold -s -w 96 | sed 's/^/  /' >&2
    rm -rf -- "$conda_prefix" "$build/toolchain"
    mkdir -p -- "$build"
    [[ ${conda##*/} != conda ]] || consent=() # Older ones know no --yes here, and never ask.
    CONDA_ALWAYS_YES=true "$conda" env create "${consent[@]}" --quiet --prefix "$conda_prefix" \
      --file "$root/environment.yml" >&2 || fail "$conda could not create $conda_prefix."
    cp -- "$root/environment.yml" "$conda_prefix/"
  fi
  toolchain=conda
  export PATH=$conda_prefix/bin:$PATH CC=$conda_prefix/bin/gcc CXX=$conda_prefix/bin/g++
  export CMAKE_PREFIX_PATH=$conda_prefix
  export PKG_CONFIG_LIBDIR=$conda_prefix/lib/pkgconfig:$conda_prefix/share/pkgconfig
  # conda's compiler brings its own C library's headers, which the system's must not be mixed with.
  toolchain_flags=("-DCMAKE_IGNORE_PREFIX_PATH=/;/usr;/usr/local")
}

# Makes sure of the given needs: as they are, else through apt, else through conda.
set_up() {
  local source=${BREAKEVEN_SETUP:-auto}
  [[ $source =~ ^(auto|apt|conda|none)$ ]] ||
    fail "BREAKEVEN_SETUP is '$source'; it can be auto, apt, conda or none."
  if [[ $source == conda || ($source == auto && -f $conda_prefix/environment.yml) ]]; then
    use_conda
    return
  fi
  find_missing "$@"
  if [[ $source != none ]] && lacks must should may; then
    install_with_apt
    hash -r
    find_missing "$@"
  fi
  if [[ $source == auto ]] && lacks must should && find_conda >/dev/null; then
    use_conda
  elif lacks must; then
    say "These are needed, in this version or a later one (on the right, Debian's package):"
    list_missing
    fail "install them, or put micromamba or conda on PATH, which need no root; then run it again."
  elif lacks should may; then
    say "Going on without these (on the right, Debian's package):"
    list_missing
  fi
}

# Makes sure of a requirements file's packages, in .cache/venv. Fails where pip cannot get them.
need_python_packages() {
  local venv=$root/.cache/venv stamp
  stamp=$venv/${1//\//-}
  ! cmp -s "$root/$1" "$stamp" || ! "$venv/bin/pip" --version &>/dev/null || return 0
  say "These will be installed with pip into $venv: $(grep -v '^#' "$root/$1" | xargs)"
  "$venv/bin/pip" --version &>/dev/null || python3 -m venv --clear "$venv" >&2 || return
  "$venv/bin/pip" install --quiet --requirement "$root/$1" >&2 && cp -- "$root/$1" "$stamp"
}

# A compiler can take 2 GiB for one unity source.
build_jobs() {
  local cores memory_kib
  cores=$(nproc)
  memory_kib=$(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo 2>/dev/null) || true
  local fitting=$((${memory_kib:-0} >> 21))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((fitting < 1 ? 1 : fitting < cores ? fitting : cores))}"
}

# Configures the release preset, with the given CMake arguments.
configure_project() {
  local flags cache=$build/CMakeCache.txt built_with=system
  read -ra flags <<<"${BREAKEVEN_CMAKE_FLAGS:-}"
  mkdir -p -- "$build" || fail "cannot create $build; use a clone that you can write to."
  [[ ! -f $build/toolchain ]] || built_with=$(<"$build/toolchain")
  # CMake cannot reuse a cache from another generator or toolchain, or from before a move.
  if [[ $built_with != "$toolchain" ]] || ! grep -qsxF "CMAKE_GENERATOR:INTERNAL=Ninja" "$cache" ||
    ! grep -qxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$cache"; then
    flags+=(--fresh)
  fi
  echo "$toolchain" >"$build/toolchain"
  if ! cmake -S "$root" --preset release "${toolchain_flags[@]}" "$@" "${flags[@]}" \
    &>"$build/configure.log"; then
    cat -- "$build/configure.log" >&2
    fail "CMake could not configure the build."
  fi
}

build_project() {
  say "Building in $build"
  configure_project "$@"
  cmake --build "$build" --parallel "$(build_jobs)" >&2 || fail "the build failed."
}
