"""A whole kind of driver in one module, as `docs/architecture.md` describes it."""

from typing import ClassVar, Literal

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp
from hotlap.compiled.records import PerCar
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.policies.policy import NO_TABLE, Fit, Params, Policy, Program
from hotlap.storage import Document


class Cruise(Params):
    speed_m_s: PerCar


@inline
def cruise(own, chassis, seen, action):
    action.pedal = clamp(own.params.speed_m_s - seen.speed_x_m_s, -0.5, 0.5)
    action.steer = clamp(3.0 * seen.angle_rad - seen.track_position, -1.0, 1.0)


class Cruiser(Document, Policy):
    NOUN = "driver"
    program: ClassVar[Program] = Program(cruise, Cruise)

    kind: Literal["cruiser"] = "cruiser"
    speed_m_s: float

    @property
    def observation(self):
        return ObservationSpec([0.0], 1.0)

    def fit(self, car, like=None):
        return Fit(self, car, {"speed_m_s": self.speed_m_s}, NO_TABLE)
