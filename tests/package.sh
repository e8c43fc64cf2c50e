#!/usr/bin/env bash
# Installs the Python package in each way that pip offers, and warps with it: package.sh FOLDER
set -euxo pipefail
# Outside the checkout, so that nothing is imported from it, and with a space in every path.
work=$(mktemp -d -t 'fastfields package.XXXXXX')
trap 'rm -rf "$work"' EXIT
version=$(sed -n 's/.*FF_VERSION "\(.*\)"/\1/p' include/fastfields/core/version.h)
source=$work/fastfields-$version
wheel_name=fastfields-$version-cp311-abi3-linux_$(uname -m).whl

make dist BUILDDIR="$1"
tar -xzf "$1/fastfields-$version.tar.gz" -C "$work"
"${PYTHON:-python3}" -m venv "$work/tools"
cd "$work"
python=$work/tools/bin/python
"$python" -m pip install --quiet build hatchling
git init --quiet "$source"
git -C "$source" add .
git -C "$source" -c user.name=test -c user.email=test@example.invalid commit --quiet -m Sources

quick='--silent WERROR=1 CFLAGS=-O0 ISAS= STATIC_ORDERS= STATIC_BOUNDS= INDEX32=0'
export FASTFIELDS_MAKE_ARGS=$quick FASTFIELDS_CUDA=
unset PYTHONPATH
# None of these may reach the build.
export CUDA=/opt/cuda CUDA_ARCH=sm_80 BUILDDIR=/dev/null SANITIZE=address MAKEFLAGS=--dry-run

build_wheel() {
    "$python" -m build --wheel --no-isolation --outdir "$1" "$source"
}

# warps_after_install CUDA PIP-ARGUMENT... installs in a fresh environment, and warps there.
warps_after_install() {
    "$python" -m venv --clear --without-pip fresh
    "$python" -m pip --python fresh/bin/python install --quiet --no-compile "${@:2}"
    fresh/bin/python -I - "$version" "$1" <<'END'
import importlib.metadata, sys
import fastfields as ff
import numpy as np

assert ff.__version__ == importlib.metadata.version("fastfields") == sys.argv[1]
assert {d.name for d in importlib.metadata.distributions()} == {"fastfields", "numpy"}
assert sys.argv[2] in ff.build_options.split(), ff.build_options
field = np.random.default_rng(0).random((8, 9))
turn = np.array([[0.0, 1, 0], [-1, 0, 8]])
np.testing.assert_allclose(ff.pull(field, affine=turn, shape=(9, 8), order=3), np.rot90(field))
END
}

# refused MESSAGE VARIABLE=VALUE... expects the message, with no traceback and nothing compiled.
refused() {
    if (export "${@:2}" && build_wheel refused) >refusal 2>&1; then exit 1; fi
    grep -F -- "$1" refusal || { cat refusal && exit 1; }
    if grep Traceback refusal; then exit 1; fi
    diff /dev/null <(find "$source" -name '*.o')
}

# without HEADER prints a flag that puts a broken header in front of that one.
without() {
    install -D <(echo '#error hidden') "$work/hidden/$1/$1"
    echo "-I'$work/hidden/$1'"
}

refused 'apt install make' PATH=/nonexistent
refused 'apt install gcc' CC=no-such-cc
refused 'apt install gcc libgomp1' CC=gcc CPPFLAGS="$(without omp.h)"
refused 'apt install libdlpack-dev' CPPFLAGS="$(without dlpack/dlpack.h)"
refused 'apt install libfftw3-dev' CPPFLAGS="$(without fftw3.h)"
refused 'apt install python3-dev' CPPFLAGS="$(without Python.h)"
refused nvidia-cuda-toolkit FASTFIELDS_CUDA=1 FASTFIELDS_MAKE_ARGS=NVCC=no-such-nvcc
refused 'expected 0 or 1' FASTFIELDS_CUDA=yes

# The wheel is built from the sdist, and without the headers of the command and the tests.
CPPFLAGS="$(without check.h) $(without png.h) $(without nifti2_io.h)" \
    "$python" -m build --no-isolation --outdir dist "$source"
"$python" -m zipfile --extract "dist/$wheel_name" wheel
diff -r --exclude '*.dist-info' --exclude _core.abi3.so --exclude binding "$source/python" wheel
cmp "$source/LICENSE" wheel/*.dist-info/licenses/LICENSE
grep -Fx 'Root-Is-Purelib: false' wheel/*.dist-info/WHEEL

warps_after_install CUDA=0 "dist/$wheel_name"
warps_after_install CUDA=0 "dist/fastfields-$version.tar.gz"
warps_after_install CUDA=0 "git+file://${source// /%20}"

mkdir "$source/python/fastfields/gone"
touch "$source/python/fastfields/gone/__init__.py"
warps_after_install CUDA=0 --editable "$source"
fresh/bin/python -IBc 'import fastfields.gone'
rm -r "$source/python/fastfields/gone"

# This build follows another in the same folder, and must keep nothing stale from it.
FASTFIELDS_CUDA=1 FASTFIELDS_MAKE_ARGS="$quick CUDA_ARCH=80 NVCCFLAGS=--Ofast-compile=max" build_wheel cuda
"$python" -m zipfile --extract "cuda/$wheel_name" cuda/wheel
diff <(cd wheel && find . | sort) <(cd cuda/wheel && find . | sort)
readelf --sections --wide cuda/wheel/fastfields/_core.abi3.so | grep -F .nv_fatbin
warps_after_install CUDA=1 "cuda/$wheel_name"
