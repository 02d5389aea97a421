"""Takes the noise out of a lap, and leaves its corners where they are.

The lap is split into waves of a few metres, of twice that, and so on. Noise is what such waves come
to where they are weakest, as on the straights. A wave stays wherever it is well above that.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hotlap.world.tracks.traces import Indices, Places, stations_along
from hotlap.world.tracks.track import Floats, wrapped

_FINEST_M, _COARSEST_M = 2.0, 40.0
_DENSE_M = 4.0
_SPACINGS = 0.9  # The first blur, in mean steps between the points.
_QUIET_PERCENT, _NOISE_TIMES = 25, 6.0
# How the power of noise changes from one size of wave to the next. That of turns grows far faster.
_WHITE_GROWTH, _MOST_GROWTH = 0.5, 2.0
_SWINGING_SHARE = 0.4  # Of the points, that turn the other way than the one before.
_MOST_NOISE_M2 = 4.0

_STRAY_M, _MOST_SIMPLIFIED = 0.05, 50_000
_MOST_CUT_M = 2.5

_HEIGHT_BLURS_M = 8, 12, 18, 27, 40, 60, 90, 135, 200
_STEEPEST, _SHARPEST_CREST_M = 0.2, 400.0


class Waves:
    """Smooths values that are given at uneven stations round a lap, on an even grid."""

    def __init__(self, stations_m: Floats, length_m: float) -> None:
        self._stations_m, self._length_m = stations_m, length_m
        self.grid_m, self.step_m = np.linspace(0, length_m, int(length_m), False, retstep=True)
        self._rad_m = math.tau * np.fft.fftfreq(len(self.grid_m), self.step_m)
        cells = np.round(stations_m / self.step_m).astype(int) % len(self.grid_m)
        _, self._owners, self._counts = np.unique(cells, return_inverse=True, return_counts=True)
        self._centres_m = self._cell_means(np.where(cells, stations_m, 0.0))

    def _cell_means(self, values: Floats) -> Floats:
        return np.bincount(self._owners, values) / self._counts

    def blurred(self, gridded: Places | Floats, blur_m: float) -> Places:
        return np.fft.ifft(np.fft.fft(gridded) * np.exp(-((self._rad_m * blur_m) ** 2) / 2))

    def at_points(self, gridded: Places) -> Places:
        return np.asarray(np.interp(self._stations_m, self.grid_m, gridded, period=self._length_m))

    def _gridded(self, values: Places) -> Places:
        """The mean over each step of the grid, so that every point counts where they are dense."""
        means = self._cell_means(values.real) + 1j * self._cell_means(values.imag)
        return np.interp(self.grid_m, self._centres_m, means, period=self._length_m)

    def fitted(self, values: Places, blur_m: float) -> Places:
        """A blur pulls a turn inwards, so blur what it missed the points by too, and add that."""
        fit = np.zeros(len(self.grid_m), complex)
        for _ in range(3):
            fit += self.blurred(self._gridded(values - self.at_points(fit)), blur_m)
        return fit


def jitter_m(places_m: Places) -> float:
    """How far its points swing from side to side, or 0 if they follow each other as a road's do."""
    turns_rad = _turns_rad(places_m)
    swings = np.mean(turns_rad * np.roll(turns_rad, 1) < 0) > _SWINGING_SHARE
    return float(swings * np.median(abs(turns_rad * (places_m - np.roll(places_m, 1)))))


def noise_m(places_m: Places, waves: Waves) -> Places:
    """What to take from each point. A line that was drawn with few keeps them where they are."""
    is_noisy = jitter_m(places_m) or len(waves.grid_m) < _DENSE_M * len(places_m)
    blur_m = max(_SPACINGS * len(waves.grid_m) / len(places_m), 2 * _FINEST_M)
    finest = finer = waves.fitted(places_m, _FINEST_M)
    levels, noise_m2, growth = list[tuple[Places, Floats]](), _MOST_NOISE_M2, _MOST_GROWTH
    while is_noisy and blur_m <= min(_COARSEST_M, len(waves.grid_m) / 20):
        coarser = waves.fitted(places_m, blur_m)
        way = np.exp(1j * np.angle(np.roll(coarser, -1) - np.roll(coarser, 1)))
        power_m2 = waves.blurred(((finer - coarser) / way).imag ** 2, 1.5 * blur_m).real.clip(1e-12)
        quiet_m2 = float(np.percentile(power_m2, _QUIET_PERCENT))
        if levels:
            growth = float(np.clip(quiet_m2 / noise_m2, _WHITE_GROWTH, growth))
        noise_m2 = min(quiet_m2, growth * noise_m2)
        levels.append((finer - coarser, _NOISE_TIMES * noise_m2 / power_m2))
        finer, blur_m = coarser, 2 * blur_m
    # Where a long wave is only noise, so are the shorter ones.
    share = np.zeros(len(waves.grid_m))
    for wave_m, weakness in reversed(levels):
        share = np.maximum(share, np.minimum(weakness, 1) ** 2)
        finest = finest - share * wave_m
    return places_m - waves.at_points(finest)


