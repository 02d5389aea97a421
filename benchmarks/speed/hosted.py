"""What a lap costs with a user's own driver, beside TORCS's robot."""

import sys

import hotlap
from benchmarks import ROOT
from benchmarks.game import torcs_rate
from benchmarks.markdown import number, paragraphs, table
from hotlap.training.trainer import cpu_clock_s

TRACK, OWN = "corkscrew", ROOT / "tests/own_drivers"
DRIVERS = {
    "The function `mine.py`": f"{OWN}/mine.py:drive",
    "A function for snakeoil": f"snakeoil:{OWN}/snake.py:drive_example",
    "The same as an SCR program, in both processes": (
        f"scr:'{sys.executable}' '{OWN}/snake.py' --port {{port}}"
    ),
}


def lap(driver, track):
    """The median of five: its CPU time, with that of any program, and its simulated time."""
    found = []
    for _ in range(5):
        start_s = cpu_clock_s()
        result = hotlap.drive(driver, track=track, laps=1)
        found.append((cpu_clock_s() - start_s, result.simulated_s))
    return sorted(found)[2]


def measure(place):
    loaded = hotlap.load_track(TRACK)
    laps = {name: [*lap(each, TRACK), lap(each, loaded)[0]] for name, each in DRIVERS.items()}
    return {"laps": laps, "torcs": torcs_rate(TRACK)}


def present(data):
    rows = [
        [
            name,
            f"{lap_s:.0f}",
            f"{whole_s:.3f}",
            f"{own_s:.3f}",
            number(lap_s / own_s / data["torcs"]),
        ]
        for name, (whole_s, lap_s, own_s) in data["laps"].items()
    ]
    method = (
        f"Each driver does one lap of `{TRACK}` on the simulator. The times leave out Python's "
        "start and Hotlap's imports."
    )
    head = "Its lap (s)", "CPU with reading the track (s)", "On a loaded track (s)", "Times TORCS"
    return {"table": paragraphs(method, table(["Driver", *head], rows))}
