"""What is counted during a stint, when it ends, and TORCS's rules if it is a race."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from hotlap.compiled.hints import seldom
from hotlap.compiled.kernel import inline
from hotlap.compiled.memory import as_vectors
from hotlap.compiled.records import LANES, Array, PrecisePerCar, Record
from hotlap.compiled.vectors import Mask, any_lane, copysign, maximum, sqrt, where
from hotlap.engines.sensors.observation import Observation
from hotlap.engines.sensors.state import ELIMINATED, ControlledCars
from hotlap.world.tracks.track import PitLane, Track

LAPS_PER_CALL = 64
FIRST_LAP_FIELDS = 6  # The first of `Tally`'s results.
_CUT_CAR_WIDTHS = 0.7
_LEAST_RADIUS_M = 1.0


class Limits(NamedTuple):
    """A stint ends at the first of these, or when its car retires."""

    ticks: float = math.inf
    laps: float = math.inf
    recovery_ticks: float = math.inf  # A car that needs more is hopeless.
    end_m: float = math.inf  # Of `Results.reached_m`.
    until_recovered: bool = False
    longest_lap_s: float = 0.0  # Give it for a race, to which TORCS's rules then apply.
    safe_position: float = 1.0  # No limit: `overrun` counts from this track position.
    off_track_ticks: float = math.inf


def lap_limit_s(length_m: float) -> float:
    """The longest that TORCS lets a lap last."""
    return 84.5 + length_m / 10


class Tally(Record):
    """Every field is a float64, so that Python can take a car's as one column."""

    # Those of `Limits`.
    tick_limit: PrecisePerCar
    lap_limit: PrecisePerCar
    recovery_limit: PrecisePerCar
    end_m: PrecisePerCar
    until_recovered: PrecisePerCar
    longest_lap_s: PrecisePerCar
    safe_position: PrecisePerCar
    off_track_limit: PrecisePerCar

    # Those of `Results`.
    ticks: PrecisePerCar
    time_s: PrecisePerCar
    distance_m: PrecisePerCar
    ticks_off_track: PrecisePerCar
    ticks_recovering: PrecisePerCar
    damage: PrecisePerCar
    ticks_in_contact: PrecisePerCar
    ticks_behind: PrecisePerCar
    penalty_s: PrecisePerCar
    best_lap_s: PrecisePerCar
    retirement: PrecisePerCar
    completed: PrecisePerCar
    overrun: PrecisePerCar
    scraped_m: PrecisePerCar
    skimmed_m2: PrecisePerCar
    reached_m: PrecisePerCar
    end_speed_m_s: PrecisePerCar
    first_lap: Annotated[Array, (np.float64, (FIRST_LAP_FIELDS, LANES))]

    done: PrecisePerCar
    laps: PrecisePerCar
    laps_noted: PrecisePerCar  # In `lap_times_s`, since Python last emptied it.
    start_s: PrecisePerCar
    start_m: PrecisePerCar
    start_damage: PrecisePerCar
    start_laps: PrecisePerCar
    judged_s: PrecisePerCar
    lap_is_spoilt: PrecisePerCar

    # The rest lasts from one stint to the next.
    lap_times_s: Annotated[Array, (np.float64, (LAPS_PER_CALL, LANES))]
    cut_m: PrecisePerCar  # How far the car's centre may go beyond a turn's inner edge in a race.
    pit_from_m: PrecisePerCar
    pit_to_m: PrecisePerCar
    pit_side: PrecisePerCar  # 1 on the left, -1 on the right, or 0 with no pit lane.


def tally_row(field: str) -> int:
    """Where a field starts in a car's column."""
    return Tally.dtype().fields[field][1] // 8  # type: ignore[index]


def corner_rule(track: Track, car_width_m: float) -> dict[str, float]:
    """The fields of a `Tally` that say where a car cuts a corner."""
    lane = track.pit_lane or PitLane(0.0, 0.0, on_left=False)
    side = 0.0 if track.pit_lane is None else 1.0 if lane.on_left else -1.0
    pits = {"pit_from_m": lane.from_m, "pit_to_m": lane.to_m, "pit_side": side}
    return pits | {"cut_m": _CUT_CAR_WIDTHS * car_width_m}


@inline
def _note_lap(tally: Tally, seen: Observation, lane: int) -> None:
    lap_s, best_s = seen.last_lap_s[lane], tally.best_lap_s[lane]
    tally.lap_times_s[int(tally.laps_noted[lane]), lane] = lap_s
    tally.laps_noted[lane] += 1
    tally.laps[lane] += 1
    if tally.longest_lap_s[lane] and not tally.lap_is_spoilt[lane] and not 0.0 < best_s < lap_s:
        tally.best_lap_s[lane] = lap_s
    tally.lap_is_spoilt[lane] = 0
    if tally.laps[lane] == 1:
        first = tally.first_lap
        first[0, lane], first[1, lane] = tally.ticks[lane], seen.time_s[lane] - tally.start_s[lane]
        first[2, lane] = seen.distance_m[lane] - tally.start_m[lane]
        first[3, lane], first[4, lane] = tally.ticks_off_track[lane], tally.ticks_recovering[lane]
        first[5, lane] = seen.damage[lane] - tally.start_damage[lane]


@inline
def _begin(tally: Tally, seen: Observation, starting: Mask) -> None:
    tally.start_s = where(starting, seen.time_s, tally.start_s)
    tally.start_m = where(starting, seen.distance_m, tally.start_m)
    tally.start_damage = where(starting, seen.damage, tally.start_damage)
    tally.start_laps = where(starting, seen.laps, tally.start_laps)


