"""A driver file: all that a network needs to drive anywhere."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from hotlap.cars.car import Setup
from hotlap.driving import brisk, sample
from hotlap.driving.gearbox import Gearbox
from hotlap.driving.recovery import RecoverySettings
from hotlap.driving.seat import BRISK, SAMPLE
from hotlap.driving.senses import Senses
from hotlap.errors import InputError, did_you_mean
from hotlap.neat.genome import Genome
from hotlap.storage import Document, Model, StrPath


class Origin(Model):
    """Where a driver came from."""

    hotlap: str
    engine: str
    track: str | None  # An SCR server does not name its track.
    car: str
    method: str
    algorithm: str
    strategy: str
    seed: int
    laps: int
    lap_time_s: float | None


class Driver(Document):
    """An evolved driver. Its network's outputs are the steering and the pedals."""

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
        if (self.network.inputs, self.network.outputs) != (len(self.senses.inputs), 2):
            raise ValueError(
                f"its network must have {len(self.senses.inputs)} inputs and 2 outputs"
            )
        return self


@dataclass(frozen=True)
class ScriptedDriver:
    name: str
    description: str
    kind: int
    beams: tuple[Sequence[float], float]


SCRIPTED = {
    "sample": ScriptedDriver(
        "sample",
        "the SCR competition's example: the middle of the road, at up to 150 km/h",
        SAMPLE,
        (sample.BEAM_ANGLES_DEG, sample.BEAM_RANGE_M),
    ),
    "brisk": ScriptedDriver(
        "brisk",
        "brakes and corners near the limit, with ABS and traction control",
        BRISK,
        (brisk.BEAM_ANGLES_DEG, brisk.BEAM_RANGE_M),
    ),
}
AnyDriver = Driver | ScriptedDriver


def beams_of(driver: AnyDriver) -> tuple[Sequence[float], float]:
    """The angles of a driver's beams in degrees, and their range in metres."""
    if isinstance(driver, Driver):
        return driver.senses.beam_angles_deg, driver.senses.beam_range_m
    return driver.beams


def load_driver(driver: StrPath | AnyDriver) -> AnyDriver:
    """A scripted driver by name, or the driver in a file or in a run's folder."""
    if isinstance(driver, AnyDriver):
        return driver
    text = os.fspath(driver)
    if isinstance(driver, str) and text.lower() in SCRIPTED:
        return SCRIPTED[text.lower()]
    path = Path(text).expanduser()
    if not (os.path.exists(path) or path.suffix or len(path.parts) > 1):  # noqa: PTH110
        raise InputError(f"unknown driver {text!r:.80}{did_you_mean(text, SCRIPTED)}")
    return Driver.load(path / "champion.json" if os.path.isdir(path) else path)  # noqa: PTH112
