"""What a network's inputs are, as a driver file says it."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from hotlap.engines.sensors.beams import MAX_BEAMS
from hotlap.engines.sensors.observation import OPPONENT_RANGE_M
from hotlap.validation import Model

MAX_INPUTS, MAX_ANGLES = 64, 128

Sensor = Literal["beams", "opponents", "speed", "angle", "track_position", "gear", "revs", "spin"]
Angle = Annotated[float, Field(ge=-180, le=180)]


class Input(Model):
    """A sensor's value in SI units, times a scale.

    `beams` is the longest of those at the angles. `opponents` is how far the nearest car in the
    angles' sectors is inside the range, and so 0 with none there.
    """

    sensor: Sensor
    angles_deg: Annotated[tuple[Angle, ...], Field(max_length=MAX_ANGLES)] = ()
    wheel: Annotated[int, Field(ge=0, le=3)] = 0  # For `spin`.
    scale: Annotated[float, Field(ge=-1e6, le=1e6)]

    @model_validator(mode="after")
    def _aimed(self) -> Self:
        if bool(self.angles_deg) != (self.sensor in ("beams", "opponents")):
            raise ValueError("beams and opponents, and only they, need angles")
        return self


class Senses(Model):
    inputs: Annotated[tuple[Input, ...], Field(min_length=1, max_length=MAX_INPUTS)]
    beam_range_m: Annotated[float, Field(gt=0, le=1000)]
    opponent_range_m: Annotated[float, Field(gt=0, le=OPPONENT_RANGE_M)] = 40.0
    # The input whose beams, when they reach their full range, floor the throttle.
    clear_road_input: Annotated[int, Field(ge=0)] | None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if sum(len(given.angles_deg) for given in self.inputs) > MAX_ANGLES:
            raise ValueError(f"its inputs may list {MAX_ANGLES} angles")
        if not 1 <= len(self.beam_angles_deg) <= MAX_BEAMS:
            raise ValueError(f"a driver has 1 to {MAX_BEAMS} beams")
        clear = self.clear_road_input
        if clear is not None and [given.sensor for given in self.inputs[clear:][:1]] != ["beams"]:
            raise ValueError("clear_road_input must be the number of an input of beams")
        return self

    @property
    def beam_angles_deg(self) -> list[float]:
        fans = (given.angles_deg for given in self.inputs if given.sensor == "beams")
        return list(dict.fromkeys(angle for fan in fans for angle in fan))

    @property
    def sees_cars(self) -> bool:
        return any(given.sensor == "opponents" for given in self.inputs)


def _beams(*angles_deg: float, usual_m: float) -> Input:
    return Input(sensor="beams", angles_deg=angles_deg, scale=1 / usual_m)


def with_opponents(senses: Senses) -> Senses:
    """The same senses, and then the overtaking paper's eight sectors."""
    added = (
        Input(sensor="opponents", angles_deg=(angle,), scale=1 / senses.opponent_range_m)
        for angle in (-75, -45, -15, -5, 5, 15, 45, 75)
    )
    return Senses(**dict(senses) | {"inputs": (*senses.inputs, *added)})


# The papers' eight inputs. They give no scales; these bring each to about 0..1 on the road.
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
OVERTAKING_SENSES = with_opponents(PAPER_SENSES)
# These bring each sensor to about 0..1, or -1..1.
USUAL_SCALES: dict[str, float] = {
    "angle": 2 / math.pi,
    "speed": 1 / 50,
    "gear": 1 / 6,
    "spin": 1 / 300,
    "track_position": 0.5,
    "revs": 1 / 1000,
}


def _usual(sensor: Sensor, wheel: int = 0) -> Input:
    return Input(sensor=sensor, wheel=wheel, scale=USUAL_SCALES[sensor])


# Simmerson's 28.
ALL_SENSES = Senses(
    inputs=(
        *(_usual("angle"), _usual("speed")),
        *(_beams(angle, usual_m=100) for angle in range(-90, 91, 10)),
        _usual("gear"),
        *(_usual("spin", wheel) for wheel in range(4)),
        *(_usual("track_position"), _usual("revs")),
    ),
    beam_range_m=100,
    clear_road_input=None,
)
