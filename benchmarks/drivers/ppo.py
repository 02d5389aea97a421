"""The manual's example of Stable-Baselines3, and its races against `brisk` in real TORCS."""

import runpy
import time

from pages import blocks

from benchmarks import ROOT
from benchmarks.markdown import number, paragraphs, table


def measure(place):
    example = place.scratch / "ppo.py"
    example.write_text(blocks(ROOT / "docs/gymnasium.md", "python")[0])
    start_s = time.monotonic()
    races = runpy.run_path(str(example), run_name="__main__")["result"].races
    times_s = {race.track: {each.driver: each.time_s for each in race.finishes} for race in races}
    return {"seconds": time.monotonic() - start_s, "times_s": times_s}


def present(data):
    rows = [
        [f"`{track}`", number(times_s["ppo"]), number(times_s["brisk"])]
        for track, times_s in data["times_s"].items()
    ]
    method = (
        f"The example takes {data['seconds'] / 60:.1f} minutes. These are the times of its "
        "two-lap races in real TORCS."
    )
    return {"table": paragraphs(method, table(["Track", "The policy (s)", "`brisk` (s)"], rows))}
