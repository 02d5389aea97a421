"""Two drivers that go by a table, after the descriptions of Perez's and Kinnaird-Heether's."""

import math

from hotlap.compiled.kernel import inline
from hotlap.compiled.lanes import pick
from hotlap.compiled.maths import clamp
from hotlap.compiled.memory import row
from hotlap.compiled.vectors import floor, maximum, minimum, where
from hotlap.engines.sensors.observation import Observation, ObservationSpec
from hotlap.policies.gearbox import Chassis, steer_for
from hotlap.policies.policy import Action, Own, Program
from hotlap.policies.programs.sample import pedal_for

_RANGE_M = 100.0
# A rule's conditions count in these steps: of angle, track position, speed, and the three beams.
STEPS = (0.04, 0.4, 8.0, 8.0, 25.0, 8.0)
_PEDAL, _STEER, _GEAR = range(len(STEPS), len(STEPS) + 3)  # The rest of its row.


@inline
def drive_rules(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    """Do what the rule with the nearest condition says."""
    now = (
        seen.angle_rad / STEPS[0],
        seen.track_position / STEPS[1],
        seen.speed_x_m_s / STEPS[2],
        row(seen.beams_m, 0) / STEPS[3],
        row(seen.beams_m, 1) / STEPS[4],
        row(seen.beams_m, 2) / STEPS[5],
    )
    nearest, least = 0.0 * seen.gear, 0.0 * seen.gear + math.inf
    for rule in range(len(own.table)):
        distance = 0.0 * seen.gear
        for sensor in range(len(STEPS)):
            distance += abs(own.table[rule][sensor] - now[sensor])
        nearest, least = where(distance < least, rule, nearest), minimum(distance, least)
    action.pedal = clamp(pick(own.table, nearest, _PEDAL), -1.0, 1.0)
    action.steer = clamp(pick(own.table, nearest, _STEER), -1.0, 1.0)
    action.gear = minimum(floor(pick(own.table, nearest, _GEAR)), chassis.top_gear)


@inline
def drive_turn_speeds(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    """Its table has a speed in km/h for each equal band of the beams' range."""
    room_m = maximum(maximum(row(seen.beams_m, 0), row(seen.beams_m, 1)), row(seen.beams_m, 2))
    target_kmh = pick(own.table, floor(room_m * (len(own.table) / _RANGE_M)), 0)
    action.pedal = where(room_m >= _RANGE_M, 1.0, pedal_for(target_kmh, seen))
    action.steer = steer_for(chassis, seen.angle_rad - 0.15 * seen.track_position)


RULE_SET = Program(drive_rules), ObservationSpec((-90.0, 0.0, 90.0), _RANGE_M)
TURN_SPEEDS = Program(drive_turn_speeds), ObservationSpec((-10.0, 0.0, 10.0), _RANGE_M)
