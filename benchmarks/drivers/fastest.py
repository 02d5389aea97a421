"""The method `fastest` with a tuned setup, beside TORCS's robots."""

from benchmarks.drivers._lines import MORE_TRACKS, PAPERS_TRACKS, beside_robots, searched
from benchmarks.game import BEST_ROBOT, CAR, NOT_CLEAN, is_clean
from benchmarks.markdown import paragraphs, span

TRACKS = (*PAPERS_TRACKS, *MORE_TRACKS)


def measure(place, tracks=TRACKS):
    return searched(tracks, place.scratch / "fastest", engine="torcs", tune_setup=True)


def present(data):
    gains = [100 - 100 * each["lap_s"] / each["robot_s"] for each in data if is_clean(each)]
    method = (
        f"Each champion comes from one search of the default two minutes, with `--tune-setup` and "
        f"seed 0. The times are second laps in real TORCS, in `{CAR}` at the semi-pro level. "
        f"{NOT_CLEAN} {BEST_ROBOT}"
    )
    text = paragraphs(method, beside_robots(data))
    return {"table": text, "gain": span(gains), "clean": f"{len(gains)} of {len(data)}"}
