#!/usr/bin/env bash
# Checks which GPUs `make CUDA=1` builds for, with a mock nvcc and nvidia-smi: architectures.sh FOLDER
set -euo pipefail
build=$1
mkdir -p "$build/mocks"
PATH=$(realpath "$build/mocks"):$PATH
unset CUDA_ARCH CUDA_VISIBLE_DEVICES NVCC MAKEFLAGS

# Like Debian's, this nvcc names no root folder.
cat >"$build/mocks/nvcc" <<'END'
#!/bin/sh
case $1:$TOOLKIT in
--version:*) echo "Cuda compilation tools, release $TOOLKIT, V$TOOLKIT.1" ;;
--list-gpu-code:11.8) printf 'sm_%s\n' 35 50 61 70 72 75 80 86 87 89 90 ;;
--list-gpu-code:12.8) printf 'sm_%s\n' 50 61 70 72 75 80 86 87 89 90 100 101 120 ;;
--list-gpu-code:13.0) printf 'sm_%s\n' 75 80 86 87 88 89 90 100 110 103 120 121 ;;
esac
END
cat >"$build/mocks/nvidia-smi" <<'END'
#!/bin/sh
[ -n "$GPUS" ] || { echo "NVIDIA-SMI has failed: driver 580.1 is not running" && exit 9; }
printf '%s\n' $GPUS
END
chmod +x "$build"/mocks/*

# expect TOOLKIT GPUS CODE MESSAGE [MAKE-ARGUMENT]...: CODE is empty if make must fail.
expect() {
    echo "CUDA $1, GPUs '$2' ${*:5}"
    local status=0 code
    code=$(TOOLKIT=$1 GPUS=$2 make --dry-run V=1 CUDA=1 ISAS= BUILDDIR="$build" "${@:5}" \
        "$build/obj/cuda_runtime_clear.o" 2>"$build/messages" | grep -oP 'code=\K\w+' | xargs) ||
        status=$?
    diff <(echo "$3") <(echo "$code")
    if [ -n "$3" ]; then [ $status = 0 ]; else grep -q 'Stop\.' "$build/messages"; fi
    if [ -n "$4" ]; then grep -F "$4" "$build/messages"; else diff /dev/null "$build/messages"; fi
}

every='sm_75 sm_80 sm_90 sm_100 sm_120 compute_120'
expect 13.0 7.5 'sm_75 compute_75' ''
expect 13.0 '12.0 8.6 12.0' 'sm_86 sm_120 compute_120' ''
expect 13.0 '' "$every" 'nvidia-smi shows no GPU'
expect 11.8 '' 'sm_75 sm_80 sm_90 compute_90' 'nvidia-smi shows no GPU'
expect 13.0 9.0 "$every" '' CUDA_ARCH=all
CUDA_VISIBLE_DEVICES='' expect 13.0 9.0 "$every" 'nvidia-smi shows no GPU'
expect 13.0 9.0 'sm_86 sm_89 compute_89' '' CUDA_ARCH='89 86'

# GPUs that are newer than the toolkit.
expect 12.8 10.3 'sm_101 compute_101' ''
expect 11.8 12.0 'sm_90 compute_90' 'CUDA 11.8 predates the sm_120 GPU'

# GPUs that are too old, for the toolkit or for the kernels.
expect 12.8 7.0 'sm_70 compute_70' ''
expect 13.0 7.0 '' 'CUDA 13.0 cannot compile for an sm_70 GPU'
expect 12.8 6.1 '' 'an sm_61 GPU is too old'
expect 12.8 '6.1 8.9' 'sm_89 compute_89' 'an sm_61 GPU is too old'

expect 11.5 8.6 '' 'is from CUDA 11.5, but the kernels need CUDA 11.8'
expect 9.2 8.6 '' 'is from CUDA 9.2'
expect 13.0 8.6 '' '"no-such-nvcc" does not run' NVCC=no-such-nvcc
for spelling in sm_86 8.6 80,90 '80;90'; do
    expect 13.0 8.6 '' "CUDA_ARCH is \"$spelling\", expected" CUDA_ARCH="$spelling"
done
expect 13.0 8.6 '' 'CUDA_ARCH has 70, which CUDA 13.0 cannot' CUDA_ARCH='70 86'
expect 12.8 8.6 '' 'CUDA_ARCH has 61' CUDA_ARCH=61
expect 13.0 8.6 '' 'CUDA_ARCH is "", expected' CUDA_ARCH=
