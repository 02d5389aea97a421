"""Work that takes seconds waits in a queue of its own, so that it holds up no page."""

from collections.abc import Callable
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread

from hotlap.errors import LimitError

_Result = TypeVar("_Result")


class SlowQueue:
    """Does one job at a time in a thread, and refuses a job when many are waiting."""

    def __init__(self, noun: str, max_waiting: int) -> None:
        self._noun, self._max_waiting, self._turn = noun, max_waiting, CapacityLimiter(1)

    async def run(self, work: Callable[..., _Result], *given: Any) -> _Result:
        if self._turn.statistics().tasks_waiting >= self._max_waiting:
            raise LimitError(f"Many {self._noun} are waiting. Try again in a minute.")
        return await to_thread.run_sync(work, *given, limiter=self._turn)
