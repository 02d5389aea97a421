"""Driver files: all that a network, or a pair of them, needs to drive anywhere."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from hotlap.engines.sensors.beams import MAX_BEAMS
from hotlap.engines.sensors.opponents import OPPONENT_RANGE_M
from hotlap.optimise.neat.genome import Genome
from hotlap.policies.gearbox import Gearbox
from hotlap.policies.recovery import RecoverySettings
from hotlap.policies.senses import Senses
from hotlap.storage import Document
from hotlap.validation import Model
from hotlap.world.cars.car import Setup


class Sight(NamedTuple):
    """What a driver asks an engine to sense."""

    beam_angles_deg: Sequence[float]
    beam_range_m: float
    sees_cars: bool = False


class Origin(Model):
    """Where a driver came from."""

    hotlap: str
    engine: str
    track: str | None  # An SCR server does not name its track.
    other_tracks: tuple[str, ...] = ()
    car: str
    method: str
    algorithm: str | None = None
    strategy: str | None = None
    seed: int
    laps: int | None = None
    generations: int | None = None
    polish: int | None = None
    minutes: float | None = None
    standing_start: bool = False
    target_lap: float | None = None
    lap_time_s: float | None
    clean: bool | None = None  # In its test. None if that was not recorded.


class Driver(Document):
    """An evolved driver. Its network's outputs are steering, pedals and perhaps the gear."""

    NOUN = "driver"

    kind: Literal["neural"] = "neural"
    origin: Origin | None = None
    setup: Setup = Field(default_factory=dict)  # For the car of its origin.
    senses: Senses
    gearbox: Gearbox
    recovery: RecoverySettings = RecoverySettings()
    network: Genome

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.network.inputs != len(self.senses.inputs) or self.network.outputs not in (2, 3):
            raise ValueError(
                f"its network must have {len(self.senses.inputs)} inputs and 2 or 3 outputs"
            )
        return self

    @property
    def sight(self) -> Sight:
        return Sight(self.senses.beam_angles_deg, self.senses.beam_range_m, self.senses.sees_cars)


class MixedDriver(Document):
    """The overtaker steers while an opponent is near. The rest is the driver's."""

    NOUN = "driver"

    kind: Literal["mix"] = "mix"
    within_m: Annotated[float, Field(gt=0, lt=OPPONENT_RANGE_M)] = 40.0
    driver: Driver
    overtaker: Driver

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if len(self.sight.beam_angles_deg) > MAX_BEAMS:
            raise ValueError(f"together they have over {MAX_BEAMS} beams")
        return self

    @property
    def sight(self) -> Sight:
        first, second = self.driver.sight, self.overtaker.sight
        angles_deg = list(dict.fromkeys([*first.beam_angles_deg, *second.beam_angles_deg]))
        return Sight(angles_deg, max(first.beam_range_m, second.beam_range_m), sees_cars=True)
