"""The online paper's Table IV: champions on 15 tracks."""

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import COLUMNS, HEAD, means, paper_cells, run, verdicts


def measure(place):
    study = run("generalisation", place)
    keys = "track", "algorithm"
    return {
        "laps_s": means(study.rows, keys, "lap_s"),
        "unfinished": means(study.rows, keys, "unfinished"),
        "claims": study.claims,
    }


def present(data):
    paper = paper_cells("IV").groupby(["track", "algorithm"])
    finished, laps = ["Finished (%)"], ["Mean lap of those"]
    for column in COLUMNS:
        key, theirs = " ".join(column), paper.get_group(column)
        their_s = (theirs["mean"] * theirs["finished"]).sum() / theirs["finished"].sum()
        share = 100 - 100 * data["unfinished"][key][0]
        finished.append(f"{share:.0f} ({10 * theirs['finished'].mean():.0f})")
        laps.append(f"{data['laps_s'][key][0]:.0f} ({their_s:.0f})")
    method = "The columns are the tracks of evolution, with means over strategies and test tracks."
    parts = method, table(["", *HEAD], [finished, laps]), verdicts(data["claims"])
    return {"table": paragraphs(*parts)}
