"""A Python function, or a class of them, as a driver."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, ClassVar, cast

from pydantic import Field

from hotlap.engines.engine import Controls, Engine
from hotlap.engines.scr.messages import NO_STAGE, USUAL_BEAMS_DEG
from hotlap.engines.sensors.beams import MAX_BEAMS
from hotlap.engines.sensors.noise import SCR_RANGE_M
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.errors import InputError
from hotlap.plugins import blame, file_of, is_hotlaps, shown_place
from hotlap.policies.hosted.base import HostedPolicy
from hotlap.policies.hosted.sensors import Sensors, sensor_reader
from hotlap.policies.policy import Fit, Pilot
from hotlap.policies.senses import Angle
from hotlap.validation import Model, listed, validated
from hotlap.world.cars.car import MAX_GEARS

_GEARS = frozenset(range(-1, MAX_GEARS + 1))
# What a function that expects snakeoil's client or its dictionaries comes to grief on.
_SNAKEOIL_SIGNS = "has no attribute 'S'", "has no attribute 'R'", "or slices, not str"
_SNAKEOIL_HINT = "; if it is written for snakeoil, put `snakeoil:` before it"

Drive = Callable[[Sensors], Controls]


class _Beams(Model):
    beam_angles_deg: Annotated[tuple[Angle, ...], Field(min_length=1, max_length=MAX_BEAMS)]


def _innermost(code: Any) -> Any:
    """The function that a partial, a class or an instance runs at each tick."""
    while isinstance(code, functools.partial):
        code = code.func
    return inspect.unwrap(code if inspect.isroutine(code) else code.__call__)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


class PythonDriver(HostedPolicy):
    """A function `drive(senses, **constants)`, or a class whose instances are `drive(senses)`.

    Its constants are the function's or the constructor's keyword arguments that are numbers.
    """

    KIND: ClassVar[str] = "python"
    NATURE: ClassVar[str] = "it is Python code"

    def __init__(
        self, code: Any, name: str = "", angles_deg: Sequence[float] = (), given: int = 1
    ) -> None:
        """`given` is how many arguments a function takes before its constants."""
        inner = code.func if isinstance(code, functools.partial) else code
        name = name or getattr(inner, "__name__", type(inner).__name__)
        self.code, self._is_class = code, isinstance(inner, type)
        self._instance: Drive | None = None  # Of a class, as the last stage left it.
        if self._is_class and "__call__" not in dir(inner):
            raise InputError(f"{name}: a driver's class needs a method `__call__(self, senses)`")
        try:
            arguments = list(inspect.signature(code).parameters.values())
        except ValueError:  # Compiled code may not say.
            arguments = []
        named = [
            each
            for each in arguments[0 if self._is_class else given :]
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]
        constants = {each.name: each.default for each in named if _is_number(each.default)}
        constants |= {each.name: None for each in named if each.default is each.empty}
        whole = {each.name for each in named if each.annotation in (int, "int")}
        super().__init__(name, constants, whole)
        self.takes_any_constant = any(each.kind == each.VAR_KEYWORD for each in arguments)
        own = getattr(code, "beam_angles_deg", getattr(inner, "beam_angles_deg", None))
        angles = {
            "beam_angles_deg": listed((angles_deg or USUAL_BEAMS_DEG) if own is None else own)
        }
        self._angles_deg = validated(_Beams, angles, name).beam_angles_deg

    @property
    def observation(self) -> ObservationSpec:
        return ObservationSpec(self._angles_deg, SCR_RANGE_M, sees_cars=True)

    @property
    def definition(self) -> tuple[str, int] | None:
        """The file and line of the user's code that runs at each tick, if it has them."""
        function = _innermost(self.code)
        code = getattr(function, "__code__", None)
        if code is None or is_hotlaps(file := file_of(code, function.__globals__)):
            return None
        return file, code.co_firstlineno

    @property
    def place(self) -> str:
        """Its `definition` for a message, or else its name."""
        return shown_place(*self.definition) if self.definition else self.name

    def start(self, constants: Mapping[str, Any]) -> Drive:
        """What drives one car from one start. A class's instance lasts from stage to stage."""
        if not self._is_class:
            return functools.partial(self.code, **constants) if constants else self.code
        drive = self.code(**constants) if self._instance is None else self._instance
        self._instance = None if self.terms.stage == NO_STAGE else drive
        if tuple(getattr(drive, "beam_angles_deg", self._angles_deg)) != self._angles_deg:
            raise ValueError("set `beam_angles_deg` on the class, and not in `__init__`")
        return drive

    def checked(self, constants: Mapping[str, Any]) -> Drive:
        """As `start`, but any failure of the user's code is an `InputError` that says where."""
        try:
            own = self.start(constants)
        except (Exception, SystemExit) as error:
            raise InputError(blame(error, self.place)) from error

        def failure(seen: Sensors, problem: str, hint: str = "") -> InputError:
            return InputError(f"{problem} ({seen.time_s:.2f} s into the drive){hint}")

        def drive(seen: Sensors) -> Controls:
            try:
                controls = own(seen)
            except (Exception, SystemExit) as error:
                hint = _SNAKEOIL_HINT * any(sign in str(error) for sign in _SNAKEOIL_SIGNS)
                raise failure(seen, blame(error, self.place), hint) from error
            if not _is_sound(controls):
                raise failure(seen, f"{self.place}: it returned {_flaw(controls)}")
            return controls

        return drive

    def pilot(self, engine: Engine, car: int, fit: Fit, is_automatic: Any) -> Pilot:
        return PythonPilot(self, fit.params, engine, car, is_automatic)


