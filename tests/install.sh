#!/usr/bin/env bash
# Installs from the source archive, uses that copy and removes it: install.sh FOLDER [VARIABLE=...]
set -euxo pipefail
work=$(realpath -m "$1")
shift
stage=$work/stage prefix=/opt/fastfields
rm -rf "$work"

make dist BUILDDIR="$work"
tar -xzf "$work"/fastfields-*.tar.gz -C "$work"
cd "$work"/fastfields-*/
make install DESTDIR="$stage" PREFIX=$prefix "$@"
make dist
diff <(tar -tzf "$work"/fastfields-*.tar.gz) <(tar -tzf build/fastfields-*.tar.gz)

export PKG_CONFIG_SYSROOT_DIR=$stage PKG_CONFIG_LIBDIR=$stage$prefix/lib/pkgconfig
read -ra shared < <(pkg-config --cflags --libs fastfields)
read -ra static < <(pkg-config --cflags --libs --static fastfields)
cc -std=c11 -Wall -Werror examples/rotate.c "${shared[@]}" -o "$work/shared"
cc -std=c11 -Wall -Werror examples/rotate.c -static "${static[@]}" -o "$work/static"
readelf --dynamic "$work/shared" | grep -F '[libfastfields.so.1]'
LD_LIBRARY_PATH=$stage$prefix/lib "$work/shared" | diff - tests/rotate.expected
"$work/static" | diff - tests/rotate.expected
"$stage$prefix/bin/fastfields" info | grep -F "$(pkg-config --modversion fastfields)"

make uninstall DESTDIR="$stage" PREFIX=$prefix
diff /dev/null <(find "$stage" ! -type d)
