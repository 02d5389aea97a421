"""A policy that was trained in an environment, as a driver for any command."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorActionWrapper, VectorObservationWrapper

from hotlap.compiled.records import Array
from hotlap.engines.engine import Controls, Engine
from hotlap.errors import InputError
from hotlap.gym.senses import observation_of
from hotlap.gym.settings import Arena, checked_actions
from hotlap.policies.hosted.python import PythonDriver
from hotlap.policies.hosted.sensors import Sensors

_EARLY_S = 0.005  # A tick of TORCS's is not exactly as long as the simulator's.

Change = Callable[[Any], Any]


def _as_row(change: Change, count: int, value: Array) -> Array:
    return change(np.tile(value, (count, 1)))[0]


def _frozen(wrapper: Any) -> Any:
    """A normaliser that learns no more, or any other wrapper as it is."""
    if not hasattr(wrapper, "update_running_mean"):
        return wrapper
    wrapper = copy.copy(wrapper)
    wrapper.obs_rms, wrapper.update_running_mean = copy.deepcopy(wrapper.obs_rms), False
    return wrapper


def _is_replayable(wrapper: Any, inner: Any) -> bool:
    """Whether what it does to observations and actions can be done outside it."""
    if isinstance(wrapper, gymnasium.ObservationWrapper):
        return type(wrapper).step is gymnasium.ObservationWrapper.step
    changers = gymnasium.ActionWrapper, VectorActionWrapper, VectorObservationWrapper
    if isinstance(wrapper, changers) or hasattr(wrapper, "normalize_obs"):
        return True
    spaces = ("observation_space", "action_space")
    return all(getattr(wrapper, name) == getattr(inner, name) for name in spaces)


def _unwrapped(env: Any) -> tuple[Arena, list[Change], list[Change]]:
    """The settings inside it, and what its wrappers do to an observation and to an action."""
    sensing: list[Change] = []
    acting: list[Change] = []
    while "arena" not in (own := getattr(env, "__dict__", {})):
        inner = own.get("venv", own.get("env", next(iter(own.get("envs", ())), None)))
        if inner is None:
            raise InputError("env: give the environment that it was trained in, in this process")
        is_wrapper = "venv" in own or isinstance(
            env, gymnasium.Wrapper | gymnasium.vector.VectorWrapper
        )
        if is_wrapper and not _is_replayable(env, inner):
            raise InputError(
                f"env: {type(env).__name__} cannot be followed; wrap the policy instead"
            )
        if hasattr(type(env), "normalize_obs"):
            sensing.insert(0, copy.deepcopy(env).normalize_obs)
        elif isinstance(env, gymnasium.ObservationWrapper):
            sensing.insert(0, _frozen(env).observation)
        elif isinstance(env, VectorObservationWrapper):
            sensing.insert(0, partial(_as_row, _frozen(env).observations, env.num_envs))
        elif isinstance(env, gymnasium.ActionWrapper):
            acting.append(env.action)
        elif isinstance(env, VectorActionWrapper):
            acting.append(partial(_as_row, env.actions, env.num_envs))
        env = inner
    return env.arena, sensing, acting


def as_driver(policy: Any, env: Any, *, name: str = "policy") -> PythonDriver:
    """Make a driver that senses, decides and changes gear just as an agent of `env` does.

    Args:
        policy: A model of Stable-Baselines3's, or a function from one observation to one action.
        env: Any of Hotlap's environments. Its wrappers' scaling and normalising are kept.
        name: The driver's, in standings.

    Raises:
        InputError: The policy is neither, or a wrapper does something that cannot be kept.
    """
    if not (callable(policy) or hasattr(policy, "predict")):
        raise InputError(f"policy: it is a function, or has `predict`; not {policy!r:.60}")
    arena, sensing, acting = _unwrapped(env)
    columns, step_s = arena.columns, arena.rules.ticks_per_step * Engine.tick_ms / 1000
    # A model holds its environment and its buffers, which need not go to a worker.
    policy = getattr(policy, "policy", policy) if hasattr(policy, "rollout_buffer") else policy

    class Agent:
        def __init__(self) -> None:
            self._due_s, self._controls, self._memory = 0.0, Controls(), None

        def __call__(self, seen: Sensors) -> Controls:
            if seen.time_s >= self._due_s:
                value: Any = observation_of(seen, columns)
                for change in (*sensing, self._decide, *acting):
                    value = change(value)
                ((steer, throttle, brake),) = checked_actions([np.ravel(value)], 1).tolist()
                self._controls = Controls(steer, throttle, brake)
                self._due_s = seen.time_s + step_s - _EARLY_S
            return self._controls

        def _decide(self, observation: Array) -> Any:
            if not hasattr(policy, "predict"):
                return policy(observation)
            action, self._memory = policy.predict(observation, self._memory, deterministic=True)
            return action

    return PythonDriver(Agent, name, arena.rules.beam_angles_deg)