class Steering(Pilot):
    """What the pilots of Python drivers have in common: `Sensors` in, and `Controls` out."""

    def __init__(self, driver: HostedPolicy, engine: Engine, car: int, is_automatic: Any) -> None:
        beams = len(driver.observation.beam_angles_deg)
        self._sensors = sensor_reader(engine, car, beams, driver.terms.stage)
        names = "steer", "throttle", "brake", "wanted_gear", "clutch"
        self._cells = *(engine.cell(name, car) for name in names), is_automatic
        self._retired = engine.cell("retired", car)
        self._time_s = engine.observations.cell("time_s", car)

    def _work(self, controls: Sequence[Any]) -> None:
        steer, throttle, brake, gear, clutch = controls
        wheel, accelerator, brakes, lever, clutch_pedal, is_automatic = self._cells
        wheel[0] = -1.0 if steer < -1.0 else 1.0 if steer > 1.0 else steer
        accelerator[0] = 0.0 if throttle < 0.0 else 1.0 if throttle > 1.0 else throttle
        brakes[0] = 0.0 if brake < 0.0 else 1.0 if brake > 1.0 else brake
        clutch_pedal[0] = 0.0 if clutch < 0.0 else 1.0 if clutch > 1.0 else clutch
        lever[0], is_automatic[0] = gear or 0.0, gear is None


class PythonPilot(Steering):
    def __init__(
        self,
        driver: PythonDriver,
        constants: Mapping[str, Any],
        engine: Engine,
        car: int,
        is_automatic: Any,
    ) -> None:
        super().__init__(driver, engine, car, is_automatic)
        self._driver, self._constants = driver, constants

    def begin(self) -> None:
        self._drive = self._driver.checked(self._constants)

    def act(self) -> None:
        if not (self._retired[0] or self._time_s[0] < 0):
            self._work(self._drive(self._sensors()))


def _is_sound(controls: Any) -> bool:
    if not isinstance(controls, Controls):
        return False
    steer, throttle, brake, gear, clutch = controls
    try:
        return math.isfinite(steer + throttle + brake + clutch) and (gear is None or gear in _GEARS)
    except (TypeError, ValueError, OverflowError):
        return False


def _flaw(controls: Any) -> str:
    """What is wrong with something that a driver returned."""
    if not isinstance(controls, Controls):
        return f"{controls!r:.60}, and not a hotlap.Controls"
    for name, value in controls._asdict().items():
        if name != "gear" and not (isinstance(value, Real) and -1e300 < cast(float, value) < 1e300):
            return f"{name}={value!r:.60}, which is not a finite number"
    return f"gear={controls.gear!r:.60}, and not None or a whole number from -1 to {MAX_GEARS}"
