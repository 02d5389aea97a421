"""Where a tick of the batch goes: each part alone, repeated on blocks taken from a real run.

Run: python benchmarks/tick.py [TRACK]
"""

import sys
import time

import numba
import numpy as np

import hotlap
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sensors.beams import cast_beams
from hotlap.engines.sensors.frame import sense
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.sim.step import step
from hotlap.rollout.batch import Batch
from hotlap.rollout.loop import _cars_of, _decide_race
from hotlap.rollout.tally import Limits

PARTS = ("beams", "frames", "networks and tallies", "physics")
REPEATS = 20


@numba.njit(_nrt=False, error_model="numpy")
def repeat(part, blocks, fans, terrain, cockpits, readings):
    for index in range(len(blocks)):
        block, cars = blocks[index], _cars_of(blocks, index, len(cockpits.seats))
        for _ in range(REPEATS):
            if part == 0:
                cast_beams(block, fans[index], terrain.pieces)
            elif part == 1:
                for lane, car in enumerate(cars):
                    sense(block, lane, terrain.pieces, fans[index], cockpits.frames[car])
            elif part == 2:
                _decide_race(blocks, index, 1, cockpits, 0, 0, readings)
            else:
                step(block, terrain)


def least_ns(work, ticks, prepare):
    times_s = []
    for _ in range(15):
        prepare()
        start_s = time.process_time()
        work()
        times_s.append(time.process_time() - start_s)
    return 1e9 * min(times_s) / ticks


if __name__ == "__main__":
    track = hotlap.load_track([*sys.argv, "g-track-1"][1])
    cars, driver = [hotlap.load_car("car1-trb1")] * 512, hotlap.load_driver("driver")
    batch = Batch(sim := Simulator(track, cars, wear=NO_WEAR), [driver] * len(cars), cars)
    batch.place(np.random.default_rng(0).uniform(0, track.length_m, len(cars)))
    whole_ns = least_ns(lambda: run_stints(batch, 500, workers=1), 500 * len(cars), lambda: None)

    def go_on():
        run_stints(batch, 100, workers=1)
        batch.seats["tally"]["done"], batch.seats["tally"]["tick_limit"] = False, 10**9

    for number, name in enumerate(PARTS):
        arguments = number, sim.blocks, sim.fans, sim.terrain, batch.cockpits, NO_READINGS
        part_ns = least_ns(lambda a=arguments: repeat(*a), REPEATS * len(cars), go_on)
        print(f"{name}: {part_ns:.0f} ns")
    print(f"a whole tick: {whole_ns:.0f} ns")
