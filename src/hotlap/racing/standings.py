"""The order at the flag, and the points over several races."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hotlap.rollout.results import Stint
from hotlap.world.tracks.track import Track

POINTS = (10, 8, 6, 5, 4, 3, 2, 1)


@dataclass(frozen=True)
class Finish:
    driver: str
    position: int
    grid_place: int
    points: int
    laps: int
    time_s: float | None  # If it finished, with its penalty.
    best_lap_s: float | None  # Of those that cut no corner and hit no barrier.
    damage: float
    ticks_in_contact: int
    stopped: str | None  # Why it did not finish.
    penalty_s: float = 0.0  # For cutting corners.
    ticks_off_track: int = 0
    log: Path | None = None  # The output of an SCR program.


@dataclass(frozen=True)
class Classification:
    """One race, with the winner first."""

    track: str
    finishes: tuple[Finish, ...]


@dataclass(frozen=True)
class Standing:
    driver: str
    points: int
    wins: int
    unfinished: int
    median_points: dict[str, float]  # By track. The paper's score is their sum.


def classify(
    track: Track,
    names: Sequence[str],
    stints: Sequence[Stint],
    laps: float,
    logs: Sequence[Path | None] = (),
) -> Classification:
    """From names and stints in the grid's order. Those that stopped rank by how far they got."""

    def order(slot: int) -> tuple[bool, float]:
        stint = stints[slot]
        if len(stint.lap_times_s) >= laps:
            return False, sum(stint.lap_times_s) + stint.penalty_s
        return True, -(track.grid_slot(slot)[0] + stint.distance_m)

    def finish(place: int, slot: int) -> Finish:
        stint, (stopped, time_s) = stints[slot], order(slot)
        return Finish(
            driver=names[slot],
            position=place + 1,
            grid_place=slot + 1,
            points=POINTS[place] if place < len(POINTS) else 0,
            laps=len(stint.lap_times_s),
            time_s=None if stopped else round(time_s, 3),
            best_lap_s=stint.best_lap_s and round(stint.best_lap_s, 3),
            damage=stint.damage,
            ticks_in_contact=stint.ticks_in_contact,
            stopped=(stint.retired or "still racing") if stopped else None,
            penalty_s=round(stint.penalty_s, 3),
            ticks_off_track=stint.ticks_off_track,
            log=logs[slot] if logs else None,
        )

    slots = sorted(range(len(names)), key=order)
    return Classification(track.name, tuple(finish(*pair) for pair in enumerate(slots)))


def standings(races: Sequence[Classification]) -> tuple[Standing, ...]:
    """By points; a tie goes to the better best finish."""
    results: dict[str, dict[str, list[Finish]]] = {}
    for race in races:
        for finish in race.finishes:
            results.setdefault(finish.driver, {}).setdefault(race.track, []).append(finish)
    table = []
    for name, by_track in results.items():
        own = [finish for finishes in by_track.values() for finish in finishes]
        points = {track: [finish.points for finish in each] for track, each in by_track.items()}
        standing = Standing(
            driver=name,
            points=sum(finish.points for finish in own),
            wins=sum(finish.position == 1 for finish in own),
            unfinished=sum(finish.stopped is not None for finish in own),
            median_points={track: float(statistics.median(each)) for track, each in points.items()},
        )
        table.append((-standing.points, sorted(finish.position for finish in own), standing))
    return tuple(row[2] for row in sorted(table, key=lambda row: row[:2]))
