#!/usr/bin/env bash
# Copies what the GPU check needs, and a bare machine lacks, from this machine's Debian or Ubuntu
# packages and from a virtual environment: kit.sh FOLDER VENV_PYTHON
set -euo pipefail
folder=$1 python=$2
kit=$folder.part
multiarch=$(cc -print-multiarch)
rm -rf "$kit"
mkdir -p "$kit"/{bin,include,lib,python}

cp /usr/bin/make "$kit/bin"
cp /usr/share/mricron/templates/ch2.nii.gz "$kit/scan.nii.gz"

for header in dlpack check.h check_stdint.h fftw3.h nifti isa-l png.h pngconf.h pnglibconf.h; do
    cp -rL "/usr/include/$header" "$kit/include"
done

# Shared libraries where there are any: ISA-L has no archive, and the binding needs PIC.
cp "/usr/lib/$multiarch"/lib{check_pic,subunit}.a "$kit/lib"
for name in fftw3 fftw3f fftw3_threads fftw3f_threads nifti2 znz isal png z; do
    library=/usr/lib/$multiarch/lib$name.so
    soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
    cp -L "$library" "$kit/lib/$soname"
    echo "INPUT($soname)" >"$kit/lib/lib$name.so" # a linker script: a copy may lose symbolic links
done

# Debian's pyconfig.h only includes the architecture's own.
headers=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
cp -rL "$headers" "$kit/include/python"
[[ $headers != /usr/include/* ]] ||
    cp "/usr/include/$multiarch/${headers##*/}/pyconfig.h" "$kit/include/python"

packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
tar -C "$packages" --exclude __pycache__ --exclude tests -c nibabel importlib_resources |
    tar -C "$kit/python" -x

rm -rf "$folder"
mv "$kit" "$folder"
echo "wrote $folder: $(du -sm "$folder" | cut -f 1) MB"
