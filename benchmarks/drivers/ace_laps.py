"""`ace` in real TORCS on tracks that it has never seen: alone, with noise, and in a race."""

from functools import partial
from math import inf
from statistics import median

from benchmarks.drivers._ace import ASPHALT, LAPS, RACE_LAPS, TEST_TRACKS, race_cells, raced
from benchmarks.game import BEST_ROBOT, CAR, NOT_CLEAN, best_robot_s, in_parallel, judged, marked
from benchmarks.markdown import number, paragraphs, ratio, table


def on_track(driver, track):
    where = {"track": track, "car": CAR, "laps": LAPS}
    exact, noisy = judged(driver, **where), judged(driver, **where, noisy=True, seed=0)
    laps = {"track": track, "robot_s": best_robot_s(track), "exact": exact, "noisy": noisy}
    return laps | {"race": raced(driver, track)}


def measure(place, tracks=TEST_TRACKS, driver="ace"):
    return in_parallel(partial(on_track, driver), tracks)


def present(data):
    shares = {each["track"]: ratio(each["exact"]["lap_s"], each["robot_s"]) for each in data}
    rows = [
        [
            *(f"`{each['track']}`", number(each["robot_s"]), marked(each["exact"])),
            *(number(shares[each["track"]], 3), marked(each["noisy"]), *race_cells(each["race"])),
        ]
        for each in data
    ]
    asphalt = [each for each in data if each["track"] in ASPHALT] or data
    share = median(shares[each["track"]] or inf for each in asphalt)
    noise = median(ratio(each["noisy"]["lap_s"], each["exact"]["lap_s"]) or inf for each in asphalt)
    wins = f"{sum(each['race']['place'] == 1 for each in data)} of {len(data)}"
    off = sum(bool(each[kind]["off"]) for each in data for kind in ("exact", "noisy"))
    method = (
        f"The times are in seconds, for the second of {LAPS} laps in real TORCS, in `{CAR}` with "
        f"its stock setup. {NOT_CLEAN} {BEST_ROBOT} The race has {RACE_LAPS} laps, from last place "
        "behind those four."
    )
    head = "Track", "Best robot", "`ace`", "Ratio", "With `--noisy`", "Place in the race"
    summary = (
        f"On the {len(asphalt)} asphalt tracks the median ratio is {share:.3f}, and noise costs "
        f"{noise - 1:.1%}. It left the road in {off or 'none'} of its {2 * len(data)} drives "
        f"alone. It wins {wins} races, with a median damage of "
        f"{median(each['race']['damage'] for each in data):,.0f}."
    )
    text = paragraphs(method, table([*head, "Damage in the race"], rows), summary)
    return {"table": text, "ratio": f"{share:.3f}", "wins": wins}
