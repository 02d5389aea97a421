"""Reads a VDrift track's folder: roads.trk, track.txt and surfaces.txt."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hotlap.errors import InputError, naming, warn_input
from hotlap.storage import MB, read_text
from hotlap.text import readable
from hotlap.world.algebra import weighted_sum
from hotlap.world.tracks.loops import loops
from hotlap.world.tracks.survey import (
    ASPHALT,
    GRASS,
    TYRE_ROLLING_RESISTANCE,
    Survey,
    surveyed_track,
)
from hotlap.world.tracks.track import Floats, Surface, Track
from hotlap.world.vdrift_files import Config, read_config

FILES = ROADS, SETTINGS, SURFACES = "roads.trk", "track.txt", "surfaces.txt"
LIMIT_BYTES = 20 * MB
MAX_ROADS, MAX_PATCHES = 1000, 25_000

_CLOSED_M = 0.1
_STRAY_M = 0.02  # Of a sampled patch from its curve.
_MAX_SAMPLES = 16
_MAX_JUMP_M = 5.0
_NO_GRIP, _ROAD_SHARE = 0.1 * ASPHALT.friction, 0.85


def _read_roads(path: Path) -> list[Floats]:
    """Each road's patches: 4 rows from entry to exit, of 4 points from left to right."""
    words = read_text(path, LIMIT_BYTES).split()
    try:
        numbers = np.array(words, float)
    except ValueError as error:
        raise InputError(f"it must hold only numbers, with decimal points: {error!s:.80}") from None
    if not (np.abs(numbers) < 1e7).all():
        raise InputError("it holds a number that is too large, or not finite")
    if numbers[0] > MAX_ROADS or len(numbers) > 1 + MAX_ROADS + 48 * MAX_PATCHES:
        raise InputError(f"it may have {MAX_ROADS:,} roads and {MAX_PATCHES:,} patches")
    roads, at = [], 1
    for number in range(int(numbers[0])):
        count = int(numbers[at]) if at < len(numbers) else -1
        start, at = at + 1, at + 1 + 48 * count
        if count < 0 or at > len(numbers):
            raise InputError(f"it is cut short in road {number}")
        roads.append(numbers[start:at].reshape(-1, 4, 4, 3)[:, ::-1, :, [2, 0, 1]])
    return roads


def _circuits(roads: list[Floats]) -> Iterator[list[int]]:
    """The numbers of the roads of each lap, in order. Roads that close on their own come first."""
    numbers = [k for k, road in enumerate(roads) if len(road)]
    ends_m = np.array([[roads[k][0, 0], roads[k][-1, 3]] for k in numbers]).reshape(-1, 2, 4, 3)
    gaps_m = abs(ends_m[:, 0] - ends_m[:, 1])[:, [0, 3]].max(axis=(1, 2))
    yield from ([k] for k, gap_m in zip(numbers, gaps_m, strict=True) if gap_m <= _CLOSED_M)
    for loop in loops(ends_m.mean(axis=2), _MAX_JUMP_M):
        if len(loop) > 1:
            yield [numbers[piece] for piece, _ in loop]


def _check_joined(road: Floats) -> None:
    jumps_m = np.linalg.norm(road[1:, 0] - road[:-1, 3], axis=-1).max(axis=1)
    if jumps_m.max(initial=0) > _MAX_JUMP_M:
        raise InputError(f"patch {jumps_m.argmax() + 1} does not start where the one before ends")


def _lap(roads: list[Floats], settings: Config) -> Floats:
    """The patches of the lap that has the finish line, from that line on."""
    mark, road, patch = "lap sequence 0", None, 0
    if mark in settings:
        road, patch = map(int, settings.numbers(mark, 2, spare=1))
        if not (0 <= road < len(roads) and 0 <= patch < len(roads[road])):
            raise settings.refusal(mark, f"names a road or a patch that {ROADS} does not have")
    lap = next((each for each in _circuits(roads) if road is None or road in each), None)
    if lap is None:
        raise InputError("not a circuit: its road does not end where it starts")
    first = 0 if road is None else lap.index(road)
    in_order = [roads[k] for k in lap[first:] + lap[:first]]
    for patches in in_order:
        _check_joined(patches)
    return np.roll(np.concatenate(in_order), -patch, axis=0)


