"""`hotlap bench` on four tracks: a batch and one online run, as ratios to TORCS."""

from dataclasses import asdict

from benchmarks.markdown import number, span, table
from hotlap.experiments.bench import bench

TRACKS = "g-track-1", "a-speedway", "wheel-1", "ruudskogen"


def measure(place, tracks=TRACKS):
    return [asdict(bench(track)) for track in tracks]


def present(data):
    rows = [
        [
            *(f"`{each['track']}`", number(each["torcs_rate"], 0)),
            *(f"{each['single_vs_torcs']:.1f} times", f"{each['batch_vs_torcs']:.0f} times"),
            number(each["cores_speedup"]),
        ]
        for each in data
    ]
    head = "Track", "TORCS's rate", "One online run", "A batch", "The batch on all cores over one"
    batch, single = (span(each[f"{n}_vs_torcs"] for each in data) for n in ("batch", "single"))
    return {"table": table(head, rows), "batch": batch, "single": single}
