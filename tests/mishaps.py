"""Staged mishaps of one car, the same on any engine: ramps, ripples, barriers and pit walls."""

from types import SimpleNamespace

import numpy as np
from xml_files import oval, write

from hotlap import load_car, load_track
from hotlap.rollout.scenario import Scenario

WIDTH_M = 60
FIELDS = ("speed_x_m_s", "speed_y_m_s", "angle_rad", "offset_m", "height_m", "damage", "station_m")


def proving_ground(folder, *sections, main=None, **surfaces):
    """A wide oval, whose first straight of 1 km starts with these sections."""
    surfaces = {"asphalt": {"friction": 1.2}} | surfaces
    values = oval((1, "km"), 200, main={"width": WIDTH_M} | (main or {}), Surfaces=surfaces)
    segments = values["Main Track"]["Track Segments"]
    own = {f"s{k}": {"type": "str", "profil": "linear"} | each for k, each in enumerate(sections)}
    segments["a"] = segments["a"] | {"lg": 1000 - sum(each["lg"] for each in sections)}
    values["Main Track"]["Track Segments"] = own | segments
    return load_track(write(folder / "ground.xml", values))


def shift_up(engine):
    gears = 1 + np.searchsorted([18, 30, 40, 50, 62], engine["speed_x_m_s"])
    engine["wanted_gear"] = np.maximum(gears, engine["gear"])


def flat_out_until_hurt(engine):
    engine["throttle"] = engine["damage"] == 0


def record(engine_name, track, start, seconds, control=flat_out_until_hurt, car="car1-trb1"):
    """Each field at every tick, of a car that starts at this station, offset and angle."""
    with Scenario(engine_name, track, load_car(car)).open() as engine:
        engine.place(*start)
        engine["brake"], rows = 0, []
        while engine["time_ms"][0] < 1000 * seconds:
            shift_up(engine)
            control(engine)
            engine.step()
            rows.append([engine[name][0] for name in ("time_ms", "spin_rad_s", *FIELDS)])
    time_ms, spin_rad_s, *columns = map(np.array, zip(*rows, strict=True))
    named = dict(zip(FIELDS, columns, strict=True))
    return SimpleNamespace(time_s=time_ms / 1000, spin_rad_s=spin_rad_s, **named)


def after_the_blow(run, seconds):
    """Each field this long after the first damage."""
    time_s = run.time_s[np.flatnonzero(run.damage)[0]] + seconds
    assert time_s <= run.time_s[-1]
    return SimpleNamespace(**{f: np.interp(time_s, run.time_s, getattr(run, f)) for f in FIELDS})
