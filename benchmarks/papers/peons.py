"""The peon paper's Figures 4 and 5."""

from benchmarks.markdown import paragraphs
from benchmarks.papers._study import run, save_figure, verdicts


def measure(place):
    study = run("peons", place)
    save_figure(study.result.report, place.pictures / "peons.png")
    return study.claims


def present(data):
    method = (
        "The evidence is survival rates, for each offline population in turn. Where two stand "
        "against each other, they are those of the last second, with and without online evolution."
    )
    return {"table": paragraphs(method, verdicts(data, evidence=True))}
