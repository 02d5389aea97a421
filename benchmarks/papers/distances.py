"""The overtaking paper's Table 3: metres in 10,000 ticks of real TORCS."""

from itertools import zip_longest

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import means, run, verdicts
from hotlap.experiments.studies.racing import DISTANCES_M, TRACKS


def measure(place):
    study = run("distances", place, test_engine="torcs")
    return {"means": means(study.rows, ["driver", "track"], "distance_m"), "claims": study.claims}


def present(data):
    def cell(driver, track, paper_m):
        own_m, _ = data["means"][f"{driver} {track}"]
        return f"{own_m:,.0f}" + (f" ({paper_m:,})" if paper_m else "")

    rows = [
        [f"`{driver}`", *(cell(driver, *pair) for pair in zip_longest(TRACKS, paper))]
        for driver, paper in DISTANCES_M.items()
    ]
    parts = (
        "Each driver is alone in real TORCS. Some of the paper's figures are illegible.",
        table(["Driver", *(f"`{track}`" for track in TRACKS)], rows),
    )
    return {"table": paragraphs(*parts, verdicts(data["claims"]))}
