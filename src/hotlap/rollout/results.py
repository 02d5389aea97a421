"""What stints come to: `Results` for many, and a `Stint` for one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.sensors.state import RETIREMENTS
from hotlap.rollout.tally import FIRST_LAP_FIELDS


@dataclass(frozen=True)
class Stint:
    """What one car did in one stint. A fitness function takes one of these."""

    ticks: int
    time_s: float
    distance_m: float  # Along the centre line; driving the wrong way takes from it.
    ticks_off_track: int
    ticks_recovering: int  # In which recovery drove in the driver's place.
    damage: float
    lap_times_s: tuple[float, ...]  # Of the laps that ended in this stint.
    retired: str | None  # Why the car stopped for good, if it did.
    ticks_in_contact: int = 0  # With other cars.
    ticks_behind: int = 0  # Out of the lead.
    # Only a race has these. A lap that cuts a corner or hits a barrier cannot be the best.
    penalty_s: float = 0.0  # For cutting corners, in a race.
    best_lap_s: float | None = None


def to_stint(results: Sequence[float], lap_times_s: Sequence[float] = ()) -> Stint:
    """The stint whose numbers are these, in the order of `Results`. Those left out are 0."""
    ticks, time_s, distance_m, off_track, recovering, damage, *rest = results
    in_contact, behind, penalty_s, best_lap_s, retirement = (*rest, 0, 0, 0.0, 0, 0)[:5]
    return Stint(
        *(int(ticks), round(time_s, 6), distance_m, int(off_track), int(recovering), damage),
        *(tuple(lap_times_s), RETIREMENTS.get(int(retirement)), int(in_contact), int(behind)),
        *(penalty_s, best_lap_s or None),
    )


@dataclass(frozen=True, eq=False)
class Results:
    """What many stints came to, as arrays of one shape, with the meanings that `Stint` gives."""

    ticks: Array
    time_s: Array
    distance_m: Array
    ticks_off_track: Array
    ticks_recovering: Array
    damage: Array
    ticks_in_contact: Array
    ticks_behind: Array
    penalty_s: Array
    best_lap_s: Array  # 0 for none.
    retirement: Array  # 0, or a number for why the car stopped for good; `stints` names it.
    completed: Array  # It finished its laps or, if it was given none, did not retire.
    # Near misses, summed over the ticks. Only the simulator has the last two.
    overrun: Array  # The square of the track position beyond the safe one.
    scraped_m: Array  # How far barriers pushed it.
    skimmed_m2: Array  # The squares of how far its corners were into their last travel.
    reached_m: Array  # From the start line of its first lap.
    end_speed_m_s: Array
    first_lap: Array  # On a last axis, the first six as they stood when its first lap ended.
    lap_times_s: Array  # On a last axis, with NaN for a lap that was not finished.

    @property
    def clean(self) -> Array:
        """Whether each was completed with the car's centre always on the track, and no damage."""
        return self.completed & (self.ticks_off_track == 0) & (self.damage == 0)

    @classmethod
    def from_tallies(cls, tallies: Array, lap_times_s: Sequence[Sequence[float]]) -> Self:
        """From each car's part of its `Tally`, as a row."""
        laps_s = np.full((len(tallies), max(map(len, lap_times_s))), np.nan)
        for row, own_s in zip(laps_s, lap_times_s, strict=True):
            row[: len(own_s)] = own_s
        kinds = (
            int if field.name.startswith(("ticks", "retire")) else float for field in fields(cls)
        )
        columns: list[Any] = list(map(np.ndarray.astype, tallies.T[:-FIRST_LAP_FIELDS], kinds))
        found = cls(*columns, tallies[:, -FIRST_LAP_FIELDS:], laps_s)  # type: ignore[call-arg]
        return cls(**vars(found) | {"completed": found.completed > 0})

    @classmethod
    def join(cls, parts: Sequence[Self], axis: int = 0, laps: int = 0) -> Self:
        """The parts one after the other, with room for at least `laps` lap times."""
        laps = max(laps, *(part.lap_times_s.shape[-1] for part in parts))
        rows = [vars(part) | {"lap_times_s": _padded(part.lap_times_s, laps)} for part in parts]
        return cls(**{name: np.concatenate([row[name] for row in rows], axis) for name in rows[0]})

    def __getitem__(self, index: Any) -> Self:
        """The results of some of the stints, chosen as from an array."""
        return type(self)(**{name: values[index] for name, values in vars(self).items()})

    def stints(self) -> list[Stint]:
        """Each stint as a fitness function takes it, row by row."""
        numbers = zip(
            *(each.ravel().tolist() for each in list(vars(self).values())[:11]), strict=True
        )
        laps_s = self.lap_times_s.reshape(self.ticks.size, self.lap_times_s.shape[-1]).tolist()
        finished_s = ([lap_s for lap_s in own_s if not math.isnan(lap_s)] for own_s in laps_s)
        return list(map(to_stint, numbers, finished_s))

    def first_laps(self) -> list[Stint]:
        """Each stint as it stood at the end of its first lap, without that lap's time."""
        return list(map(to_stint, self.first_lap.reshape(-1, FIRST_LAP_FIELDS).tolist()))


def _padded(lap_times_s: Array, laps: int) -> Array:
    padded = np.full((*lap_times_s.shape[:-1], laps), np.nan)
    padded[..., : lap_times_s.shape[-1]] = lap_times_s
    return padded
