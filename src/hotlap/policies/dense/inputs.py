"""What a dense network is told: SCR's readings, with a short memory of them.

The inputs come in two halves. In a mirrored world the even ones would be the same, and the odd
ones would change their sign.
"""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import row, set_row
from hotlap.compiled.records import LANES, Array, PerCar, Record
from hotlap.compiled.vectors import Mask, Vector, any_lane, maximum, minimum, quarters, sqrt, where
from hotlap.engines.sensors.observation import Observation
from hotlap.policies.gearbox import Chassis

_ONE_SIDE_DEG = (1.3, 3.0, 5.5, 9.0, 14.0, 22.0, 35.0, 55.0, 90.0)
ANGLES_DEG = (*(-angle for angle in reversed(_ONE_SIDE_DEG)), 0.0, *_ONE_SIDE_DEG)
RANGE_M = 200.0
BEAMS, _AHEAD = len(ANGLES_DEG), len(_ONE_SIDE_DEG)
# Each zone is the opponent sectors from one of these to the next, so they are finest ahead.
ZONE_BOUNDS = (0, 4, 7, 9, 11, 13, 15, 16, 17, 18, 19, 20, 21, 23, 25, 27, 29, 32, 36)
ZONES, _BEHIND_ZONES = len(ZONE_BOUNDS) - 1, 2
SEEN_M = 180.0  # Noise never brings an empty sector this near.

INPUTS = 40  # In each half.
GRIP_INPUT = INPUTS - 2
_FIRST_ZONE, _FIRST_OTHER = _AHEAD, _AHEAD + ZONES


class Impressions(Record):
    """What it has made of the readings so far."""

    beams_m: Annotated[Array, (np.float32, (BEAMS, LANES))]
    left_m: PerCar  # The outermost beams, as they were read.
    right_m: PerCar
    jitter: PerCar  # By what share those change in a tick.
    noise: PerCar  # From 0 for exact beams, to 1 for SCR's noise.
    front_slip_m_s: PerCar
    rear_slip_m_s: PerCar
    front_twist_m_s: PerCar  # By how much the right tread outruns the left, which tells the yaw.
    rear_twist_m_s: PerCar
    speed_z_m_s: PerCar
    lift_m_s: PerCar  # What a tick adds to that, which tells crests and dips.
    roughness_m_s: PerCar  # How much that varies.

    # The rest is of the last decision.
    gaps_m: Annotated[Array, (np.float32, (ZONES, LANES))]
    closing_m_s: Annotated[Array, (np.float32, (ZONES, LANES))]
    speed_x_m_s: PerCar
    speed_y_m_s: PerCar
    angle_rad: PerCar
    track_position: PerCar
    pedal: PerCar  # As the network asked for it.
    steering: PerCar
    grip: PerCar  # The network's own estimate, in tenths of friction above asphalt's usual.
    least_grip: PerCar  # Of the last minute or so.


@inline
def _eased(old: Vector, new: Vector, gain: Vector | float) -> Vector:
    return old + gain * (new - old)


@inline
def _remember(felt: Impressions, seen: Observation, due: Mask) -> None:
    felt.speed_x_m_s = where(due, seen.speed_x_m_s, felt.speed_x_m_s)
    felt.speed_y_m_s = where(due, seen.speed_y_m_s, felt.speed_y_m_s)
    felt.angle_rad = where(due, seen.angle_rad, felt.angle_rad)
    felt.track_position = where(due, seen.track_position, felt.track_position)


@inline
def _watch_road(felt: Impressions, seen: Observation, is_new: Mask) -> None:
    """Average the beams as far as they are noisy. Off the road, the last ones hold."""
    left_m, right_m = row(seen.beams_m, 0), row(seen.beams_m, BEAMS - 1)
    on_road = (left_m >= 0.0) & (right_m >= 0.0)
    change = minimum(
        abs(left_m - felt.left_m) / (abs(left_m) + 0.1),
        abs(right_m - felt.right_m) / (abs(right_m) + 0.1),
    )
    felt.left_m, felt.right_m = left_m, right_m
    felt.jitter = _eased(felt.jitter, minimum(change, 0.2), where(on_road, 0.03, 0.0))
    felt.noise = clamp(felt.jitter * 50.0 - 1.0, 0.0, 1.0)
    gain = where(on_road, where(is_new, 1.0, 1.0 - 0.75 * felt.noise), 0.0)
    for beam in range(BEAMS):
        reach_m = clamp(row(seen.beams_m, beam), 0.0, RANGE_M)
        set_row(felt.beams_m, beam, _eased(row(felt.beams_m, beam), reach_m, gain))


