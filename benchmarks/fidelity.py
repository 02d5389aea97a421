"""Errors against traces recorded from TORCS. Needs TORCS's files and ../shared/data.

Run: PYTHONPATH=tests python benchmarks/fidelity.py
"""

import numpy as np
from traces import SINGLE_CAR, load_trace

print("| Trace | Beams (m): median, 99% | Speed (km/h): median, 90% | Place (m): median, 90% |")
print("|---|---|---|---|")
for name in SINGLE_CAR:
    trace = load_trace(name)
    beams = np.percentile(abs(trace.beam_errors_m()), [50, 99])
    speed, position = np.percentile(np.abs(trace.replay()), [50, 90], axis=1).T
    cells = "{:.4f}, {:.3f} | {:.2f}, {:.2f} | {:.2f}, {:.2f}".format(*beams, *speed, *position)
    print(f"| `{name}` | {cells} |")
