"""Engine `bullet` with sensors and a network, beside TORCS's own robot."""

import time

import hotlap
from benchmarks.game import torcs_rate
from hotlap.engines.bullet.parts import TICK_S

TRACK, LAPS, ROUNDS = "hotlap-fast", 4, 3


def ticks_per_cpu_s(car, track):
    start_s = time.process_time()
    result = hotlap.drive("driver", engine="bullet", car=car, track=track, laps=LAPS)
    return result.ticks / (time.process_time() - start_s)


def measure(place, car="hotlap-coupe"):
    rate = max(ticks_per_cpu_s(car, hotlap.load_track(TRACK)) for _ in range(ROUNDS))
    return {"car": car, "rate": rate, "torcs": torcs_rate("g-track-1")}


def present(data):
    return {
        "result": f"With sensors and a network, `{data['car']}` makes "
        f"{round(data['rate'], -2):,.0f} ticks in a CPU-second on `{TRACK}`.\nThat is "
        f"{data['rate'] * TICK_S / data['torcs']:.2f} times TORCS's rate."
    }
