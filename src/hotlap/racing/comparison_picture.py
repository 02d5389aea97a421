"""The picture of a comparison: lines, speeds, the time gained, and what each corner costs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hotlap.compiled.records import Array
from hotlap.racing.compare import CompareResult
from hotlap.racing.comparison_file import described
from hotlap.racing.corners import Corner
from hotlap.racing.laps import LapTrace, lap_stations_m
from hotlap.world.tracks.drawing import draw_road, label, save_figure
from hotlap.world.tracks.track import Track

_CLOSE_UPS, _CLOSE_UP_M = "abc", 55.0


def _draw_lines(axes: Axes, track: Track, lines: Sequence[Array], width: float) -> None:
    draw_road(axes, track)
    for number, line in enumerate(lines):
        axes.plot(*line, color=f"C{number}", linewidth=width)
    axes.set(aspect="equal", xticks=[], yticks=[])


def _draw_close_up(axes: Axes, track: Track, lines: Sequence[Array], corner: Corner) -> None:
    _draw_lines(axes, track, lines, 1.5)
    x_m, y_m, _ = track.pose_at(corner.apex_m)
    reach_m = np.array([-_CLOSE_UP_M, _CLOSE_UP_M])
    axes.set(xlim=x_m + reach_m, ylim=y_m + reach_m)
    axes.set_title(f"corner {corner.number}", size=10)
    inside_m = track.width_m * (1 if corner.direction == "left" else -1)
    tail, head = (track.pose_at(corner.apex_m + along_m, -inside_m)[:2] for along_m in (-12, 12))
    axes.annotate("", head, tail, arrowprops={"arrowstyle": "->"})


def _draw_costs(axes: Axes, result: CompareResult) -> None:
    losses_s = np.array([corner.lost_s for corner in result.corners], float).T
    others = [k for k, name in enumerate(result.drivers) if name != result.fastest]
    numbers, width = np.arange(len(result.corners)) + 1, 0.8 / len(others)
    for place, driver in enumerate(others):
        middles = numbers - 0.4 + (place + 0.5) * width
        axes.bar(middles, losses_s[driver], width, color=f"C{driver}")
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="corner", ylabel="time lost (s)", xticks=numbers[:: len(numbers) // 30 + 1])


def draw_comparison(
    result: CompareResult, track: Track, traces: Sequence[LapTrace], kind: str
) -> None:
    stations_m, best = lap_stations_m(track), traces[result.drivers.index(result.fastest)]
    half_m = track.width_at(stations_m) / 2
    lines = [
        np.array(track.pose_at(stations_m, each.track_position * half_m)[:2]) for each in traces
    ]
    figure = Figure(figsize=(16, 9), layout="constrained")
    halves = figure.add_gridspec(1, 2, width_ratios=(1, 1.25))
    left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    maps = left.subplot_mosaic("mmm\nabc", height_ratios=(2.7, 1))
    speed, gain, across, costs = right.subplots(4, height_ratios=(1.5, 1.2, 0.8, 1))

    _draw_lines(maps["m"], track, lines, 1.0)
    maps["m"].set_axis_off()
    for corner in result.corners:
        outside_m = 0.014 * track.length_m**0.95 * (-1 if corner.direction == "left" else 1)
        x_m, y_m, _ = map(float, track.pose_at(corner.apex_m, outside_m + np.sign(outside_m) * 6))
        maps["m"].text(x_m, y_m, str(corner.number), ha="center", va="center", size=9)
        for axes in (speed, gain, across):
            axes.axvline(corner.apex_m, color="#e3e3e3", linewidth=1, zorder=0)
    dearest = sorted(result.corners, key=lambda c: -max(abs(lost or 0) for lost in c.lost_s))
    for key, corner in zip(_CLOSE_UPS, dearest, strict=False):
        _draw_close_up(maps.pop(key), track, lines, corner)
    for key in maps.keys() - {"m"}:
        maps[key].set_axis_off()

    for number, (name, trace) in enumerate(zip(result.drivers, traces, strict=True)):
        lap_s, colour = result.lap_times_s[number], f"C{number}"
        lap = f"{lap_s:.2f} s{', not clean' * (not result.clean[number])}" if lap_s else "no lap"
        speed.plot(stations_m, trace.speed_kmh, color=colour, label=label(f"{name:.30}: {lap}"))
        gain.plot(stations_m, best.time_s - trace.time_s, color=colour)
        across.plot(stations_m, trace.track_position, color=colour, linewidth=1)
    apexes_m = np.array([corner.apex_m for corner in result.corners])
    has_room = np.diff(apexes_m, prepend=-np.inf) > track.length_m / 60
    numbers = [str(number) * bool(fits) for number, fits in enumerate(has_room, 1)]
    speed.secondary_xaxis("top").set_xticks(apexes_m, numbers, size=8)
    right.legend(frameon=False, ncols=3, loc="outside upper center")
    speed.set(ylabel="speed (km/h)", xlim=(0, track.length_m))
    gain.set(ylabel=label(f"time gained on\n{result.fastest:.22} (s)"), xlim=(0, track.length_m))
    across.set(xlabel="from the start line (m)", xlim=(0, track.length_m), ylim=(-1.25, 1.25))
    across.set_yticks([-1, 0, 1], ["right edge", "middle", "left edge"])
    _draw_costs(costs, result)
    for axes in (speed, gain, across, costs):
        axes.spines[["top", "right"]].set_visible(False)
    title = f"{result.track} in {result.car}, engine {result.engine}: {kind}"
    save_figure(figure, result.picture, title, described(result))
