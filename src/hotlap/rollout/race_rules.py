"""TORCS's rules of a race: cut corners, laps that do not count, the lap limit and the flag."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Float32, Record
from hotlap.engines.controls import ControlledCars
from hotlap.engines.sensors.frame import Frame
from hotlap.engines.sensors.state import ELIMINATED
from hotlap.rollout.tally import Tally
from hotlap.world.tracks.track import PitLane, Track

_CUT_CAR_WIDTHS = 0.7
_LEAST_RADIUS_M = 1.0


class CornerRule(Record):
    """Where one car cuts a corner."""

    allowed_m: Float32  # How far its centre may go beyond a turn's inner edge.
    pit_from_m: Float32
    pit_to_m: Float32
    pit_side: Float32  # 1 on the left, -1 on the right, or 0 with no pit lane.


def corner_rule(track: Track, car_width_m: float) -> tuple[float, float, float, float]:
    """The fields of a `CornerRule`."""
    lane = track.pit_lane or PitLane(0.0, 0.0, on_left=False)
    side = 0.0 if track.pit_lane is None else 1.0 if lane.on_left else -1.0
    return _CUT_CAR_WIDTHS * car_width_m, lane.from_m, lane.to_m, side


@inline
def _is_by_the_pits(rule: CornerRule, station_m: float, side: float) -> bool:
    after, before = station_m >= rule.pit_from_m, station_m < rule.pit_to_m
    crosses_line = rule.pit_to_m <= rule.pit_from_m
    return side == rule.pit_side and ((after or before) if crosses_line else (after and before))


@inline
def judge_tick(
    tally: Tally, rule: CornerRule, frame: Frame, block: ControlledCars, lane: int
) -> None:
    """Spoil a lap that hits a barrier or cuts a corner, and charge the time that a cut gains."""
    elapsed_s, tally.judged_s = frame.time_s - tally.judged_s, frame.time_s
    tally.lap_is_spoilt |= block.hit_barrier[lane] > 0.0
    bend, edge_m = block.curvature_per_m[lane], block.half_width_m[lane] + rule.allowed_m
    inside = math.copysign(1.0, bend)
    excess_m = inside * block.offset_m[lane] - edge_m
    if bend != 0.0 and excess_m > 0.0 and not _is_by_the_pits(rule, frame.station_m, inside):
        tally.lap_is_spoilt = True
        radius_m = 1.0 / abs(bend) - edge_m
        if radius_m > _LEAST_RADIUS_M:
            squared = frame.speed_x_m_s**2 + frame.speed_y_m_s**2 + frame.speed_z_m_s**2
            tally.penalty_s += math.sqrt(squared) * elapsed_s * excess_m / radius_m


@inline
def judge_lap(tally: Tally, lap_s: float) -> None:
    """Keep a lap that has just ended as the best, if it is and it counts."""
    if not tally.lap_is_spoilt and (tally.best_lap_s == 0.0 or lap_s < tally.best_lap_s):
        tally.best_lap_s = lap_s
    tally.lap_is_spoilt = False


@inline
def wave_flags(tally: Tally, frame: Frame, block: ControlledCars, lane: int) -> None:
    """Tell the engine of a car that has finished, or whose lap has lasted too long."""
    if tally.laps >= tally.lap_limit:
        block.finished[lane] = 1.0
    elif frame.time_s - frame.lap_start_s > tally.longest_lap_s and not block.retired[lane]:
        block.retired[lane] = ELIMINATED
