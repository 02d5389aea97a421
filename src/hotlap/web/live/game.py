"""What every live game offers to the connection that plays it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from hotlap.errors import InputError
from hotlap.storage import parse_json
from hotlap.validation import Model, validated

Message = dict[str, Any]


class Ticker:
    """Turns time on the clock into whole steps, and carries the rest over."""

    def __init__(self, steps_per_s: float) -> None:
        self._steps_per_s, self._owed = steps_per_s, 0.0

    def due(self, time_s: float) -> int:
        self._owed += time_s * self._steps_per_s
        steps = round(self._owed)
        self._owed -= steps
        return steps


def download(name: str, text: str, notice: str) -> Message:
    return {"file": {"name": name, "text": text}, "notice": notice}


class LiveGame(ABC):
    """A game that takes orders, lets time pass and gives views, for one thread at a time."""

    ORDER: ClassVar[type[Model]]

    @abstractmethod
    def scene(self) -> Message:
        """What never changes. The next view then repeats all that views tell only once."""

    @abstractmethod
    def view(self) -> Message: ...

    @abstractmethod
    def obey(self, order: Any) -> Message | None:
        """Carry out an `ORDER`, and perhaps answer it."""

    @abstractmethod
    def advance(self, time_s: float, budget_s: float) -> None:
        """Let time pass. Work beyond real time stops once it has taken `budget_s`."""

    def _answer(self, text: str) -> Message | None:
        try:
            return self.obey(validated(self.ORDER, parse_json(text, "order")))
        except (InputError, OSError) as error:
            return {"refusal": str(error)}

    def frame(self, orders: Sequence[str], time_s: float, budget_s: float) -> list[Message]:
        answers = [answer for answer in map(self._answer, orders) if answer]
        self.advance(time_s, budget_s)
        return [*answers, {"view": self.view()}]
