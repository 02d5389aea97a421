"""The same drivers' second laps on the simulator and in real TORCS, over all of TORCS's tracks."""

import math
from functools import partial
from statistics import median

from benchmarks.game import CAR, in_parallel, judged, stock_tracks
from benchmarks.markdown import paragraphs, table

DRIVERS = "sample", "brisk", "driver", "free-distance"
TICKS = 200_000  # `sample` needs longer than TORCS's limit on the dirt tracks.


def drive_both(car, job):
    driver, track = job
    how = {"track": track, "car": car, "laps": 2, "ticks": TICKS}
    on_sim, in_game = (judged(driver, engine, **how) for engine in ("sim", "torcs"))
    is_timed = on_sim["completed"] and in_game["completed"]
    return {
        "driver": driver,
        "track": track,
        "gap": abs(on_sim["lap_s"] / in_game["lap_s"] - 1) if is_timed else None,
        "on_road": not in_game["off"],
        "agree": bool(on_sim["damage"]) == bool(in_game["damage"]),
    }


def measure(place, tracks=None, car=CAR):
    jobs = [(driver, track) for driver in DRIVERS for track in tracks or stock_tracks()]
    return {"car": car, "pairs": in_parallel(partial(drive_both, car), jobs)}


def row(pairs):
    """A lap that either engine does not finish counts as an infinite gap."""
    gaps = [math.inf if pair["gap"] is None else pair["gap"] for pair in pairs]
    within, agreed = sum(gap <= 0.01 for gap in gaps), sum(pair["agree"] for pair in pairs)
    return [len(pairs), f"{median(gaps):.2%}" if gaps else "", within, agreed]


def present(data):
    pairs = data["pairs"]
    on_road = [pair for pair in pairs if pair["on_road"]]
    groups = {
        f"`{name}`, on the road": [p for p in on_road if p["driver"] == name] for name in DRIVERS
    }
    groups["All on the road"] = on_road
    groups["All that leave it"] = [pair for pair in pairs if not pair["on_road"]]
    method = (
        f"Each driver does two laps of {len(pairs) // len(DRIVERS)} stock tracks in "
        f"`{data['car']}`, "
        "in both engines, and the second laps are compared. A drive is on the road if it stays "
        "there in TORCS. The engines agree on damage if both do some or neither does."
    )
    head = "Drives", "Number", "Median gap", "Within 1%", "Agree on damage"
    rows = [[title, *row(group)] for title, group in groups.items()]
    within = f"{row(on_road)[2]} of {len(on_road)}"
    return {"table": paragraphs(method, table(head, rows)), "within": within}
