"""A replay file: every car's pose and controls through some races, and the road under them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.storage import MB, Document, check_output
from hotlap.validation import Model
from hotlap.world.tracks.track import Track

_MARK = b'{"format":1,"kind":"replay"'
EVERY_TICKS = 5
MAX_SAMPLES = 2_000_000  # Over all cars and races.
_EDGE_STEP_M = 4.0
_DECIMALS = {"x_m": 2, "y_m": 2, "yaw_rad": 3, "throttle": 2, "brake": 2, "steer": 2}
_SENSED_DECIMALS = {"speed_x_m_s": 1, "distance_m": 1}

Series = list[float]
Points = list[tuple[float, float]]


class Road(Model):
    """Its edges, from the start line on."""

    left_m: Points
    right_m: Points


class CarTrace(Model):
    driver: str
    lap_times_s: Series
    x_m: Series
    y_m: Series
    yaw_rad: Series
    throttle: Series
    brake: Series
    steer: Series
    speed_x_m_s: Series
    distance_m: Series


class RaceTrace(Model):
    track: str
    time_s: Annotated[Series, Field(min_length=1)]
    cars: Annotated[list[CarTrace], Field(min_length=1)]  # In the grid's order.

    @model_validator(mode="after")
    def _in_step(self) -> Self:
        series = (getattr(car, name) for car in self.cars for name in _DECIMALS | _SENSED_DECIMALS)
        if any(len(values) != len(self.time_s) for values in series):
            raise ValueError("each car needs a value for each time")
        return self


class Replay(Document):
    """A replay file, with each car of each race. `load` raises `InputError` for a bad one."""

    NOUN = "replay"
    LIMIT_BYTES = 200 * MB
    INDENT = None

    kind: Literal["replay"] = "replay"
    engine: str
    roads: dict[str, Road]
    races: Annotated[list[RaceTrace], Field(min_length=1)]

    @model_validator(mode="after")
    def _mapped(self) -> Self:
        if any(race.track not in self.roads for race in self.races):
            raise ValueError("a race's track is not among its roads")
        return self


def is_replay(path: Path) -> bool:
    """Whether a file begins as Hotlap's replays do."""
    with path.open("rb") as file:
        return file.read(len(_MARK)) == _MARK


def check_replay_path(path: Path) -> None:
    check_output(path, "replay", is_replay)


def road_of(track: Track) -> Road:
    stations_m = np.arange(0, track.length_m, _EDGE_STEP_M)
    half_m = track.width_at(stations_m) / 2
    left, right = (
        np.transpose(track.pose_at(stations_m, side * half_m)[:2]).round(2).tolist()
        for side in (1, -1)
    )
    return Road(left_m=left, right_m=right)


def _sensed_poses(track: Track, seen: Array) -> dict[str, Array]:
    stations_m = seen["station_m"].ravel() % track.length_m
    half_m = track.width_at(stations_m) / 2
    pose = track.pose_at(stations_m, seen["track_position"].ravel() * half_m)
    yaw_rad = pose.heading_rad - seen["angle_rad"].ravel()
    columns = {"x_m": pose.x_m, "y_m": pose.y_m, "yaw_rad": yaw_rad}
    return {name: values.reshape(seen.shape) for name, values in columns.items()}


class Recorder:
    """Takes one race's chunks of readings. With `unposed_on`, poses come from what was sensed."""

    def __init__(self, max_samples: int, unposed_on: Track | None = None) -> None:
        self._unposed_on = unposed_on
        self._chunks: list[dict[str, Array]] = []
        self._ticks, self.room = 0, max_samples

    def __call__(self, readings: Array) -> None:
        kept = readings[-self._ticks % EVERY_TICKS :: EVERY_TICKS]
        self._ticks += len(readings)
        self.room -= kept.size
        if self.room < 0:
            raise InputError(f"replay: it may hold {MAX_SAMPLES:,} samples; record fewer laps")
        columns = {name: kept[name] for name in _DECIMALS}
        columns |= {name: kept["observation"][name] for name in ("time_s", *_SENSED_DECIMALS)}
        if self._unposed_on:
            columns |= _sensed_poses(self._unposed_on, kept["observation"])
        self._chunks.append({name: values.astype(float) for name, values in columns.items()})

    @property
    def is_empty(self) -> bool:
        return not any(len(chunk["time_s"]) for chunk in self._chunks)

    def trace(
        self, track: str, names: Sequence[str], lap_times_s: Sequence[Sequence[float]]
    ) -> RaceTrace:
        def series(name: str, decimals: int) -> list[Series]:
            values = np.concatenate([chunk[name] for chunk in self._chunks])
            return np.nan_to_num(values, posinf=0, neginf=0).round(decimals).T.tolist()

        columns = {name: series(name, n) for name, n in (_DECIMALS | _SENSED_DECIMALS).items()}
        cars = [
            CarTrace(
                driver=name,
                lap_times_s=np.round(lap_times_s[car], 3).tolist(),
                **{column: values[car] for column, values in columns.items()},
            )
            for car, name in enumerate(names)
        ]
        return RaceTrace(track=track, time_s=series("time_s", 3)[0], cars=cars)

    def replay(
        self,
        engine: str,
        track: Track,
        names: Sequence[str],
        lap_times_s: Sequence[Sequence[float]],
    ) -> Replay:
        """A replay of this one race."""
        trace = self.trace(track.name, names, lap_times_s)
        return Replay(engine=engine, roads={track.name: road_of(track)}, races=[trace])
