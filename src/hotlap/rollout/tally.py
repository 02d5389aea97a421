"""What is counted during a stint, and the `Stint` that it becomes."""

from collections import namedtuple
from dataclasses import dataclass
from typing import Any

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Flag, Float64, Int32, Int64, Record
from hotlap.engines.sensors.state import RETIREMENTS

LAPS_PER_CALL = 64


class Tally(Record):
    tick_limit: Int64
    lap_limit: Int64
    recovery_limit: Int64  # A car that needs more ticks of recovery is hopeless.
    until_recovered: Flag
    end_m: Float64  # Of its frame's distance.
    safe_position: Float64
    longest_lap_s: Float64  # Above 0, the stint is a race under `race_rules`.
    done: Flag
    retired: Int32
    laps: Int32
    laps_noted: Int32  # In `Seat.lap_times_s`, since Python last emptied it.
    ticks: Int64
    ticks_off_track: Int64
    ticks_recovering: Int64
    ticks_in_contact: Int64
    ticks_behind: Int64
    # Near misses, summed over the ticks.
    overrun: Float64
    scraped_m: Float64
    skimmed_m2: Float64
    # What the rules of a race find.
    penalty_s: Float64
    best_lap_s: Float64
    judged_s: Float64
    lap_is_spoilt: Flag
    start_s: Float64
    start_m: Float64
    start_damage: Float64
    start_laps: Int32
    # These are brought up to date when a lap or the stint ends.
    time_s: Float64
    distance_m: Float64
    damage: Float64


@inline
def overrun(track_position: Any, safe_position: Any) -> Any:
    """The square of how far a car is past the safe part of the road's half width."""
    beyond = abs(track_position) - safe_position
    return (beyond > 0.0) * beyond * beyond


TALLY_FIELDS = Tally.dtype().names or ()
# Plain values are read many times faster than NumPy's records, which shows in short slots.
PlainTally: Any = namedtuple("PlainTally", TALLY_FIELDS)  # type: ignore[misc]


@dataclass(frozen=True)
class Stint:
    """What one car did in one stint. A fitness function takes one of these."""

    ticks: int
    time_s: float
    distance_m: float  # Along the centre line; driving the wrong way takes from it.
    ticks_off_track: int
    ticks_recovering: int
    damage: float
    lap_times_s: tuple[float, ...]  # Of the laps that ended in this stint.
    retired: str | None  # Why the car stopped for good, if it did.
    ticks_in_contact: int = 0  # With other cars.
    ticks_behind: int = 0  # Out of the lead.
    # Only a race has these. A lap that cuts a corner or hits a barrier cannot be the best.
    penalty_s: float = 0.0
    best_lap_s: float | None = None


def to_stint(tally: Any, lap_times_s: list[float]) -> Stint:
    return Stint(
        tally.ticks,
        round(tally.time_s, 6),
        tally.distance_m,
        tally.ticks_off_track,
        tally.ticks_recovering,
        tally.damage,
        tuple(lap_times_s),
        RETIREMENTS.get(tally.retired),
        tally.ticks_in_contact,
        tally.ticks_behind,
        tally.penalty_s,
        tally.best_lap_s or None,
    )
