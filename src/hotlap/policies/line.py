"""A driver that knows its track: its file, with a racing line and speeds, and how it follows them
with steering, traction control, ABS and the clutch."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.lanes import pick
from hotlap.compiled.maths import clamp
from hotlap.compiled.records import Array, PerCar, PrecisePerCar
from hotlap.compiled.vectors import (
    Operand,
    Vector,
    copysign,
    floor,
    maximum,
    minimum,
    rounded,
    where,
)
from hotlap.engines.sensors.observation import Observation, ObservationSpec
from hotlap.errors import InputError
from hotlap.policies.aids import RecoverySettings
from hotlap.policies.gearbox import Chassis, Gearbox, steer_for, worst_slips_m_s
from hotlap.policies.policy import (
    Action,
    Fit,
    Origin,
    Own,
    Params,
    Policy,
    Program,
    State,
    unproved,
)
from hotlap.storage import Document
from hotlap.validation import Model
from hotlap.world.cars.car import Setup
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import MAX_LENGTH_M, MIN_LENGTH_M, SAME_LENGTH_M, Track

# A line's table has these columns, and a row for each of the lap's equal cells.
OFFSET, HEADING, CURVATURE, SPEED, HALF_WIDTH = range(5)
COLUMNS = 5

_CRAWL_M_S = 5.0
_MAX_ERROR_M = 2.0  # From further away, as on the grid, the car merges gently.
# At rest TORCS's wheels jitter, which traction control would take for spin.
_PULLING_AWAY = 0.5
_YAW_SMOOTHING = 0.7
# With the pedal pressed this little, TORCS leaves the drive on during a shift.
RESTING_CLUTCH = 0.02


class LineState(State):
    """Of the last tick that it drove."""

    time_s: PrecisePerCar
    nose_error_rad: PerCar
    yaw_error_rad_s: PerCar
    pedal: PerCar
    spinning: PerCar
    locking: PerCar


@inline
def read_table(own: Own, station_m: Vector, column: int) -> Vector:
    """Interpolate a table that has `params.cells_per_m` rows for each metre of a lap."""
    place, cells = maximum(station_m * own.params.cells_per_m, 0.0), own.params.rows
    cell = floor(place)
    part, cell = place - cell, cell - cells * floor(cell / cells)
    here = pick(own.table, cell, column)
    return here + part * (
        pick(own.table, where(cell + 1.0 < cells, cell + 1.0, 0.0), column) - here
    )


@inline
def _yaw_error_rad_s(last: LineState, nose_error_rad: Vector, time_s: Vector) -> Vector:
    """How much faster the car turns left than the line does. SCR has no yaw sensor."""
    elapsed_s = rounded(time_s - last.time_s)
    is_known = (last.time_s > 0.0) & (elapsed_s > 0.0) & (elapsed_s < 0.2)
    rate_rad_s = (nose_error_rad - last.nose_error_rad) / maximum(elapsed_s, 1e-6)
    gain_rad_s = _YAW_SMOOTHING * (where(is_known, rate_rad_s, 0.0) - last.yaw_error_rad_s)
    last.yaw_error_rad_s += last.is_driving * gain_rad_s
    last.time_s = where(last.is_driving > 0.0, time_s, last.time_s)
    last.nose_error_rad = nose_error_rad
    return last.yaw_error_rad_s


@inline
def _wheels_rad(
    params: Any, squared: Vector, bend_per_m: Vector, error_m: Vector, drift_m_s: Vector
) -> Vector:
    """The steering for the bend ahead, and for a push back to the line, at a `squared` speed."""
    for_bend_rad = bend_per_m * (params.wheelbase_m + params.understeer_rad_s2_m * squared)
    push_m_s2 = params.offset_gain_per_s2 * error_m + params.course_gain_per_s * drift_m_s
    per_push = params.wheelbase_m / (squared + 4 * _CRAWL_M_S**2) + params.correction_rad_s2_m
    return for_bend_rad - push_m_s2 * per_push


@inline
def held_pedal(
    last: Vector, strain: Vector, last_strain: Vector, rise: Operand, damping: Operand
) -> Vector:
    """The most of a pedal that keeps the tyres' strain near 1: a PI controller's next step."""
    step = rise * (1.0 - strain) - damping * (strain - last_strain)
    return clamp(maximum(last, 0.0) + step, 0.01, 1.0)


@inline
def _pedal(
    own: Own, chassis: Chassis, seen: Observation, short_m_s: Vector, slide_rad: Vector
) -> Vector:
    """Make up the speed that the car is short of, as far as the tyres allow."""
    params, last, speed_m_s = own.params, own.state, seen.speed_x_m_s
    spinning_m_s, locking_m_s = worst_slips_m_s(chassis, seen, 1.0)
    on_throttle, on_brake = (
        slide_rad / params.throttle_slide_rad,
        slide_rad / params.brake_slide_rad,
    )
    spinning = spinning_m_s / (params.spin_m_s + params.spin_share * abs(speed_m_s))
    spinning += on_throttle * on_throttle
    locking = locking_m_s / (params.lock_share * maximum(speed_m_s, _CRAWL_M_S))
    locking += on_brake * on_brake
    most = held_pedal(
        last.pedal, spinning, last.spinning, params.throttle_rise, params.throttle_damping
    )
    most = maximum(most, _PULLING_AWAY * (1.0 - abs(speed_m_s) / _CRAWL_M_S))
    least = -held_pedal(-last.pedal, locking, last.locking, params.brake_rise, params.brake_damping)
    gain_s_m = where(short_m_s > 0.0, params.throttle_gain_s_m, params.brake_gain_s_m)
    is_driving = last.is_driving > 0.0
    last.pedal = where(is_driving, clamp(gain_s_m * short_m_s, least, most), last.pedal)
    last.spinning = where(is_driving, spinning, last.spinning)
    last.locking = where(is_driving, locking, last.locking)
    return last.pedal


@inline
def follow_line(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    params, station_m = own.params, seen.station_m
    speed_m_s = maximum(seen.speed_x_m_s, _CRAWL_M_S)
    offset_m, squared = (
        seen.track_position * read_table(own, station_m, HALF_WIDTH),
        speed_m_s * speed_m_s,
    )
    error_m = clamp(offset_m - read_table(own, station_m, OFFSET), -_MAX_ERROR_M, _MAX_ERROR_M)
    nose_error_rad = -seen.angle_rad - read_table(own, station_m, HEADING)
    slide_rad = seen.speed_y_m_s / speed_m_s
    drift_m_s = (nose_error_rad + slide_rad) * speed_m_s
    bend_per_m = read_table(own, station_m + speed_m_s * params.steer_ahead_s, CURVATURE)

    wheels_rad = _wheels_rad(params, squared, bend_per_m, error_m, drift_m_s)
    wheels_rad += params.slide_gain * slide_rad
    wheels_rad -= params.yaw_gain_s * _yaw_error_rad_s(own.state, nose_error_rad, seen.time_s)
    # More lock than this would only scrub the front tyres.
    rolling_rad, slip_rad = slide_rad + params.wheelbase_m * bend_per_m, params.max_slip_rad
    action.steer = steer_for(
        chassis, clamp(wheels_rad, rolling_rad - slip_rad, rolling_rad + slip_rad)
    )

    target_m_s = read_table(own, station_m + speed_m_s * params.pedal_ahead_s, SPEED)
    wide_m = -copysign(minimum(abs(bend_per_m) * squared * 0.1, 1.0), bend_per_m) * error_m
    target_m_s = maximum(target_m_s - params.wide_gain_per_s * wide_m, _CRAWL_M_S)
    action.pedal = _pedal(own, chassis, seen, target_m_s - seen.speed_x_m_s, slide_rad)
    # A slipping clutch lets the engine pull away at revs where it is strong.
    launching = (action.gear <= 1.0) & (seen.speed_x_m_s <= params.launch_m_s)
    action.clutch = maximum(where(launching, params.launch_clutch, 0.0), RESTING_CLUTCH)


_OFF_LINE = 1.3  # A track position. A car that strays less mends its own way.
# In the order of the compiled table, with the decimals that a file keeps.
_COLUMNS = {
    "offsets_m": 3,
    "headings_rad": 5,
    "curvatures_per_m": 6,
    "speeds_m_s": 2,
    "half_widths_m": 3,
}


def _between(low: float, usual: float, high: float) -> Any:
    return Field(usual, ge=low, le=high)


class Handling(Model):
    """The controller's constants. A search starts from these, and stays within their bounds."""

    # Steering for a bend: its curvature times the wheelbase, plus so much per sideways m/s2.
    wheelbase_m: float = _between(0.1, 2.7, 20)
    understeer_rad_s2_m: float = _between(1e-5, 0.002, 0.05)
    steer_ahead_s: float = _between(0.005, 0.12, 1)
    # The sideways m/s2 asked for, per metre off the line and per m/s of drift from it.
    offset_gain_per_s2: float = _between(0.5, 6, 100)
    course_gain_per_s: float = _between(0.5, 4, 50)
    correction_rad_s2_m: float = _between(1e-4, 0.005, 0.1)
    slide_gain: float = _between(0.01, 0.6, 3)  # Countersteer.
    yaw_gain_s: float = _between(0.005, 0.12, 1)
    max_slip_rad: float = _between(0.03, 0.25, 1)  # Of the front tyres.

    pedal_ahead_s: float = _between(0.005, 0.1, 1)
    throttle_gain_s_m: float = _between(0.05, 0.8, 10)
    brake_gain_s_m: float = _between(0.02, 0.3, 10)
    wide_gain_per_s: float = _between(0.01, 0.5, 20)  # Speed given up per metre run wide.

    # Traction control and ABS: the slip and the slide that each allows, and its gains per tick.
    spin_m_s: float = _between(0.1, 2, 50)
    spin_share: float = _between(0.005, 0.15, 2)
    throttle_slide_rad: float = _between(0.02, 0.25, 3)
    throttle_rise: float = _between(0.02, 0.25, 3)
    throttle_damping: float = _between(0.01, 0.3, 5)
    lock_share: float = _between(0.02, 0.18, 1)
    brake_slide_rad: float = _between(0.02, 0.25, 3)
    brake_rise: float = _between(0.02, 0.15, 3)
    brake_damping: float = _between(0.01, 0.2, 5)

    launch_clutch: float = _between(0.02, 0.6, 0.75)
    launch_m_s: float = _between(0.5, 8, 50)  # The clutch is let in at this speed.


