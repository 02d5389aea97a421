"""The two environments, and the rules of their episodes.

`docs/gymnasium.md` gives their observations, actions and rewards.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import Env
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.engine import TrackEngine
from hotlap.engines.scr.messages import BEAMS, KMH_PER_M_S, RPM_PER_RAD_S, USUAL_BEAMS_DEG
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.errors import InputError
from hotlap.gym.view import View
from hotlap.rollout.batch import Batch
from hotlap.rollout.drive import Laps
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.rollout.tally import lap_limit_s
from hotlap.validation import Model, validated
from hotlap.world.cars.car import Car

RANGE_M = 200.0
BOUND = 2.0
# Columns of an observation, by SCR's names.
SENSES = {
    "angle": slice(0, 1),
    "trackPos": slice(1, 2),
    "speedX": slice(2, 3),
    "speedY": slice(3, 4),
    "speedZ": slice(4, 5),
    "rpm": slice(5, 6),
    "gear": slice(6, 7),
    "z": slice(7, 8),
    "wheelSpinVel": slice(8, 12),
    "track": slice(12, 12 + BEAMS),
}
COLUMNS = SENSES["track"].stop
# The fields of an `Observation` that fill those columns, and their scales.
_SCALES = {
    "angle_rad": 1 / math.pi,
    "track_position": 1.0,
    **dict.fromkeys(("speed_x_m_s", "speed_y_m_s", "speed_z_m_s"), KMH_PER_M_S / 300),
    "revs_rad_s": RPM_PER_RAD_S / 10_000,
    "gear": 1 / 6,
    "height_m": 1.0,
    "spin_rad_s": 1 / 300,
    "beams_m": 1 / RANGE_M,
}
_INFO = ("distance_m", "time_s", "laps", "last_lap_s", "damage")
Angle = Annotated[float, Field(ge=-180, le=180)]
BeamAngles = Annotated[tuple[Angle, ...], Field(min_length=BEAMS, max_length=BEAMS)]


MAX_ENVS = 100_000
_METADATA = {"render_modes": ["rgb_array"], "render_fps": 50}
_SCENARIO_SETTINGS = ("engine", "track", "car", "setup", "fuel", "torcs_dir")

Info = dict[str, Any]


class EpisodeRules(Model):
    laps: Laps = 1
    start: Literal["grid", "random"] = "grid"
    ends_off_track: bool = True
    beam_angles_deg: BeamAngles = USUAL_BEAMS_DEG


class _Place(Model):
    station_m: Annotated[float, Field(ge=-1e6, le=1e6)] | None = None
    offset_m: Annotated[float, Field(ge=-200, le=200)] | None = None
    angle_rad: Annotated[float, Field(ge=-math.tau, le=math.tau)] | None = None


class Episodes:
    def __init__(self, engine: TrackEngine, car: Car, rules: EpisodeRules) -> None:
        self.engine, self.rules = engine, rules
        self.batch = Batch(engine, [None] * engine.count, [car] * engine.count)
        self._cars = np.arange(engine.count)
        self.batch.automate(self._cars, car)
        self._counted_m = np.zeros(engine.count)
        # A random start may be up to a lap before the line.
        self._limit_s = (rules.laps + (rules.start == "random")) * lap_limit_s(engine.length_m)
        engine.aim(self._cars, ObservationSpec(rules.beam_angles_deg, RANGE_M, sees_cars=False))

    def reset(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> None:
        """Start every car afresh. `options` may fix its station, offset or angle."""
        self.batch.reset(list(self._draw_places(rng, options)))
        self.engine.sense()

    def _draw_places(self, rng: np.random.Generator, options: Mapping[str, Any] | None) -> Array:
        """Stations, offsets and angles for every car."""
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
        self.batch.control(self._cars, steer=given[:, 0], throttle=given[:, 1], brake=given[:, 2])
        self.batch.advance(1, is_sensed=True)

    def look(self) -> tuple[Array, dict[str, Any]]:
        """Each car's observation, and its `info`."""
        seen, blocks = self.engine.observations, self.engine.observations.blocks
        rows = np.empty((len(blocks), COLUMNS, seen.lanes), np.float32)
        for (name, scale), columns in zip(_SCALES.items(), SENSES.values(), strict=True):
            values = blocks[name].reshape(len(blocks), -1, seen.lanes)[:, :BEAMS]
            np.multiply(values, scale, out=rows[:, columns])
        bounded = np.fmin(np.fmax(rows, -BOUND), BOUND).swapaxes(1, 2).reshape(-1, COLUMNS)
        info = {name: seen[name] for name in _INFO}
        return bounded[: seen.count], info | {"laps": info["laps"].astype(np.int32)}

    def judge(self) -> tuple[Array, Array, Array]:
        """The metres gained since the last call, and who has terminated or run out of time."""
        seen, counted_m = self.engine.observations, self._counted_m
        self._counted_m = seen["distance_m"]
        terminated = (self.engine["retired"] > 0) | (seen["laps"] >= self.rules.laps)
        if self.rules.ends_off_track:
            terminated |= abs(seen["track_position"]) > 1
        truncated = ~terminated & (seen["time_s"] >= self._limit_s)
        return self._counted_m - counted_m, terminated, truncated


