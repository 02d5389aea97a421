"""What went wrong for each car, from a run's readings."""

from dataclasses import dataclass, replace

import numpy as np

from hotlap.compiled.records import Array

OFF_ROAD, CONTACT, BLOW = "left the road", "contact", "hit a barrier or the ground"
_APART_S = 3.0  # Two of a kind that are closer than this are one.
_TOUCHING_M = 7.0  # Between centres.
_LEAST_DAMAGE, _MOST_KEPT = 10.0, 50


@dataclass(frozen=True)
class Mishap:
    kind: str
    time_s: float
    lap: int
    station_m: float
    damage: float = 0.0
    other: int | None = None  # The other car's place on the grid, from 0.


class MishapLog:
    """Takes one race's chunks of readings."""

    def __init__(self, cars: int) -> None:
        self._found: list[list[Mishap]] = [[] for _ in range(cars)]
        self._damage = np.zeros((1, cars))
        self._open: dict[tuple[int, str, int | None], tuple[int, float]] = {}

    def __call__(self, readings: Array) -> None:
        seen = readings["observation"]
        damage = np.concatenate([self._damage, np.nan_to_num(seen["damage"])])
        harm, self._damage = np.diff(damage, axis=0), damage[-1:]
        for tick, car in np.argwhere(harm > 0).tolist():
            x_m, y_m = readings["x_m"][tick], readings["y_m"][tick]
            gaps_m = np.hypot(x_m - x_m[car], y_m - y_m[car])
            gaps_m[car] = np.inf
            other = int(gaps_m.argmin()) if gaps_m.min() < _TOUCHING_M else None
            kind = BLOW if other is None else CONTACT
            self._note(car, seen[tick, car], kind, float(harm[tick, car]), other)
        # A car that stands beside the road may have retired.
        is_off = (abs(seen["track_position"]) > 1) & (abs(seen["speed_x_m_s"]) > 1)
        for tick, car in np.argwhere(is_off).tolist():
            self._note(car, seen[tick, car], OFF_ROAD, 0.0, None)

    def _note(self, car: int, seen: Array, kind: str, damage: float, other: int | None) -> None:
        found, time_s = self._found[car], float(seen["time_s"])
        index, last_s = self._open.get((car, kind, other), (0, -np.inf))
        if time_s - last_s > _APART_S:
            index, place = len(found), (int(seen["laps"]) + 1, round(float(seen["station_m"]), 0))
            found.append(Mishap(kind, round(time_s, 2), *place, other=other))
        if damage:
            found[index] = replace(found[index], damage=found[index].damage + damage)
        self._open[car, kind, other] = index, time_s

    def of(self, car: int, until_s: float) -> list[Mishap]:
        """A car's worst, in the order of time. After `until_s` its run was over."""
        found = [each for each in self._found[car] if each.time_s <= until_s]
        found = [each for each in found if each.kind == OFF_ROAD or each.damage >= _LEAST_DAMAGE]
        worst = sorted(found, key=lambda each: -each.damage)[:_MOST_KEPT]
        return sorted(worst, key=lambda each: each.time_s)
