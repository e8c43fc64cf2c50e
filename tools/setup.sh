#!/usr/bin/env bash
# Installs what is missing: Debian packages, and Python packages in the virtual environment $VENV.
set -euo pipefail
cd "$(dirname "$0")/.."
VENV=${VENV:-build/venv}
PYTHON=${PYTHON:-python3}
lists_are_updated=false

usage() {
    cat <<END
usage: tools/setup.sh [PART...]

  build      a compiler, and the C libraries of the library and the command
  demo       those, and a brain scan
  python     those, and Python's headers
  c-tests    those, and Check
  tests      all of the above, and the Python packages of the tests, about 6 GB (the default)
  gpu-kit    what the GPU kit is copied from
  clang      clang, its OpenMP and its sanitizers
  lint       the linters
  cuda       nvcc, in the virtual environment, unless it is on PATH
  aarch64    a cross compiler, qemu, and Check for arm64 in build/arm64
  avx512     portable AVX-512 intrinsics
  package    git, to install the Python package from a repository
  ci         all of the above, and ccache
  FILE.txt   these Python requirements
END
}

die() {
    echo "setup: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        die "there is no sudo. As root, run: $*"
    fi
}

debian_packages() {
    if ! has apt-get; then
        echo "setup: this is not Debian or Ubuntu. Make sure that you have the like of: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "setup: installing ${missing[*]}"
    $lists_are_updated || as_root apt-get -qq update ||
        echo "setup: going on with the package lists as they are" >&2
    lists_are_updated=true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

python_is_complete() {
    "$PYTHON" - 2>/dev/null <<END
import ensurepip, os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))
END
}

# A copy of the file in $VENV/installed records that it is installed.
python_packages() {
    if ! "$VENV/bin/python" -c 'import pip' 2>/dev/null; then
        python_is_complete || debian_packages python3 python3-dev python3-venv
        rm -rf "$VENV/installed"
        "$PYTHON" -m venv "$VENV"
    fi
    if ! cmp -s "$1" "$VENV/installed/$1"; then
        echo "setup: installing $1 in $VENV"
        "$VENV/bin/python" -m pip install --quiet --disable-pip-version-check -r "$1"
    fi
    install -D -m 644 "$1" "$VENV/installed/$1"
}

# apt runs on lists of its own, so the system needs no second architecture.
unpack_arm64_check() {
    local root=$PWD/build/arm64 archive
    [ ! -e "$root/complete" ] || return 0
    has apt-get || die "Check for arm64 comes from Debian's packages, and this is not Debian"
    echo "setup: unpacking Check for arm64 in build/arm64"
    mkdir -p "$root/apt/lists/partial"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "APT::Sandbox::User=$(id -un)" -o "Dir::Cache=$root/apt"
        -o "Dir::State::Lists=$root/apt/lists" -o Dir::State::status=/dev/null)
    "${apt[@]}" update || echo "setup: going on with the package lists that were read" >&2
    (cd "$root/apt" && "${apt[@]}" download check libsubunit-dev)
    for archive in "$root"/apt/*.deb; do dpkg-deb --extract "$archive" "$root"; done
    rm -rf "$root/apt"
    touch "$root/complete"
}

set_up() {
    case $1 in
    build)
        debian_packages make gcc libc6-dev libdlpack-dev libnifti2-dev libpng-dev libisal-dev \
            libfftw3-dev
        ;;
    demo)
        set_up build
        debian_packages mricron-data || echo "setup: the demo will use a phantom" >&2
        ;;
    python)
        set_up build
        python_is_complete || debian_packages python3 python3-dev python3-venv
        ;;
    c-tests)
        set_up build
        debian_packages g++ pkg-config check python3
        ;;
    tests)
        set_up c-tests
        set_up demo
        python_packages tools/requirements/test.txt
        ;;
    gpu-kit)
        for part in c-tests demo python; do set_up "$part"; done
        python_packages tools/requirements/gpu-kit.txt
        ;;
    clang) debian_packages clang libomp-dev libclang-rt-dev ;;
    lint)
        debian_packages clang-format clang-tidy libomp-dev shellcheck
        python_packages tools/requirements/lint.txt
        ;;
    cuda) has nvcc || python_packages tools/requirements/cuda.txt ;;
    aarch64)
        debian_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
        unpack_arm64_check
        ;;
    avx512) debian_packages libsimde-dev ;;
    package) debian_packages git ;;
    ci)
        for part in tests gpu-kit clang lint cuda aarch64 avx512 package; do set_up "$part"; done
        debian_packages ccache
        ;;
    *.txt) python_packages "$1" ;;
    -h | --help) usage ;;
    *)
        usage >&2
        exit 2
        ;;
    esac
}

for argument in "${@:-tests}"; do set_up "$argument"; done
