"""A run's picture: the learning curve, and the champion's line coloured by speed."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from hotlap.cars.car import Car
from hotlap.compiled.records import Array
from hotlap.driving.crew import Crew
from hotlap.driving.driver import Driver
from hotlap.driving.stints import lap_limit_ticks, run_stints
from hotlap.engines.sim.simulator import Simulator
from hotlap.storage import replacing
from hotlap.tracks.track import Track
from hotlap.training.champion import TEST_LAPS

_MAX_POINTS = 5000


def _last_lap(driver: Driver, track: Track, car: Car) -> Array:
    """Rows of x, y and km/h for the champion's timed lap, or for as far as it got."""
    rows: list[Array] = []

    def keep(readings: Array) -> None:
        frames = readings["frame"]
        rows.append(
            np.column_stack(
                [readings["x_m"], readings["y_m"], 3.6 * frames["speed_x_m_s"], frames["laps"]]
            )
        )

    crew = Crew(Simulator(track, [car]), [driver])
    run_stints(crew, TEST_LAPS * lap_limit_ticks(track), laps=TEST_LAPS, on_readings=keep)
    table = np.concatenate(rows)
    lap = table[table[:, 3] == table[-1, 3], :3]
    return lap[:: len(lap) // _MAX_POINTS + 1]


def _draw_curve(axes: Axes, lap_times_s: Array, champion_s: float | None) -> None:
    laps = np.arange(1, len(lap_times_s) + 1)
    stride, window = len(laps) // _MAX_POINTS + 1, max(len(laps) // 40, 1)
    axes.plot(
        laps[::stride], lap_times_s[::stride], ".", color="#9db4cc", markersize=3, label="each lap"
    )
    if window > 1:
        sums_s = np.cumsum(np.concatenate([[0], lap_times_s]))
        means_s = (sums_s[window:] - sums_s[:-window]) / window
        middles = laps[: len(means_s)] + (window - 1) / 2
        axes.plot(
            middles[::stride], means_s[::stride], color="#1f4e79", label=f"mean of {window} laps"
        )
    if champion_s is not None:
        axes.axhline(
            champion_s, color="#c0392b", linestyle="--", label=f"champion, {champion_s:.2f} s"
        )
    axes.set(
        xlabel="lap",
        ylabel="lap time (s)",
        yscale="log",
        title="Learning, in one car that never stops",
    )
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")


def _draw_line(figure: Figure, axes: Axes, track: Track, lap: Array) -> None:
    stations_m = np.linspace(0, track.length_m - 0.01, 1500)
    half_m = track.column("width_m")[track.segment_at(stations_m)] / 2
    left, right = track.pose_at(stations_m, half_m), track.pose_at(stations_m, -half_m)
    outline = np.concatenate([np.transpose(left[:2]), np.transpose(right[:2])[::-1]])
    axes.fill(*outline.T, color="#d5d5d5", linewidth=1)
    axes.plot(
        [left.x_m[0], right.x_m[0]],
        [left.y_m[0], right.y_m[0]],
        color="black",
        linewidth=2,
        zorder=3,
    )
    pairs = list(np.stack([lap[:-1, :2], lap[1:, :2]], axis=1))
    line = LineCollection(pairs, array=lap[:-1, 2], cmap="plasma", linewidth=2, capstyle="round")
    axes.add_collection(line)
    axes.set(aspect="equal", title="The champion's line")
    axes.set_axis_off()
    figure.colorbar(line, ax=axes, label="speed (km/h)", shrink=0.75)


def draw_run(path: Path, lap_times_s: Array, champion: Driver, track: Track, car: Car) -> None:
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    curve, plan = figure.subplots(1, 2)
    _draw_curve(curve, lap_times_s, champion.origin.lap_time_s if champion.origin else None)
    _draw_line(figure, plan, track, _last_lap(champion, track, car))
    figure.suptitle(f"{track.name} in {car.name}, on Hotlap's simulator", parse_math=False)
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
