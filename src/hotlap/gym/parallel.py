"""A race of several agents, as a parallel environment of PettingZoo's."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.sensors.state import ELIMINATED
from hotlap.engines.torcs.game import MAX_CARS
from hotlap.errors import InputError, warn_input
from hotlap.gym.senses import Transition
from hotlap.gym.settings import Arena, Info
from hotlap.gym.single import OneRace, info_of
from hotlap.gym.starts import StartOptions
from hotlap.policies.scripted import scripted
from hotlap.validation import Model, validated

_PARKED = np.array([0, 0, 1], np.float32)


class _FieldSize(Model):
    cars: Annotated[int, Field(ge=1, le=MAX_CARS)]


class HotlapParallelEnv(ParallelEnv):  # type: ignore[misc]
    """A race for PettingZoo, with `HotlapEnv`'s settings.

    Its agents are `car_0`, `car_1` and so on, in the grid's order. One leaves when its episode
    ends. Its car then drives on if it has finished, and is otherwise towed away.
    """

    def __init__(self, cars: int = 4, render_mode: str | None = None, **settings: Any) -> None:
        count = validated(_FieldSize, {"cars": cars}).cars
        self.arena = arena = Arena({"render_mode": render_mode, **settings}, count)
        self.render_mode, self.metadata = render_mode, arena.metadata | {"name": "hotlap_v0"}
        self.possible_agents = [f"car_{number}" for number in range(count)]
        self.agents: list[str] = []
        spaces = {agent: arena.spaces() for agent in self.possible_agents}
        self.observation_spaces = {agent: own[0] for agent, own in spaces.items()}
        self.action_spaces = {agent: own[1] for agent, own in spaces.items()}
        self._numbers = {agent: number for number, agent in enumerate(self.possible_agents)}
        self._race, self._cooling_down = OneRace(arena, count), scripted("brisk").fit(arena.car)

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[dict[str, Array], dict[str, Info]]:
        given, names = options or {}, {"track", *StartOptions.model_fields}
        # PettingZoo requires that an environment take any options.
        for name in given.keys() - names:
            warn_input(f"options: there is no {name!r:.60}, so it is passed over")
        step = self._race.reset(seed, {name: given[name] for name in given.keys() & names})
        self.agents = list(self.possible_agents)
        observations, *_, infos = self._by_agent(step)
        return observations, infos

    def step(self, actions: Mapping[str, Array]) -> tuple[dict[str, Any], ...]:
        episodes = self._race.episodes
        if not self.agents:
            return {}, {}, {}, {}, {}
        if not isinstance(actions, Mapping) or not actions.keys() >= {*self.agents}:
            raise InputError(f"action: expected one for each of {', '.join(self.agents):.200}")
        rows = [actions[each] if each in self.agents else _PARKED for each in self.possible_agents]
        _, _, terminated, truncated, infos = told = self._by_agent(self._race.step(rows))
        for agent in [each for each in self.agents if terminated[each] or truncated[each]]:
            self.agents = [each for each in self.agents if each != agent]
            car = episodes.agent_cars[self._numbers[agent]]
            if infos[agent]["laps"] >= self.arena.rules.laps:
                episodes.batch.assign([car], self._cooling_down)
            elif not episodes.engine["retired", car]:
                episodes.engine["retired", car] = ELIMINATED
        return told

    def _by_agent(self, step: Transition) -> tuple[dict[str, Any], ...]:
        infos = list(map(info_of, step.info.T.tolist()))
        parts = step.observations, step.rewards.tolist(), *step.ends.tolist(), infos
        return tuple({agent: part[self._numbers[agent]] for agent in self.agents} for part in parts)

    def render(self) -> Array | None:
        """The view from over the first agent that is still racing."""
        place = self.arena.agents.start + self._numbers[(self.agents or self.possible_agents)[0]]
        return self._race.episodes.draw(0, place) if self.render_mode else None

    def close(self) -> None:
        self._race.close()