class _Shape(Model):
    render_mode: Literal["rgb_array"] | None
    num_envs: Annotated[int, Field(ge=1, le=MAX_ENVS)] = 1


def _spaces() -> tuple[Box, Box]:
    actions = Box(np.array([-1, 0, 0], np.float32), np.ones(3, np.float32))
    return Box(-BOUND, BOUND, (COLUMNS,), np.float32), actions


def _read(settings: dict[str, Any]) -> tuple[Scenario, EpisodeRules]:
    place = {name: settings.pop(name) for name in _SCENARIO_SETTINGS if name in settings}
    rules, scenario = validated(EpisodeRules, settings), choose_scenario(**place)
    if not scenario.traits.takes_torcs_cars:
        raise InputError("engine: this environment runs on sim or torcs")
    return scenario, rules


def _episodes(scenario: Scenario, rules: EpisodeRules, count: int) -> Episodes:
    engine = scenario.open([scenario.car] * count)
    assert isinstance(engine, TrackEngine)
    return Episodes(engine, scenario.torcs_car, rules)


class HotlapEnv(Env[Array, Array]):
    """One car, on the simulator or in real TORCS."""

    metadata = _METADATA

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.render_mode = validated(_Shape, {"render_mode": render_mode}).render_mode
        self.observation_space, self.action_space = _spaces()
        scenario, rules = _read(settings)
        self._episodes = _episodes(scenario, rules, 1)
        self._view = View(self._episodes.engine, scenario.torcs_car, rules.beam_angles_deg)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._episodes.reset(self.np_random, options)
        found = self._look()
        self._episodes.judge()
        return found

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        self._episodes.move([action])
        observation, info = self._look()
        reward, terminated, truncated = (values.item() for values in self._episodes.judge())
        return observation, reward, terminated, truncated, info

    def _look(self) -> tuple[Array, Info]:
        observations, info = self._episodes.look()
        return observations[0], {name: values.item() for name, values in info.items()}

    def render(self) -> Any:
        return self._view.draw(0) if self.render_mode else None

    def close(self) -> None:
        self._episodes.engine.close()


class HotlapVectorEnv(VectorEnv[Array, Array, Array]):
    """Many cars that do not meet, in one batch of the simulator."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **settings: Any) -> None:
        shape = validated(_Shape, {"render_mode": render_mode, "num_envs": num_envs})
        self.num_envs, self.render_mode = shape.num_envs, shape.render_mode
        self.single_observation_space, self.single_action_space = _spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        scenario, rules = _read(settings)
        if scenario.traits.parallel != "lanes":
            raise InputError("engine: this environment runs on sim")
        # Copying a car that already stands at its start is far quicker than placing one.
        self._episodes, self._spares = (_episodes(scenario, rules, self.num_envs) for _ in "ab")
        self._view = View(self._episodes.engine, scenario.torcs_car, rules.beam_angles_deg)
        self._ended: Array | None = None
        self._options: Info | None = None
        self._spares_used = 0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._episodes.reset(self.np_random, options)
        self._ended, self._options, self._spares_used = np.arange(0), options, self.num_envs
        found = self._look()
        self._episodes.judge()
        return found

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        if self._ended is None:
            raise ResetNeeded("call reset() before step()")
        self._episodes.move(actions)
        if len(self._ended):
            self._restart(self._ended)
        observations, info = self._look()
        rewards, terminated, truncated = self._episodes.judge()
        rewards[self._ended] = terminated[self._ended] = 0
        self._ended = np.flatnonzero(terminated | truncated)
        return observations, rewards, terminated, truncated, info

    def _restart(self, cars: Array) -> None:
        if self._spares_used + len(cars) > self.num_envs:
            self._spares.reset(self.np_random, self._options)
            self._spares_used = 0
        spares = self._spares.batch.snapshot(self._spares_used + np.arange(len(cars)))
        self._episodes.batch.restore(cars, spares)
        self._spares_used += len(cars)

    def _look(self) -> tuple[Array, Info]:
        observations, info = self._episodes.look()
        # Gymnasium's wrappers expect a mask beside each key.
        return observations, info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}

    def render(self) -> Any:
        return tuple(map(self._view.draw, range(self.num_envs))) if self.render_mode else None
