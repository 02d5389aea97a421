"""Fill the compile cache for the tests.

Kernels share most of their inner functions, which one process compiles once. The tests' many
processes would each compile them again.
"""

import gc
from tempfile import TemporaryDirectory

import hotlap
from hotlap.engines.seating import BATCH_LANES
from hotlap.engines.sim.simulator import Simulator
from hotlap.rollout.batch import Batch
from hotlap.rollout.loop import set_controls

gc.set_threshold(50_000)  # As the command does, to compile sooner.
with TemporaryDirectory() as folder:
    hotlap.evolve("hotlap-oval", laps=20, seed=1, out=folder)

for count in (1, BATCH_LANES):
    cars = [hotlap.load_car("hotlap-gt")] * count
    simulator = Simulator(hotlap.load_track("hotlap-oval"), cars)
    batch = Batch(simulator, [None] * count, cars)
    simulator.sense()
    simulator.step()
    set_controls(simulator.blocks[:0], *batch.cockpits, 1, 0, NO_READINGS)
