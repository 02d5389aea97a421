"""The tracks that a general driver learns on, and what its critic is told of the road ahead."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hotlap.compiled.records import Array
from hotlap.world.breeding.shapes import log_uniform
from hotlap.world.breeding.styles import DIRT, TrackStyle, styled_track
from hotlap.world.tracks.track import Roadside, Track

_GIVEN_SHARE = 0.35  # Of the heats, if there are generated tracks too.
_HELD_OUT = 8
_HILLY_SLOPES = 0.02, 0.05
_MOST_FAVOUR, _MEMORY = 4.0, 0.95
_SCALES = 1.0, 1.15, 1.4
VARIANTS = 2 * len(_SCALES)

CELL_M = 5.0
_AHEAD_M = np.array([-10, 5, 15, 30, 45, 65, 90, 120, 155, 195, 245, 310])
ROAD_COLUMNS = 12
USUAL_FRICTION = 1.15
FRICTION = 0  # The even column that holds it, less the usual and in tenths.


def _random_style(rng: np.random.Generator) -> TrackStyle:
    """Road circuits for the most part, with some ovals and some loose surfaces."""
    kind = rng.choice(["road", "oval", "dirt", "mixed"], p=[0.78, 0.08, 0.08, 0.06])
    is_oval, is_loose = kind == "oval", kind in ("dirt", "mixed")
    widths_m = rng.choice([(8.5, 12), (10, 16), (16, 24)], p=[0.3, 0.58, 0.12])
    verges = [0.3, 0, 0, 0.7] if is_oval else [0.1, 0.15, 0.2, 0.55]
    scales = (1.0, 1.0) if is_oval else (0.6, 1.0) if is_loose else (0.8, 2.2)
    return TrackStyle(
        width=rng.uniform(15, 30) if is_oval else rng.uniform(*widths_m),
        verge=rng.choice([0.0, 0.5, 2.0, 5.0], p=verges),
        scale=log_uniform(rng, *scales),
        hills=0.0 if is_oval or rng.random() < 0.2 else log_uniform(rng, 4, 70),
        banking=rng.uniform(4, 20) if is_oval else max(rng.uniform(-6, 7), 0),
        dirt=1.0 if kind == "dirt" else rng.uniform(0.3, 0.7) if is_loose else 0.0,
        spirals=rng.random() < (0.3 if is_oval else 0.6),
        chicanes=not is_oval and rng.random() < 0.6,
        oval=is_oval,
    )


def varied_track(rng: np.random.Generator, name: str) -> Track:
    """A track in a random style, with surfaces of its own."""
    track = styled_track(rng, _random_style(rng), name, name)
    asphalt: dict[str, Any] = {
        "friction": rng.uniform(1.02, 1.26),
        "rolling_resistance": 0.001 if rng.random() < 0.6 else rng.uniform(0.001, 0.025),
        "roughness_m": 0.0 if rng.random() < 0.75 else log_uniform(rng, 0.0005, 0.008),
        "roughness_wavelength_m": log_uniform(rng, 0.7, 5.0),
    }
    dirt = replace(DIRT, friction=rng.uniform(0.8, 0.95), roughness_m=rng.uniform(0.01, 0.03))
    laid = {
        s: dirt if s == DIRT else replace(s, **asphalt) for s in {x.surface for x in track.segments}
    }
    return replace(
        track, segments=tuple(replace(x, surface=laid[x.surface]) for x in track.segments)
    )


def held_out_tracks() -> list[Track]:
    """The same for every run, so that runs can be compared. No seed gives them to learn on."""
    streams = (np.random.default_rng([number, 0, 1]) for number in range(_HELD_OUT))
    return [varied_track(rng, f"held-out-{number}") for number, rng in enumerate(streams, 1)]


def _turned_round(track: Track) -> Track:
    """The same road, driven the other way."""

    def backwards(side: Roadside) -> Roadside:
        return replace(side, verge_widths_m=side.verge_widths_m[::-1])

    ends = track.pose_on(np.arange(len(track.segments)), track.column("length_m"))
    segments = [
        replace(
            each,
            station_m=max(track.length_m - each.station_m - each.length_m, 0.0),
            x_m=x_m,
            y_m=y_m,
            heading_rad=heading_rad + math.pi,
            curvature_per_m=-each.curvature_per_m,
            left_heights_m=each.right_heights_m[::-1],
            right_heights_m=each.left_heights_m[::-1],
            left=backwards(each.right),
            right=backwards(each.left),
        )
        for each, (x_m, y_m, heading_rad) in zip(
            track.segments, np.transpose(ends).tolist(), strict=True
        )
    ]
    segments[-1] = replace(segments[-1], station_m=0.0)
    return replace(track, segments=tuple(reversed(segments)), pit_lane=None)


def _scaled(track: Track, scale: float) -> Track:
    """A larger plan with the same width and heights."""
    lengths = ("station_m", "x_m", "y_m", "length_m")
    segments = tuple(
        replace(
            each,
            curvature_per_m=each.curvature_per_m / scale,
            **{name: scale * getattr(each, name) for name in lengths},
        )
        for each in track.segments
    )
    return replace(track, length_m=scale * track.length_m, segments=segments, pit_lane=None)


def variant_of(track: Track, number: int) -> Track:
    """One of the `VARIANTS` of a track. The first is the track itself."""
    size, is_turned = divmod(number, 2)
    track = _turned_round(track) if is_turned else track
    return _scaled(track, _SCALES[size]) if size else track


def _clear_m(side: Roadside) -> float:
    return 0.0 if side.border_style == "wall" else side.border_width_m + min(side.verge_widths_m)


def _means_ahead(values: Array, bounds_m: Array) -> Array:
    """For each cell, the mean of the values between each two distances ahead of it."""
    cells = (bounds_m // CELL_M).astype(int)
    sums = np.take(values, np.arange(cells[0], len(values) + cells[-1]), mode="wrap").cumsum()
    return np.diff(sums[np.arange(len(values))[:, None] + cells - cells[0]]) / np.diff(cells)


def road_table(track: Track) -> Array:
    """What lies ahead of each cell of the lap, as [cell, half, column]."""
    stations_m = np.arange(0, track.length_m + CELL_M, CELL_M)
    at = track.segment_at(stations_m)
    bends = _means_ahead(track.column("curvature_per_m")[at], _AHEAD_M)
    frictions = np.array([segment.surface.friction for segment in track.segments])[at]
    clear_m = np.array([(_clear_m(each.left), _clear_m(each.right)) for each in track.segments])[at]
    walls = (1 - clear_m / 2).clip(0)
    rises_m = track.between(
        track.column("left_heights_m") - track.column("right_heights_m"), stations_m
    )
    widths_m, heights_m = track.column("width_m")[at], track.height_at(stations_m)
    slopes = _means_ahead((np.roll(heights_m, -1) - heights_m) / CELL_M, _AHEAD_M[:8])
    frictions = 10 * (frictions - USUAL_FRICTION)
    even = [frictions, _means_ahead(frictions, np.array([0, 60, 200])), 15 * slopes]
    even += [widths_m / 4 - 3.5, _means_ahead(walls.sum(axis=1), np.array([0, 100]))]
    odd = [
        10 * np.sign(bends) * np.sqrt(abs(bends)),
        10 * _means_ahead(rises_m / widths_m, np.array([0, 80])),
    ]
    return np.stack([np.column_stack(even), np.column_stack(odd)], axis=1).astype(np.float32)


class Circuit(NamedTuple):
    number: int
    track: Track
    road: Array  # Its `road_table`.

    @property
    def hilliness(self) -> float:
        """From 0 for a track that is nearly level, to 1."""
        heights_m = self.track.height_at(np.arange(0, self.track.length_m, 4 * CELL_M))
        steepest = abs(np.diff(heights_m)).max() / (4 * CELL_M)
        return float(np.interp(steepest, _HILLY_SLOPES, (0, 1)))


class Syllabus:
    """The variants of the given tracks, and then the generated ones. Each is made when first drawn.

    A track is drawn more often the more faults the cars have lately made on it.
    """

    def __init__(self, given: Sequence[Track], generated: int, seed: int) -> None:
        self._given, self._seed = given, seed
        # A long track has more to teach.
        shares = np.repeat([track.length_m**0.5 for track in given], VARIANTS)
        others = np.full(generated, (1 - _GIVEN_SHARE) / max(generated, 1))
        self._shares = np.append(_GIVEN_SHARE * shares / max(shares.sum(), 1), others)
        self._faults, self._driven_m = np.zeros((2, len(self._shares)))
        self._circuits: dict[int, Circuit] = {}

    def draw(self, rng: np.random.Generator) -> int:
        usual = (self._faults.sum() + 1) / (self._driven_m.sum() + 1)
        own = (self._faults + 1) / (self._driven_m + 1 / usual)
        chances = self._shares * (1 + (own / usual).clip(max=_MOST_FAVOUR))
        return int(rng.choice(len(chances), p=chances / chances.sum()))

    def note(self, circuit: Circuit, faults: float, driven_m: float) -> None:
        number = circuit.number
        self._faults[number] = _MEMORY * self._faults[number] + faults
        self._driven_m[number] = _MEMORY * self._driven_m[number] + max(driven_m, 0.0)

    def circuit(self, number: int) -> Circuit:
        if number not in self._circuits:
            given, variant = divmod(number, VARIANTS)
            if given < len(self._given):
                track = variant_of(self._given[given], variant)
            else:
                track = varied_track(np.random.default_rng([self._seed, number, 2]), "generated")
            self._circuits[number] = Circuit(number, track, road_table(track))
        return self._circuits[number]