def _edges(patch: Floats) -> Floats:
    """Pairs of points on a patch's left and right edge, from its entry up to its exit."""
    rails = patch[:, [0, 3]]
    middles_m = rails.mean(axis=1) - rails[0].mean(axis=0)
    chord_m = middles_m[3]
    if not (np.diff(weighted_sum(chord_m, middles_m.T)) > 0).all():
        # Rows out of order would make the road run backwards for a moment.
        return rails[:1]
    stray_m = np.linalg.norm(np.cross(middles_m, chord_m), axis=1).max() / math.hypot(*chord_m)
    count = min(int(math.sqrt(stray_m / _STRAY_M)) + 1, _MAX_SAMPLES)
    t = np.arange(count) / count
    u = 1 - t
    weights = np.column_stack([u * u * u, 3 * t * u * u, 3 * t * t * u, t * t * t])
    return np.array([weighted_sum(each, rails) for each in weights])


def _survey(patches: Floats) -> Survey:
    left_m, right_m = np.concatenate([_edges(patch) for patch in patches]).swapaxes(0, 1)
    widths_m = np.hypot(*(left_m - right_m)[:, :2].T)
    return Survey((left_m + right_m)[:, :2] / 2, widths_m, left_m[:, 2], right_m[:, 2])


def _surface(section: Config) -> Surface:
    """Read a surface, whose figures VDrift gives as shares of asphalt's."""
    bounds = {"frictionnontread": 5, "frictiontread": 5, "rollresistancecoefficient": 1000}
    for key, most in (bounds | {"rollingdrag": 10_000, "bumpamplitude": 1}).items():
        if not 0 <= section.number(key, 0.0) <= most:
            raise section.refusal(key, f"must be 0 to {most}")
    friction, wavelength_m = section.number("frictionnontread"), section.number("bumpwavelength", 0)
    added = (section.number("rollresistancecoefficient", 1.0) - 1) * TYRE_ROLLING_RESISTANCE
    return Surface(
        section.name,
        friction=friction * ASPHALT.friction,
        rolling_resistance=max(ASPHALT.rolling_resistance + added, 0.0),
        roughness_m=section.number("bumpamplitude", 0.0) * (wavelength_m > 0.01),
        roughness_wavelength_m=max(wavelength_m, 0.01),
        treaded_friction=section.number("frictiontread", friction) * ASPHALT.friction,
        drag_n_s_m=section.number("rollingdrag", 0.0),
    )


def _road_and_verge(path: Path) -> tuple[Surface, Surface]:
    """Only the scenery says where each surface lies, and `Type` is unreliable. So the road's is
    the first that grips about as well as any, and the verge's is the most slippery."""
    sections = [s for s in read_config(path).all_sections() if s.name.startswith("surface")]
    if not sections:
        raise InputError(f"{path}: it has no section such as [surface-00]")
    surfaces = map(_surface, sorted(sections, key=lambda section: section.name))
    # The others are for walls, and for scenery that no wheel touches.
    ground = [s for s in surfaces if min(s.friction, s.treaded_friction or 0) > _NO_GRIP]
    if not ground:
        raise InputError(f"{path}: none of its surfaces has the friction to be a road")
    best = min(max(each.friction for each in ground), ASPHALT.friction)
    road = next(each for each in ground if each.friction >= _ROAD_SHARE * best)
    others = (each for each in ground if each is not road)
    verge = min(others, key=lambda surface: surface.friction, default=GRASS)
    return replace(road, name=ASPHALT.name), replace(verge, name=GRASS.name)


def read_vdrift_track(folder: Path) -> Track:
    path, settings_file, surfaces_file = (folder / name for name in FILES)
    with naming(path):
        roads = _read_roads(path)
    has_settings = settings_file.exists()
    settings = read_config(settings_file) if has_settings else Config(settings_file)
    road, verge = _road_and_verge(surfaces_file) if surfaces_file.exists() else (ASPHALT, GRASS)
    with naming(folder):
        survey, place = _survey(_lap(roads, settings)), folder.resolve()
        track = surveyed_track(survey, readable(place.name), str(place), road=road, verge=verge)
    if not has_settings:
        warn_input(f"{folder}: it has no {SETTINGS}, so the lap starts at the road's first patch")
    return track
