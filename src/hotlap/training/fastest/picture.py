"""The result's picture: the line on the map, speed and time gained on a rival, and the search."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hotlap.compiled.records import Array
from hotlap.rollout.scenario import Scenario
from hotlap.text import readable
from hotlap.training.fastest.rival import Rival
from hotlap.training.fastest.trajectory import places_m
from hotlap.training.picture import draw_line, draw_road, save_figure
from hotlap.training.table import Table
from hotlap.training.trial import Trajectory
from hotlap.world.tracks.track import Track

_OURS, _THEIRS, _GAME = "#1f4e79", "#9aa5b1", "#c0392b"
_POINTS = 2000
_MARKS = 8


class LapTrace(NamedTuple):
    """The timed lap, at even distances from the start line, for as far as the car got."""

    time_s: Array
    speed_kmh: Array
    track_position: Array


def _trace(readings: Array, track: Track, laps: int, stations_m: Array) -> LapTrace:
    seen, start_m = readings["observation"], (laps - 1) * track.length_m
    reached_m = np.maximum.accumulate(places_m(seen, track.length_m))
    columns = seen["time_s"], 3.6 * seen["speed_x_m_s"], seen["track_position"]
    trace = LapTrace(
        *(np.interp(start_m + stations_m, reached_m, c, right=np.nan) for c in columns)
    )
    # A standing lap's clock runs from the grid.
    return trace._replace(time_s=trace.time_s - (laps > 1) * trace.time_s[0])


def _draw_map(figure: Figure, axes: Axes, track: Track, stations_m: Array, ours: LapTrace) -> None:
    half_m = track.column("width_m")[track.segment_at(stations_m)] / 2
    pose = track.pose_at(stations_m, ours.track_position * half_m)
    draw_road(axes, track)
    draw_line(figure, axes, np.column_stack(pose[:2]), ours.speed_kmh, width=1.2)
    step_m = min(m for m in (50, 100, 250, 500, 1000, 5000, 25000) if m * _MARKS > track.length_m)
    for station_m in range(0, int(track.length_m - step_m / 3), step_m):
        x_m, y_m, _ = track.pose_at(station_m)
        axes.annotate(f"{station_m} m", (x_m, y_m), (6, 6), textcoords="offset points", size=8)


def _draw_search(axes: Axes, table: Table, engine: str) -> None:
    searched_s, laps_s = table.column("searched_s"), table.column("lap_time_s")
    in_game, clean = table.column("in_game") > 0, table.column("clean") > 0
    for rows, colour, label in (
        (~clean, _THEIRS, "not clean"),
        (clean & ~in_game, _OURS, "clean on sim"),
        (clean & in_game, _GAME, f"clean on {engine}"),
    ):
        if rows.any():
            axes.plot(searched_s[rows], laps_s[rows], ".", color=colour, markersize=4, label=label)
    if np.isfinite(laps_s).any():
        low_s, high_s = np.nanmin(laps_s), np.nanpercentile(laps_s, 97)
        axes.set_ylim(low_s - 0.1 * (high_s - low_s) - 0.02, high_s + 0.3 * (high_s - low_s) + 0.02)
        axes.legend(frameon=False, loc="upper right")
    axes.set(xlabel="search (s)", ylabel="lap time (s)")


def draw_result(
    path: Path, table: Table, champion: Trajectory, rival: Rival, scenario: Scenario, laps: int
) -> None:
    track = scenario.track
    assert track
    stations_m = np.linspace(0, track.length_m - 3, _POINTS)
    ours, theirs = (_trace(each.readings, track, laps, stations_m) for each in (champion, rival))
    figure = Figure(figsize=(14, 7.5), layout="constrained")
    axes = figure.subplot_mosaic("ms\nmg\nmp", width_ratios=(1.15, 1))
    _draw_map(figure, axes["m"], track, stations_m, ours)

    name = f"{readable(Path(rival.name).name):.30} on {rival.engine}"
    name = name.replace("$", r"\$").lstrip("_")  # Matplotlib reads both as markup.
    axes["s"].plot(stations_m, theirs.speed_kmh, color=_THEIRS, label=name)
    axes["s"].plot(stations_m, ours.speed_kmh, color=_OURS, label="champion")
    axes["s"].set(ylabel="speed (km/h)", xlim=(0, track.length_m))
    axes["s"].legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.97))
    gained_s = theirs.time_s - ours.time_s
    axes["g"].fill_between(stations_m, gained_s, color=_OURS, alpha=0.15)
    axes["g"].plot(stations_m, gained_s, color=_OURS)
    axes["g"].sharex(axes["s"])
    axes["g"].set(xlabel="from the start line (m)", ylabel="time gained (s)")
    _draw_search(axes["p"], table, scenario.engine)
    for key in "sgp":
        axes[key].spines[["top", "right"]].set_visible(False)

    kind = "flying lap" if laps > 1 else "standing start"
    lap = f"{kind} in {champion.lap_time_s:.2f} s" if champion.lap_time_s else "no clean lap"
    save_figure(
        figure, path, f"{track.name} in {scenario.car.name}, engine {scenario.engine}: {lap}"
    )
