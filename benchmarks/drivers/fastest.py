"""The method `fastest` with a tuned setup, beside TORCS's robots."""

import shutil

from benchmarks.drivers._lines import MORE_TRACKS, PAPERS_TRACKS, beside_robots, searched
from benchmarks.game import BEST_ROBOT, CAR, NOT_CLEAN, is_clean
from benchmarks.markdown import paragraphs, span

TRACKS = (*PAPERS_TRACKS, *MORE_TRACKS)
PICTURED = "wheel-1"


def measure(place, tracks=TRACKS):
    drives = searched(tracks, folder := place.scratch / "fastest", engine="torcs", tune_setup=True)
    if PICTURED in tracks:
        shutil.copy(folder / f"{tracks.index(PICTURED)}/run.png", place.pictures / "fastest.png")
    return drives


def present(data):
    gains = [100 - 100 * each["lap_s"] / each["robot_s"] for each in data if is_clean(each)]
    method = (
        f"Each champion comes from one search of the default two minutes, with `--tune-setup` and "
        f"seed 0. The times are second laps in real TORCS, in `{CAR}` at the semi-pro level. "
        f"{NOT_CLEAN} {BEST_ROBOT}"
    )
    text = paragraphs(method, beside_robots(data))
    return {"table": text, "gain": span(gains), "clean": f"{len(gains)} of {len(data)}"}
