"""A circuit as a closed chain of short straights and arcs."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hotlap.errors import InputError

MIN_LENGTH_M, MAX_LENGTH_M = 100.0, 100_000.0
SAME_LENGTH_M = 0.5  # A driver that is made for one track knows it by its length.
MIN_WIDTH_M, MAX_WIDTH_M = 3.0, 200.0
MAX_SEGMENTS = 50_000
# Hand-made tracks miss their own start by a metre or so, and TORCS drives them all the same.
MAX_GAP_M, MAX_GAP_RAD = 5.0, 0.2

Floats = NDArray[np.float64]
BorderStyle = Literal["flat", "kerb", "wall"]


@dataclass(frozen=True)
class Surface:
    """A road's or roadside's surface, on TORCS's scale, where asphalt has a friction of 1.2."""

    name: str
    friction: float
    rolling_resistance: float
    roughness_m: float = 0.0  # From trough to crest.
    roughness_wavelength_m: float = 1.0
    damage: float = 10.0
    rebound: float = 0.5
    # Only VDrift's files give these, and only the Bullet engine uses them.
    treaded_friction: float | None = None
    drag_n_s_m: float = 0.0  # On each wheel.


@dataclass(frozen=True)
class Roadside:
    """What lies beside a segment, going outwards: a border, a verge, a barrier."""

    border_style: BorderStyle
    border_width_m: float
    border_height_m: float
    border_surface: Surface
    verge_widths_m: tuple[float, float]  # At the segment's start and end.
    verge_surface: Surface
    barrier_surface: Surface
    follows_banking: bool


@dataclass(frozen=True)
class Segment:
    """A straight or an arc. Its position and heading are those of its centre line's start."""

    station_m: float  # Distance from the start line.
    x_m: float
    y_m: float
    heading_rad: float
    length_m: float
    curvature_per_m: float  # Positive turns left.
    width_m: float
    left_heights_m: tuple[float, float]  # At the start and the end.
    right_heights_m: tuple[float, float]
    surface: Surface
    left: Roadside
    right: Roadside


@dataclass(frozen=True)
class Grid:
    """The starting grid, in TORCS's terms: `rows` cars stand abreast, staggered."""

    rows: int = 2
    to_line_m: float = 25.0
    column_gap_m: float = 20.0
    stagger_m: float = 10.0
    pole_on_left: bool = True


@dataclass(frozen=True)
class PitLane:
    """From the pits' entry to their exit, which may be across the start line."""

    from_m: float
    to_m: float
    on_left: bool


class Pose(NamedTuple):
    x_m: Floats
    y_m: Floats
    heading_rad: Floats


def along_arc(
    start: Pose, curvature_per_m: ArrayLike, along_m: ArrayLike, left_m: ArrayLike
) -> Pose:
    """The pose `along_m` down an arc or straight, then `left_m` to its left."""
    turn_rad = np.multiply(curvature_per_m, along_m)
    chord_m = np.multiply(np.sinc(turn_rad / math.tau), along_m)
    heading_rad = start.heading_rad + turn_rad
    chord_rad = start.heading_rad + turn_rad / 2
    return Pose(
        start.x_m + chord_m * np.cos(chord_rad) - np.multiply(np.sin(heading_rad), left_m),
        start.y_m + chord_m * np.sin(chord_rad) + np.multiply(np.cos(heading_rad), left_m),
        heading_rad,
    )


def wrapped(angles_rad: Floats) -> Floats:
    """The same directions, from -pi to pi."""
    return (angles_rad + math.pi) % math.tau - math.pi


def tapered(limits: Floats, most_per_step: float) -> Floats:
    """The greatest values under limits round a lap that change by no more than this in a step."""
    laps, ramp = np.tile(limits, 3), most_per_step * np.arange(3 * len(limits))
    onwards = np.minimum.accumulate(laps - ramp) + ramp
    backwards = np.minimum.accumulate((laps + ramp)[::-1])[::-1] - ramp
    return np.minimum(onwards, backwards)[len(limits) : -len(limits)]


def check_length(length_m: float, hint: str = "") -> None:
    if not MIN_LENGTH_M <= length_m <= MAX_LENGTH_M:
        raise InputError(
            f"it is {length_m:.0f} m long; a track may be {MIN_LENGTH_M:.0f} to "
            f"{MAX_LENGTH_M:.0f} m{hint}"
        )


