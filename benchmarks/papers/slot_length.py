"""The online paper's section IX and Figure 3: the length of a slot."""

from benchmarks.markdown import paragraphs, table
from benchmarks.papers._study import MEASURES, mean_text, means, run, save_figure, verdict
from hotlap.experiments.statistics import differing
from hotlap.experiments.studies.online import LENGTHS, TRACKS, by_track

SHOWN = "first_100_s", "last_100_s", "champion_s"
FACTORS = "algorithm", "strategy", "length"


def measure(place):
    study = run("slot-length", place)
    save_figure(study.result.report, place.pictures / "slot-length.png")
    found = {name: means(study.rows, ["track", "length"], name) for name in SHOWN}
    lower = {
        name: {
            track: sorted(differing(test, "length", "Tukey"))
            for track, test in by_track(study.rows, name, FACTORS).items()
        }
        for name in SHOWN[:2]
    }
    return {"means": found, "lower": lower}


def findings(lower):
    """The report judges each over all the tracks. Here each track has its own verdict."""
    short, usual, double, long = LENGTHS
    first, last = lower.values()
    tests = {
        "Short slots learn faster at first": lambda track: [short, usual] in first[track],
        "Short slots end worse": lambda track: [usual, short] in last[track],
        "Two-lap slots end worse": lambda track: [usual, long] in last[track],
        "1,000 and 2,000 ticks end alike": lambda track: (
            {usual, double} not in map(set, last[track])
        ),
    }
    rows = [[text, *(verdict(holds(track)) for track in TRACKS)] for text, holds in tests.items()]
    return table(["The paper's finding", *(f"`{track}`" for track in TRACKS)], rows)


def present(data):
    rows = [
        [
            *(MEASURES[name] if track == TRACKS[0] else "", f"`{track}`"),
            *(mean_text(data["means"][name][f"{track} {length}"]) for length in LENGTHS),
        ]
        for name in SHOWN
        for track in TRACKS
    ]
    method = "These are means over both algorithms and the four strategies."
    head = "Laps", "Track", *(length.capitalize() for length in LENGTHS)
    return {"table": paragraphs(method, table(head, rows), findings(data["lower"]))}
