"""The same drivers' second laps on the simulator and in real TORCS, over all of TORCS's tracks.

Run: python benchmarks/gap.py [CAR [TRACK...]]
"""

import math
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import hotlap

DRIVERS = ("sample", "brisk", "driver", "free-distance")
TICKS = 200_000  # `sample` needs longer than TORCS's limit on the dirt tracks.


class Pair(NamedTuple):
    driver: str
    track: str
    sim: "hotlap.DriveResult"
    torcs: "hotlap.DriveResult"

    @property
    def gap_percent(self):
        """A lap that either engine does not finish counts as an infinite gap."""
        if not (self.sim.completed and self.torcs.completed):
            return math.inf
        return 100 * abs(self.sim.lap_times_s[1] / self.torcs.lap_times_s[1] - 1)

    @property
    def agrees_on_damage(self):
        return bool(self.sim.damage) == bool(self.torcs.damage)


def drive_both(driver, car, track):
    results = (
        hotlap.drive(driver, track=track, car=car, engine=engine, laps=2, ticks=TICKS)
        for engine in ("sim", "torcs")
    )
    return Pair(driver, track, *results)


def print_row(title, pairs):
    if pairs:
        gaps = [pair.gap_percent for pair in pairs]
        within, agreed = sum(gap <= 1 for gap in gaps), sum(p.agrees_on_damage for p in pairs)
        print(f"| {title} | {len(pairs)} | {statistics.median(gaps):.2f}% | {within} | {agreed} |")


if __name__ == "__main__":
    car = sys.argv[1] if len(sys.argv) > 1 else "car1-trb1"
    tracks = sys.argv[2:] or [name for name in hotlap.list_tracks() if "hotlap" not in name]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = [pool.submit(drive_both, name, car, track) for name in DRIVERS for track in tracks]
        pairs = [job.result() for job in jobs]
    on_road = [pair for pair in pairs if not pair.torcs.ticks_off_track]
    print("| Drives | Number | Median gap | Within 1% | Agree on damage |\n|---|---|---|---|---|")
    for name in DRIVERS:
        print_row(f"`{name}`, on the road", [pair for pair in on_road if pair.driver == name])
    print_row("All on the road", on_road)
    print_row("All that leave it", [pair for pair in pairs if pair.torcs.ticks_off_track])
    for pair in pairs:
        if pair.gap_percent > 1 or not pair.agrees_on_damage:
            print(
                f"{pair.driver} on {pair.track}: {pair.gap_percent:.1f}%; on the simulator and in "
                f"TORCS, damage {pair.sim.damage:.0f} and {pair.torcs.damage:.0f}, ticks off the "
                f"track {pair.sim.ticks_off_track} and {pair.torcs.ticks_off_track}"
            )
