#!/usr/bin/env bash
# Run the main jobs on Windows' own Python and wheels, under Wine.
# Needs micromamba, and Debian's wine, wine64 and gcc-mingw-w64-x86-64.
# Run: scripts/try_windows.sh [JOB...]
# With KEEP=DIR, Python and its libraries stay in that folder for the next time.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd) scratch=$(mktemp --directory)
home=${KEEP:-$scratch}
export WINEPREFIX=$home/wine WINEDEBUG=-all LC_ALL=C.UTF-8
trap 'wineserver --kill || true; rm -rf "$scratch"' EXIT
unset PYTHONPATH HOTLAP_CACHE_DIR

if [[ ! -e $home/ready ]]; then
    micromamba create --yes --quiet --platform win-64 --channel conda-forge \
        --prefix "$home/python" python=3.11 pip
    # Wine 8 lacks the library from which Pydantic's core takes its random numbers.
    x86_64-w64-mingw32-gcc -shared -x c - -o "$home/python/bcryptprimitives.dll" -ladvapi32 <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG size);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T size) {
    return SystemFunction036(buffer, (ULONG)size);
}
C
    wine winecfg -v win10
    touch "$home/ready"
fi

# With no compiler the wheel has no robot for TORCS, like one that is built on Windows.
python3 -m venv "$scratch/tools"
"$scratch/tools/bin/pip" install --quiet build uv
CC=no-compiler "$scratch/tools/bin/python" -m build --outdir "$scratch" "$source" >/dev/null 2>&1
# Unlike pip, uv also reads each dependency's conditions for the system that it is told.
"$scratch/tools/bin/uv" pip install --quiet --python-platform windows --python-version 3.11 \
    --only-binary :all: --reinstall-package hotlap --target "$home/python/Lib/site-packages" \
    "$(echo "$scratch"/hotlap-*.whl)[all]"

# NumPy crashes on Wine's own C runtime, and Python does not start with a file for its output.
export WINEDLLOVERRIDES=ucrtbase=n,b WINEPATH="Z:$home/python;Z:$home/python/Library/bin"
true | wine "$home/python/python.exe" "$source/scripts/try_main_jobs.py" "$@" 2>&1 | cat
