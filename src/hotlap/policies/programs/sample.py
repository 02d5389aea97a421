"""The scripted driver `sample`, written from a description of the SCR competition's example."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, growth
from hotlap.compiled.memory import row
from hotlap.compiled.records import PerCar
from hotlap.compiled.vectors import Vector, copysign, maximum, minimum, quarters, where
from hotlap.engines.sensors.observation import Observation, ObservationSpec
from hotlap.policies.gearbox import Chassis
from hotlap.policies.policy import Action, Own, Params, Program, State

# From first gear on, in SCR's "rpm", which is ten times rad/s.
_UP_RPM = (5000.0, 6000.0, 6000.0, 6500.0, 7000.0, math.inf)
_DOWN_RPM = (-1.0, 2500.0, 3000.0, 3000.0, 3500.0, 3500.0)
_LOCK_RAD = 0.366519
_FULL_STEER_KMH = 80.0
_FRONT_RADIUS_M, _REAR_RADIUS_M = 0.3306, 0.3276
_STUCK_RAD, _STUCK_TICKS = math.radians(30), 25
_SPACING_RAD = math.radians(5)


class SampleParams(Params):
    top_kmh: PerCar
    clear_m: PerCar  # With this much road ahead, it does not slow.
    lane: PerCar  # The track position that it holds.
    # Above 80 km/h, steering is divided by the base plus this much of the excess.
    calm_base: PerCar
    calm_per_kmh: PerCar


PACE = {"top_kmh": 150.0, "clear_m": 70.0, "lane": 0.0, "calm_base": 0.0, "calm_per_kmh": 1.0}
FIRM_STEERING = {"calm_base": 1.0, "calm_per_kmh": 0.04}


class SampleState(State):
    askew_ticks: PerCar
    clutch: PerCar


@inline
def _gear(seen: Observation) -> Vector:
    gear, rpm, change = minimum(seen.gear, len(_UP_RPM)), 10.0 * seen.revs_rad_s, 0.0 * seen.gear
    for index in range(len(_UP_RPM)):
        own = where(rpm >= _UP_RPM[index], 1.0, where(rpm <= _DOWN_RPM[index], -1.0, 0.0))
        change = where(gear > index, own, change)
    return maximum(gear + change, 1.0)


@inline
def turn_share(ahead_m: Vector, beside_m: Vector, between_rad: float) -> Vector:
    """Near 1 where two beams meet the road's edge at a glance, and near 0 where head on."""
    across_m, along_m = ahead_m * math.sin(between_rad), beside_m - ahead_m * math.cos(between_rad)
    return along_m * along_m / maximum(across_m * across_m + along_m * along_m, 1e-12)


@inline
def _target_kmh(params: SampleParams, seen: Observation) -> Vector:
    ahead_m, beside_m = row(seen.beams_m, 1), maximum(row(seen.beams_m, 0), row(seen.beams_m, 2))
    share = ahead_m / maximum(params.clear_m, 1e-6) * turn_share(ahead_m, beside_m, _SPACING_RAD)
    return params.top_kmh * where((ahead_m >= params.clear_m) | (ahead_m >= beside_m), 1.0, share)


@inline
def pedal_for(target_kmh: Vector, seen: Observation) -> Vector:
    """The example's pedal for a speed: tanh of half the gap, and then its ABS."""
    short_kmh = target_kmh - 3.6 * seen.speed_x_m_s
    pedal = copysign(1.0 - 2.0 / (growth(abs(short_kmh)) + 1.0), short_kmh)
    spin = quarters(seen.spin_rad_s)
    tread_m_s = ((spin[0] + spin[1]) * _FRONT_RADIUS_M + (spin[2] + spin[3]) * _REAR_RADIUS_M) / 4
    eased = minimum(pedal + maximum(seen.speed_x_m_s - tread_m_s - 2.0, 0.0) / 3, 0.0)
    return where((pedal >= 0.0) | (seen.speed_x_m_s < 3.0), pedal, eased)


@inline
def _clutch(state: SampleState, seen: Observation) -> Vector:
    """Slip the clutch off the grid, then let it in."""
    low_gear = seen.gear < 2.0
    ceiling = where(low_gear, 0.65, 0.5)
    is_held = (low_gear & (seen.time_s < 1.5)) | (state.clutch >= ceiling)
    let_in = maximum(state.clutch - where(low_gear, 0.025, 0.05), 0.0)
    state.clutch = where(is_held, ceiling - 0.01, let_in)
    return state.clutch


@inline
def drive_sample(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    params, state = own.params, own.state
    steer = (seen.angle_rad - 0.5 * (seen.track_position - params.lane)) / _LOCK_RAD
    excess_kmh = 3.6 * seen.speed_x_m_s - _FULL_STEER_KMH
    steer /= where(excess_kmh > 0.0, params.calm_base + params.calm_per_kmh * excess_kmh, 1.0)
    pedal = where(abs(seen.track_position) < 1.0, pedal_for(_target_kmh(params, seen), seen), 0.3)

    state.askew_ticks = where(abs(seen.angle_rad) > _STUCK_RAD, state.askew_ticks + 1.0, 0.0)
    stuck = state.askew_ticks > _STUCK_TICKS
    way = where(seen.angle_rad * seen.track_position > 0.0, 1.0, -1.0)  # Towards the middle.
    action.steer = clamp(where(stuck, way * seen.angle_rad / _LOCK_RAD, steer), -1.0, 1.0)
    action.pedal, action.clutch = where(stuck, 1.0, pedal), _clutch(state, seen)
    action.gear = where(stuck, way, _gear(seen))


SAMPLE = (
    Program(drive_sample, SampleParams, SampleState, off_road=0),
    ObservationSpec((-5.0, 0.0, 5.0), 200.0),
)
