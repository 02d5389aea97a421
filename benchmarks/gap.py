"""The same drivers' second laps on the simulator and in real TORCS, over all of TORCS's tracks.

Run: python benchmarks/gap.py [CAR [TRACK...]]
"""

import math
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import hotlap

DRIVERS = ("sample", "brisk")
TICKS = 200_000  # `sample` needs longer than TORCS's limit on the dirt tracks.


def second_laps_s(driver, car, track):
    results = (
        hotlap.drive(driver, track=track, car=car, engine=engine, laps=2, ticks=TICKS)
        for engine in ("sim", "torcs")
    )
    return [result.lap_times_s[1] if result.completed else math.inf for result in results]


def gap_percent(sim_s, torcs_s):
    """A lap that either engine does not finish counts as an infinite gap."""
    return 100 * abs(sim_s / torcs_s - 1) if math.isfinite(sim_s + torcs_s) else math.inf


if __name__ == "__main__":
    car = sys.argv[1] if len(sys.argv) > 1 else "car1-trb1"
    tracks = sys.argv[2:] or [name for name in hotlap.list_tracks() if "hotlap" not in name]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for driver in DRIVERS:
            jobs = {track: pool.submit(second_laps_s, driver, car, track) for track in tracks}
            gaps = {track: gap_percent(*job.result()) for track, job in jobs.items()}
            for track in sorted(gaps, key=gaps.get)[-5:]:
                sim_s, torcs_s = jobs[track].result()
                print(f"  {track}: sim {sim_s:.2f} s, TORCS {torcs_s:.2f} s, {gaps[track]:.2f}%")
            print(
                f"{driver} in {car}: median {statistics.median(gaps.values()):.2f}%, and "
                f"{sum(gap > 5 for gap in gaps.values())} of {len(gaps)} tracks over 5%"
            )