@inline
def feel(felt: Impressions, chassis: Chassis, seen: Observation, is_new: Mask) -> None:
    """Take in one tick's readings. `is_new` marks the cars for which it is the first."""
    if any_lane(is_new):  # It may be handed a car that is under way.
        _remember(felt, seen, is_new)
    _watch_road(felt, seen, is_new)
    spins, radii_m, speed_m_s = (
        quarters(seen.spin_rad_s),
        quarters(chassis.radii_m),
        seen.speed_x_m_s,
    )
    front_right, front_left = spins[0] * radii_m[0], spins[1] * radii_m[1]
    rear_right, rear_left = spins[2] * radii_m[2], spins[3] * radii_m[3]
    front_m_s, rear_m_s = 0.5 * (front_right + front_left), 0.5 * (rear_right + rear_left)
    felt.front_slip_m_s = _eased(felt.front_slip_m_s, front_m_s - speed_m_s, 0.4)
    felt.rear_slip_m_s = _eased(felt.rear_slip_m_s, rear_m_s - speed_m_s, 0.4)
    felt.front_twist_m_s = _eased(felt.front_twist_m_s, front_right - front_left, 0.4)
    felt.rear_twist_m_s = _eased(felt.rear_twist_m_s, rear_right - rear_left, 0.4)
    lift_m_s = where(is_new, 0.0, clamp(seen.speed_z_m_s - felt.speed_z_m_s, -0.6, 0.6))
    felt.roughness_m_s = _eased(felt.roughness_m_s, abs(lift_m_s - felt.lift_m_s), 0.04)
    felt.lift_m_s, felt.speed_z_m_s = _eased(felt.lift_m_s, lift_m_s, 0.25), seen.speed_z_m_s


@inline
def _follow_cars(felt: Impressions, seen: Observation, due: Mask, elapsed_s: Vector) -> None:
    """Find each zone's nearest car among those of the last decision, for its closing speed."""
    gain, before_m, before_m_s = 0.7 - 0.45 * felt.noise, 0.0 * elapsed_s, 0.0 * elapsed_s
    for zone in range(ZONES):
        gap_m = row(seen.opponents_m, ZONE_BOUNDS[zone])
        for sector in range(ZONE_BOUNDS[zone] + 1, ZONE_BOUNDS[zone + 1]):
            gap_m = minimum(gap_m, row(seen.opponents_m, sector))
        gap_m = minimum(gap_m, SEEN_M)
        own_m, own_m_s = row(felt.gaps_m, zone), row(felt.closing_m_s, zone)
        after = min(zone + 1, ZONES - 1)
        beside = row(felt.gaps_m, after), row(felt.closing_m_s, after)
        least_m, closing_m_s = where(gap_m < SEEN_M, 2.5 + 0.12 * gap_m, 0.0), 0.0 * gap_m
        for last_m, last_m_s in ((own_m, own_m_s), (before_m, before_m_s), beside):
            miss_m = last_m - last_m_s * elapsed_s - gap_m
            fits = (abs(miss_m) < least_m) & (last_m > 0.0) & (last_m < SEEN_M)
            closing_m_s = where(fits, last_m_s + gain * miss_m / elapsed_s, closing_m_s)
            least_m = where(fits, abs(miss_m), least_m)
        set_row(felt.gaps_m, zone, where(due, gap_m, own_m))
        set_row(felt.closing_m_s, zone, where(due, closing_m_s, own_m_s))
        before_m, before_m_s = own_m, own_m_s


@inline
def nearest_gap_m(felt: Impressions, within_s: float) -> Vector:
    """How near a car that is not behind will soon be, if each goes on closing as it is."""
    nearest_m = 0.0 * felt.noise + SEEN_M
    for zone in range(_BEHIND_ZONES, ZONES - _BEHIND_ZONES):
        closed_m = within_s * maximum(row(felt.closing_m_s, zone), 0.0)
        nearest_m = minimum(nearest_m, row(felt.gaps_m, zone) - closed_m)
    return nearest_m


