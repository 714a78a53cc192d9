# shellcheck shell=bash
# Sourced by the other scripts. It moves to the root of the checkout and puts .venv/bin first.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export PATH="$PWD/.venv/bin:$PATH"

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of these Debian packages that are missing, so it needs no root once they are there.
apt_install() {
  local name missing=()
  for name in "$@"; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# make_venv FOLDER PIP-ARGUMENT...: a virtual environment with these packages.
make_venv() {
  local folder=$1 python
  shift
  if [ ! -x "$folder/bin/pip" ]; then
    # JAX needs Python 3.11, which is not the default on Ubuntu 22.04.
    python=python3
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
      apt_install python3.11 python3.11-venv
      python=python3.11
    fi
    "$python" -m venv --clear "$folder"
  fi
  "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# build_with_sanitizers OPTIMISATION FOLDER TARGET...: by Clang, with ASan, UBSan and libFuzzer.
build_with_sanitizers() {
  local optimisation=$1 folder=$2
  shift 2
  apt_install clang libclang-rt-dev
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$optimisation -gline-tables-only" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DHEADROOM_SANITIZE=address,undefined -DHEADROOM_FUZZ=ON \
    -DHEADROOM_WERROR="${HEADROOM_WERROR:-OFF}"
  cmake --build "$folder" --parallel "$(nproc)" --target "$@"
}
