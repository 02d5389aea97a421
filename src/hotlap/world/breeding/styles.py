"""Random circuits in a style: their width, hills, banking, surface and kinds of turn."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from hotlap.validation import Model
from hotlap.world.breeding import shapes
from hotlap.world.breeding.algorithm import random_individual
from hotlap.world.breeding.genotype import plain_genotype
from hotlap.world.breeding.layout import ROAD_M, SEGMENT_M, VERGE_M, Layout, keeps_clear_of_itself
from hotlap.world.tracks.track import Floats, Segment, Surface, Track

DIRT = Surface("dirt", 0.9, 0.006, 0.02, 4.0)

_TRIES = 12  # To reshape one plan, before the next is drawn.
_SHORTEST_HILL_M, _HILL_POWER = 110.0, 1.6
_STEEPEST, _SHARPEST_CREST_PER_M = 0.2, 0.003
_BANKING_REACH_M, _FULLY_BANKED_M = 25.0, 500.0
_TIGHTEST_M, _APEX_M = 8.0, 2.0  # The least radius of the centre line, and of the inner edge.


class TrackStyle(Model):
    """What `generate_track` takes. The default is a flat circuit of plain turns."""

    width: Annotated[float, Field(ge=8, le=40)] = ROAD_M
    verge: Annotated[float, Field(ge=0, le=20)] = VERGE_M
    scale: Annotated[float, Field(ge=0.5, le=4)] = 1.0
    hills: Annotated[float, Field(ge=0, le=200)] = 0.0
    banking: Annotated[float, Field(ge=0, le=30)] = 0.0
    dirt: Annotated[float, Field(ge=0, le=1)] = 0.0
    spirals: bool = False
    chicanes: bool = False
    oval: bool = False


def _plain_layout(rng: Generator) -> Layout:
    return random_individual(rng, plain_genotype).layout


def _plan(style: TrackStyle, rng: Generator) -> Layout:
    """A seed's own plan where the style leaves room for it, and otherwise a later one."""
    overall_m = style.width + 2 * (style.verge + 1)
    # A very wide road may need a larger plan than any that the genes give.
    scale, tightest_m = style.scale, max(style.width / 2 + _APEX_M, _TIGHTEST_M)
    while True:
        drawn = shapes.oval(rng) if style.oval else _plain_layout(rng).parts
        for _ in range(_TRIES if style.spirals or style.chicanes else 1):
            parts = [(length_m * scale, curvature / scale) for length_m, curvature in drawn]
            parts = shapes.with_chicanes(parts, rng) if style.chicanes else parts
            parts = shapes.with_spirals(parts, rng) if style.spirals else parts
            layout = shapes.closed(shapes.opened_out(parts, tightest_m))
            if layout and keeps_clear_of_itself(layout, overall_m):
                return layout
        scale *= 1.01


def _heights_m(ends_m: Floats, range_m: float, rng: Generator) -> Floats:
    """Waves of every length that fits the lap, made lower if they would be too steep or sharp."""
    waves = np.arange(1, max(int(ends_m[-1] / _SHORTEST_HILL_M), 2))
    per_m = math.tau * waves / ends_m[-1]
    sizes = rng.normal(size=len(waves)) / waves**_HILL_POWER
    phases = ends_m[:, None] * per_m + rng.uniform(0, math.tau, len(waves))
    heights = np.sin(phases) @ sizes
    slope, crest = abs(np.cos(phases) @ (sizes * per_m)), abs(np.sin(phases) @ (sizes * per_m**2))
    gain = min(range_m / np.ptp(heights), _STEEPEST / slope.max())
    return min(gain, _SHARPEST_CREST_PER_M / crest.max()) * (heights - heights.min())


def _tilts(track: Track, ends_m: Floats, banking_deg: float) -> Floats:
    """The slope up to the left. Turns lean inwards, and ease into that from the straights."""
    leans = (track.column("curvature_per_m") * _FULLY_BANKED_M).clip(-1, 1)
    apart_m = ends_m[:, None] - (ends_m[:-1] + track.column("length_m") / 2)
    apart_m = (apart_m + track.length_m / 2) % track.length_m - track.length_m / 2
    weights = np.exp(-0.5 * (apart_m / _BANKING_REACH_M) ** 2) * track.column("length_m")
    eased = weights @ leans / weights.sum(axis=1)
    return -math.tan(math.radians(banking_deg)) * eased / abs(eased).max()


def _is_dirt(ends_m: Floats, share: float, rng: Generator) -> Floats:
    """One to three stretches, evenly spaced round the lap."""
    middles = (ends_m[:-1] + ends_m[1:]) / 2 / ends_m[-1]
    return (middles * rng.integers(1, 4) + rng.random()) % 1 < share


def styled_track(rng: Generator, style: TrackStyle, name: str, title: str) -> Track:
    if style == TrackStyle():
        return _plain_layout(rng).track(name, title)
    flat_m = 4 * SEGMENT_M if 0 < style.dirt < 1 else math.inf
    layout = _plan(style, rng).cut(SEGMENT_M if style.hills or style.banking else flat_m)
    track = layout.track(name, title, style.width, style.verge)
    ends_m = np.append(track.column("station_m"), track.length_m)
    centres_m, is_dirt = _heights_m(ends_m, style.hills, rng), _is_dirt(ends_m, style.dirt, rng)
    rises_m = style.width / 2 * (_tilts(track, ends_m, style.banking) if style.banking else 0.0)
    edges_m = np.array([centres_m + rises_m, centres_m - rises_m])
    lefts_m, rights_m = (edges_m - edges_m.min()).tolist()

    def laid(index: int, segment: Segment) -> Segment:
        return replace(
            segment,
            left_heights_m=(lefts_m[index], lefts_m[index + 1]),
            right_heights_m=(rights_m[index], rights_m[index + 1]),
            surface=DIRT if is_dirt[index] else segment.surface,
        )

    return replace(track, segments=tuple(map(laid, range(len(is_dirt)), track.segments)))
