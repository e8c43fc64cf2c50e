#!/usr/bin/env bash
# Checks that a change rebuilds what it affects, and nothing else: rebuild.sh FOLDER
set -euo pipefail
build=$1
settings=(BUILDDIR="$build" CFLAGS=-O0 ISAS= STATIC_ORDERS= STATIC_BOUNDS= INDEX32=0)
linked='^(lib|bin)/'

outputs() {
    find "$build" -type f \( -name '*.o' -o -path "$build/lib/*" -o -path "$build/bin/*" \) "$@" \
        -printf '%P\n' | sort
}

# after CHANGE MUST MAY: rebuilds every output that matches MUST, and no other unless it matches MAY.
# A variable stays changed from then on.
after() {
    echo "after $1"
    touch "$build/before"
    [[ $1 == -* ]] || settings+=("$1")
    make -s "${settings[@]}" "$1" >/dev/null
    local stale needless
    stale=$(outputs ! -newer "$build/before" | grep -E "$2" || true)
    needless=$(outputs -newer "$build/before" | grep -Ev "$2|${3:-$2}" || true)
    [ -z "$stale" ] || printf 'not rebuilt:\n%s\n' "$stale"
    [ -z "$needless" ] || printf 'rebuilt for no reason:\n%s\n' "$needless"
    [ -z "$stale$needless" ]
}

rm -rf "$build"
make -s "${settings[@]}"
after INDEX32=0 '^$'
after PREFIX=/elsewhere '^$'
after LDFLAGS=-Wl,-O1 '\.so$|^bin/'
after --what-if=src/lib/splinc/factors.h "$linked|^obj/lib_splinc_(api|factors)\." '^obj/lib_splinc_'
after --what-if=tools/fastfields/main.c '^bin/|/main\.o$'
# These reach the files that include the generated headers too.
hosts='^obj/(lib|cpu)_[^.]*\.o$|^tools/'
after INDEX32_CPU=1 "$linked|^obj/cpu_[^.]*\.o$|_i32_|_version\." "$hosts|_i64_"
after STATIC_ORDERS=1 "$linked|^obj/cpu_(pushpull|resize|splinc)_scalar\." "$hosts|_scalar\.o$"
after ISAS=baseline "$linked|^obj/cpu_[^.]*\.o$|_baseline|_version\." "$hosts"
after 'CFLAGS=-O0 -g1' .

# One short line a file, as from a user's shell.
MAKEFLAGS='' make "${settings[@]}" --what-if=tools/fastfields/main.c |
    diff - <(printf '%-5s %s\n' CC "$build/tools/fastfields/main.o" LD "$build/bin/fastfields")
