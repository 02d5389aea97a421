"""A recorded race seen from above, frame by frame, with a clock, pedals and the running order."""

import functools

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import KMH_PER_M_S
from hotlap.rollout.replay import RaceTrace, Road
from hotlap.text import readable

_WIDTH_PX, _HEIGHT_PX, _PX_PER_M = 960, 540, 5.0
_FINE = 2  # The scene is drawn this much larger, and shrunk, to smooth its edges.
_SIGHT_M = 125.0
_MAP_PX, _MARGIN_PX, _ROW_PX, _LISTED = 170, 12, 20, 10
_GRASS, _ROAD, _KERB, _PANEL, _TROUGH = "#6f9a5d", "#55585c", "#c8483c", "#1d2228", "#3b434c"
_THROTTLE, _BRAKE = "#3ec46d", "#f0483e"
CAR_COLOURS = (
    "#e8392e",
    "#3d9bf5",
    "#ffc233",
    "#b57bee",
    "#2fd1c0",
    "#ff8ac2",
    "#f5f5f5",
    "#ff8a2b",
)
# Points are complex numbers, which turn by a multiplication.
_BODY_M = np.array([2.3 + 0.6j, 1.8 + 1j, -2.3 + 1j, -2.3 - 1j, 1.8 - 1j, 2.3 - 0.6j])
_SCREEN_M = np.array([1 + 0.65j, 0.2 + 0.75j, 0.2 - 0.75j, 1 - 0.65j])
_SERIES = "x_m", "y_m", "yaw_rad", "distance_m", "speed_x_m_s", "throttle", "brake", "steer"


