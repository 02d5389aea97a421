"""Races of agents and opponents on one track, in one engine."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np

from hotlap.compiled.linking import entry_of
from hotlap.compiled.records import Array
from hotlap.engines.engine import TrackEngine, seated, seating
from hotlap.engines.sensors.noise import SCR_RANGE_M
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.gym.senses import Transition, survey, work_controls
from hotlap.gym.settings import Arena
from hotlap.gym.starts import Starts
from hotlap.gym.view import View
from hotlap.racing.race import batch_of, with_own_fuel
from hotlap.rollout.tally import lap_limit_s


class Episodes:
    """A race for each of `envs`. Their agents are numbered across all environments, as in a
    `Transition` and in `counted_m`. With `is_wide`, even one race has the layout of many."""

    def __init__(
        self, arena: Arena, track: int, envs: Array, counted_m: Array, *, is_wide: bool = False
    ) -> None:
        self._arena, self.track, self.envs, rules = arena, track, envs, arena.rules
        field, races = with_own_fuel(arena.racers, arena.tracks[track], rules.laps), len(envs)
        racers = seated([field] * max(races, 1 + is_wide))
        engine = arena.scenario(track).open(
            [r.entrant for r in racers], len(field), laps=rules.laps
        )
        assert isinstance(engine, TrackEngine)
        self.engine, self.batch = engine, batch_of(engine, racers, arena.car)
        self._seats = seating(max(races, 1 + is_wide), len(field))
        self.cars = self._seats[:races]  # A row for each race.
        self.agent_cars = self.cars[:, arena.agents].ravel()
        count = len(self.agent_cars) // races
        self._agents = (envs[:, None] * count + np.arange(count)).ravel()
        self.seat_agents()
        # A random start may be up to a lap before the line.
        longest_s = (rules.laps + (rules.start == "random")) * lap_limit_s(engine.length_m)
        limits = np.array([rules.laps, 1 if rules.ends_off_track else math.inf, longest_s, track])
        lead, who = (engine.blocks, engine.observations.blocks, limits, counted_m), (envs, envs)
        self._survey = partial(entry_of(survey, *lead, *who, *Transition.empty(0, 0)), *lead)
        work = entry_of(work_controls, engine.blocks, *who, np.empty((0, 3), np.float32))
        self._work = partial(work, engine.blocks, self.agent_cars, self._agents)

    def seat_agents(self) -> None:
        """Give the agents their cars, or give them back."""
        arena = self._arena
        self.batch.automate(self.agent_cars, arena.car)
        spec = ObservationSpec(arena.rules.beam_angles_deg, SCR_RANGE_M, arena.sees_cars)
        self.engine.aim(self.agent_cars, spec)

    def set_noise(self, starts: Starts, races: Any = slice(None)) -> None:
        if self._arena.rules.noisy:
            self.engine.set_noise(starts.noise_keys(self.envs[races])[:, None], self.cars[races])

    def stand(self, starts: Starts) -> None:
        """Put every race at the start of its next episode. TORCS's robots cannot be placed, so
        with them only a new game will do."""
        if not self._arena.has_robots:
            places = starts.places(self.envs, self.track)
            rows = np.minimum(np.arange(len(self._seats)), len(self.envs) - 1)
            self.batch.reset(
                list(places[:, rows].reshape(3, -1)[:, self._seats.argsort(axis=None)])
            )
        self.set_noise(starts)
        self.engine.sense()

    def move(self, actions: Array) -> None:
        self._work(actions)
        self.batch.advance(self._arena.rules.ticks_per_step, is_sensed=True)

    def look(self, step: Transition, races: Array | None = None) -> None:
        """Fill in the step of every agent, or of some races that have one each."""
        if races is None:
            self._survey(self.agent_cars, self._agents, *step)
        else:
            self._survey(self.agent_cars[races], self._agents[races], *step)

    @cached_property
    def _view(self) -> View:
        return View(
            self.engine, self._arena.scenario(0).torcs_car, self._arena.rules.beam_angles_deg
        )

    def draw(self, race: int, place: int) -> Array:
        """The view from over the car that started in this place."""
        return self._view.draw(self.cars[race, place], self.cars[race])
