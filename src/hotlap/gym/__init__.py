"""Environments for reinforcement learning. Importing this registers `Hotlap-v0` with Gymnasium."""

from hotlap.errors import needs_extra

with needs_extra("gym", "hotlap.gym"):
    import gymnasium

    from hotlap.gym.parallel import HotlapParallelEnv

from hotlap.gym.driver import as_driver
from hotlap.gym.senses import SENSES
from hotlap.gym.single import HotlapEnv
from hotlap.gym.vector import HotlapVectorEnv

__all__ = ["SENSES", "HotlapEnv", "HotlapParallelEnv", "HotlapVectorEnv", "as_driver"]

gymnasium.register(
    "Hotlap-v0", entry_point="hotlap.gym:HotlapEnv", vector_entry_point="hotlap.gym:HotlapVectorEnv"
)