@dataclass(frozen=True, eq=False)
class Track:
    """A circuit, as a closed chain of straights and arcs. Get one from `load_track`."""

    name: str
    title: str
    reference: str  # What `load_track` takes to load it again, from any folder.
    length_m: float
    segments: tuple[Segment, ...] = field(repr=False)
    grid: Grid = field(repr=False)
    is_surveyed: bool = False  # Fitted to points or bred, so TORCS has no file of it.
    pit_lane: PitLane | None = field(default=None, repr=False)
    turned_rad: float = field(default=0.0, repr=False)  # Its x axis, on the map of its file.

    @property
    def width_m(self) -> float:
        """The road's width where it is narrowest."""
        return float(self.column("width_m").min())

    @cached_property
    def _columns(self) -> dict[str, Floats]:
        return {}

    def column(self, name: str) -> Floats:
        """One numeric field of every segment. It is read-only, as all who load a track share it."""
        if name not in self._columns:
            values = np.array([getattr(segment, name) for segment in self.segments])
            values.flags.writeable = False
            self._columns[name] = values
        return self._columns[name].view()

    def has_shape_of(self, other: "Track") -> bool:
        """Whether a car would find the two the same, whatever they are called."""
        return all(getattr(self, x) == getattr(other, x) for x in ("length_m", "grid", "segments"))

    def segment_at(self, station_m: ArrayLike) -> NDArray[np.intp]:
        wrapped_m = np.mod(station_m, self.length_m)
        return np.searchsorted(self.column("station_m"), wrapped_m, side="right") - 1

    def pose_on(self, segment: ArrayLike, along_m: ArrayLike, left_m: ArrayLike = 0.0) -> Pose:
        """World poses from the starts of the given segments."""
        index = np.asarray(segment)
        start = Pose(*(self.column(name)[index] for name in Pose._fields))
        return along_arc(start, self.column("curvature_per_m")[index], along_m, left_m)

    def pose_at(self, station_m: ArrayLike, left_m: ArrayLike = 0.0) -> Pose:
        """World poses at distances from the start line, and to the left of the centre line."""
        index = self.segment_at(station_m)
        along_m = np.mod(station_m, self.length_m) - self.column("station_m")[index]
        return self.pose_on(index, along_m, left_m)

    def between(self, ends: Floats, station_m: ArrayLike) -> Floats:
        """Interpolate a value that each segment gives at its start and its end."""
        index = self.segment_at(station_m)
        along_m = np.mod(station_m, self.length_m) - self.column("station_m")[index]
        part = np.minimum(along_m / self.column("length_m")[index], 1.0)
        return ends[index, 0] + (ends[index, 1] - ends[index, 0]) * part

    def height_at(self, station_m: ArrayLike) -> Floats:
        """The centre line's height at distances from the start line."""
        ends_m = (self.column("left_heights_m") + self.column("right_heights_m")) / 2
        return self.between(ends_m, station_m)

    def width_at(self, station_m: ArrayLike) -> Floats:
        """The road's width at distances from the start line."""
        return self.column("width_m")[self.segment_at(station_m)]

    def curvature_at(self, station_m: ArrayLike) -> Floats:
        """The centre line's curvature at distances from the start line. Positive turns left."""
        return self.column("curvature_per_m")[self.segment_at(station_m)]

    def even_stations_m(self, most_step_m: float) -> Floats:
        """Stations at equal steps round the lap, from the start line."""
        return np.linspace(0, self.length_m, math.ceil(self.length_m / most_step_m), endpoint=False)

    def grid_slot(self, position: int = 0) -> tuple[float, float]:
        """A grid slot's (negative) station and its offset to the left; pole position is 0."""
        column, row = divmod(position, self.grid.rows)
        back_m = self.grid.to_line_m + column * self.grid.column_gap_m + row * self.grid.stagger_m
        width_m = self.segments[int(self.segment_at(-back_m))].width_m
        from_pole_side_m = width_m * (0.5 - (row + 1) / (self.grid.rows + 1))
        return -back_m, from_pole_side_m if self.grid.pole_on_left else -from_pole_side_m

    def check(self) -> None:
        """Raise `InputError` unless this is a closed circuit that a car can drive."""
        first, last = self.segments[0], self.segments[-1]
        end = self.pose_on(-1, last.length_m)
        gap_m = math.hypot(end.x_m - first.x_m, end.y_m - first.y_m)
        gap_rad = abs(math.remainder(end.heading_rad - first.heading_rad, math.tau))
        if not (gap_m <= MAX_GAP_M and gap_rad <= MAX_GAP_RAD):
            raise InputError(
                f"not a circuit: its {self.length_m:.3f} m end {gap_m:.1f} m and "
                f"{math.degrees(gap_rad):.0f} degrees away from where they start"
            )
        check_length(self.length_m)
        if not 0 <= self.grid.to_line_m < self.length_m:
            raise InputError(f"its grid cannot be {self.grid.to_line_m:g} m behind the line")
