"""What every kind of driver is: a lane-wise function from observations to actions, and numbers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hotlap.compiled.records import Array, PerCar, PrecisePerCar, Record
from hotlap.engines.engine import Engine
from hotlap.engines.scr.messages import NO_STAGE
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.errors import InputError, did_you_mean
from hotlap.validation import Model
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

MAX_PARAMETER = 1e6
NO_TABLE = np.zeros((0, 0), np.float32)


class Action(Record):
    """What a driver does in one tick. The last two come set to no clutch and the gearbox's gear."""

    pedal: PrecisePerCar  # +1 is full throttle, -1 full brake.
    steer: PrecisePerCar  # +1 is full left.
    clutch: PerCar
    gear: PerCar


class Params(Record):
    """A policy's constants. Subclass it to add them."""

    rows: PerCar  # Of the car's table.


class State(Record):
    """What a policy remembers, which is all zero at a start. Subclass it to add to it."""

    is_driving: PerCar  # 0 while recovery has the car, and ignores what the policy does.


class Own(NamedTuple):
    """All that belongs to a policy, for a block of cars."""

    params: Any
    state: Any
    table: Array  # Constants whose number varies, such as weights, by row and column.
    memory: Array  # Rows of state, each with a value for every row and column of the table.
    shared: Array  # Plain numbers that all its cars have in common, by row and column.


class Program(NamedTuple):
    """A policy's code. `act(own, chassis, observation, action)` is an `inline` function that sets
    the action of each lane."""

    act: Callable[..., None]
    params: type[Params] = Params
    state: type[State] = State
    memory_rows: int = 0
    # The track position past which recovery takes over, or 0 for no recovery.
    off_road: float = 1.0


class Fit(NamedTuple):
    """A policy made ready for one car. Its variants differ only in `params` and `table`."""

    policy: "Policy"
    car: AnyCar
    params: Mapping[str, Any]
    table: Array
    shared: Array = NO_TABLE  # It is not copied, so a change to it reaches the cars.


class Origin(Model):
    """Where a driver came from."""

    hotlap: str
    engine: str
    track: str | None  # An SCR server does not name its track.
    other_tracks: tuple[str, ...] = ()
    car: str
    method: str
    algorithm: str | None = None
    strategy: str | None = None
    seed: int
    laps: int | None = None
    generations: int | None = None
    polish: int | None = None
    minutes: float | None = None
    standing_start: bool = False
    target_lap: float | None = None
    lap_time_s: float | None
    clean: bool | None = None  # In its test. None if that was not recorded.


class Terms(NamedTuple):
    """How a user's driver is run in one stage of a championship."""

    stage: str = NO_STAGE
    folder: Path | None = None  # Its own, which holds all that it remembers.
    log: Path | None = None
    timeout_s: float | None = None  # After so long, its car goes on with its last controls.


class Student(ABC):
    """Changes a policy's numbers as one car drives it through a warm-up. It is exported with the
    policy, so it takes no arguments and may use only Python's library."""

    COLUMNS: ClassVar[int]  # Of its table.
    params: dict[str, float]  # Those of the policy's that it sets.
    table: list[list[float]]

    @abstractmethod
    def watch(self, seen: Any, wheels_rad: float) -> bool:
        """Take SCR's readings and the wheels' angle. Returns whether the numbers have changed."""

    @abstractmethod
    def learnt(self) -> dict[str, Any] | None:
        """The best that it has found, if anything: `params`, `table` and the lap's `length_m`."""


class Pilot(ABC):
    """Works one car's controls from Python, for a policy that `IS_HOSTED`."""

    log: Path | None = None  # Of a program's output.
    beam_angles_deg: Sequence[float] = ()  # If its driver names them only once it has begun.
    missed_ticks = 0  # For which it did not answer within the timeout of its `Terms`.
    lapse: str | None = None  # Something that went wrong, and did not stop its car.

    @abstractmethod
    def begin(self) -> None:
        """Start with no memories. This follows any `close`."""

    @abstractmethod
    def act(self) -> None:
        """Set the controls from the car's fresh observation."""

    def close(self) -> None:  # noqa: B027 (most start nothing)
        """End whatever `begin` started, if that still runs."""