@inline
def _set_pair(inputs: Array, index: int, left: Vector, right: Vector, usual: float) -> None:
    set_row(inputs, index, left + right - usual)
    set_row(inputs, INPUTS + index, left - right)


@inline
def _nearness(felt: Impressions, zone: int) -> Vector:
    return 16.0 / (row(felt.gaps_m, zone) + 4.0) - 16.0 / (SEEN_M + 4.0)


@inline
def _urgency(felt: Impressions, zone: int) -> Vector:
    return clamp(3.0 * row(felt.closing_m_s, zone) / (row(felt.gaps_m, zone) + 8.0), -3.0, 3.0)


@inline
def _bounded(x: Vector) -> Vector:
    """Nearly x up to 1, and never beyond 4, so that a blow does not swamp the other inputs."""
    return x / (1.0 + 0.25 * abs(x))


@inline
def fill_inputs(
    inputs: Array,
    felt: Impressions,
    seen: Observation,
    due: Mask,
    elapsed_s: Vector,
    pedal: Vector,
    haste: Vector,
) -> None:
    """Write both halves. `pedal` is what traction control or ABS last let through, and `haste` a
    share to add to the speed."""
    _follow_cars(felt, seen, due, elapsed_s)
    for pair in range(_AHEAD):
        left_m, right_m = row(felt.beams_m, _AHEAD - 1 - pair), row(felt.beams_m, _AHEAD + 1 + pair)
        scale = 0.2 + 0.03 * pair
        _set_pair(inputs, pair, scale * sqrt(left_m), scale * sqrt(right_m), 2.5)
    for zone in range(ZONES // 2):
        at, other = _FIRST_ZONE + 2 * zone, ZONES - 1 - zone
        _set_pair(inputs, at, _nearness(felt, zone), _nearness(felt, other), 0.0)
        _set_pair(inputs, at + 1, _urgency(felt, zone), _urgency(felt, other), 0.0)

    speed_m_s, per_s = seen.speed_x_m_s, 1.0 / elapsed_s
    per_m_s, position = 1.0 / (abs(speed_m_s) + 5.0), seen.track_position
    half_width_m = 0.5 * (row(felt.beams_m, 0) + row(felt.beams_m, BEAMS - 1))
    turning_rad_s = (seen.angle_rad - felt.angle_rad) * per_s
    even = (
        0.3 * sqrt(row(felt.beams_m, _AHEAD)) - 2.5,
        0.06 * (speed_m_s + haste * speed_m_s) - 2.2,
        _bounded(20.0 * felt.front_slip_m_s * per_m_s),
        _bounded(20.0 * felt.rear_slip_m_s * per_m_s),
        _bounded(0.12 * (speed_m_s - felt.speed_x_m_s) * per_s),
        _bounded(20.0 * seen.speed_z_m_s * per_m_s),
        _bounded(15.0 * felt.lift_m_s),
        _bounded(40.0 * felt.roughness_m_s),
        felt.pedal,
        pedal,
        felt.noise,
        felt.grip,
        felt.least_grip,
    )
    odd = (
        _bounded(8.0 * seen.angle_rad),
        _bounded(3.0 * turning_rad_s),
        _bounded(0.08 * turning_rad_s * speed_m_s),
        1.5 * position,
        position * position * position * 2.0,
        _bounded(0.25 * position * half_width_m),
        _bounded(2.0 * (position - felt.track_position) * per_s),
        _bounded(15.0 * seen.speed_y_m_s * per_m_s),
        _bounded(0.25 * (seen.speed_y_m_s - felt.speed_y_m_s) * per_s),
        _bounded(1.5 * felt.front_twist_m_s),
        _bounded(1.5 * felt.rear_twist_m_s),
        _bounded(0.04 * felt.front_twist_m_s * speed_m_s),
        _bounded(1.5 * felt.steering),
    )
    for index in range(INPUTS - _FIRST_OTHER):
        set_row(inputs, _FIRST_OTHER + index, even[index])
        set_row(inputs, INPUTS + _FIRST_OTHER + index, odd[index])
    _remember(felt, seen, due)
