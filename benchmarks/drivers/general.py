"""A dense driver that is trained from nothing in another car, on `ace`'s test tracks."""

import hotlap
from benchmarks.drivers._ace import ASPHALT, LAPS
from benchmarks.game import is_clean, judged
from benchmarks.markdown import listed, paragraphs, ratio, span, table

MINUTES = 10


def measure(place, tracks=ASPHALT, car="car1-ow1"):
    settings = {"method": "general", "car": car, "minutes": MINUTES, "seed": 0}
    run, drives = hotlap.evolve(**settings, out=place.scratch / "general"), []
    for track in tracks:
        where = {"track": track, "car": car, "laps": LAPS}
        brisk_s = judged("brisk", **where)["lap_s"]
        drives.append({"track": track, "brisk_s": brisk_s} | judged(run.champion, **where))
    return {"car": car, "drives": drives}


def present(data):
    drives = data["drives"]
    shares = [ratio(each["lap_s"], each["brisk_s"]) for each in drives]
    hurt = [f"{each['damage']:,.0f} on `{each['track']}`" for each in drives if each["damage"]]
    rows = [
        ["Tracks on which it stays on the road", sum(not each["off"] for each in drives)],
        ["Tracks on which it is clean", sum(map(is_clean, drives))],
        ["Points of damage", listed(hurt or ["None"])],
        ["Its second lap, as a share of `brisk`'s", span(shares, 2)],
    ]
    method = (
        f"This driver learnt for {MINUTES} minutes in `{data['car']}`, with seed 0. It then drove "
        f"{LAPS} laps in real TORCS on each of the {len(drives)} asphalt test tracks."
    )
    return {"table": paragraphs(method, table(["Measure", "Result"], rows))}
