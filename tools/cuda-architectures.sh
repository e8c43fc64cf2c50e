#!/bin/sh
# Checks the CUDA toolkit, and prints the architectures to build for:
#   cuda-architectures.sh NVCC native | all | 'ARCHITECTURE...'
# An architecture is a compute capability without its dot. After an error, nothing is printed.
set -eu
nvcc=$1
shift

# A GPU runs the machine code of any earlier architecture with the same major version.
all='75 80 90 100 120'
oldest_architecture=70 # for __grid_constant__
oldest_toolkit=11.8

say() { echo "fastfields: $*" >&2; }
fail() { say "$@" && exit 1; }

# nvidia-smi ignores CUDA_VISIBLE_DEVICES and may number the GPUs differently, so all or none count.
visible_gpus() {
    case ${CUDA_VISIBLE_DEVICES-0} in '' | -1*) return 0 ;; esac
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -En 's/^([0-9]+)\.([0-9])\r?$/\1\2/p' | sort -nu
}

# The newest architecture of this nvcc that is no newer than $1, if there is one.
best_for() {
    $nvcc --list-gpu-code | sed -En 's/^sm_([0-9]+)$/\1/p' | sort -n |
        awk -v low="$oldest_architecture" -v high="$1" 'low <= $1 && $1 <= high' | tail -n 1
}

choose_for_all() {
    for architecture in $all; do
        [ "$(best_for "$architecture")" != "$architecture" ] || echo "$architecture"
    done
}

choose_for_gpus() {
    for gpu in "$@"; do
        best=$(best_for "$gpu")
        if [ "$gpu" -lt "$oldest_architecture" ]; then
            say "an sm_$gpu GPU is too old: the kernels need sm_$oldest_architecture or later"
        elif [ -z "$best" ]; then
            say "CUDA $toolkit cannot compile for an sm_$gpu GPU: it needs an older toolkit"
        elif [ $((best / 10)) -ne $((gpu / 10)) ]; then
            say "CUDA $toolkit predates the sm_$gpu GPU, so the driver will compile the PTX of" \
                "sm_$best when the kernels are first used; a newer toolkit avoids that delay"
        fi
        [ -z "$best" ] || echo "$best"
    done | sort -nu
}

toolkit=$($nvcc --version 2>/dev/null | sed -En 's/.*release ([0-9]+\.[0-9]+).*/\1/p')
[ -n "$toolkit" ] || fail "CUDA=1 needs the CUDA toolkit (on Debian or Ubuntu," \
    "nvidia-cuda-toolkit), but \"$nvcc\" does not run: put nvcc on PATH or set NVCC"
printf '%s\n' "$oldest_toolkit" "$toolkit" | sort -CV ||
    fail "\"$nvcc\" is from CUDA $toolkit, but the kernels need CUDA $oldest_toolkit or later"

case $* in
native | all)
    gpus=$([ "$1" = all ] || visible_gpus)
    [ -n "$gpus" ] || [ "$1" = all ] ||
        say "nvidia-smi shows no GPU, so the kernels are built for all; CUDA_ARCH=89, say, is quicker"
    # shellcheck disable=SC2086
    chosen=$(if [ -n "$gpus" ]; then choose_for_gpus $gpus; else choose_for_all; fi)
    [ -n "$chosen" ] || fail "no GPU here can be built for; CUDA_ARCH=all builds for other machines"
    echo "$chosen"
    ;;
*[!0-9\ ]* | '') fail "CUDA_ARCH is \"$*\", expected native, all or a list such as \"80 90\"" ;;
*)
    # shellcheck disable=SC2048,SC2086
    listed=$(printf '%s\n' $* | sort -nu)
    for architecture in $listed; do
        [ "$(best_for "$architecture")" = "$architecture" ] ||
            fail "CUDA_ARCH has $architecture, which CUDA $toolkit cannot compile these kernels for"
    done
    echo "$listed"
    ;;
esac
