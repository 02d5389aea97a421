"""The environment of one car. `docs/gymnasium.md` gives its observations, actions and rewards."""

from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.error import ResetNeeded

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.gym.episodes import Episodes
from hotlap.gym.senses import INFO, WHOLE_INFO, Transition
from hotlap.gym.settings import METADATA, Arena, Info, checked_actions
from hotlap.gym.starts import Starts, fixed_place

_ONLY = np.zeros(1, np.int64)


class OneRace:
    """One race at a time, on the simulator or in TORCS, on a track that each episode chooses."""

    def __init__(self, arena: Arena, agents: int) -> None:
        self._arena, self._starts, self._counted_m = arena, Starts(arena, 1), np.zeros(agents)
        self._opened: dict[int, Episodes] = {}
        self._episodes: Episodes | None = None
        self._steps = 0

    @property
    def episodes(self) -> Episodes:
        if self._episodes is None:
            raise ResetNeeded("call reset() first")
        return self._episodes

    def reset(self, seed: int | None, options: Info | None) -> Transition:
        arena, starts, rest = self._arena, self._starts, dict(options or {})
        given, place = rest.pop("track", None), fixed_place(rest)
        if arena.has_robots and (arena.rules.start != "grid" or not np.isnan(place).all()):
            raise InputError("start: a race with TORCS's robots starts from the grid")
        starts.seed(_ONLY, [seed])
        track = int(starts.tracks(_ONLY)[0]) if given is None else arena.track_number(given)
        if arena.has_robots or (arena.traits.is_game and track not in self._opened):
            self.close()  # One game at a time is enough.
        if self._episodes:
            self._episodes.batch.renew_pilots(self._episodes.cars[0].tolist())
        if track not in self._opened:
            self._opened[track] = Episodes(arena, track, _ONLY, self._counted_m)
        self._episodes, starts.fixed[0], self._steps = self._opened[track], place, 0
        if len(self._counted_m) > 1:
            self._episodes.seat_agents()
        self._episodes.stand(starts)
        starts.episodes += 1
        return self._look()

    def step(self, actions: Any) -> Transition:
        self.episodes.move(checked_actions(actions, len(self._counted_m)))
        self._steps += 1
        step = self._look()
        if self._steps >= (self._arena.rules.max_episode_steps or np.inf):
            step.ends[1] = True
        return step

    def _look(self) -> Transition:
        self.episodes.look(step := Transition.empty(len(self._counted_m), self._arena.columns))
        return step

    def close(self) -> None:
        self._episodes = None
        while self._opened:
            self._opened.popitem()[1].engine.close()


def info_of(figures: list[float]) -> Info:
    """One agent's column of `Transition.info`, by name."""
    info: Info = dict(zip(INFO, figures, strict=True))
    for name in WHOLE_INFO:
        info[name] = int(info[name])
    return info


class HotlapEnv(Env[Array, Array]):
    """One car and any opponents, on the simulator or in real TORCS.

    Make one with `gymnasium.make("Hotlap-v0")`. The guide to reinforcement learning lists its
    settings, actions, observations and rewards.
    """

    metadata = METADATA

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        self.arena = arena = Arena({"render_mode": render_mode, **settings})
        self.render_mode, self.metadata = render_mode, arena.metadata
        self.observation_space, self.action_space = arena.spaces()
        self._race = OneRace(arena, 1)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        step = self._race.reset(seed, options)
        return step.observations[0], info_of(step.info[:, 0].tolist())

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        observations, rewards, ends, figures = self._race.step([action])
        info = info_of(figures[:, 0].tolist())
        return observations[0], rewards.item(), ends.item(0), ends.item(1), info

    def render(self) -> Any:
        return self._race.episodes.draw(0, self.arena.agents.start) if self.render_mode else None

    def close(self) -> None:
        self._race.close()
