"""A picture of a track as it was read, in which a misreading can be seen."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from hotlap.world.tracks.drawing import DARK, GREY, RED, marked_stations_m, save_figure
from hotlap.world.tracks.track import Floats, Track

_STEPS = 1500
_ARROW: dict[str, Any] = {"scale": 20, "width": 0.005, "edgecolor": "white", "linewidth": 0.6}
_LABEL: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}


def _on_map(track: Track, stations_m: Floats, left_m: Floats | float = 0.0) -> Floats:
    """Points from the start line, turned back to the axes of the track's file."""
    start, pose = track.pose_at(0.0), track.pose_at(stations_m, left_m)
    places_m = (pose.x_m - start.x_m + 1j * (pose.y_m - start.y_m)) * np.exp(1j * track.turned_rad)
    return np.stack([places_m.real, places_m.imag], axis=-1)


def _draw_map(figure: Figure, axes: Axes, track: Track, stations_m: Floats) -> None:
    half_m, heights_m = track.width_at(stations_m) / 2, track.height_at(stations_m)
    left_m, right_m = (_on_map(track, stations_m, side * half_m) for side in (1, -1))
    order = np.argsort(heights_m[:-1], kind="stable")  # A bridge covers the road under it.
    quads_m = np.stack([left_m[:-1], left_m[1:], right_m[1:], right_m[:-1]], axis=1)[order]
    road = PolyCollection(list(quads_m), facecolors=GREY, edgecolors="face", linewidths=0.8)
    if np.ptp(heights_m) > 0.1:
        road.set(array=heights_m[order], cmap="viridis")
        figure.colorbar(road, ax=axes, label="height (m)", shrink=0.7)
    axes.add_collection(road)
    axes.autoscale_view()
    inwards = np.sign(np.sum(track.column("curvature_per_m"))) or 1
    for station_m in marked_stations_m(track):
        here_m, ahead_m = _on_map(track, np.array([station_m, station_m + 1.0]))
        way, colour = ahead_m - here_m, DARK if station_m else RED
        out = inwards * np.array([way[1], -way[0]])
        edge_m = here_m + out * track.width_at(station_m) / 2
        axes.quiver(*here_m, *way, color=colour, **_ARROW)
        text = f"{station_m:,} m" if station_m else "start"
        axes.annotate(text, edge_m, out * (30, 14), color=colour, size=9, **_LABEL)
    axes.plot(*np.transpose([left_m[0], right_m[0]]), "s-", color=RED, markersize=3)
    axes.margins(0.15)
    axes.set(xlabel="x or east of the start (m)", ylabel="y or north of the start (m)")
    axes.set_aspect("equal", "datalim")


def draw_track(track: Track, path: Path, summary: str) -> None:
    figure = Figure(figsize=(13, 7.5), layout="constrained")
    axes = figure.subplot_mosaic("mh\nmw\nmc", width_ratios=(1.6, 1))
    stations_m = np.linspace(0, track.length_m - 1e-3, _STEPS)
    _draw_map(figure, axes["m"], track, stations_m)
    curvatures_per_m = track.curvature_at(stations_m)
    panels = {
        "h": ("height (m)", track.height_at(stations_m)),
        "w": ("width (m)", track.width_at(stations_m)),
        "c": ("turn to the left (degrees in 10 m)", 10 * np.degrees(curvatures_per_m)),
    }
    for key, (name, values) in panels.items():
        axes[key].plot(stations_m, values, color=DARK, linewidth=1)
        spare = max(0.05 * np.ptp(values), 1.0)
        limits = values.min() - spare, values.max() + spare
        axes[key].set(ylabel=name, xlim=(0, track.length_m), ylim=limits)
        axes[key].locator_params(axis="x", nbins=6)
    for each in axes.values():
        each.spines[["top", "right"]].set_visible(False)
    axes["c"].set_xlabel("from the start line (m)")
    save_figure(figure, path, f"{track.title:.60}: {summary}")