class LineParams(Params):
    """The constants of `Handling`, and how many of the table's rows there are in a metre."""

    __annotations__ = dict.fromkeys([*Handling.model_fields, "cells_per_m"], PerCar)


def handling_bounds() -> Array:
    """The lowest value of each of `Handling`'s constants, and the highest."""
    limits = (field.metadata for field in Handling.model_fields.values())
    return np.transpose([(low.ge, high.le) for low, high in limits])


Metres = Annotated[float, Field(ge=-MAX_LENGTH_M, le=MAX_LENGTH_M)]
Bend = Annotated[float, Field(ge=-1000, le=1000)]
Size = Annotated[float, Field(ge=0, le=1e6)]


class Line(Model):
    """Entry n of each list is for the point n / count of the way along the centre line."""

    length_m: Annotated[float, Field(ge=MIN_LENGTH_M, le=MAX_LENGTH_M)]
    offsets_m: tuple[Metres, ...]  # To the left.
    headings_rad: tuple[Bend, ...]  # Left of the track's direction.
    curvatures_per_m: tuple[Bend, ...]
    speeds_m_s: tuple[Size, ...]
    half_widths_m: tuple[Size, ...]  # Of the road.

    @model_validator(mode="after")
    def _even(self) -> Self:
        if {len(getattr(self, name)) for name in _COLUMNS} != {max(len(self.offsets_m), 2)}:
            raise ValueError("its lists must be of one length, and have two entries or more")
        return self

    @property
    def table(self) -> Array:
        return np.column_stack([getattr(self, name) for name in _COLUMNS]).astype(np.float32)

    @classmethod
    def from_table(cls, table: Array, length_m: float) -> "Line":
        columns = zip(_COLUMNS.items(), table.T.astype(float), strict=True)
        rounded = {name: values.round(decimals).tolist() for (name, decimals), values in columns}
        return cls(length_m=length_m, **rounded)


