"""A driver that is a set of rules, after the description of Perez's."""

import math
from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.chassis import Chassis
from hotlap.policies.command import Command, within

BEAM_ANGLES_DEG = (-90.0, 0.0, 90.0)
BEAM_RANGE_M = 100.0
RULES = 64
# Conditions count in these steps: of angle, track position, speed, and the three beams.
STEPS = (0.04, 0.4, 8.0, 8.0, 25.0, 8.0)


class Rules(Record):
    conditions: Annotated[Array, (np.float32, (RULES, len(STEPS)))]
    actions: Annotated[Array, (np.float32, (RULES, 3))]  # Pedal, steering and gear.


@inline
def drive_rules(rules: Rules, chassis: Chassis, frame: Frame) -> Command:
    """Do what the rule with the nearest condition says."""
    beams_m = frame.beams_m
    now = (
        frame.angle_rad / STEPS[0],
        frame.track_position / STEPS[1],
        frame.speed_x_m_s / STEPS[2],
        beams_m[0] / STEPS[3],
        beams_m[1] / STEPS[4],
        beams_m[2] / STEPS[5],
    )
    nearest, least = 0, math.inf
    for rule in range(RULES):
        distance = 0.0
        for sensor in range(len(STEPS)):
            distance += abs(rules.conditions[rule][sensor] - now[sensor])
        if distance < least:
            nearest, least = rule, distance
    pedal, steer, gear = rules.actions[nearest]
    return Command(
        within(pedal, -1.0, 1.0), within(steer, -1.0, 1.0), 0.0, min(int(gear), chassis.top_gear)
    )
