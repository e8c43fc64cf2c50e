#!/usr/bin/env bash
# Runs the GPU check on the emulator, with a new kit and only what a bare machine has beside it:
# rehearse.sh FOLDER
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$(realpath -m "$1")
python=${VENV:-build/venv}/bin/python

tools/gpu-check/kit.sh "$folder/kit" "$python"
# Some ways of copying the kit lose these.
find "$folder/kit" -type l -delete -o -type f -exec chmod a-x {} +
megabytes=$(du -sm "$folder/kit" | cut -f 1)
[ "$megabytes" -lt 40 ] || { echo "the kit takes $megabytes MB, expected under 40" && exit 1; }
"$python" -B tests/gpu-check/bare_machine.py "$folder/machine"

PATH=$folder/machine/bin WERROR=1 python3 -B tools/gpu-check --emulator --kit "$folder/kit" \
    --build "$folder/build" || { cat "$folder/build/report.txt" && exit 1; }
grep -qx 'GPU check: passed' "$folder/build/report.txt" # so no step was left out
grep -h '^suite ' "$folder"/build/logs/C-suites-tiny-grid-*

# pytest's own line would be counted as the suite `python`.
PYTHONPATH=tools/gpu-check "$python" -B -m pytest -q -p no:cacheprovider tests/gpu-check |
    sed 's/^/the check itself: /'
