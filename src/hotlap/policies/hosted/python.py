"""A Python function, or a class of them, as a driver."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, ClassVar, NamedTuple, cast

from pydantic import Field

from hotlap.engines.engine import Controls, Engine
from hotlap.engines.scr.messages import USUAL_BEAMS_DEG
from hotlap.engines.sensors.beams import MAX_BEAMS
from hotlap.engines.sensors.noise import SCR_RANGE_M
from hotlap.engines.sensors.observation import ObservationSpec, scalar_reader
from hotlap.errors import InputError
from hotlap.plugins import blame, is_hotlaps, shown_place
from hotlap.policies.hosted.base import HostedPolicy
from hotlap.policies.policy import Fit, Pilot
from hotlap.policies.senses import Angle
from hotlap.validation import Model, listed, validated
from hotlap.world.cars.car import MAX_GEARS

_GEARS = frozenset(range(-1, MAX_GEARS + 1))
# What a function that expects snakeoil's client or its dictionaries comes to grief on.
_SNAKEOIL_SIGNS = "has no attribute 'S'", "has no attribute 'R'", "or slices, not str"
_SNAKEOIL_HINT = "; if it is written for snakeoil, put `snakeoil:` before it"


class Sensors(NamedTuple):
    """What a Python driver is given at each tick: SCR's readings, in SI units."""

    angle_rad: float  # Positive when the nose points right of the track's direction.
    track_position: float  # +1 at the left edge, -1 at the right.
    speed_x_m_s: float  # Forwards.
    speed_y_m_s: float  # To the left.
    speed_z_m_s: float  # Upwards.
    beams_m: tuple[float, ...]  # To the road's edge, or -1 off the road.
    opponents_m: tuple[float, ...]  # In 36 sectors, clockwise from behind.
    station_m: float  # From the start line.
    distance_m: float  # Since the start.
    revs_rad_s: float
    gear: int
    spin_rad_s: tuple[float, ...]  # Front right, front left, rear right, rear left.
    fuel_l: float
    damage: float
    height_m: float
    position: int  # In the race, from 1.
    laps: int  # That it has finished.
    time_s: float
    lap_time_s: float  # So far.
    last_lap_s: float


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
    def place(self) -> str:
        """The file and line of its definition, or else its name."""
        code = getattr(_innermost(self.code), "__code__", None)
        if code is None or is_hotlaps(code.co_filename):
            return self.name
        return shown_place(code.co_filename, code.co_firstlineno)

    def start(self, constants: Mapping[str, Any]) -> Drive:
        """What drives one car from one start."""
        if not self._is_class:
            return functools.partial(self.code, **constants) if constants else self.code
        drive = self.code(**constants)
        if tuple(getattr(drive, "beam_angles_deg", self._angles_deg)) != self._angles_deg:
            raise ValueError("set `beam_angles_deg` on the class, and not in `__init__`")
        return drive

    def pilot(self, engine: Engine, car: int, fit: Fit, is_automatic: Any) -> Pilot:
        return PythonPilot(self, fit.params, engine, car, is_automatic)


class PythonPilot(Pilot):
    def __init__(
        self,
        driver: PythonDriver,
        constants: Mapping[str, Any],
        engine: Engine,
        car: int,
        is_automatic: Any,
    ) -> None:
        self._driver, self._constants, seen = driver, constants, engine.observations
        self._readers = (
            scalar_reader(seen, car),
            seen.reader(car, "beams_m", most=len(driver.observation.beam_angles_deg)),
            seen.reader(car, "opponents_m"),
            seen.reader(car, "spin_rad_s"),
        )
        names = "steer", "throttle", "brake", "wanted_gear", "clutch"
        self._cells = *(engine.cell(name, car) for name in names), is_automatic
        self._retired, self._time_s = engine.cell("retired", car), seen.cell("time_s", car)

    def begin(self) -> None:
        try:
            self._drive = self._driver.start(self._constants)
        except (Exception, SystemExit) as error:
            raise InputError(blame(error, self._driver.place)) from error

    def _sensors(self) -> Sensors:
        scalars, beams, opponents, spins = self._readers
        (ahead, left, up, height, revs, gear, fuel, damage, angle, across, station, laps, position,
         distance, time_s, lap_start_s, last_lap_s) = scalars()  # fmt: skip
        # This is twice as quick as calling the class.
        return tuple.__new__(Sensors, (
            angle, across, ahead, left, up, beams(), opponents(), station, distance, revs,
            int(gear), spins(), fuel, damage, height, int(position), int(laps), time_s,
            time_s - lap_start_s, last_lap_s,
        ))  # fmt: skip

    def act(self) -> None:
        if self._retired[0] or self._time_s[0] < 0:
            return
        try:
            controls = self._drive(self._sensors())
        except (Exception, SystemExit) as error:
            hint = _SNAKEOIL_HINT * any(sign in str(error) for sign in _SNAKEOIL_SIGNS)
            raise self._failure(blame(error, self._driver.place), hint) from error
        try:
            self._work(controls)
        except (TypeError, ValueError, OverflowError):
            raise self._failure(f"{self._driver.place}: it returned {_flaw(controls)}") from None

    def _work(self, controls: Controls) -> None:
        if not isinstance(controls, Controls):
            raise TypeError
        steer, throttle, brake, gear, clutch = controls
        if not (
            math.isfinite(steer + throttle + brake + clutch) and (gear is None or gear in _GEARS)
        ):
            raise ValueError
        wheel, accelerator, brakes, lever, clutch_pedal, is_automatic = self._cells
        wheel[0] = -1.0 if steer < -1.0 else 1.0 if steer > 1.0 else steer
        accelerator[0] = 0.0 if throttle < 0.0 else 1.0 if throttle > 1.0 else throttle
        brakes[0] = 0.0 if brake < 0.0 else 1.0 if brake > 1.0 else brake
        clutch_pedal[0] = 0.0 if clutch < 0.0 else 1.0 if clutch > 1.0 else clutch
        lever[0], is_automatic[0] = gear or 0.0, gear is None

    def _failure(self, problem: str, hint: str = "") -> InputError:
        return InputError(f"{problem} ({self._time_s[0]:.2f} s into the drive){hint}")


def _flaw(controls: Any) -> str:
    """What is wrong with something that a driver returned."""
    if not isinstance(controls, Controls):
        return f"{controls!r:.60}, and not a hotlap.Controls"
    for name, value in controls._asdict().items():
        if name != "gear" and not (isinstance(value, Real) and -1e300 < cast(float, value) < 1e300):
            return f"{name}={value!r:.60}, which is not a finite number"
    return f"gear={controls.gear!r:.60}, and not None or a whole number from -1 to {MAX_GEARS}"
