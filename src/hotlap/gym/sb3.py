"""The vector environment in the form that Stable-Baselines3 takes."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from hotlap.compiled.records import Array
from hotlap.errors import InputError, needs_extra
from hotlap.gym.senses import INFO
from hotlap.gym.settings import Info
from hotlap.gym.vector import HotlapVectorEnv

with needs_extra("sb3", "hotlap.gym.sb3"):
    from stable_baselines3.common.vec_env import VecEnv

__all__ = ["HotlapVecEnv"]


def _each(info: Info) -> list[Info]:
    columns = (info[name].tolist() for name in INFO)
    return [dict(zip(INFO, row, strict=True)) for row in zip(*columns, strict=True)]


class HotlapVecEnv(VecEnv):  # type: ignore[misc]
    """A `VecEnv` for Stable-Baselines3, with the settings of the `HotlapVectorEnv` in its `env`."""

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        self.env = env = HotlapVectorEnv(
            num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings
        )
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata["render_fps"]

    def reset(self) -> Array:
        options = self._options[0]
        if any(each != options for each in self._options):
            raise InputError("options: give the same for every environment; `track` may be a list")
        observations, info = self.env.reset(seed=self._seeds, options=options)
        self.reset_infos = _each(info)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        ended, infos = terminated | truncated, _each(info)
        for env in np.flatnonzero(ended).tolist():
            self.reset_infos[env] = infos[env]
            infos[env] = {name: info["final_info"][name][env].item() for name in INFO}
            infos[env]["terminal_observation"] = info["final_obs"][env]
            infos[env]["TimeLimit.truncated"] = bool(truncated[env] and not terminated[env])
        return observations, rewards.astype(np.float32), ended, infos

    def get_images(self) -> Any:
        return self.env.render() or [None] * self.num_envs

    def close(self) -> None:
        self.env.close()

    def _for_each(self, value: Any, indices: Any) -> list[Any]:
        """There are no separate environments, so the batch answers for each of them."""
        return [value for _ in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return self._for_each(getattr(self.env, attr_name), indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kw: Any) -> list[Any]:
        return self._for_each(getattr(self.env, method_name)(*args, **kw), indices)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return self._for_each(False, indices)