@functools.cache
def _font(size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf", size_px)


@functools.lru_cache(1024)
def _lettering(text: str, size_px: int) -> Image.Image:
    mask = Image.new("L", (int(_font(size_px).getlength(text)) + 2, size_px * 4 // 3))
    ImageDraw.Draw(mask).text((0, 0), text, 255, _font(size_px))
    return mask


def _write(image: Image.Image, x_px: int, y_px: int, text: str, size_px: int = 14) -> None:
    image.paste("white", (x_px, y_px), _lettering(text, size_px))


def _clock(time_s: float) -> str:
    minutes, hundredths = divmod(round(100 * max(time_s, 0)), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def _flat(points: Array) -> list[float]:
    return points.astype(complex).view(float).tolist()


class Overhead:
    """The camera stays over the car that it `follows`, with north up."""

    def __init__(self, race: RaceTrace, road: Road, engine: str, follows: int) -> None:
        self._times_s, self._follows, self._cars = np.array(race.time_s), follows, race.cars
        self._series = np.array([[getattr(car, name) for car in race.cars] for name in _SERIES])
        self._series[2] = np.unwrap(self._series[2])
        self._left, self._right = (np.array(edge) @ [1, 1j] for edge in (road.left_m, road.right_m))
        self._middle = (self._left + self._right) / 2
        self._series[3] += self._starts_m()[:, None]
        self._lap_ends_s = [np.cumsum(car.lap_times_s) for car in race.cars]
        self._title = f"{readable(race.track):.24}, engine {readable(engine):.12}"
        self._names = [" ".join(readable(car.driver).split())[:22] for car in race.cars]
        low, high = (edge(self._middle.real) + 1j * edge(self._middle.imag) for edge in (min, max))
        self._map_centre = (low + high) / 2
        self._map_scale = (_MAP_PX - 20) / max((high - low).real, (high - low).imag, 1.0)
        self._map = Image.new("RGB", (_FINE * _MAP_PX, _FINE * _MAP_PX), _PANEL)
        outline = _FINE * self._on_map(np.append(self._middle, self._middle[0]))
        ImageDraw.Draw(self._map).line(_flat(outline), "#c9ced4", 2 * _FINE, "curve")
        self._map = self._map.reduce(_FINE)

    def _starts_m(self) -> Array:
        """How far past the start line each car began, which on a grid is negative."""
        starts, steps = self._series[0, :, 0] + 1j * self._series[1, :, 0], np.diff(self._middle)
        nearest = np.array([abs(self._middle[:-1] - start).argmin() for start in starts])
        beyond_m = ((starts - self._middle[nearest]) * np.exp(-1j * np.angle(steps[nearest]))).real
        return np.append(0, abs(steps).cumsum())[nearest] + beyond_m - abs(steps).sum()

    def _on_map(self, points: Array) -> Array:
        return np.conj(points - self._map_centre) * self._map_scale + _MAP_PX / 2 * (1 + 1j)

    def frame(self, time_s: float) -> Array:
        place = float(np.interp(time_s, self._times_s, np.arange(len(self._times_s))))
        before, after = (self._series[..., int(each(place))] for each in (np.floor, np.ceil))
        x_m, y_m, yaw_rad, reached_m, *controls = before + place % 1 * (after - before)
        image = self._scene(x_m + 1j * y_m, np.exp(1j * yaw_rad))
        self._draw_map(image, x_m + 1j * y_m)
        self._draw_clock(image, time_s)
        self._draw_controls(image, *(each[self._follows] for each in controls))
        self._draw_order(image, time_s, reached_m)
        return np.asarray(image)

    def _scene(self, places: Array, headings: Array) -> Image.Image:
        image = Image.new("RGB", (_FINE * _WIDTH_PX, _FINE * _HEIGHT_PX), _GRASS)
        pen, centre = ImageDraw.Draw(image), places[self._follows]

        def pixels(points: Array) -> list[float]:
            middle_px = (_WIDTH_PX + 1j * _HEIGHT_PX) / 2
            return _flat(_FINE * (np.conj(points - centre) * _PX_PER_M + middle_px))

        near = np.flatnonzero(abs(self._middle - centre) < _SIGHT_M)
        onward = (near + 1) % len(self._middle)
        edges = self._left[near], self._left[onward], self._right[onward], self._right[near]
        corners = np.reshape(pixels(np.column_stack(edges).ravel()), (-1, 8)).tolist()
        for slab in corners:
            pen.polygon(slab, _ROAD)
        # Stripes show the speed.
        for number, slab in zip(near, corners, strict=True):
            for edge in (slab[:4], slab[4:]):
                pen.line(edge, _KERB if number % 2 else "white", 2 * _FINE)
            if number == 0:
                pen.line(slab[:2] + slab[6:], "white", 4 * _FINE)
        for car in np.flatnonzero(abs(places - centre) < _SIGHT_M)[::-1]:
            colour = CAR_COLOURS[car % len(CAR_COLOURS)]
            pen.polygon(pixels(places[car] + headings[car] * _BODY_M), colour, "black")
            pen.polygon(pixels(places[car] + headings[car] * _SCREEN_M), _PANEL)
        return image.reduce(_FINE)

    def _draw_map(self, image: Image.Image, places: Array) -> None:
        small = self._map.copy()
        for car, place in reversed(list(enumerate(self._on_map(places)))):
            box = _flat(place + np.array([-4 - 4j, 4 + 4j]))
            ImageDraw.Draw(small).ellipse(box, CAR_COLOURS[car % len(CAR_COLOURS)])
        image.paste(small, (_WIDTH_PX - _MAP_PX - _MARGIN_PX, _MARGIN_PX))

    def _draw_clock(self, image: Image.Image, time_s: float) -> None:
        ends_s, left = self._lap_ends_s[self._follows], 2 * _MARGIN_PX
        laps = int(np.searchsorted(ends_s, time_s))
        image.paste(_PANEL, (_MARGIN_PX, _MARGIN_PX, 270, 104))
        _write(image, left, 18, self._title, 13)
        _write(image, left, 38, _clock(time_s), 32)
        last = f"   last {_clock(self._cars[self._follows].lap_times_s[laps - 1])}" if laps else ""
        _write(image, left, 80, f"lap {laps + 1}{last}")

    def _draw_controls(
        self, image: Image.Image, speed_m_s: float, throttle: float, brake: float, steer: float
    ) -> None:
        top, left, width = _HEIGHT_PX - 122, 92, 166
        image.paste(_PANEL, (_MARGIN_PX, top, 270, _HEIGHT_PX - _MARGIN_PX))
        _write(image, 2 * _MARGIN_PX, top + 6, f"{abs(speed_m_s) * KMH_PER_M_S:.0f} km/h", 24)
        bars = {
            "throttle": (_THROTTLE, 0, throttle),
            "brake": (_BRAKE, 0, brake),
            "steering": ("white", 0.495 - max(steer, 0) / 2, 0.505 - min(steer, 0) / 2),
        }
        for row, (name, (colour, *shares)) in enumerate(bars.items()):
            y_px, (start, end) = top + 44 + _ROW_PX * row, np.clip(shares, 0, 1) * width + left
            _write(image, 2 * _MARGIN_PX, y_px - 2, name, 13)
            image.paste(_TROUGH, (left, y_px, left + width, y_px + 13))
            image.paste(colour, (int(start), y_px, int(end), y_px + 13))

    def _draw_order(self, image: Image.Image, time_s: float, reached_m: Array) -> None:
        most = max(map(len, self._lap_ends_s))
        # A car that is home keeps its place, however it drives on.
        home_s = [
            e[-1] if len(e) == most > 0 and e[-1] <= time_s else np.inf for e in self._lap_ends_s
        ]
        order = np.lexsort((-reached_m, np.array(home_s)))[:_LISTED]
        left, top = _WIDTH_PX - 222, _HEIGHT_PX - _MARGIN_PX - _ROW_PX * len(order) - 10
        image.paste(_PANEL, (left, top, _WIDTH_PX - _MARGIN_PX, _HEIGHT_PX - _MARGIN_PX))
        for row, car in enumerate(order):
            y_px = top + 7 + _ROW_PX * row
            image.paste(
                CAR_COLOURS[car % len(CAR_COLOURS)], (left + 8, y_px + 2, left + 20, y_px + 14)
            )
            _write(image, left + 28, y_px, f"{row + 1}  {self._names[car]}", 13)
