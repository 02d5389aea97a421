"""Whether a racing line that has never been in TORCS is clean there."""

from benchmarks.drivers._lines import MORE_TRACKS, beside_robots, searched
from benchmarks.game import is_clean
from benchmarks.markdown import paragraphs


def measure(place, tracks=MORE_TRACKS):
    settings = {"engine": "sim", "minutes": 0.5, "tune_setup": True}
    return searched(tracks, place.scratch / "fastest-on-sim", **settings)


def present(data):
    method = (
        "These searches have `--engine sim --tune-setup --minutes 0.5`, so their champions first "
        f"meet the game in this drive. Of the {len(data)}, {sum(map(is_clean, data))} are clean."
    )
    return {"table": paragraphs(method, beside_robots(data))}