@inline
def _wave_flags(tally: Tally, seen: Observation, car: ControlledCars, racing: Mask) -> None:
    """Tell the engine of the cars that have finished, or whose lap has lasted too long."""
    home = tally.laps >= tally.lap_limit
    too_slow = (seen.time_s - seen.lap_start_s > tally.longest_lap_s) & (car.retired == 0.0)
    car.finished = where(racing & home, 1.0, car.finished)
    car.retired = where(racing & ~home & too_slow, ELIMINATED, car.retired)


@inline
def _end(tally: Tally, seen: Observation, car: ControlledCars, ending: Mask) -> None:
    """What this sets is 0 until then."""
    lasted = (tally.lap_limit == math.inf) & (car.retired == 0.0)
    tally.completed += where(ending & (lasted | (tally.laps >= tally.lap_limit)), 1.0, 0.0)
    tally.done += where(ending, 1.0, 0.0)
    tally.retirement += where(ending, car.retired, 0.0)
    tally.time_s += where(ending, seen.time_s - tally.start_s, 0.0)
    tally.distance_m += where(ending, seen.distance_m - tally.start_m, 0.0)
    tally.damage += where(ending, seen.damage - tally.start_damage, 0.0)
    tally.reached_m += where(ending, seen.distance_m + seen.start_station_m, 0.0)
    tally.end_speed_m_s += where(ending, seen.speed_x_m_s, 0.0)


@inline
def keep_tally(
    record: Tally, observation: Observation, car: ControlledCars, recovering: Mask
) -> Mask:
    """Note finished laps, and end the stints that are over. Returns those that go on.

    Doing so twice changes nothing. The first two are plain records, and `car` has vectors.
    """
    tally, seen = as_vectors(record), as_vectors(observation)
    going = tally.done == 0.0
    if seldom(going & ((tally.ticks == 0.0) | (seen.laps - tally.start_laps > tally.laps))):
        _begin(tally, seen, going & (tally.ticks == 0.0))
        for lane in range(len(record.done)):
            is_new = observation.laps[lane] - record.start_laps[lane] > record.laps[lane]
            if is_new and not record.done[lane] and record.laps_noted[lane] < LAPS_PER_CALL:
                _note_lap(record, observation, lane)
    racing = going & (tally.longest_lap_s > 0.0)
    if any_lane(racing):
        _wave_flags(tally, seen, car, racing)
    over = (tally.ticks >= tally.tick_limit) | (tally.laps >= tally.lap_limit) | (car.retired > 0.0)
    over |= tally.ticks_recovering >= tally.recovery_limit
    over |= tally.ticks_off_track >= tally.off_track_limit
    over |= seen.distance_m + seen.start_station_m >= tally.end_m
    over |= (tally.until_recovered > 0.0) & ~recovering
    if seldom(going & over):
        _end(tally, seen, car, going & over)
    return going & ~over


@inline
def _judge(tally: Tally, seen: Observation, car: ControlledCars, racing: Mask) -> None:
    """Spoil a lap that hits a barrier or cuts a corner, and charge the time that a cut gains."""
    elapsed_s, tally.judged_s = seen.time_s - tally.judged_s, seen.time_s
    bend, edge_m = car.curvature_per_m, car.half_width_m + tally.cut_m
    inside = copysign(1.0, bend)
    excess_m = inside * car.offset_m - edge_m
    cutting = racing & (bend != 0.0) & (excess_m > 0.0)
    if seldom(cutting | (car.hit_barrier > 0.0)):
        after, before = seen.station_m >= tally.pit_from_m, seen.station_m < tally.pit_to_m
        by_the_pits = (after & before) | ((tally.pit_to_m <= tally.pit_from_m) & (after | before))
        cutting &= ~(by_the_pits & (inside == tally.pit_side))
        tally.lap_is_spoilt += where(cutting | (car.hit_barrier > 0.0), 1.0, 0.0)
        radius_m = 1.0 / abs(bend) - edge_m
        x, y, z = seen.speed_x_m_s, seen.speed_y_m_s, seen.speed_z_m_s
        gained_s = sqrt(x * x + y * y + z * z) * elapsed_s * excess_m / radius_m
        tally.penalty_s += where(cutting & (radius_m > _LEAST_RADIUS_M), gained_s, 0.0)


@inline
def count_tick(tally: Tally, seen: Observation, car: ControlledCars, recovering: Mask) -> None:
    """Count the tick that each stint is about to drive."""
    going, position = tally.done == 0.0, abs(seen.track_position)
    tally.ticks += 1.0 - tally.done
    # On the road and alone, there is nothing more to count.
    amiss = (position > tally.safe_position) | recovering | (seen.position > 1.0)
    if any_lane(going & (amiss | (car.touched + car.scraped_m + car.skimmed_m2 > 0.0))):
        beyond = maximum(position - tally.safe_position, 0.0)
        tally.overrun += where(going, beyond * beyond, 0.0)
        tally.ticks_off_track += where(going & (position > 1.0), 1.0, 0.0)
        tally.ticks_recovering += where(going & recovering, 1.0, 0.0)
        tally.ticks_in_contact += where(going & (car.touched > 0.0), 1.0, 0.0)
        tally.ticks_behind += where(going & (seen.position > 1.0), 1.0, 0.0)
        tally.scraped_m += where(going, car.scraped_m, 0.0)
        tally.skimmed_m2 += where(going, car.skimmed_m2, 0.0)
    racing = going & (tally.longest_lap_s > 0.0)
    if any_lane(racing):
        _judge(tally, seen, car, racing)
