"""The simulator's errors against traces that were recorded from TORCS, which it needs."""

import numpy as np
from traces import SINGLE_CAR, load_trace

from benchmarks.markdown import paragraphs, table


def errors(name):
    trace = load_trace(name)
    speed, position = np.percentile(np.abs(trace.replay()), [50, 90], axis=1).T
    return [np.percentile(abs(trace.beam_errors_m()), [50, 99]), speed, position]


def measure(place):
    return {name: errors(name) for name in SINGLE_CAR}


def present(data):
    forms = "{:.4f}, {:.3f}", "{:.2f}, {:.2f}", "{:.2f}, {:.2f}"
    rows = [
        [f"`{name}`", *(form.format(*pair) for form, pair in zip(forms, pairs, strict=True))]
        for name, pairs in data.items()
    ]
    method = (
        "Beams are cast from every recorded pose. Speed and place are the errors after 50 ticks of "
        "the recorded controls, from the recorded state at every fifth tick."
    )
    head = "Beams (m): median, 99%", "Speed (km/h): median, 90%", "Place (m): median, 90%"
    return {"table": paragraphs(method, table(["Trace", *head], rows))}
