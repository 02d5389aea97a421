"""The online paper's Table II: runs that start from a champion of another track."""

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import HEAD, beside_paper, means, paper_cells, run, verdicts
from hotlap.experiments.studies.online import TRACKS


def measure(place):
    study = run("seeded", place)
    seeded = study.rows[study.rows["start"] == "seeded"]
    return {
        "champions": means(seeded, ["source", "track", "algorithm"], "champion_s"),
        "starts": means(study.rows, ["start"], "first_100_s"),
        "claims": study.claims,
    }


def present(data):
    paper = paper_cells("II")
    rows = [[f"`{name}`", *beside_paper(data["champions"], paper, source=name)] for name in TRACKS]
    (seeded_s, _), (scratch_s, _) = data["starts"]["seeded"], data["starts"]["scratch"]
    parts = (
        "These are the champions, as means over the four strategies.",
        table(["Seed from", *HEAD], rows),
        f"The first 100 laps take {1 - seeded_s / scratch_s:.0%} less time than from scratch.",
    )
    return {"table": paragraphs(*parts, verdicts(data["claims"]))}
