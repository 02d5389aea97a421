"""The strategy `adaptive` beside the online paper's four, on five other tracks."""

from statistics import fmean

from benchmarks.markdown import names, number, paragraphs, table
from benchmarks.papers._study import MEASURES, means, run
from hotlap.experiments.studies.online import JUDGING_TRACKS, STRATEGIES

SHOWN = "first_500_s", "last_100_s", "champion_s"


def measure(place):
    rows = run("adaptive", place).rows
    return {name: means(rows, ["strategy", "track"], name) for name in SHOWN}


def present(data):
    def cells(name, strategy, tracks=JUDGING_TRACKS):
        return [data[name][f"{strategy} {track}"] for track in tracks]

    def mean_s(*cell):
        return fmean(mean for mean, _ in cells(*cell))

    def gain(tracks):
        best_s = min(mean_s(SHOWN[0], strategy, tracks) for strategy in STRATEGIES)
        return 1 - mean_s(SHOWN[0], "adaptive", tracks) / best_s

    rows = [
        [
            *(f"`{strategy}`", *(number(mean_s(name, strategy), 1) for name in SHOWN)),
            sum(missing for _, missing in cells("champion_s", strategy)),
        ]
        for strategy in (*STRATEGIES, "adaptive")
    ]
    least = min(JUDGING_TRACKS, key=lambda track: gain([track]))
    parts = (
        f"NEAT has ten runs on each of {names(JUDGING_TRACKS)}.",
        table(["Strategy", *(MEASURES[n] for n in SHOWN), "Champions that did not finish"], rows),
        f"Over 500 laps, `adaptive` takes {gain(JUDGING_TRACKS):.1%} less time than the best of "
        f"the four. Its gain is least on `{least}`, at {gain([least]):.0%}.",
    )
    return {"table": paragraphs(*parts)}
