"""The transfer paper's Tables I to V and Figure 6. It needs VDrift's data, as `vdrift`."""

import pandas as pd

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import run, save_figure, verdicts
from hotlap.experiments.statistics import spread
from hotlap.experiments.studies import transfer
from hotlap.experiments.studies.transfer import ADAPTED, COPIED, PAPER, SCRATCH, SCRIPTED, TRACKS

WAYS = {
    SCRIPTED: "`brisk`, for VDrift's AI",
    "robot": "`inferno` in TORCS",
    COPIED: "`driver`, copied",
    SCRATCH: "From scratch",
    ADAPTED: "`driver`, adapted",
}
MEASURES = {
    "lap_s": ("Lap (s)", 1),
    "overhead_percent": ("Overhead (%)", 0),
    "outside_s": ("Off the road (s)", 1),
    "speed_kmh": ("Speed (km/h)", 0),
    "fitness": ("Fitness", 0),
    "improvement_percent": ("Gain in fitness (%)", 0),
    "good_at_generation": ("Generations to 95% of the best", 0),
}
SHOWN = [(way, name) for way in WAYS for name in MEASURES if (way, name) in PAPER]


def measure(place):
    study = run("transfer", place, vdrift_dir=place.data / "vdrift")
    save_figure(study.result.report, place.pictures / "transfer.png")
    cells = study.rows.groupby(["way", "track"])
    values = {
        f"{way} {name}": {track: list(part[name]) for (own, track), part in cells if own == way}
        for way, name in SHOWN
    }
    size = transfer.GENERATIONS, transfer.POPULATION
    return {"values": values, "claims": study.claims, "size": size, "cpu_s": study.result.cpu_s}


def cell(values, digits):
    """The runs' mean and deviation, with their number if some have no value."""
    if not values.count():
        return "Never"
    share = f" in {values.count()} of {len(values)} runs" if values.hasnans else ""
    return spread(values.dropna(), digits) + share


def present(data):
    rows, last = [], None
    for way, name in SHOWN:
        (title, digits), values = MEASURES[name], data["values"][f"{way} {name}"]
        series = [pd.Series(values.get(track, []), dtype=float) for track in TRACKS]
        is_apt = [(way != "robot" and name != "overhead_percent") or s.count() for s in series]
        cells = [cell(s, digits) if apt else "" for s, apt in zip(series, is_apt, strict=True)]
        for column, figure in enumerate(PAPER[way, name]):
            cells[column] += f" ({figure:.{digits}f})"
        rows.append([WAYS[way] if way != last else "", title, *cells])
        last = way
    runs, (generations, size) = len(data["values"][f"{ADAPTED} lap_s"][TRACKS[0]]), data["size"]
    method = (
        f"Each way of evolving has {runs} runs of {generations} generations of {size} on each "
        f"track, which take {data['cpu_s'] / 60:.0f} minutes of CPU in all. Its cells give the "
        "mean and the standard deviation. Fitness is that of a lap from the grid, and the other "
        "figures are of the lap after it. The overhead is the share of `brisk`'s lap that "
        "`inferno` saves in TORCS. The findings are judged by medians."
    )
    parts = table(["Driver", "Measure", *TRACKS], rows), verdicts(data["claims"], evidence=True)
    return {"table": paragraphs(method, *parts)}
