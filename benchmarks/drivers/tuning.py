"""What `tune` does for the manual's Python driver, in real TORCS."""

import hotlap
from benchmarks import ROOT

TRACK = "corkscrew"


def measure(place):
    driver = f"{ROOT}/tests/own_drivers/mine.py:drive"
    result = hotlap.tune(driver, track=TRACK, engine="torcs", seed=0, out=place.scratch / "tuning")
    return {"start_s": result.start_lap_time_s, "lap_s": result.lap_time_s, "clean": result.clean}


def present(data):
    return {
        "result": f"With seed 0, the default search of one minute takes `mine.py` from "
        f"{data['start_s']:.2f} s to {data['lap_s']:.2f} s on `{TRACK}` in real TORCS.\n"
        f"The faster lap is {'clean' if data['clean'] else 'not clean'}."
    }
