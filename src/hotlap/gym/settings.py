"""What every environment is made from: its tracks, its field, its rules and its spaces."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import BEAMS, USUAL_BEAMS_DEG
from hotlap.engines.torcs.game import MAX_CARS
from hotlap.errors import InputError
from hotlap.gym.senses import BOUND, SENSES
from hotlap.policies.catalogue import listed_drivers
from hotlap.policies.senses import Angle
from hotlap.racing.race import Racer, check_grid, enter, load_field
from hotlap.rollout.drive import Laps
from hotlap.rollout.scenario import MAX_TRACKS, Scenario, choose_scenarios
from hotlap.validation import Model, listed, validated
from hotlap.world.tracks.catalogue import load_track
from hotlap.world.tracks.track import Track

METADATA = {"render_modes": ["rgb_array"], "render_fps": 50}
_SCENARIO_SETTINGS = ("engine", "car", "setup", "fuel", "torcs_dir")

Info = dict[str, Any]


class EpisodeRules(Model):
    laps: Laps = 1
    start: Literal["grid", "random"] = "grid"
    ends_off_track: bool = True
    beam_angles_deg: Annotated[tuple[Angle, ...], Field(min_length=BEAMS, max_length=BEAMS)] = (
        USUAL_BEAMS_DEG
    )
    senses_opponents: bool | None = None  # By default, if there are any.
    grid_place: Annotated[int, Field(ge=1)] | None = None  # The first agent's. By default, last.
    ticks_per_step: Annotated[int, Field(ge=1, le=50)] = 1
    max_episode_steps: Annotated[int, Field(ge=1)] | None = None
    noisy: bool = False
    render_mode: Literal["rgb_array"] | None = None


class Arena:
    """An environment's settings, with its tracks and opponents loaded."""

    def __init__(self, settings: Mapping[str, Any], agents: int = 1) -> None:
        rest = dict(settings)
        given, opponents = (
            listed(rest.pop("track", None)),
            listed_drivers(rest.pop("opponents", None)),
        )
        place = {name: rest.pop(name) for name in _SCENARIO_SETTINGS if name in rest}
        self.rules = rules = validated(EpisodeRules, rest)
        scenarios = choose_scenarios(None, given, **place)
        self._scenario = replace(scenarios[0], noise_seed=0 if rules.noisy else None)
        self.traits, self.car = self._scenario.traits, self._scenario.car
        if not self.traits.takes_torcs_cars:
            raise InputError("engine: this environment runs on sim or torcs")
        if agents + len(opponents) > MAX_CARS:
            raise InputError(f"opponents: a race has at most {MAX_CARS} cars")
        first = len(opponents) if rules.grid_place is None else rules.grid_place - 1
        if first > len(opponents):
            raise InputError(
                f"grid_place: there are only {len(opponents)} opponents to stand ahead"
            )
        self.racers, self.agents = (
            enter(load_field(opponents), self._scenario),
            slice(first, first + agents),
        )
        self.has_robots = not all(racer.driver for racer in self.racers)
        self.is_hosted = any(racer.driver and racer.driver.IS_HOSTED for racer in self.racers)
        self.racers[first:first] = [Racer("agent", None, self.car)] * agents
        self.tracks: list[Track] = []
        self._numbers: dict[Any, int] = {}
        for name, scenario in zip(given or [None], scenarios, strict=True):
            assert scenario.track
            self._add(name, scenario.track)
        self.listed_tracks = len(self.tracks)
        sees_cars = (
            len(self.racers) > 1 if rules.senses_opponents is None else rules.senses_opponents
        )
        self.sees_cars, self.columns = sees_cars, SENSES["opponents" if sees_cars else "track"].stop
        self.metadata = METADATA | {"render_fps": 50 / rules.ticks_per_step}

    def _add(self, given: Any, track: Track) -> None:
        check_grid(track, len(self.racers))
        for key in (given, track.name):
            self._numbers.setdefault(key, len(self.tracks))
        self.tracks.append(track)

    def track_number(self, given: Any) -> int:
        """The place among `tracks` of one that `reset` was given by its place, or as for
        `load_track`. A new one is added."""
        if isinstance(given, int | np.integer) and not isinstance(given, bool):
            if not 0 <= given < len(self.tracks):
                raise InputError(f"options: track: they count from 0 to {len(self.tracks) - 1}")
            return int(given)
        if not (isinstance(given, str | PathLike | Track) and given in self._numbers):
            if len(self.tracks) >= MAX_TRACKS:
                raise InputError(f"options: track: an environment may use {MAX_TRACKS}")
            self._add(given, load_track(given, torcs_dir=self._scenario.torcs_dir))
        return self._numbers[given]

    def scenario(self, track: int) -> Scenario:
        return replace(self._scenario, track=self.tracks[track])

    def spaces(self) -> tuple[Box, Box]:
        """One agent's observations and actions."""
        actions = Box(np.array([-1, 0, 0], np.float32), np.ones(3, np.float32))
        return Box(-BOUND, BOUND, (self.columns,), np.float32), actions


def checked_actions(actions: ArrayLike, agents: int) -> Array:
    try:
        given = np.ascontiguousarray(actions, np.float32)
    except (TypeError, ValueError):
        given = np.empty(0, np.float32)
    if given.shape != (agents, 3) or not np.isfinite(given).all():
        raise InputError("action: expected three finite numbers for each car")
    return given
