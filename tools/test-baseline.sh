#!/usr/bin/env bash
# Runs legs of the test matrix, and compares each suite's counts with test-baseline.expected, so
# that a suite which stops running fails too. `tools/setup.sh ci` installs what the legs need.
# shellcheck disable=SC2317 # the legs are called by name
set -euo pipefail
cd "$(dirname "$0")/.."
expected=tools/test-baseline.expected
# The longest come first, so that no core is idle at the end.
legs=(gcc lint gpu-check cuda-host sanitize cuda package avx512 aarch64 cuda-index64 clang fuzz
    static races rebuild dynamic install)

usage() {
    cat <<END
usage: tools/test-baseline.sh [--full] [--update] [LEG...]

  LEG        ${legs[*]}
             The default is all of them, two at a time. Each builds in build/legs/LEG.
  --full     run every suite on every instruction set at full length, and analyse all code
  --update   write the counts of the legs that pass to $expected
  --list     print the legs
END
}

# Those that have a folder or a row, so that losing either fails.
cpu_suites=$({ ls tests/c && awk '!/^#/ { print $1 }' "$expected"; } |
    grep -vxE 'cuda|.*-cuda|emulator|interface|python|threads' | sort -u | paste -sd '|')

build() {
    make --silent BUILDDIR="build/legs/$leg" WERROR=1 "$@"
}

# Each leg sets `suites` to a pattern for those that it must run.

# Sets a variable that shortens the leg, unless it runs in full.
shorten() {
    $full || export "${1?}"
}

# Runs only these SIMD instruction sets, so the scalar reference need not be optimised.
only_simd() {
    shorten FF_TEST_ISAS="$*"
    shorten UNOPTIMISED=%/scalar_tmpl.c
}

# The static lists reach only the suites that have orders and boundaries for leaves.
test_static_lists() {
    suites=$cpu_suites
    $full || suites='pushpull|reg|resize|splinc'
    only_simd baseline
    shorten FF_TEST_SHORTER=2
    build "$@" test-c SUITES="${suites//|/ }"
}

leg_lint() {
    shorten ANALYSE_ALL=0
    build --keep-going --output-sync lint
}

# The README's command.
leg_gcc() {
    suites="$cpu_suites|interface|python"
    build CC=gcc test demo DEMO_IMAGE=
    if $full; then FF_ISA=avx2 build CC=gcc test-python | sed 's/^/avx2: /'; fi
}

leg_clang() {
    suites="$cpu_suites|interface"
    only_simd baseline avx2 avx512
    shorten FF_TEST_SHORTER=2
    build CC=clang CXX=clang++ INDEX32=0 all test-interface test-c
}

leg_static() {
    test_static_lists STATIC_BOUNDS=all STATIC_ORDERS='1 3' ISAS=baseline CFLAGS=-O1
}

leg_dynamic() {
    test_static_lists STATIC_BOUNDS= STATIC_ORDERS= ISAS=baseline CFLAGS=-O1
}

leg_sanitize() {
    suites=$cpu_suites
    only_simd avx2
    shorten FF_TEST_SHORTER=2
    # These checks of pointers take most of the build, and ASan sees the accesses that follow.
    local flags=-O1
    $full || flags+=' -fno-sanitize=null,pointer-overflow,object-size'
    build SANITIZE=1 CFLAGS="$flags" STATIC_ORDERS='1 3' STATIC_BOUNDS= ISAS=avx2 test-c
}

# Archer, which comes with clang's OpenMP, tells the sanitizer about its barriers.
leg_races() {
    suites=threads
    only_simd baseline
    TSAN_OPTIONS='ignore_noninstrumented_modules=1 halt_on_error=1' \
        build CC=clang SANITIZE=thread CFLAGS=-O1 STATIC_ORDERS=1 STATIC_BOUNDS= INDEX32=0 \
        ISAS=baseline test-c TESTS=thread | sed -E 's/^suite //; s/^[0-9]+ passed/suite threads: &/'
}

leg_fuzz() {
    shorten FUZZ_ISAS=
    shorten UNOPTIMISED=%
    build FUZZ_SECONDS=0 fuzz
}

# Any GPU is hidden, so the counts are the same everywhere, and the answers without one are tested.
with_nvcc() {
    local pip_folders=("${VENV:-$PWD/build/venv}"/lib/python*/site-packages/nvidia/cu13/bin)
    PATH=$PATH:${pip_folders[0]} CUDA_VISIBLE_DEVICES='' "$@"
}

build_with_nvcc() {
    suites='core|cuda|.*-cuda|interface'
    with_nvcc build CC=gcc CUDA=1 ISAS= INDEX32_CPU=0 CFLAGS=-O0 "$@" all test-interface test-c \
        TESTS='core cuda'
}

leg_cuda() {
    shorten NVCCFLAGS=--Ofast-compile=max
    build_with_nvcc CUDA_ARCH=90
}

leg_cuda-index64() {
    shorten STATIC_ORDERS=1
    shorten NVCCFLAGS=--Ofast-compile=max
    build_with_nvcc CUDA_ARCH=75 INDEX32=0
}

