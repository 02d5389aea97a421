"""The report's pictures, as SVG: lap charts, maps, and the laps of a warm-up."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import ArrayLike

from hotlap.championships.markup import tag
from hotlap.championships.scoring import ScoredRace
from hotlap.world.tracks.track import Track

_WIDTH, _ROW, _LEFT, _RIGHT, _LABEL_LETTERS = 340, 20, 22, 205, 19
_MOST_LAP_LABELS, _MAP_POINTS = 10, 300


def _line(xs: ArrayLike, ys: ArrayLike, *children: Element, **attributes: object) -> Element:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in np.column_stack([xs, ys]))
    return tag("polyline", *children, points=points, **attributes)


def _picture(label: str, width: float, height: float, *parts: Element, kind: str) -> Element:
    box = f"0 0 {width} {height}"
    return tag("svg", *parts, viewBox=box, role="img", aria_label=label, kind=kind)


def places_by_lap(race: ScoredRace, laps: int) -> dict[str, list[int]]:
    """Each driver's place on the grid, and at the end of each lap that it finished. At the flag,
    penalties count."""
    places = {each.driver: [each.grid_place] for each in race.finishes}
    ends_s = {each.driver: list(accumulate(each.lap_times_s)) for each in race.finishes}
    for lap in range(laps):
        running = [name for name, own_s in ends_s.items() if len(own_s) > lap]
        if lap < laps - 1:
            running.sort(key=lambda name, lap=lap: ends_s[name][lap])  # type: ignore[misc]
        for place, name in enumerate(running, 1):
            places[name].append(place)
    return places


def lap_chart(race: ScoredRace, laps: int, colours: Mapping[str, str]) -> Element:
    """A line for each driver, which is dotted from where it stopped."""
    xs, places = np.linspace(_LEFT, _RIGHT, laps + 1).round(1), places_by_lap(race, laps)
    bottom, parts = _ROW * (len(places) + 0.5), list[Element]()
    for lap in range(0, laps + 1, -(-laps // _MOST_LAP_LABELS)):
        parts.append(_line([xs[lap]] * 2, [_ROW / 2, bottom], kind="rule"))
        parts.append(tag("text", str(lap or "grid"), x=xs[lap], y=bottom + 10, kind="axis"))
    for finish in reversed(race.finishes):
        name, y = finish.driver, _ROW * finish.position
        ys, colour = _ROW * np.array(places[name]), colours[name]
        parts.append(_line(xs[: len(ys)], ys, tag("title", name), stroke=colour))
        if finish.stopped:
            parts.append(_line([xs[len(ys) - 1], _RIGHT], [ys[-1], y], stroke=colour, kind="out"))
        short = name if len(name) <= _LABEL_LETTERS else name[: _LABEL_LETTERS - 1] + "…"
        parts += [
            tag("circle", cx=_RIGHT, cy=y, r=4, fill=colour),
            tag("text", str(finish.position), x=_LEFT / 2 - 2, y=y, kind="axis"),
            tag("text", short, tag("title", name), x=_RIGHT + 9, y=y),
        ]
    label = f"Places in race {race.number}, lap by lap"
    return _picture(label, _WIDTH, bottom + _ROW, *parts, kind="laps")


def track_map(track: Track) -> Element:
    x_m, y_m = track.pose_at(np.linspace(0, track.length_m, _MAP_POINTS), 0.0)[:2]
    scale = min(150 / np.ptp(x_m), 70 / np.ptp(y_m))
    xs, ys = 155 - scale * (x_m.max() - x_m), 5 + scale * (y_m.max() - y_m)
    start = tag("circle", cx=round(xs[0], 1), cy=round(ys[0], 1), r=3)
    return _picture("The track's plan", 160, 80, _line(xs, ys), start, kind="map")


def learning_curve(lap_times_s: Sequence[float], colour: str) -> Element | None:
    """The flying laps of a warm-up. The picture's height is at least 3% of the fastest."""
    laps_s = np.array(lap_times_s[1:])
    if len(laps_s) < 2:
        return None
    ys = 20 - 18 * (laps_s - laps_s.min()) / max(np.ptp(laps_s), 0.03 * laps_s.min())
    line = _line(np.linspace(2, 88, len(laps_s)), ys, stroke=colour)
    label = f"{len(laps_s)} flying laps, from {laps_s[0]:.2f} s to {laps_s[-1]:.2f} s"
    return _picture(label, 90, 22, tag("title", label), line, kind="curve")
