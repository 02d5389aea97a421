"""What every live game offers to the connection that plays it, and views of tracks and cars."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from hotlap.engines.engine import Engine
from hotlap.errors import InputError
from hotlap.rollout.replay import road_of
from hotlap.rollout.scenario import Scenario
from hotlap.storage import parse_json
from hotlap.validation import Model, validated
from hotlap.web.wording import sentence

Message = dict[str, Any]

_OF_ENGINE = "x_m", "y_m", "yaw_rad", "throttle", "brake", "steer"
_OBSERVED = "speed_x_m_s", "gear", "laps", "last_lap_s", "position"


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


class KeptFile:
    """A file that a game has kept, and the answer that said so."""

    def __init__(self, path: Path, answer: Message) -> None:
        self._path, self.answer = path, answer
        self._stamp = self._stamp_now()

    def _stamp_now(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = self._path.stat()
            return status.st_mtime_ns, status.st_size
        return None

    @property
    def is_there(self) -> bool:
        """False once it has been deleted, even if another has taken its name."""
        return self._stamp_now() == self._stamp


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
            return {"refusal": sentence(str(error))}

    def frame(self, orders: Sequence[str], time_s: float, budget_s: float) -> list[Message]:
        answers = [answer for answer in map(self._answer, orders) if answer]
        self.advance(time_s, budget_s)
        return [*answers, {"view": self.view()}]


def track_scene(scenario: Scenario) -> Message:
    assert scenario.track
    names = {"track": scenario.track.title, "car": scenario.car.name}
    return names | {"road": road_of(scenario.track).model_dump()}


def car_views(engine: Engine) -> list[Message]:
    """Of one race."""
    engine.sense()
    seen = engine.observed
    columns = {name: engine[name] for name in _OF_ENGINE}
    columns |= {name: seen[name] for name in _OBSERVED}
    columns["lap_time_s"] = seen["time_s"] - seen["lap_start_s"]
    rounded = (values.astype(float).round(3).tolist() for values in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*rounded, strict=True)]
