"""The number of evaluations in a round, which the online paper leaves for future work."""

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import MEASURES, mean_text, means, run
from hotlap.experiments.studies.online import ROUNDS

SHOWN = "first_500_s", "champion_s"


def measure(place):
    rows = run("re-evaluations", place).rows
    return {name: means(rows, ["algorithm", "k"], name) for name in SHOWN}


def present(data):
    cells = [(algorithm, k) for algorithm, counts in ROUNDS.items() for k in counts]
    rows = [
        [f"`{algorithm}`", k, *(mean_text(data[name][f"{algorithm} {k}"]) for name in SHOWN)]
        for algorithm, k in cells
    ]
    method = "These are means over the three tracks, with `softmax`."
    head = "Algorithm", "k", *(MEASURES[name] for name in SHOWN)
    return {"table": paragraphs(method, table(head, rows))}
