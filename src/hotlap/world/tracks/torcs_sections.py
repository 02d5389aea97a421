"""What carries over from one section of TORCS's track XML to the next: height and banking,
surfaces, borders, verges and barriers."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from hotlap.errors import InputError, did_you_mean
from hotlap.world.torcs_files.params import Section
from hotlap.world.tracks.track import BorderStyle, Floats, Roadside, Surface

MAX_BANKING_RAD = math.radians(80)
_SIDES = ("left", "right")

MAX_ROADSIDE_M = 1000.0

# TORCS's key for each field of a `Surface`.
SURFACE_KEYS = {
    "friction": "friction",
    "rolling_resistance": "rolling resistance",
    "roughness_m": "roughness",
    "roughness_wavelength_m": "roughness wavelength",
    "damage": "dammage",
    "rebound": "rebound",
}
# Stand-ins for TORCS's shared surfaces, chosen by a word in the name, for when it is not installed.
_STAND_INS = {
    ("asphalt", "road", "tar", "curb", "pit"): Surface("", 1.2, 0.001),
    ("concrete",): Surface("", 0.8, 0.0035),
    ("grass",): Surface("", 0.4, 0.01, 0.05, 0.5),
    ("sand", "gravel"): Surface("", 0.6, 0.1, 0.03, 4.0),
    ("dirt",): Surface("", 0.9, 0.006, 0.02, 4.0),
    ("barrier", "wall", "fence", "tire"): Surface("", 0.0, 0.001),
}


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


class Surfaces:
    """A track's surfaces by name."""

    def __init__(self, root: Section, version: int) -> None:
        self._listed = root["Surfaces"] if version == 4 else root["Surfaces"]["List"]
        self._undefined = Surface("", 0.8, 0.001, rebound=0.5 if version == 4 else 1.0)
        self._shared_missing = "surfaces.xml" in root.missing_files
        self._known: dict[str, Surface] = {}
        self.undefined: dict[str, None] = {}  # Names that were used, and are not listed.

    def __getitem__(self, name: str) -> Surface:
        if name not in self._known:
            self._known[name] = self._read(name)
        return self._known[name]

    def named_in(self, section: Section, otherwise: Surface) -> Surface:
        """The surface that a section names, if it names one."""
        name = section.text("surface")
        if name and name not in self._listed and not self._shared_missing:
            self.undefined[name] = None
        return self[name] if name else otherwise

    def near(self, name: str) -> str:
        return did_you_mean(name, [section.name.lower() for section in self._listed.children])

    def _read(self, name: str) -> Surface:
        section, default = self._listed[name], self._undefined
        if name not in self._listed and self._shared_missing:
            fits = (s for words, s in _STAND_INS.items() if any(w in name.lower() for w in words))
            default = next(fits, default)
        values = {f: section.number(key, getattr(default, f)) for f, key in SURFACE_KEYS.items()}
        surface = Surface(name, **values)
        if not (0 <= surface.friction <= 10 and 0 <= surface.rolling_resistance <= 10):
            raise InputError(
                f"surface {name!r:.60}: friction and rolling resistance must be 0 to 10"
            )
        if surface.roughness_wavelength_m <= 0:
            return replace(surface, roughness_m=0.0, roughness_wavelength_m=1.0)
        return surface


def _border_style(word: str, otherwise: BorderStyle) -> BorderStyle:
    styles: dict[str, BorderStyle] = {"": otherwise, "plan": "flat", "curb": "kerb"}
    return styles.get(word.lower(), "wall")


class RoadsideReader:
    """Reads one side of the road. What a segment leaves out carries over from the one before."""

    def __init__(
        self, main: Section, side: Literal["Left", "Right"], version: int, surfaces: Surfaces
    ) -> None:
        self._side, self._version, self._surfaces = side, version, surfaces
        verge = self._part(main, "Side")
        banking = verge.text("banking type" if version == 4 else "type", "level")
        width_m = verge.number("width", 0.0)
        self._last = Roadside(
            border_style="flat",
            border_width_m=0.0,
            border_height_m=0.0,
            border_surface=surfaces["grass"],
            verge_widths_m=(width_m, width_m),
            verge_surface=surfaces["grass"],
            barrier_surface=surfaces["barrier"],
            follows_banking=banking.lower() != "level",
        )
        self._last = replace(self.read(main), verge_widths_m=(width_m, width_m))

    def _part(self, section: Section, part: str) -> Section:
        """Version 4 has a section `Left Side`, where version 3 has keys such as `lside width`."""
        if self._version == 4:
            return section[f"{self._side} {part}"]
        prefix = f"{self._side[0]}{part} ".lower()
        values = section.values.items()
        return Section(part, {k.removeprefix(prefix): v for k, v in values if k.startswith(prefix)})

    def read(self, segment: Section) -> Roadside:
        last = self._last
        verge, border = self._part(segment, "Side"), self._part(segment, "Border")
        start_m = verge.number("start width", last.verge_widths_m[1])
        # Version 3 reads neither a segment's plain width nor its barrier, and forgets kerb heights.
        modern = self._version == 4
        end_m = verge.number("end width", verge.number("width", start_m) if modern else start_m)
        own_barrier = modern or segment.name.lower() == "main track"
        barrier = self._part(segment, "Barrier") if own_barrier else Section("")
        border_m = border.number("width", last.border_width_m)
        if max(start_m, end_m, border_m) > MAX_ROADSIDE_M:
            raise InputError(
                f"{segment.name!r:.60}: a roadside is over {MAX_ROADSIDE_M:.0f} m wide"
            )
        self._last = Roadside(
            border_style=_border_style(border.text("style"), last.border_style),
            border_width_m=max(border_m, 0.0),
            border_height_m=border.number("height", last.border_height_m if modern else 0.0),
            border_surface=self._surfaces.named_in(border, last.border_surface),
            verge_widths_m=(max(start_m, 0.0), max(end_m, 0.0)),
            verge_surface=self._surfaces.named_in(verge, last.verge_surface),
            barrier_surface=self._surfaces.named_in(barrier, last.barrier_surface),
            follows_banking=last.follows_banking,
        )
        return self._last
