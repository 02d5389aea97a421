"""A car, its beams and its opponents from above, as an array of pixels."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from hotlap.compiled.records import Array
from hotlap.engines.engine import TrackEngine
from hotlap.world.cars.car import Car

_SIZE_PX, _CAR_AT_PX, _PX_PER_M = (480, 360), (240, 290), 3.0
_SIGHT_M, _STEP_M = 130.0, 2.0
_GRASS, _ROAD, _LINE, _BEAM, _BODY = "#7fa66a", "#55585c", "#ffffff", "#f2d16b", "#d6332a"
_OTHER = "#3d9bf5"


class View:
    """The car points up the picture."""

    def __init__(self, engine: TrackEngine, car: Car, beam_angles_deg: Sequence[float]) -> None:
        self._engine, track = engine, engine.track
        stations_m = np.linspace(0, track.length_m, int(track.length_m / _STEP_M))
        half_m = track.width_at(stations_m) / 2
        # Points are complex numbers, which turn by a multiplication.
        edges = (track.pose_at(stations_m, side * half_m) for side in (1, -1))
        left, right = (pose.x_m + 1j * pose.y_m for pose in edges)
        self._slabs = np.column_stack([left[:-1], left[1:], right[1:], right[:-1]])
        self._body = np.array([1, 1, -1, -1]) * car.length_m / 2
        self._body = self._body + np.array([1j, -1j, -1j, 1j]) * car.width_m / 2
        self._beams = np.exp(-1j * np.radians(beam_angles_deg))

    def draw(self, car: int, race: Array) -> Array:
        """`race` has the cars that this one can meet."""
        x_m, y_m, yaw_rad = (self._engine[field, car] for field in ("x_m", "y_m", "yaw_rad"))
        slabs = (self._slabs - complex(x_m, y_m)) * np.exp(-1j * yaw_rad)
        image = Image.new("RGB", _SIZE_PX, _GRASS)
        pen = ImageDraw.Draw(image)
        for slab in slabs[abs(slabs[:, 0]) < _SIGHT_M]:
            pen.polygon(_pixels(slab), _ROAD)
        if abs(slabs[0, 0]) < _SIGHT_M:
            pen.line(_pixels(slabs[0, [0, 3]]), _LINE, 3)
        reaches_m = self._engine.observations["beams_m", car][: len(self._beams)]
        for end in self._beams * reaches_m.clip(min=0):
            pen.line(_pixels(np.array([0, end])), _BEAM)
        for other in race[race != car]:
            place = complex(self._engine["x_m", other] - x_m, self._engine["y_m", other] - y_m)
            body = place + self._body * np.exp(1j * self._engine["yaw_rad", other])
            pen.polygon(_pixels(body * np.exp(-1j * yaw_rad)), _OTHER)
        pen.polygon(_pixels(self._body), _BODY)
        return np.array(image)


def _pixels(points: Array) -> list[tuple[float, float]]:
    across, down = _CAR_AT_PX[0] - _PX_PER_M * points.imag, _CAR_AT_PX[1] - _PX_PER_M * points.real
    return list(zip(across.tolist(), down.tolist(), strict=True))
