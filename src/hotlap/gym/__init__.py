"""Gymnasium environments. Importing this registers `Hotlap-v0`."""

from hotlap.errors import needs_extra

with needs_extra("gym", "hotlap.gym"):
    import gymnasium

from hotlap.gym.envs import HotlapEnv, HotlapVectorEnv
from hotlap.gym.senses import SENSES

__all__ = ["SENSES", "HotlapEnv", "HotlapVectorEnv"]

gymnasium.register(
    "Hotlap-v0", entry_point="hotlap.gym:HotlapEnv", vector_entry_point="hotlap.gym:HotlapVectorEnv"
)
