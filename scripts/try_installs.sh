#!/usr/bin/env bash
# Install the last commit as others will, and use it outside the checkout. Linux, with TORCS.
# Run: scripts/try_installs.sh PYTHON
set -euo pipefail
python=$1 source=$(cd "$(dirname "$0")/.." && pwd) scratch=$(mktemp --directory)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"

install() {
    echo "== $("$python" --version): $1"
    rm -rf env work
    "$python" -m venv env
    env/bin/pip install --quiet "$2"
    mkdir work
}
hotlap() { (cd work && ../env/bin/hotlap "$@"); }
evolve() { hotlap evolve --seed 1 --json "$@" | grep --only-matching '"lap_time_s": [0-9.]\+'; }

# The command must be refused, and must work after the pip command that the refusal names.
mend_and_try() {
    local refusal
    refusal=$("$@" 2>&1) && { echo "not refused: $*"; return 1; }
    bash -c "$(grep --only-matching '[^`]* pip install [^`]*' <<<"$refusal" | tail -1) --quiet"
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
tools/bin/pip install --quiet build
tools/bin/python -m build --outdir dist clone >/dev/null 2>&1

CC=no-compiler install "a wheel, with TORCS, in a read-only folder" dist/*.whl
chmod -R a-w env
evolve --laps 200 --track g-track-1 --out run
hotlap drive run --engine torcs
test -z "$(find env -type f -newer work/run/settings.json -not -name "*.pyc")"
chmod -R u+w env

install "a git URL, with TORCS and a compiler" "git+file://$scratch/clone"
evolve --engine torcs --laps 20 --from driver

CC=no-compiler install "an sdist, with no compiler, and then no TORCS" dist/*.tar.gz
(hotlap drive sample --engine torcs 2>&1 || true) | grep "C compiler"
export HOTLAP_TORCS_DIR=none
evolve
mend_and_try env/bin/python -c "import hotlap.gym, gymnasium; gymnasium.make('Hotlap-v0').reset()"
mend_and_try serves
mend_and_try hotlap experiment tracks --runs 2
if "$python" -c "import sys; sys.exit(sys.version_info >= (3, 15))"; then
    mend_and_try evolve --engine bullet --method offline --from driver --generations 1 --population 4
fi
