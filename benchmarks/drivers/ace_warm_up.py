"""How much further `ace` gets in qualifying after a warm-up, in real TORCS with noise."""

from functools import partial
from statistics import median

import hotlap
from benchmarks.drivers._ace import ASPHALT
from benchmarks.game import CAR, in_parallel, is_clean, lap_and_faults
from benchmarks.markdown import number, paragraphs, table

TICKS, WARM_UP_TICKS = 10_000, 100_000


def on_track(driver, track):
    where = {"track": track, "car": CAR, "engine": "torcs", "noisy": True, "seed": 0}
    cold, warm = (hotlap.drive(driver, **where, ticks=TICKS, warm_up=n) for n in (0, WARM_UP_TICKS))
    return {
        "track": track,
        "cold_m": cold.distance_m,
        "warm_m": warm.distance_m,
        "clean": is_clean(lap_and_faults(warm)),
        "laps": len(warm.warm_up.lap_times_s),
        "damage": warm.warm_up.damage,
    }


def measure(place, tracks=ASPHALT, driver="ace"):
    return in_parallel(partial(on_track, driver), tracks)


def present(data):
    gains = [each["warm_m"] / each["cold_m"] - 1 for each in data]
    rows = [
        [
            *(f"`{each['track']}`", number(each["cold_m"], 0), number(each["warm_m"], 0)),
            *(f"{gain:.1%}", each["laps"], number(each["damage"], 0)),
        ]
        for each, gain in zip(data, gains, strict=True)
    ]
    method = (
        f"These are the distances for {TICKS:,} ticks in real TORCS, with noise, without and with "
        f"a warm-up of {WARM_UP_TICKS:,} ticks."
    )
    head = "Track", "No warm-up (m)", "After it (m)", "Gain", "Laps in it", "Damage in it"
    summary = (
        f"The median gain is {median(gains):.1%}, and {sum(each['clean'] for each in data)} of the "
        f"{len(data)} runs after a warm-up are clean."
    )
    return {"table": paragraphs(method, table(head, rows), summary)}