leg_cuda-host() {
    suites='core|cuda|emulator|.*-cuda' may_skip=false
    shorten UNOPTIMISED=%/scalar_tmpl.c
    build CUDA=host SANITIZE=1 CFLAGS=-O1 ISAS= INDEX32_CPU=0 test-c TESTS='core cuda emulator'
}

leg_gpu-check() {
    suites='cuda|emulator|.*-cuda' may_skip=false
    tests/gpu-check/rehearse.sh build/legs/gpu-check
}

leg_aarch64() {
    local check=build/arm64/usr
    suites=$cpu_suites
    only_simd baseline
    shorten FF_TEST_SHORTER=8
    build CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar FFTW=0 \
        CHECK_CPPFLAGS="-isystem $check/include" \
        CHECK_LDLIBS="-L$check/lib/aarch64-linux-gnu -lcheck_pic -l:libsubunit.a" \
        EMULATOR='qemu-aarch64 -L /usr/aarch64-linux-gnu' test-c
}

# The baseline slot is filled with the AVX-512 code, on portable intrinsics.
leg_avx512() {
    suites=$cpu_suites
    only_simd baseline
    shorten FF_TEST_SHORTER=4
    build ISAS=baseline INDEX32=0 STATIC_ORDERS='1 3' STATIC_BOUNDS= CFLAGS=-O1 test-c \
        ISA_FLAGS_baseline='-mavx2 -mfma -Wno-psabi -include tests/support/emulated_avx512.h'
}

leg_install() {
    tests/install.sh build/legs/install WERROR=1 CFLAGS=-O0 ISAS=baseline STATIC_ORDERS= \
        STATIC_BOUNDS= INDEX32=0
}

leg_package() {
    with_nvcc tests/package.sh build/legs/package
}

leg_rebuild() {
    tests/rebuild.sh build/legs/rebuild
    tests/architectures.sh build/legs/architectures
}

# Turns the reports of the C suites and of pytest into rows: a suite, its tests and its skips.
count_tests() {
    awk '
        function report(suite, count, i) {
            for (i = 2; i <= NF; i++) count[substr($i, 1, 4)] += $(i - 1)
            printf "%-24s %5d %7d\n", suite, count["pass"] + count["skip"], count["skip"]
        }
        /^suite [a-z0-9_-]+: / { report(substr($2, 1, length($2) - 1)) }
        /^[0-9]+ (passed|skipped).* in [0-9.]+s/ { report("python") }
    ' "build/legs/$1.log" | LC_ALL=C sort
}

expected_rows() {
    awk -v pattern="^($suites)\$" -v may_skip="$may_skip" '
        $1 ~ pattern { printf "%-24s %5d %7d\n", $1, $2, may_skip == "true" ? $3 : 0 }
    ' "$expected"
}

# The emulator skips nothing, so it gives only the row of its own suite. Suites that are gone lose
# their rows.
update_expected() {
    local name existing
    existing=$(ls tests/c && printf '%s\n' interface python threads)
    for name; do
        count_tests "$name" | if [[ $name =~ cuda-host|gpu-check ]]; then grep '^emulator '; else cat; fi
    done | cat - "$expected" | grep -E "^(#|($(paste -sd '|' <<<"$existing"))(-cuda)?) " |
        LC_ALL=C sort --stable --unique --key 1,1 >build/legs/expected
    mv build/legs/expected "$expected"
}

# Of the finished children of a leg's shell.
cpu_seconds() {
    awk -v ticks="$(getconf CLK_TCK)" '{ printf "%d", ($16 + $17) / ticks }' "/proc/$shell/stat"
}

run_leg() {
    local shell=$BASHPID leg=$1 log=build/legs/$1.log start=$SECONDS suites='' may_skip=true
    exec 3>&1 >"$log" 2>&1
    # shellcheck disable=SC2064 # the locals are gone by then
    trap "tail -n 100 $log >&3; echo '$leg FAILED: see $log' >&3" EXIT
    "leg_$leg"
    trap - EXIT
    exec >&3 2>&3
    if ! $update && ! diff -u --label expected --label "$log" <(expected_rows) <(count_tests "$leg"); then
        echo "$leg FAILED: its counts have changed. If that is meant, run: $0 --update $leg"
        return 1
    fi
    count_tests "$leg" | sed "s/^/$leg: /"
    echo "$leg ok in $((SECONDS - start)) s, and $(cpu_seconds) CPU-s"
    touch "build/legs/$leg.passed"
}

full=false update=false chosen=()
for argument; do
    case $argument in
    --full) full=true ;;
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

# Legs share many objects. Many suites use one core, and idle threads must not spin on the other.
export PATH=/usr/lib/ccache:$PATH MAKEFLAGS=-j${JOBS:-$(nproc)} OMP_WAIT_POLICY=passive
mkdir -p build/legs
for name in "${chosen[@]}"; do
    while [ "$(jobs -pr | wc -l)" -ge 2 ]; do wait -n || true; done
    rm -f "build/legs/$name.passed"
    run_leg "$name" &
done
wait

passed=()
for name in "${chosen[@]}"; do [ ! -e "build/legs/$name.passed" ] || passed+=("$name"); done
! $update || update_expected "${passed[@]}"
echo "legs: ${#passed[@]} passed, $((${#chosen[@]} - ${#passed[@]})) failed"
[ ${#passed[@]} = ${#chosen[@]} ]
