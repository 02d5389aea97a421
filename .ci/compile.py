"""Fill the compile cache for the tests.

Kernels share most of their inner functions, which one process compiles once. The tests' many
processes would each compile them again.
"""

import gc
from tempfile import TemporaryDirectory

import hotlap

gc.set_threshold(50_000)  # As the command does, to compile sooner.
with TemporaryDirectory() as folder:
    hotlap.evolve("hotlap-oval", laps=20, seed=1, out=folder)
    hotlap.evolve(method="general", minutes=1e-6, generated=1, seed=1, out=f"{folder}/general")
for races in (1, 2):
    hotlap.race(hotlap.list_drivers(), track="hotlap-oval", laps=1, races=races)
