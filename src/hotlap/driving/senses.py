"""From a frame of sensor values to a network's inputs."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Array, Float32, Int32, Record
from hotlap.sensors.beams import MAX_BEAMS
from hotlap.sensors.frame import Frame
from hotlap.storage import Model

MAX_INPUTS = 64


class Input(Model):
    """The longest of some beams in metres, or the forward speed in m/s, times a scale."""

    sensor: Literal["beams", "speed"]
    angles_deg: tuple[Annotated[float, Field(ge=-180, le=180)], ...] = ()
    scale: Annotated[float, Field(ge=-1e6, le=1e6)]

    @model_validator(mode="after")
    def _aimed(self) -> Self:
        if bool(self.angles_deg) != (self.sensor == "beams"):
            raise ValueError("beams, and only beams, need angles")
        return self


class Senses(Model):
    inputs: Annotated[tuple[Input, ...], Field(min_length=1, max_length=MAX_INPUTS)]
    beam_range_m: Annotated[float, Field(gt=0, le=1000)]
    # The input whose beams, when they reach their full range, floor the throttle.
    clear_road_input: Annotated[int, Field(ge=0)] | None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not 1 <= len(self.beam_angles_deg) <= MAX_BEAMS:
            raise ValueError(f"a driver has 1 to {MAX_BEAMS} beams")
        clear = self.clear_road_input
        if clear is not None and not (clear < len(self.inputs) and self.inputs[clear].angles_deg):
            raise ValueError("clear_road_input must be the number of an input of beams")
        return self

    @property
    def beam_angles_deg(self) -> list[float]:
        return [angle for given in self.inputs for angle in given.angles_deg]


def _beams(*angles_deg: float, usual_m: float) -> Input:
    return Input(sensor="beams", angles_deg=angles_deg, scale=1 / usual_m)


# The paper's eight inputs. It gives no scales; these bring each to about 0..1 on the road.
PAPER_SENSES = Senses(
    inputs=(
        _beams(-90, usual_m=20),
        _beams(-60, usual_m=25),
        _beams(-30, usual_m=40),
        _beams(-10, 0, 10, usual_m=100),
        _beams(30, usual_m=40),
        _beams(60, usual_m=25),
        _beams(90, usual_m=20),
        Input(sensor="speed", scale=1 / 50),
    ),
    beam_range_m=100,
    clear_road_input=3,
)


class InputPlan(Record):
    count: Int32
    clear_road_input: Int32
    clear_road_m: Float32
    # Input n takes the beams from bound n up to bound n + 1; with none, it takes the speed.
    bounds: Annotated[Array, (np.uint8, (MAX_INPUTS + 1,))]
    scales: Annotated[Array, (np.float32, (MAX_INPUTS,))]


def plan_inputs(plan: Any, senses: Senses) -> None:
    plan["count"] = count = len(senses.inputs)
    plan["clear_road_input"] = -1 if senses.clear_road_input is None else senses.clear_road_input
    plan["clear_road_m"] = senses.beam_range_m
    plan["bounds"][1 : count + 1] = np.cumsum([len(given.angles_deg) for given in senses.inputs])
    plan["scales"][:count] = [given.scale for given in senses.inputs]


@inline
def read_inputs(plan: InputPlan, frame: Frame, values: Array) -> bool:
    """Write the inputs and the bias. Returns whether the road ahead is clear."""
    clear = False
    for index in range(plan.count):
        beam, end = plan.bounds[index], plan.bounds[index + 1]
        value = frame.beams_m[beam] if beam < end else frame.speed_x_m_s
        while beam + 1 < end:
            beam += 1
            value = max(value, frame.beams_m[beam])
        values[index] = value * plan.scales[index]
        if index == plan.clear_road_input:
            clear = value >= plan.clear_road_m
    values[plan.count] = 1.0
    return clear
