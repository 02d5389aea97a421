"""The overtaking paper's Table 4: passing a slower car, on the simulator and in real TORCS."""

from itertools import zip_longest

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import run, verdicts
from hotlap.experiments.studies.racing import OVERTAKES

MEASURES = {
    "ticks_behind": "Ticks to overtake",
    "ticks_in_contact": "Ticks in contact",
    "ticks_off_track": "Ticks off the track",
    "success_percent": "Success (%)",
}


def measure(place):
    studies = run("overtakes", place), run("overtakes", place, test_engine="torcs", runs=2)
    return {
        "means": [each.rows.groupby("driver")[[*MEASURES]].mean().T.to_dict() for each in studies],
        "tries": [len(each.rows) // len(OVERTAKES) for each in studies],
        "claims": studies[0].claims,
    }


def present(data):
    def cell(driver, name, paper):
        digits = int(name == "success_percent")
        ours = " / ".join(f"{each[driver][name]:.{digits}f}" for each in data["means"])
        return ours + ("" if paper is None else f" ({paper:.{digits}f})")

    rows = [
        [f"`{driver}`", *(cell(driver, *pair) for pair in zip_longest(MEASURES, paper))]
        for driver, paper in OVERTAKES.items()
    ]
    method = (
        "These are means on `wheel-1`, over {:,} tries on the simulator / {:,} in real TORCS. "
        "The findings are judged on the simulator."
    ).format(*data["tries"])
    parts = method, table(["Driver", *MEASURES.values()], rows), verdicts(data["claims"])
    return {"table": paragraphs(*parts)}
