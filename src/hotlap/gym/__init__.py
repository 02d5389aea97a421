"""Gymnasium environments. Importing this registers `Hotlap-v0`."""

from hotlap.errors import extra_hint

try:
    import gymnasium
except ModuleNotFoundError:
    raise ModuleNotFoundError(f"hotlap.gym needs Gymnasium; {extra_hint('gym')}") from None

from hotlap.gym.envs import HotlapEnv, HotlapVectorEnv
from hotlap.gym.senses import SENSES

__all__ = ["SENSES", "HotlapEnv", "HotlapVectorEnv"]

gymnasium.register(
    "Hotlap-v0", entry_point="hotlap.gym:HotlapEnv", vector_entry_point="hotlap.gym:HotlapVectorEnv"
)
