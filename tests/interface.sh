#!/usr/bin/env bash
# Checks the public headers, and the symbols and leaves of both libraries: interface.sh ARCHIVE SHARED
set -euo pipefail
archive=$1 shared=$2
read -ra cc <<<"${CC:-cc} ${CPPFLAGS:-}"
read -ra cxx <<<"${CXX:-c++} ${CPPFLAGS:-}"
mapfile -t headers < <(find include -name '*.h')
passed=0 failed=0

headers_compile_alone() {
    local header
    for header in "${headers[@]}"; do
        printf '#include "%s"\nextern int unit;\n' "$header" |
            "$@" -pedantic -Wall -Wextra -Wconversion -Werror -fsyntax-only - || return
    done
}

macros_have_the_prefix() {
    ! grep -h '^ *# *define' "${headers[@]}" | grep -v 'define FF_'
}

symbols() {
    nm --extern-only --defined-only --just-symbols "$@" | grep -v '^__odr_asan' | sort -u
}

symbols_have_the_prefix() {
    symbols "$archive" | awk '!/^ff_/ { print; stray = 1 } END { exit stray || !NR }'
}

declared_functions() {
    sed -n 's/^FF_API .*[ *]\(ff_[a-z0-9_]*\)(.*/\1/p' "${headers[@]}" | sort -u
}

only_the_headers_are_exported() {
    diff <(declared_functions) <(symbols --dynamic "$shared")
}

cxx_finds_every_function() {
    {
        echo '#include "include/fastfields/fastfields.h"'
        declared_functions | sed 's/.*/auto *use_& = &;/'
    } | "${cxx[@]}" -x c++ -shared -fPIC -Wl,--no-undefined - -x none "$shared" -o "$shared.probe" &&
        rm "$shared.probe"
}

released_functions_are_unchanged() {
    "${cc[@]}" -x c -std=c11 -Werror -Iinclude -fsyntax-only tests/release/functions.h &&
        ! grep -o 'ff_[a-z0-9_]*(' tests/release/functions.h | tr -d '(' |
        grep -vxFf <(symbols --dynamic "$shared")
}

released_program_passes() {
    "${cc[@]}" -std=c11 -pedantic -Wall -Wextra -Werror -Iinclude "$1" "$shared" -lm \
        -o "$shared.probe" && LD_LIBRARY_PATH=$(dirname "$shared") "$shared.probe" &&
        rm "$shared.probe"
}

# The threads of fftw3_omp take the place of fftw3_threads', and have no lock for the planner.
threads_may_plan_beside_fftw3_omp() {
    "${cc[@]}" -std=c11 -D_GNU_SOURCE -pthread -Iinclude tests/planners.c \
        -Wl,--no-as-needed -lfftw3_omp "$shared" -o "$shared.probe" &&
        LD_LIBRARY_PATH=$(dirname "$shared") "$shared.probe" && rm "$shared.probe"
}

# With no FFTW on the command line, this links only if no object of the solvers is drawn in.
a_program_links_only_what_it_calls() {
    local libraries
    read -ra libraries <<<"$LDLIBS_BUT_FFTW"
    "${cc[@]}" -std=c11 -Iinclude examples/rotate.c "$archive" "${libraries[@]}" -o "$shared.probe" &&
        ! symbols "$shared.probe" | grep -E '^ff_cpu_(reg|posdef|deform|distance|mesh|curve)$' &&
        symbols "$shared.probe" | grep -x ff_cpu_pushpull >/dev/null && rm "$shared.probe"
}

check() {
    if "$@"; then
        passed=$((passed + 1))
    else
        echo "FAILED interface/$*"
        failed=$((failed + 1))
    fi
}

check headers_compile_alone "${cc[@]}" -x c -std=c11
check headers_compile_alone "${cxx[@]}" -x c++ -std=c++11
check macros_have_the_prefix
check symbols_have_the_prefix
check only_the_headers_are_exported
check cxx_finds_every_function
check released_functions_are_unchanged
check a_program_links_only_what_it_calls
check python3 -B tests/leaves.py "$(dirname "$archive")/.." "${cc[@]}"
for program in tests/release/*.c; do check released_program_passes "$program"; done
if ldd "$shared" | grep libfftw3 >/dev/null; then check threads_may_plan_beside_fftw3_omp; fi
echo "suite interface: $passed passed, $failed failed, 0 skipped"
[ "$failed" = 0 ]
