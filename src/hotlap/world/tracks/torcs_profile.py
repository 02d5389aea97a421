"""Height and banking in TORCS's track XML."""

import math

import numpy as np

from hotlap.errors import InputError
from hotlap.world.torcs_files.params import Section
from hotlap.world.tracks.track import Floats

MAX_BANKING_RAD = math.radians(80)
_SIDES = ("left", "right")


def is_spline(section: Section) -> bool:
    return section.text("profil", "spline").lower() == "spline"


class ProfileReader:
    """Follows both edges' heights round the track. Heights, slopes and a grade carry over."""

    def __init__(self, width_m: float) -> None:
        self._width_m = width_m
        self._edges_m = np.zeros(2)
        self._slopes = np.zeros(2)
        self._grade: float | None = None

    def read(self, section: Section, length_m: float, steps: int) -> Floats:
        """The left and right edges' heights at the ends of each step: shape (steps + 1, 2)."""
        self._grade = section.number("grade", self._grade)
        start_m = self._edges(section, "start", None)
        graded_m = None if self._grade is None else start_m.mean() + self._grade * length_m
        self._edges_m = end_m = self._edges(section, "end", graded_m)

        if is_spline(section):
            first = self._tangents(section, "start")
            self._slopes = last = self._tangents(section, "end")
        else:
            self._slopes = first = last = (end_m - start_m) / length_m
        # A cubic Hermite curve: the chord, plus what the two end slopes add to it.
        t = np.linspace(0.0, 1.0, steps + 1)[:, None]
        rise_m = end_m - start_m
        bulge_m = (1 - t) * (first * length_m - rise_m) - t * (last * length_m - rise_m)
        return start_m + t * rise_m + t * (1 - t) * bulge_m

    def _edges(self, section: Section, end: str, graded_m: float | None) -> Floats:
        left_m, right_m = (
            section.number(f"z {end} {side}", float(last_m))
            for side, last_m in zip(_SIDES, self._edges_m, strict=True)
        )
        centre_m = section.number(f"z {end}", None)
        if centre_m is not None:
            left_m = right_m = centre_m
        else:
            centre_m = (left_m + right_m) / 2 if graded_m is None else graded_m
        banking_rad = section.number(f"banking {end}", math.atan2(left_m - right_m, self._width_m))
        if abs(banking_rad) > MAX_BANKING_RAD:
            raise InputError(
                f"segment {section.name!r:.60} is banked at {math.degrees(banking_rad):.0f} degrees"
            )
        tilt_m = math.tan(banking_rad) * self._width_m / 2
        return np.array([centre_m + tilt_m, centre_m - tilt_m])

    def _tangents(self, section: Section, end: str) -> Floats:
        key = f"profil {end} tangent"
        return np.array(
            [
                section.number(key, section.number(f"{key} {side}", float(slope)))
                for side, slope in zip(_SIDES, self._slopes, strict=True)
            ]
        )
