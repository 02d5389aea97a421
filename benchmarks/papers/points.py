"""The overtaking paper's Table 5: races from last place, on the simulator and in real TORCS."""

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import run, verdicts
from hotlap.experiments.studies.racing import POINTS, TRACKS

MORE_RUNS = 50


def scores(study):
    medians = study.rows.pivot_table("points", "driver", "track", "median")[[*TRACKS]]
    unfinished = (~study.rows["finished"]).groupby(study.rows["driver"]).sum()
    return {name: [*row, row.sum(), unfinished[name]] for name, row in medians.iterrows()}


def measure(place):
    sizes = {}, {"test_engine": "torcs"}, {"runs": MORE_RUNS}
    studies = [run("points", place, **each) for each in sizes]
    return {"scores": list(map(scores, studies)), "claims": studies[1].claims}


def present(data):
    (on_sim, in_game, longer), total, rows = data["scores"], len(TRACKS), []
    for driver, paper in POINTS.items():
        cells = [f"{a:g} / {b:g}" for a, b in zip(on_sim[driver], in_game[driver], strict=True)]
        cells[total] += f" ({paper[total]:g})" if paper else ""
        rows.append([f"`{driver}`", *cells, f"{longer[driver][total]:g}"])
    method = (
        "These are median points over ten races of three laps, on the simulator / in real TORCS. "
        f"The last column is the total with {MORE_RUNS} races a track, on the simulator. The "
        "findings are judged in TORCS."
    )
    head = "Driver", *(f"`{track}`" for track in TRACKS), "Total", "Unfinished", "With more races"
    return {"table": paragraphs(method, table(head, rows), verdicts(data["claims"]))}
