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
from hotlap.engines.scr.messages import BEAMS, USUAL_BEAMS_DEG
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.errors import InputError
from hotlap.gym.senses import BOUND, COLUMNS, INFO, RANGE_M, survey
from hotlap.gym.view import View
from hotlap.policies.senses import Angle
from hotlap.rollout.batch import Batch
from hotlap.rollout.drive import Laps
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.rollout.tally import lap_limit_s
from hotlap.validation import Model, validated
from hotlap.world.cars.car import Car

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
        self.batch.automate(range(engine.count), car)
        self._counted_m = np.zeros(engine.count)
        # A random start may be up to a lap before the line.
        longest_s = (rules.laps + (rules.start == "random")) * lap_limit_s(engine.length_m)
        self._limits = np.array([rules.laps, 1 if rules.ends_off_track else math.inf, longest_s])
        engine.aim(range(engine.count), ObservationSpec(rules.beam_angles_deg, RANGE_M))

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
        self.batch.control(None, steer=given[:, 0], throttle=given[:, 1], brake=given[:, 2])
        self.batch.advance(1, is_sensed=True)

    def look(self) -> tuple[Array, Array, Array, Array]:
        """Observations, metres since the last call, who is terminated or truncated, and `INFO`."""
        engine, count = self.engine, self.engine.count
        rows, ends = np.empty((count, COLUMNS), np.float32), np.empty((2, count), bool)
        info = np.empty((len(INFO), count))
        survey(engine.observations.blocks, engine["retired"], self._limits, rows, info, ends)
        gained_m, self._counted_m = info[0] - self._counted_m, info[0].copy()
        return rows, gained_m, ends, info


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
        observed, *_, info = self._look()
        return observed, info

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        self._episodes.move([action])
        return self._look()

    def _look(self) -> tuple[Array, float, bool, bool, Info]:
        observations, rewards, ends, figures = self._episodes.look()
        info = dict(zip(INFO, figures[:, 0].tolist(), strict=True))
        info["laps"] = int(info["laps"])
        return observations[0], rewards.item(), ends.item(0), ends.item(1), info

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
        observed, *_, info = self._look()
        return observed, info

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        if self._ended is None:
            raise ResetNeeded("call reset() before step()")
        self._episodes.move(actions)
        if len(self._ended):
            self._restart(self._ended)
        observations, rewards, terminated, truncated, info = self._look()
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

    def _look(self) -> tuple[Array, Array, Array, Array, Info]:
        observations, rewards, ends, figures = self._episodes.look()
        info = dict(zip(INFO, figures, strict=True))
        info["laps"] = info["laps"].astype(np.int32)
        # Gymnasium's wrappers expect a mask beside each key.
        masks = zip((f"_{name}" for name in INFO), np.ones(figures.shape, bool), strict=True)
        return observations, rewards, ends[0], ends[1], info | dict(masks)

    def render(self) -> Any:
        return tuple(map(self._view.draw, range(self.num_envs))) if self.render_mode else None
