"""The measurements behind every figure in the manual. `python -m benchmarks` lists them.

A benchmark is a module in one of the subpackages, with two functions:

- `measure(place)` does the work, and returns plain data, which is kept in `results/`.
- `present(data)` makes named pieces of Markdown from that data, for the manual to hold.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]

# The tests' clients and traces serve the benchmarks too.
sys.path.append(str(ROOT / "tests"))
