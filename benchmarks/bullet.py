"""Engine bullet with sensors and a network, beside TORCS's own robot in the same run.

Run: python benchmarks/bullet.py [CAR [TRACK...]]
"""

import sys
import time

from engines import baseline_rate

import hotlap

LAPS, ROUNDS = 4, 3


def ticks_per_cpu_s(car, track):
    start_s = time.process_time()
    result = hotlap.drive("driver", engine="bullet", car=car, track=track, laps=LAPS)
    return result.ticks / (time.process_time() - start_s)


if __name__ == "__main__":
    car, *tracks = sys.argv[1:] or ["hotlap-coupe"]
    torcs_rate = baseline_rate("g-track-1")
    for track in map(hotlap.load_track, tracks or ["hotlap-fast", "dirt-3"]):
        rate = max(ticks_per_cpu_s(car, track) for _ in range(ROUNDS))
        ratio = rate * 0.01 / torcs_rate
        print(f"{track.name}: {rate:,.0f} ticks a CPU-second, {ratio:.2f} times TORCS")