def smooth_heights_m(heights_m: Floats, waves: Waves) -> Floats:
    """A receiver's heights wander by metres, so smooth them until a fast car stays on the road."""
    for blur_m in _HEIGHT_BLURS_M:
        fit_m = waves.fitted(heights_m + 0j, blur_m)
        slopes = (np.roll(fit_m, -1) - fit_m).real / waves.step_m
        bends_per_m = np.diff(slopes) / waves.step_m
        if abs(slopes).max() < _STEEPEST and abs(bends_per_m).max() < 1 / _SHARPEST_CREST_M:
            break
    return waves.at_points(fit_m).real


def _turns_rad(places_m: Places) -> Floats:
    """At each corner of a closed polygon."""
    directions_rad = np.angle(np.roll(places_m, -1) - places_m)
    return wrapped(directions_rad - np.roll(directions_rad, 1))


def true_fixes(places_m: Places) -> Indices:
    """The points, without any that a logger has put on straight lines between its fixes."""
    count = len(places_m)
    kept, spans = [0, count - 1], [(0, count - 1)] * (count <= _MOST_SIMPLIFIED)
    while spans and 4 * len(kept) < count:  # Douglas and Peucker's method.
        first, last = spans.pop()
        way = np.exp(1j * np.angle(places_m[last] - places_m[first]))
        strays_m = abs(((places_m[first:last] - places_m[first]) / way).imag)
        if strays_m.max() > _STRAY_M:
            kept.append(middle := first + int(strays_m.argmax()))
            spans += [(first, middle), (middle, last)]
    corners = np.sort(kept)
    # On a true curve, each point turns only a little of what the simpler line does there.
    own_rad, simple_rad = _turns_rad(places_m)[corners], _turns_rad(places_m[corners])
    is_padded = abs(own_rad[1:-1]).sum() > abs(simple_rad[1:-1]).sum() / 2
    return corners if is_padded and not spans else np.arange(count)


def _cuts_m(places_m: Places) -> Floats:
    """How far from each corner the widest arc that rounds it begins."""
    steps_m = abs(np.roll(places_m, -1) - places_m)
    return np.minimum(steps_m, np.roll(steps_m, 1)) / 2


def through(places_m: Places) -> tuple[Places, Callable[[Places], Any]]:
    """A polygon whose corners, once rounded, go through these points. The function gives any other
    value of theirs at the new corners."""
    stations_m = stations_along(np.append(places_m, places_m[0]))
    # A sharp corner between two long sides is no wide bend, so give it near neighbours.
    most_m = _MOST_CUT_M / np.tan(abs(_turns_rad(places_m)) / 4).clip(1e-9)
    sharp = np.flatnonzero(_cuts_m(places_m) > 4 * most_m)
    added_m = (stations_m[sharp] + np.outer([-2, 2], most_m[sharp])).ravel() % stations_m[-1]
    at_m = np.sort(np.append(stations_m[:-1], added_m))

    def carried(values: Places) -> Any:
        return np.interp(at_m, stations_m[:-1], values, period=stations_m[-1])

    corners_m = wanted_m = carried(places_m)
    for _ in range(6):
        turns_rad = _turns_rad(corners_m)
        middle_rad = np.angle(np.roll(corners_m, -1) - corners_m) - turns_rad / 2
        corners_m = wanted_m - 1j * np.exp(1j * middle_rad) * _cuts_m(corners_m) * np.tan(
            turns_rad / 4
        )
    return corners_m, carried