class LineDriver(Document, Policy):
    """A driver for one track. It finds its place by the distance from the start line.

    Its `parameters` are the constants of its `handling`, and then the line's speeds.
    """

    NOUN = "driver"
    program: ClassVar[Program] = Program(follow_line, LineParams, LineState, off_road=_OFF_LINE)
    NATURE: ClassVar[str] = "it follows a racing line"
    KNOWS_ITS_CAR: ClassVar[bool] = True

    kind: Literal["line"] = "line"
    origin: Origin | None = None
    setup: Setup = Field(default_factory=dict)  # For the car of its origin.
    handling: Handling = Handling()
    gearbox: Gearbox
    recovery: RecoverySettings = RecoverySettings()
    line: Line

    @property
    def observation(self) -> ObservationSpec:
        """It reads no beam."""
        return ObservationSpec((0.0,), 1.0)

    @property
    def evolved(self) -> Self:
        return self

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        table = self.line.table
        cells = {"cells_per_m": len(table) / self.line.length_m}
        return Fit(self, car, dict(self.handling) | cells, table)

    @property
    def parameters(self) -> Array:
        return np.array([*dict(self.handling).values(), *self.line.speeds_m_s])

    def _with_parameters(self, parameters: Array) -> Self:
        constants, speeds_m_s = np.split(parameters, [len(Handling.model_fields)])
        held = zip(Handling.model_fields, constants.clip(*handling_bounds()).tolist(), strict=True)
        line = self.line.model_copy(update={"speeds_m_s": tuple(speeds_m_s.clip(min=0).tolist())})
        changes = {"handling": Handling(**dict(held)), "line": line}
        return self.model_copy(update=changes | {"origin": unproved(self.origin)})

    def _details(self) -> dict[str, Any]:
        line = {"length_m": round(self.line.length_m, 1), "points": len(self.line.offsets_m)}
        return line | super()._details()

    @property
    def own_length_m(self) -> float:
        return self.line.length_m

    def check_track(self, track: Track) -> None:
        if abs(track.length_m - self.line.length_m) > SAME_LENGTH_M:
            own = (self.origin and self.origin.track) or "a track"
            raise InputError(
                f"this driver's line is for {own:.80}, {self.line.length_m:.0f} m long, and does "
                f"not fit {track.name}; search there with `evolve --method fastest`"
            )
