#!/usr/bin/env bash
# Install the last commit as others will, and use it outside the checkout. Linux, with TORCS.
# Run: scripts/try_installs.sh PYTHON
set -euo pipefail
python=$1 source=$(cd "$(dirname "$0")/.." && pwd) scratch=$(mktemp --directory)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export HOTLAP_CACHE_DIR=$scratch/cache PATH=$scratch/tools/bin:$PATH
export UV_TOOL_DIR=$scratch/env UV_TOOL_BIN_DIR=$scratch/env/bin
export PIPX_HOME=$scratch/env PIPX_BIN_DIR=$scratch/env/bin PIPX_MAN_DIR=$scratch/env/man

# Each installer leaves the command at env/bin/hotlap.
install() {
    local installer=$1 what=$2
    echo "== $("$python" --version), $installer: $3"
    rm -rf env work
    mkdir work
    case $installer in
    pip) "$python" -m venv env && env/bin/pip install --quiet "$what" ;;
    uv) uv tool install --quiet --python "$python" "$what" ;;
    pipx) pipx install --quiet --quiet --backend pip --python "$python" "$what" ;;
    esac
}
hotlap() { (cd work && ../env/bin/hotlap "$@"); }
evolve() { hotlap evolve --seed 1 --json "$@" | grep --only-matching '"lap_time_s": [0-9.]\+' | sed -n 1p; }

# The command must be refused, and must work after the install command that the refusal names.
mend_and_try() {
    local refusal
    refusal=$("$@" 2>&1) && { echo "not refused: $*"; return 1; }
    bash -c "$(grep --only-matching '[^`]*pip install [^`]*' <<<"$refusal" | tail -1) --quiet"
    "$@"
}

serves() {
    local said
    said=$(timeout --signal INT 15 env/bin/hotlap web --port 0 --data work/studio 2>&1) || true
    echo "$said"
    [[ $said == *"The studio is at"* ]]
}

git clone --quiet "$source" clone
"$python" -m venv tools
pip install --quiet build pipx uv
python -m build --outdir dist clone >/dev/null 2>&1
wheel=$(echo "$scratch"/dist/*.whl)

for installer in pip uv pipx; do
    CC=no-compiler install $installer "$wheel" "a wheel, with no compiler, in a read-only folder"
    chmod -R a-w env
    evolve --laps 100 --polish 2 --track g-track-1 --out run
    hotlap drive run --engine torcs --laps 1
    test -z "$(find env -type f -newer work/run/settings.json -not -name "*.pyc")"
    chmod -R u+w env

    install $installer "git+file://$scratch/clone" "a git URL, and then an extra"
    evolve --engine torcs --laps 20 --from driver
    mend_and_try hotlap drive sample --ticks 10 --video lap.mp4
done

CC=no-compiler install pip dist/*.tar.gz "an sdist, with no compiler, and then no TORCS and every extra"
(hotlap drive sample --engine torcs 2>&1 || true) | grep "C compiler"
export HOTLAP_TORCS_DIR=none
evolve
mend_and_try env/bin/python -c "import hotlap.gym, gymnasium; gymnasium.make('Hotlap-v0').reset()"
mend_and_try serves
mend_and_try hotlap experiment tracks --runs 2
if "$python" -c "import sys; sys.exit(sys.version_info >= (3, 15))"; then
    mend_and_try evolve --engine bullet --method offline --from driver --generations 1 --population 4
fi
env/bin/pip install --quiet "hotlap[all]"
env/bin/python clone/scripts/try_main_jobs.py
