"""The same staged meetings of two cars, on any engine."""

from types import SimpleNamespace

import numpy as np
from mishaps import shift_up
from xml_files import oval, write

from hotlap import load_car, load_track
from hotlap.rollout.scenario import Scenario

# The first car's gap and offset from the second, its angle, the second's throttle, and the ticks.
SCENES = {
    "nudge": (6, 0.0, 0.0, 0.2, 150),
    "rear end": (30, 0.0, 0.0, 0.0, 170),
    "corner": (30, 1.2, 0.0, 0.0, 170),
    "clip": (30, -1.7, 0.0, 0.0, 170),
    "slipstream": (30, 0.0, 0.0, 1.0, 700),
    "clear air": (30, 6.0, 0.0, 1.0, 700),
}


def runway(folder):
    values = oval(straight=(3, "km"), main={"width": 150}, radius=200)
    return load_track(
        write(folder / "runway.xml", values | {"Surfaces": {"asphalt": {"friction": 1.2}}})
    )


def stage(engine_name, track, scene):
    """Both cars' speeds, turn and damage at the end, and the ticks in which they touched."""
    gap_m, offset_m, angle_rad, throttle, ticks = SCENES[scene]
    car = load_car("car1-trb1")
    with Scenario(engine_name, track, car).open([car, car], 2) as engine:
        engine.place([100 - gap_m, 100], [offset_m, 0], [angle_rad, 0])
        start_rad, touching = engine["yaw_rad"], 0
        engine["throttle"], engine["brake"] = [1, throttle], 0
        while engine["time_ms"][0] < 20 * ticks:
            shift_up(engine)
            engine.step()
            touching += int(engine["touched"][0])
        turned_rad = np.angle(np.exp(1j * (engine["yaw_rad"] - start_rad)))
        return SimpleNamespace(
            speeds_m_s=engine["speed_x_m_s"],
            turns_rad=turned_rad,
            damage=engine["damage"],
            ticks_in_contact=touching,
        )


def rubbing_damage(engine_name, track, steer, lead_m):
    """Both cars' damage after they have steered into each other's side for 8 s, at 30 m/s."""
    car = load_car("car1-trb1")
    with Scenario(engine_name, track, car).open([car, car], 2) as engine:
        engine.place([100 + lead_m, 100], [-1.3, 1.3])
        engine["brake"] = 0
        while (time_ms := engine["time_ms"][0]) < 12_000:
            shift_up(engine)
            engine["throttle"] = np.clip(30 - engine["speed_x_m_s"], 0, 0.7)
            engine["steer"] = 2 * engine["angle_rad"] + (time_ms > 4000) * np.array([steer, -steer])
            engine.step()
        return engine["damage"]
