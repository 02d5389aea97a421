"""The file of a driver that knows its track: a racing line, speeds, and how to follow them."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.records import Array
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.errors import InputError
from hotlap.policies.gearbox import Gearbox
from hotlap.policies.line import LineParams, LineState, follow_line
from hotlap.policies.policy import Fit, Origin, Policy, Program, unproved
from hotlap.policies.recovery import RecoverySettings
from hotlap.storage import Document
from hotlap.validation import Model
from hotlap.world.cars.car import Setup
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import MAX_LENGTH_M, MIN_LENGTH_M, Track

_SAME_LENGTH_M = 0.5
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
    def program(self) -> Program:
        return Program(follow_line, LineParams, LineState, off_road=_OFF_LINE)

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

    def check_track(self, track: Track) -> None:
        if abs(track.length_m - self.line.length_m) > _SAME_LENGTH_M:
            own = (self.origin and self.origin.track) or "a track"
            raise InputError(
                f"this driver's line is for {own:.80}, {self.line.length_m:.0f} m long, and does "
                f"not fit {track.name}; search there with `evolve --method fastest`"
            )
