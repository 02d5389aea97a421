"""A driver with a table of speeds for turns, after the description of Kinnaird-Heether's."""

from typing import Annotated

import numpy as np

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Record
from hotlap.engines.sensors.frame import Frame
from hotlap.policies.chassis import Chassis
from hotlap.policies.command import Command, within
from hotlap.policies.programs.sample import pedal_for

BEAM_ANGLES_DEG = (-10.0, 0.0, 10.0)
BEAM_RANGE_M = 100.0
BANDS = 10


class TurnSpeeds(Record):
    # For each tenth of the beams' range that the road ahead may reach.
    targets_kmh: Annotated[Array, (np.float32, (BANDS,))]


@inline
def drive_turn_speeds(tune: TurnSpeeds, chassis: Chassis, frame: Frame, gear: int) -> Command:
    room_m = max(frame.beams_m[0], frame.beams_m[1], frame.beams_m[2], 0.0)
    band = int(room_m * (BANDS / BEAM_RANGE_M))
    pedal = 1.0 if band >= BANDS else pedal_for(tune.targets_kmh[band], frame)
    wheels_rad = frame.angle_rad - 0.15 * frame.track_position
    return Command(pedal, within(wheels_rad / chassis.steer_lock_rad, -1.0, 1.0), 0.0, gear)
