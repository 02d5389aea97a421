"""Generated tracks in real TORCS: whether they close, and whether `sample` laps them.

Run: python benchmarks/tracks.py [COUNT [CONTACT_SHEET.png]]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure

import hotlap
from hotlap.engines.torcs.program import require_program
from hotlap.engines.torcs.trackgen import any_display

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from loader import gap_and_length_m

ROWS, COLUMNS = 5, 8


def contact_sheet(path):
    figure = Figure(figsize=(12, 6), layout="constrained")
    for seed, axes in enumerate(figure.subplots(ROWS, COLUMNS).flat):
        track = hotlap.generate_track(seed)
        pose = track.pose_at(np.linspace(0, track.length_m, 600))
        axes.plot(pose.x_m, pose.y_m, color="#1f4e79")
        axes.set_aspect("equal", "datalim")
        axes.set_axis_off()
    figure.savefig(path, dpi=90)


def judge(seed, folder):
    exported = hotlap.export_track(hotlap.generate_track(seed), folder)
    xml = exported.path / f"{exported.path.name}.xml"
    with any_display() as display:
        gap_m, _ = gap_and_length_m(require_program(None), xml, display)
    result = hotlap.drive("sample", track=exported.path, engine="torcs", laps=1)
    return gap_m, exported.has_model, result.completed, result.ticks_off_track == 0


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    if sys.argv[2:]:
        contact_sheet(sys.argv[2])
    with TemporaryDirectory() as folder:
        results = [judge(seed, folder) for seed in range(count)]
    gaps_m, built, lapped, clean = zip(*results, strict=True)
    print(
        f"Of {count}: {sum(gap <= 0.1 for gap in gaps_m)} close, the worst to {max(gaps_m):.4f} m"
    )
    print(f"{sum(built)} have a model; sample laps {sum(lapped)}, {sum(clean)} all on the road")
