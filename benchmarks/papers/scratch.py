"""The online paper's Table I: learning from scratch."""

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import HEAD, MEASURES, beside_paper, means, paper_cells, run, verdicts
from hotlap.experiments.studies.online import STRATEGIES


def measure(place):
    study = run("scratch", place)
    on_sim = study.rows["champion_s"]
    in_game = run("scratch", place, test_engine="torcs").rows["champion_s"]
    return {
        "means": {m: means(study.rows, ["strategy", "track", "algorithm"], m) for m in MEASURES},
        "claims": study.claims,
        "finished": [len(on_sim), on_sim.count(), in_game.count()],
        "median_gap": (on_sim / in_game - 1).abs().median(),
    }


def present(data):
    rows = []
    for letter, (measure, title) in zip("abcd", MEASURES.items(), strict=True):
        ours, paper = data["means"][measure], paper_cells(f"I{letter}")
        for strategy in STRATEGIES:
            label = f"({letter}) {title}" if strategy == STRATEGIES[0] else ""
            rows.append([label, f"`{strategy}`", *beside_paper(ours, paper, strategy=strategy)])
    count, on_sim, in_game = data["finished"]
    game = (
        f"Of the {count} champions, {on_sim} finish on the simulator and {in_game} in real TORCS. "
        f"The median gap between their laps in the two is {data['median_gap']:.1%}."
    )
    parts = table(["Laps", "Strategy", *HEAD], rows), game, verdicts(data["claims"])
    return {"table": paragraphs(*parts)}
