"""The vector environment: seeds, masks and autoresets as Gymnasium defines them."""

from typing import Annotated, Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.gym.fleet import Fleet
from hotlap.gym.senses import INFO, WHOLE_INFO, Transition
from hotlap.gym.settings import METADATA, Arena, Info, checked_actions
from hotlap.gym.starts import fixed_place
from hotlap.rollout.batch import available_cores
from hotlap.rollout.evaluate import WorkerCount
from hotlap.validation import Model, listed, validated

MAX_ENVS = 100_000
_MOST_CARS = 1_000_000
_CARS_PER_THREAD = 1024  # With fewer, waking a thread costs more than it saves.
_MASKS = [f"_{name}" for name in INFO]


class _VectorSettings(Model):
    num_envs: Annotated[int, Field(ge=1, le=MAX_ENVS)]
    autoreset_mode: AutoresetMode
    workers: WorkerCount | None


def _named(figures: Array, mask: Array) -> Info:
    counts = figures[-len(WHOLE_INFO) :].astype(np.int32)
    info = dict(zip(INFO, (*figures[: -len(WHOLE_INFO)], *counts), strict=True))
    # Gymnasium's wrappers expect a mask beside each key.
    return info | dict.fromkeys(_MASKS, mask.copy())


class HotlapVectorEnv(VectorEnv[Array, Array, Array]):
    """Many races on the simulator, from `gymnasium.make_vec`, with `HotlapEnv`'s settings."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        workers: int | None = None,
        **settings: Any,
    ) -> None:
        given = {"num_envs": num_envs, "autoreset_mode": autoreset_mode, "workers": workers}
        chosen = validated(_VectorSettings, given)
        self.arena = arena = Arena({"render_mode": render_mode, **settings})
        if arena.traits.parallel != "lanes":
            raise InputError("engine: this environment runs on sim")
        self.num_envs, self.autoreset_mode = count, _ = chosen.num_envs, chosen.autoreset_mode
        if (cars := count * len(arena.racers)) > _MOST_CARS:
            raise InputError(f"num_envs: their races may have {_MOST_CARS:,} cars in all")
        self.render_mode = render_mode
        self.metadata = arena.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = arena.spaces()
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)
        threads = chosen.workers or min(available_cores(), max(cars // _CARS_PER_THREAD, 1))
        self._fleet = Fleet(arena, count, 1 if arena.is_hosted else min(threads, count))
        self._steps, self._began = 0, np.zeros(count, int)  # The step at which each episode did.
        self._ended = np.arange(0)  # Those that are still to be restarted.
        self._all = np.ones(count, bool)

    def _one_each(self, given: Any, setting: str) -> list[Any]:
        values = listed(given)
        if len(values) != self.num_envs:
            raise InputError(
                f"{setting}: give one, or one for each of the {self.num_envs} environments"
            )
        return values

    def _checked_mask(self, given: Any) -> Array:
        mask = np.asarray(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"options: reset_mask: expected {self.num_envs} booleans")
        if not (self._fleet.shards or mask.all()):
            raise ResetNeeded("reset all the environments before some of them")
        return mask

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        """A whole number seeds the first environment, the next number the second, and so on."""
        fleet, rest = self._fleet, dict(options or {})
        mask, track = self._checked_mask(rest.pop("reset_mask", self._all)), rest.pop("track", None)
        envs, place, tracks = np.flatnonzero(mask), fixed_place(rest), fleet.tracks.copy()
        if track is not None:
            each = [track] * self.num_envs if listed(track) == [track] else listed(track)
            each = self._one_each(each, "options: track")
            tracks[envs] = [self.arena.track_number(each[env]) for env in envs]
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, int(seed) + self.num_envs)
        if seed is not None:
            seeds = self._one_each(seed, "seed")
            fleet.starts.seed(envs, [seeds[env] for env in envs])
        fleet.starts.fixed[envs], self._began[envs] = place, self._steps
        self._ended = self._ended[~mask[self._ended]]
        step = fleet.reset(mask, tracks)
        return step.observations, _named(step.info, mask)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        fleet, mode = self._fleet, self.autoreset_mode
        if not fleet.shards:
            raise ResetNeeded("call reset() before step()")
        if len(ended := self._ended) and mode == AutoresetMode.DISABLED:
            raise ResetNeeded("with no autoreset, reset those that have ended by a `reset_mask`")
        step, self._steps = fleet.step(checked_actions(actions, self.num_envs)), self._steps + 1
        terminated, truncated = step.ends
        if len(ended):
            fleet.restart(ended, step)
            step.rewards[ended], terminated[ended], self._began[ended] = 0, False, self._steps
        if most := self.arena.rules.max_episode_steps:
            truncated |= self._began <= self._steps - most
        (self._ended,) = (terminated | truncated).nonzero()
        is_due = mode == AutoresetMode.SAME_STEP and len(self._ended)
        finals = self._restart_now(step) if is_due else {}
        info = _named(step.info, self._all) | finals
        return step.observations, step.rewards, terminated, truncated, info

    def _restart_now(self, step: Transition) -> Info:
        """Restart those that have ended, and return what they last saw."""
        envs, self._ended, mask = self._ended, self._ended[:0], step.ends[0] | step.ends[1]
        last = np.full(self.num_envs, None)
        for env in envs.tolist():
            last[env] = step.observations[env].copy()
        finals = {"final_obs": last, "final_info": _named(step.info * mask, mask)}
        self._fleet.restart(envs, step._replace(rewards=step.rewards.copy(), ends=step.ends.copy()))
        self._began[envs] = self._steps
        return finals | {"_final_obs": mask, "_final_info": mask}

    def render(self) -> Any:
        if not self.render_mode:
            return None
        frames = {
            env: shard.live.draw(race, self.arena.agents.start)
            for shard in self._fleet.shards
            for race, env in enumerate(shard.envs.tolist())
        }
        return tuple(frames[env] for env in sorted(frames))

    def close_extras(self, **_: Any) -> None:
        self._fleet.close()
