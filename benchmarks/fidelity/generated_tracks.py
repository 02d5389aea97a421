"""Generated tracks in real TORCS: whether they close, and whether `sample` laps them."""

from functools import partial

import numpy as np
from loader import gap_and_length_m
from matplotlib.figure import Figure

import hotlap
from benchmarks.game import in_parallel
from hotlap.engines.torcs.program import require_program
from hotlap.engines.torcs.trackgen import any_display

SEEDS, ROWS, COLUMNS, CLOSED_M = 200, 5, 8, 0.1


def contact_sheet(path):
    figure = Figure(figsize=(12, 6), layout="constrained")
    for seed, axes in enumerate(figure.subplots(ROWS, COLUMNS).flat):
        track = hotlap.generate_track(seed)
        pose = track.pose_at(np.linspace(0, track.length_m, 600))
        axes.plot(pose.x_m, pose.y_m, color="#1f4e79")
        axes.set_aspect("equal", "datalim")
        axes.set_axis_off()
    figure.savefig(path, dpi=90)


def judge(folder, seed):
    exported = hotlap.export_track(hotlap.generate_track(seed), folder)
    xml = exported.path / f"{exported.path.name}.xml"
    with any_display() as display:
        gap_m, _ = gap_and_length_m(require_program(None), xml, display)
    result = hotlap.drive("sample", track=exported.path, engine="torcs", laps=1)
    return gap_m, exported.has_model, result.completed and not result.ticks_off_track


def measure(place):
    contact_sheet(place.pictures / "tracks.png")
    results = in_parallel(partial(judge, place.scratch / "generated"), range(SEEDS))
    gaps_m, built, lapped = np.transpose(results)
    counts = {"closed": gaps_m <= CLOSED_M, "built": built, "lapped": lapped}
    return {"worst_m": max(gaps_m)} | {name: int(sum(each)) for name, each in counts.items()}


def present(data):
    return {
        "result": f"The tracks of the first {SEEDS} seeds were tried in real TORCS. As the game "
        f"loads them, {data['closed']} end within {CLOSED_M} m of their start, and the widest gap "
        f"is {1000 * data['worst_m']:.1f} mm.\n`trackgen` builds a 3D model for {data['built']} of "
        f"them, and the driver `sample` laps {data['lapped']} of them without leaving the road."
    }
