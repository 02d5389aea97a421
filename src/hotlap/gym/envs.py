"""The two environments. `docs/gymnasium.md` gives their observations, actions and rewards."""

from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import Env
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.engine import TrackEngine
from hotlap.errors import InputError
from hotlap.gym.episodes import BOUND, COLUMNS, EpisodeRules, Episodes
from hotlap.gym.view import View
from hotlap.rollout.scenario import Scenario, choose_scenario
from hotlap.validation import Model, validated

MAX_ENVS = 100_000
_METADATA = {"render_modes": ["rgb_array"], "render_fps": 50}
_SCENARIO_SETTINGS = ("engine", "track", "car", "setup", "fuel", "torcs_dir")

Info = dict[str, Any]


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
