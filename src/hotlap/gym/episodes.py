"""The rules of an episode, for any number of cars: where it starts, its reward, and its end."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.messages import BEAMS, USUAL_BEAMS_DEG
from hotlap.errors import InputError
from hotlap.gym.senses import COLUMNS, RANGE_M, act, observe
from hotlap.policies.gearbox import ShiftPoints, plan_gearbox, shift_points
from hotlap.rollout.drive import Laps
from hotlap.rollout.stints import lap_limit_s
from hotlap.validation import Model, validated
from hotlap.world.cars.car import Car

_INFO = ("distance_m", "time_s", "laps", "last_lap_s", "damage")
Angle = Annotated[float, Field(ge=-180, le=180)]


class EpisodeRules(Model):
    laps: Laps = 1
    start: Literal["grid", "random"] = "grid"
    ends_off_track: bool = True
    beam_angles_deg: Annotated[tuple[Angle, ...], Field(min_length=BEAMS, max_length=BEAMS)] = (
        USUAL_BEAMS_DEG
    )


class _Place(Model):
    station_m: Annotated[float, Field(ge=-1e6, le=1e6)] | None = None
    offset_m: Annotated[float, Field(ge=-200, le=200)] | None = None
    angle_rad: Annotated[float, Field(ge=-math.tau, le=math.tau)] | None = None


class Episodes:
    def __init__(self, engine: TrackEngine, car: Car, rules: EpisodeRules) -> None:
        self.engine, self.rules = engine, rules
        self._shifts = ShiftPoints.zeros(1)
        self._shifts[0] = shift_points(plan_gearbox(car))
        self._counted_m = np.zeros(engine.count)
        # A random start may be up to a lap before the line.
        self._limit_s = (rules.laps + (rules.start == "random")) * lap_limit_s(engine.length_m)
        for index in range(engine.count):
            engine.aim(index, rules.beam_angles_deg, RANGE_M)

    def draw_places(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> Array:
        """Stations, offsets and angles for every car. `options` may fix any of the three."""
        track, count = self.engine.track, self.engine.count
        places = np.tile([*track.grid_slot(), 0.0], (count, 1))
        if self.rules.start == "random":
            reach = [track.length_m, track.width_m / 4, 0.1]
            places = rng.uniform(np.negative(reach), [0.0, *reach[1:]], (count, 3))
        for column, (_, value) in enumerate(validated(_Place, options or {}, "options")):
            if value is not None:
                places[:, column] = value
        # Every start is before the line, so that the first lap is a whole one.
        places[:, 0] = -(-places[:, 0] % track.length_m)
        return places.T

    def move(self, actions: ArrayLike) -> None:
        engine = self.engine
        try:
            given = np.ascontiguousarray(actions, np.float32)
        except (TypeError, ValueError):
            given = np.empty(0, np.float32)
        if given.shape != (engine.count, 3) or not np.isfinite(given).all():
            raise InputError("action: expected three finite numbers for each car")
        act(given, engine.frames, self._shifts, engine.blocks)
        engine.step()

    def look(self) -> tuple[Array, dict[str, Any]]:
        self.engine.sense()
        observations = np.empty((self.engine.count, COLUMNS), np.float32)
        observe(self.engine.frames, observations)
        return observations, {name: self.engine.frames[name].copy() for name in _INFO}

    def judge(self) -> tuple[Array, Array, Array]:
        """The metres gained since the last call, and who has terminated or run out of time."""
        frames = self.engine.frames
        rewards, self._counted_m = (
            frames["distance_m"] - self._counted_m,
            frames["distance_m"].copy(),
        )
        retired = self.engine.blocks["retired"].ravel()[: len(frames)] > 0
        terminated = retired | (frames["laps"] >= self.rules.laps)
        if self.rules.ends_off_track:
            terminated |= abs(frames["track_position"]) > 1
        return rewards, terminated, ~terminated & (frames["time_s"] >= self._limit_s)