class Policy(ABC):
    """A driver of any kind. `load_driver` returns one, and every command's function takes one."""

    NATURE: ClassVar[str] = "it is programmed"  # Begins the refusal of what needs a network.
    KNOWS_ITS_CAR: ClassVar[bool] = False  # Whether it is of use only in its own car and setup.
    PREFERS_ITS_CAR: ClassVar[bool] = False  # Whether it takes its own car where that is at hand.
    METHOD: ClassVar[str] = "online"  # Of a run that starts from it, and names none.
    IS_HOSTED: ClassVar[bool] = False  # It has a `pilot` in place of a `program`, and no aids.
    program: ClassVar[Program]

    @property
    @abstractmethod
    def observation(self) -> ObservationSpec:
        """The beams that it reads, and whether it senses other cars."""

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        """Its numbers for one car. It may share some with `like`, a fit for the same car."""
        return Fit(self, car, {}, NO_TABLE)

    def pilot(self, engine: Engine, car: int, fit: Fit, is_automatic: Any) -> Pilot | None:
        """If it is hosted, its pilot for a car. `is_automatic` is that cell of the car's aids."""
        return None

    def on_terms(self, terms: Terms) -> Self:
        """If it is hosted, a copy for one stage. That remembers what this one does."""
        return self

    def student(self) -> Student | None:
        """What learns for it in a warm-up, if it can learn."""
        return None

    def taught(self, learnt: Mapping[str, Any], track: str | None, car: AnyCar) -> Self:
        """A copy with what its `student` has `learnt`, on the track with this reference."""
        return self

    @property
    def named_constants(self) -> dict[str, Any]:
        """The numbers that `tune` may vary, with None for one that has no value yet."""
        return {}

    def with_constants(self, values: Mapping[str, float]) -> Self:
        """A copy of the driver with other values for some of its `named_constants`.

        Raises:
            InputError: It has no constant of one of these names, or a value is no number.
        """
        check_constants(values, self.named_constants)
        return self

    def constants_to_paste(self, names: Collection[str]) -> str:
        """Some of its constants, as its user writes them."""
        return ", ".join(f"{name}={self.named_constants[name]}" for name in names)

    @property
    def parameters(self) -> Array:
        """A copy of the numbers that a search may change, as one flat array."""
        return np.zeros(0)

    def with_parameters(self, parameters: ArrayLike) -> Self:
        """A copy of the driver with other `parameters`.

        Raises:
            InputError: They are not as many as its own, or not finite, or beyond a million.
        """
        return self._with_parameters(checked_parameters(parameters, len(self.parameters), 1))

    def _with_parameters(self, parameters: Array) -> Self:
        return self

    def variants(self, fit: Fit, parameters: Array) -> Sequence[Fit]:
        """The fit of `with_parameters` for each row. A kind may have a quicker way."""
        fits = (self._with_parameters(row).fit(fit.car, fit) for row in parameters)
        return [fit._replace(params=each.params, table=each.table) for each in fits]

    @property
    def evolved(self) -> Any:
        """The part whose `origin`, `setup`, `gearbox` and `recovery` count, if it has them."""
        return None

    @property
    def networks(self) -> dict[str, Any]:
        """Its parts that are one network each, by their roles."""
        return {}

    def info(self) -> dict[str, Any]:
        """What `driver_info` says of it."""
        return {name: getattr(self, name) for name in ("kind", "format")} | self._details()

    def _details(self) -> dict[str, Any]:
        if not (evolved := self.evolved):
            return {}
        origin = evolved.origin and evolved.origin.model_dump(exclude_defaults=True)
        return {"setup": evolved.setup, "origin": origin}

    @property
    def own_length_m(self) -> float | None:
        """The length of the track that it is made for, unless it drives any."""
        return None

    def check_track(self, track: Track) -> None:  # noqa: B027 (most drivers fit any track)
        """Raise `InputError` if it cannot drive there."""


def check_constants(values: Mapping[str, Any], known: Collection[str]) -> None:
    for name, value in values.items():
        if name not in known:
            hint = did_you_mean(name, known) or f"; it has {', '.join(known) or 'none':.200}"
            raise InputError(f"the driver has no constant {name!r:.60}{hint}")
        if not (isinstance(value, Real) and abs(float(value)) <= MAX_PARAMETER):
            raise InputError(f"{name}: it must be a number within {MAX_PARAMETER:,.0f} of zero")


def checked_parameters(given: ArrayLike, count: int, dimensions: int) -> Array:
    """A user's parameters as floats: `count` of them, or with two dimensions rows of as many."""
    try:
        parameters = np.array(given, float, ndmin=dimensions)
    except (TypeError, ValueError):
        raise InputError("parameters: they must be numbers, in rows of one length") from None
    if parameters.ndim != dimensions or parameters.shape[-1] != count:
        raise InputError(f"parameters: this driver has {count}, not shape {parameters.shape}")
    if not (abs(parameters) <= MAX_PARAMETER).all():
        raise InputError(f"parameters: each must be a number within {MAX_PARAMETER:,.0f} of zero")
    return parameters


def unproved(origin: Origin | None) -> Origin | None:
    """The origin of a changed driver, which keeps its track and car but not its test."""
    return origin and origin.model_copy(update={"lap_time_s": None, "clean": None})
