#!/usr/bin/env bash
# Runs legs of the test matrix, and compares each suite's counts with test-baseline.expected, so
# that a suite which stops running fails too. `tools/setup.sh ci` installs what the legs need.
# shellcheck disable=SC2317 # the legs are called by name
set -euo pipefail
cd "$(dirname "$0")/.."
expected=tools/test-baseline.expected
line_format='%-13s %-14s %5d %6d %7d\n'
legs=(lint gcc clang index64 static dynamic sanitize races fuzz cuda cuda-index64 cuda-host aarch64
    avx512 install package rebuild)

usage() {
    cat <<END
usage: tools/test-baseline.sh [--update] [LEG...]

  LEG        ${legs[*]}
             The default is all of them. Each builds in build/legs/LEG.
  --update   write the counts of the suites that pass to $expected
  --list     print the legs
END
}

build() {
    make --silent BUILDDIR="build/legs/$leg" WERROR=1 "$@"
}

leg_lint() {
    build --keep-going --output-sync lint
}

# The Python tests take one instruction set, and `make test` already gives them the best.
leg_gcc() {
    FF_ISA=avx2 build CC=gcc test demo DEMO_IMAGE=
}

leg_clang() {
    build CC=clang CXX=clang++ all test-interface test-c
}

leg_index64() {
    build INDEX32=0 ISAS=baseline test-c
}

leg_static() {
    build STATIC_BOUNDS=all STATIC_ORDERS='1 3' ISAS=baseline CFLAGS=-O1 test-c
}

leg_dynamic() {
    build STATIC_BOUNDS= STATIC_ORDERS= test-c
}

leg_sanitize() {
    build SANITIZE=1 CFLAGS=-O1 STATIC_ORDERS='1 3' STATIC_BOUNDS= ISAS='baseline avx2' test-c
}

# Archer, which comes with clang's OpenMP, tells the sanitizer about its barriers.
leg_races() {
    TSAN_OPTIONS='ignore_noninstrumented_modules=1 halt_on_error=1' \
        build CC=clang SANITIZE=thread CFLAGS=-O1 STATIC_ORDERS=1 STATIC_BOUNDS= INDEX32=0 \
        ISAS=baseline test-c TESTS=thread
}

leg_fuzz() {
    build FUZZ_SECONDS=0 fuzz
}

# Any GPU is hidden, so the counts are the same everywhere, and the answers without one are tested.
with_nvcc() {
    local pip_folders=("${VENV:-$PWD/build/venv}"/lib/python*/site-packages/nvidia/cu13/bin)
    PATH=$PATH:${pip_folders[0]} CUDA_VISIBLE_DEVICES='' "$@"
}

build_with_nvcc() {
    with_nvcc build CC=gcc CUDA=1 ISAS= "$@" all test-interface test-c TESTS='core cuda'
}

leg_cuda() {
    build_with_nvcc CUDA_ARCH=90
}

leg_cuda-index64() {
    build_with_nvcc CUDA_ARCH=75 INDEX32=0
}

leg_cuda-host() {
    build CUDA=host SANITIZE=1 CFLAGS=-O1 ISAS= STATIC_ORDERS='1 3' test-c TESTS='core cuda'
}

leg_aarch64() {
    local check=build/arm64/usr
    build CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar FFTW=0 \
        CHECK_CPPFLAGS="-isystem $check/include" \
        CHECK_LDLIBS="-L$check/lib/aarch64-linux-gnu -lcheck_pic -l:libsubunit.a" \
        EMULATOR='qemu-aarch64 -L /usr/aarch64-linux-gnu' test-c
}

# The baseline slot is filled with the AVX-512 code, on portable intrinsics.
leg_avx512() {
    build ISAS=baseline INDEX32=0 STATIC_ORDERS='1 3' STATIC_BOUNDS= CFLAGS=-O1 test-c \
        ISA_FLAGS_baseline='-mavx2 -mfma -Wno-psabi -include tests/support/emulated_avx512.h'
}

leg_install() {
    tests/install.sh build/legs/install WERROR=1 ISAS=baseline STATIC_ORDERS= STATIC_BOUNDS= INDEX32=0
}

leg_package() {
    with_nvcc tests/package.sh build/legs/package
}

leg_rebuild() {
    tests/rebuild.sh build/legs/rebuild
}

# Turns the reports of the C suites and of pytest into lines of the expected file.
count_tests() {
    awk -v leg="$leg" -v format="$line_format" '
        function report(suite, count, i) {
            for (i = 2; i <= NF; i++) count[substr($i, 1, 4)] += $(i - 1)
            count["fail"] += count["erro"]
            printf format, leg, suite, count["pass"] + count["fail"] + count["skip"],
                count["fail"], count["skip"]
        }
        /^suite [a-z0-9-]+: / { report(substr($2, 1, length($2) - 1)) }
        /^[0-9]+ (passed|failed|skipped|error).* in [0-9.]+s/ { report("python") }
    ' "$log" | LC_ALL=C sort
}

# Where another leg had a suite with the same size, its line follows without being run.
update_expected() {
    count_tests | awk -v leg="$leg" -v format="$line_format" '
        FILENAME == "-" { size[$2] = $3; print; next }
        $1 == leg { was[$2] = $3 }
        $1 == leg || !rewriting { next }
        !($2 in size) || $3 != was[$2] { print; next }
        { printf format, $1, $2, size[$2], $4, $5 == $3 ? size[$2] : $5 }
    ' - "$expected" rewriting=1 "$expected" | LC_ALL=C sort >"$log.expected"
    mv "$log.expected" "$expected"
}

run_leg() {
    local leg=$1 log=build/legs/$1.log start=$SECONDS
    if ! "leg_$leg" >"$log" 2>&1; then
        tail -n 100 "$log"
        echo "$leg FAILED: see $log"
        return 1
    fi
    ! $update || update_expected
    if ! diff -u --label expected --label "$log" <(grep "^$leg " "$expected") <(count_tests); then
        echo "$leg FAILED: its counts have changed. If that is meant, run: $0 --update $leg"
        return 1
    fi
    count_tests
    echo "$leg ok in $((SECONDS - start)) s"
}

update=false chosen=()
for argument; do
    case $argument in
    --update) update=true ;;
    --list) printf '%s\n' "${legs[@]}" && exit ;;
    -h | --help) usage && exit ;;
    *)
        declare -F "leg_$argument" >/dev/null || { usage >&2 && exit 2; }
        chosen+=("$argument")
        ;;
    esac
done
[ ${#chosen[@]} -gt 0 ] || chosen=("${legs[@]}")

export MAKEFLAGS=-j${JOBS:-$(nproc)}
mkdir -p build/legs
failed=0
for name in "${chosen[@]}"; do run_leg "$name" || failed=$((failed + 1)); done
echo "legs: $((${#chosen[@]} - failed)) passed, $failed failed"
[ "$failed" = 0 ]
