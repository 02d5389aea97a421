"""Environments for reinforcement learning. Importing this registers `Hotlap-v0` with Gymnasium."""

from typing import TYPE_CHECKING

from hotlap.errors import MissingExtraError, needs_extra

with needs_extra("gym", "hotlap.gym"):
    import gymnasium

from hotlap.gym.driver import as_driver
from hotlap.gym.senses import SENSES
from hotlap.gym.single import HotlapEnv
from hotlap.gym.vector import HotlapVectorEnv

if TYPE_CHECKING:
    from hotlap.gym.parallel import HotlapParallelEnv

__all__ = ["SENSES", "HotlapEnv", "HotlapParallelEnv", "HotlapVectorEnv", "as_driver"]

gymnasium.register(
    "Hotlap-v0", entry_point="hotlap.gym:HotlapEnv", vector_entry_point="hotlap.gym:HotlapVectorEnv"
)


def __getattr__(name: str) -> "type[HotlapParallelEnv]":
    """Load PettingZoo only for the one class that needs it, as not every Python can have it."""
    if name != "HotlapParallelEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from hotlap.gym.parallel import HotlapParallelEnv
    except ModuleNotFoundError as error:
        advice = "the extra `gym` installs it on Python 3.11 to 3.14"
        raise MissingExtraError(f"{name} needs {error.name}; {advice}") from None
    return HotlapParallelEnv
