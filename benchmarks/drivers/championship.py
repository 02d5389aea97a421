"""A championship of the default size in real TORCS, with ten entries of every kind."""

import shutil
import subprocess
import time
from contextlib import chdir

import hotlap
from benchmarks import ROOT
from benchmarks.markdown import names, paragraphs, table

TRACKS = "g-track-1", "wheel-1", "e-track-3"
ENTRIES = [
    *("ace", "mix", "torcs:berniw/3", "torcs:inferno/3", "torcs:bt/2", "torcs:olethros/2"),
    *("mine.py:drive", "snakeoil:snake.py:drive_example", "scr:./client port:{port}"),
    "scr:python3 snake.py --port {port} --fail crash",
]


def measure(place, tracks=TRACKS):
    with chdir(shutil.copytree(ROOT / "tests/own_drivers", place.scratch / "championship")):
        subprocess.run(["c++", "-O2", "client.cpp", "-o", "client"], check=True)
        start_s = time.monotonic()
        result = hotlap.championship(ENTRIES, track=list(tracks), engine="torcs", out="cup")
        seconds = time.monotonic() - start_s
        size = sum(path.stat().st_size for path in result.folder.rglob("*"))
    standings = [(each.driver, each.points, each.wins) for each in result.standings]
    return {"tracks": tracks, "seconds": seconds, "bytes": size, "standings": standings}


def present(data):
    rows = [[f"`{driver}`", f"{points:g}", wins] for driver, points, wins in data["standings"]]
    method = (
        f"A championship of the default size on {names(data['tracks'])} takes "
        f"{data['seconds'] / 60:.1f} minutes in real TORCS, and leaves {data['bytes'] / 1e6:.0f} "
        "MB of files. This one has two of Hotlap's drivers, four robots, two Python functions, and "
        "two SCR programs, of which one crashes on purpose."
    )
    return {"table": paragraphs(method, table(["Entry", "Points", "Wins"], rows))}
