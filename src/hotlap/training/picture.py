"""A run's picture: the learning curve, and the champion's line coloured by speed."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from hotlap.compiled.records import Array
from hotlap.driving.venue import Venue
from hotlap.storage import replacing
from hotlap.tracks.track import Track
from hotlap.training.champion import Trial
from hotlap.training.table import Table

_MAX_POINTS = 5000


def _draw_laps(axes: Axes, lap_times_s: Array, champion_s: float | None) -> None:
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


def _draw_generations(axes: Axes, table: Table) -> None:
    for column, colour in (("best", "#1f4e79"), ("mean", "#9db4cc")):
        fitness = table.column(f"{column}_fitness")
        axes.plot(np.arange(len(fitness)) + 1, fitness, ".-", color=colour, ms=3, label=column)
    axes.set(xlabel="generation", ylabel="fitness", title="Learning, a generation at a time")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")


def draw_road(axes: Axes, track: Track) -> None:
    stations_m = np.linspace(0, track.length_m - 0.01, 1500)
    half_m = track.column("width_m")[track.segment_at(stations_m)] / 2
    left, right = track.pose_at(stations_m, half_m), track.pose_at(stations_m, -half_m)
    outline = np.concatenate([np.transpose(left[:2]), np.transpose(right[:2])[::-1]])
    # `fill` would find its limits one edge at a time.
    axes.add_collection(PolyCollection([outline], color="#d5d5d5", linewidth=1))
    axes.plot(
        [left.x_m[0], right.x_m[0]],
        [left.y_m[0], right.y_m[0]],
        color="black",
        linewidth=2,
        zorder=3,
    )


def draw_line(
    figure: Figure, axes: Axes, points_m: Array, speeds_kmh: Array, width: float = 2
) -> None:
    pairs = list(np.stack([points_m[:-1], points_m[1:]], axis=1))
    line = LineCollection(
        pairs, array=speeds_kmh[:-1], cmap="plasma", linewidth=width, capstyle="round"
    )
    axes.add_collection(line)
    axes.autoscale_view()
    axes.set(aspect="equal", title="The champion's line")
    axes.set_axis_off()
    figure.colorbar(line, ax=axes, label="speed (km/h)", shrink=0.75)


def _draw_speeds(axes: Axes, frames: Array) -> None:
    axes.plot(frames["station_m"], 3.6 * frames["speed_x_m_s"], ".", color="#1f4e79", markersize=2)
    axes.set(xlabel="from the start line (m)", ylabel="km/h", title="The champion's speed")


def draw_run(path: Path, table: Table, champion: Trial, venue: Venue) -> None:
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    curve, plan = figure.subplots(1, 2)
    if "lap_time_s" in table.columns:
        _draw_laps(curve, table.column("lap_time_s"), champion.lap_time_s)
    else:
        _draw_generations(curve, table)
    laps = champion.readings["frame"]["laps"]
    readings = champion.readings[laps == laps.max(initial=0)]
    readings = readings[:: len(readings) // _MAX_POINTS + 1]
    # Not every SCR server says where the car is.
    if len(readings) > 1 and np.isfinite(readings["x_m"]).all():
        if venue.track:
            draw_road(plan, venue.track)
        points_m = np.column_stack([readings["x_m"], readings["y_m"]])
        draw_line(figure, plan, points_m, 3.6 * readings["frame"]["speed_x_m_s"])
    else:
        _draw_speeds(plan, readings["frame"])
    save_figure(figure, path, venue)


def save_figure(figure: Figure, path: Path, venue: Venue, verdict: str = "") -> None:
    title = f"{venue.track_name} in {venue.car.name}, engine {venue.engine}{verdict}"
    figure.suptitle(title, parse_math=False)
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
