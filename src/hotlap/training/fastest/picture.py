"""The result's picture: the line on the map, speed and time gained on a rival, and the search."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hotlap.compiled.records import Array
from hotlap.racing.laps import LapTrace, lap_stations_m, lap_trace
from hotlap.rollout.scenario import Scenario
from hotlap.training.method import Table
from hotlap.training.picture import draw_line
from hotlap.training.rival import RivalLap
from hotlap.training.trial import Trajectory
from hotlap.world.tracks.drawing import (
    DARK,
    GREY,
    RED,
    draw_road,
    label,
    marked_stations_m,
    save_figure,
)
from hotlap.world.tracks.track import Track

_OURS, _THEIRS, _GAME = DARK, GREY, RED


def _draw_map(figure: Figure, axes: Axes, track: Track, stations_m: Array, ours: LapTrace) -> None:
    half_m = track.width_at(stations_m) / 2
    pose = track.pose_at(stations_m, ours.track_position * half_m)
    draw_road(axes, track)
    draw_line(figure, axes, np.column_stack(pose[:2]), ours.speed_kmh, width=1.2)
    for station_m in marked_stations_m(track):
        x_m, y_m, _ = track.pose_at(station_m)
        axes.annotate(f"{station_m} m", (x_m, y_m), (6, 6), textcoords="offset points", size=8)


def _draw_search(axes: Axes, table: Table, engine: str) -> None:
    searched_s, laps_s = table.column("searched_s"), table.column("lap_time_s")
    in_game, clean = table.column("in_game") > 0, table.column("clean") > 0
    for rows, colour, meaning in (
        (~clean, _THEIRS, "not clean"),
        (clean & ~in_game, _OURS, "clean on sim"),
        (clean & in_game, _GAME, f"clean on {engine}"),
    ):
        if rows.any():
            axes.plot(
                searched_s[rows], laps_s[rows], ".", color=colour, markersize=4, label=meaning
            )
    if np.isfinite(laps_s).any():
        low_s, high_s = np.nanmin(laps_s), np.nanpercentile(laps_s, 97)
        axes.set_ylim(low_s - 0.1 * (high_s - low_s) - 0.02, high_s + 0.3 * (high_s - low_s) + 0.02)
        axes.legend(frameon=False, loc="upper right")
    axes.set(xlabel="search (s)", ylabel="lap time (s)")


def draw_result(
    path: Path, table: Table, champion: Trajectory, rival: RivalLap, scenario: Scenario, laps: int
) -> None:
    track = scenario.track
    assert track
    stations_m = lap_stations_m(track)
    ours, theirs = lap_trace(champion.readings, track, laps), rival.trace(track)
    figure = Figure(figsize=(14, 7.5), layout="constrained")
    axes = figure.subplot_mosaic("ms\nmg\nmp", width_ratios=(1.15, 1))
    _draw_map(figure, axes["m"], track, stations_m, ours)

    name = label(f"{rival.name:.30} on {rival.engine}")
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
    title = f"{track.name} in {scenario.car.name}, engine {scenario.engine}: {lap}"
    save_figure(figure, path, title)
