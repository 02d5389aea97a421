"""Telemetry as CSV: a row for each tick, with units in the columns' names."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from hotlap.compiled.records import Array
from hotlap.rollout.batch import new_readings
from hotlap.storage import check_output, replacing

_WHEELS = ("front_right", "front_left", "rear_right", "rear_left")
_SENSED = (
    "distance_m",
    "station_m",
    "track_position",
    "angle_rad",
    "speed_x_m_s",
    "speed_y_m_s",
    "speed_z_m_s",
    "height_m",
    "revs_rad_s",
    "gear",
    "fuel_l",
    "damage",
)
_DONE = ("throttle", "brake", "steer", "clutch", "wanted_gear", "recovering")
_NOT_NUMERIC = re.compile(rb"[^-+.,\deinfa\n]")
_CHUNK_BYTES = 1 << 20


def _columns(readings: Array, beam_angles_deg: Sequence[float]) -> dict[str, Array]:
    seen = readings["observation"]
    sides = ["left_" if angle < 0 else "right_" if angle > 0 else "" for angle in beam_angles_deg]
    return {
        "time_s": seen["time_s"],
        "lap": seen["laps"] + 1,
        "lap_time_s": seen["time_s"] - seen["lap_start_s"],
        **{name: readings[name] for name in ("x_m", "y_m", "yaw_rad")},
        **{name: seen[name] for name in _SENSED},
        **{f"spin_{wheel}_rad_s": seen["spin_rad_s"][:, k] for k, wheel in enumerate(_WHEELS)},
        **{
            f"beam_{side}{abs(angle):g}_m": seen["beams_m"][:, k]
            for k, (side, angle) in enumerate(zip(sides, beam_angles_deg, strict=True))
        },
        **{name: readings[name] for name in _DONE},
    }


def _is_telemetry(path: Path) -> bool:
    """Whether a file has exactly Hotlap's columns, and nothing but numbers under them."""
    usual = ",".join(_columns(new_readings(0)[:, 0], ())).encode()
    with path.open("rb") as file:
        heading = file.readline(_CHUNK_BYTES)
        if re.sub(rb",beam_[\w.+-]+_m", b"", heading) != usual + b"\n":
            return False
        return not any(map(_NOT_NUMERIC.search, iter(partial(file.read, _CHUNK_BYTES), b"")))


@contextmanager
def telemetry_file(path: Path) -> Iterator[Callable[[Array, Sequence[float]], None]]:
    """Yield a function that appends one car's readings, given its beams' angles. The file appears
    when the drive has ended."""
    check_output(path, "telemetry", _is_telemetry)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:

        def append(readings: Array, beam_angles_deg: Sequence[float]) -> None:
            columns = _columns(readings, beam_angles_deg)
            header = "" if file.tell() else ",".join(columns)
            formats = ["%.3f" if name in ("time_s", "distance_m") else "%.7g" for name in columns]
            table = np.column_stack(list(columns.values()))
            np.savetxt(file, table, formats, ",", header=header, comments="")

        yield append
