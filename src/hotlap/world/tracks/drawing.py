"""What the pictures of tracks and laps have in common."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from hotlap.storage import replacing
from hotlap.text import readable
from hotlap.world.tracks.track import Track

DARK, RED, GREY = "#1f4e79", "#c0392b", "#9aa5b1"
_MARKS = 8


def label(name: str) -> str:
    """A user's name, without what Matplotlib would read as markup."""
    return readable(name).replace("$", r"\$").lstrip("_")


def marked_stations_m(track: Track) -> range:
    """A few round distances, to write beside a map."""
    step_m = min(m for m in (50, 100, 250, 500, 1000, 5000, 25000) if m * _MARKS > track.length_m)
    return range(0, int(track.length_m - step_m / 3), step_m)


def draw_road(axes: Axes, track: Track) -> None:
    stations_m = np.linspace(0, track.length_m - 0.01, 1500)
    half_m = track.width_at(stations_m) / 2
    left, right = track.pose_at(stations_m, half_m), track.pose_at(stations_m, -half_m)
    outline = np.concatenate([np.transpose(left[:2]), np.transpose(right[:2])[::-1]])
    # `fill` would find its limits one edge at a time.
    axes.add_collection(PolyCollection([outline], color="#d5d5d5", linewidth=1))
    axes.plot(*outline[[0, -1]].T, color="black", linewidth=2, zorder=3)  # The start line.


def save_figure(figure: Figure, path: Path, title: str, description: str | None = None) -> None:
    """A PNG or SVG file keeps the `description`, which is not drawn."""
    kind = path.suffix[1:].lower()
    notes = {"Description": description} if description and kind != "pdf" else None
    figure.suptitle(readable(title), parse_math=False)
    with replacing(path) as draft:
        figure.savefig(draft, format=kind, dpi=100, metadata=notes)
