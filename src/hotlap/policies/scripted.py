"""The scripted drivers: each is a program and its constants."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.records import Array
from hotlap.engines.sensors.observation import ObservationSpec
from hotlap.policies.policy import MAX_PARAMETER, NO_TABLE, Fit, Policy, Program, check_constants
from hotlap.policies.programs import brisk, longest_beam, rules, sample
from hotlap.storage import Document
from hotlap.world.cars.catalogue import AnyCar

SHIPPED = Path(__file__).with_name("shipped")
TUNES = SHIPPED / "tunes.json"  # Written by scripts/evolve_field.py.

Constant = Annotated[float, Field(ge=-MAX_PARAMETER, le=MAX_PARAMETER)]


class Script(NamedTuple):
    """Its constants that are numbers fill the program's `Params`, and a `table` its table."""

    description: str
    program: Program
    observation: ObservationSpec
    constants: Mapping[str, Any]


_TUNES = json.loads(TUNES.read_bytes())
SCRIPTS = {
    "sample": Script(
        "the SCR competition's example: the middle of the road, at up to 150 km/h",
        *sample.SAMPLE,
        sample.PACE,
    ),
    "sample-slow": Script(
        "the same at up to 100 km/h", *sample.SAMPLE, sample.PACE | {"top_kmh": 100, "clear_m": 55}
    ),
    "sample-fast": Script(
        "the same at up to 250 km/h, braking earlier and steering harder",
        *sample.SAMPLE,
        sample.PACE | sample.FIRM_STEERING | {"top_kmh": 250, "clear_m": 110},
    ),
    "brisk": Script("near the limit, with ABS and traction control", *brisk.BRISK, brisk.PACE),
    "longest-beam": Script(
        "steers for the longest beam", *longest_beam.LONGEST_BEAM, longest_beam.PACE
    ),
    "free-distance": Script(
        "heads for the most room, at a speed that an evolution strategy tuned",
        *longest_beam.FREE_DISTANCE,
        _TUNES["free-distance"],
    ),
    "turn-speeds": Script(
        "keeps to the middle, at speeds that a cultural algorithm tuned",
        *rules.TURN_SPEEDS,
        _TUNES["turn-speeds"],
    ),
    "rules": Script("follows an evolved set of rules", *rules.RULE_SET, _TUNES["rules"]),
}


class ScriptedDriver(Document, Policy):
    """A programmed driver. Its `parameters` are its `constants`, in their order."""

    NOUN = "driver"
    NATURE: ClassVar[str] = "it is scripted"

    kind: Literal["scripted"] = "scripted"
    name: str
    constants: dict[str, Constant | tuple[tuple[Constant, ...], ...]]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.name not in SCRIPTS:
            raise ValueError(f"name: it must be {', '.join(SCRIPTS)}")
        usual = SCRIPTS[self.name].constants
        if self.constants.keys() != usual.keys():
            raise ValueError(f"constants: those of {self.name} are {', '.join(usual)}")
        for name, value in usual.items():
            if np.shape(np.array(self.constants[name], object)) != np.shape(value):
                raise ValueError(f"constants: {name} must have the shape {np.shape(value)}")
        return self

    @property
    def program(self) -> Program:  # type: ignore[override]
        return SCRIPTS[self.name].program

    @property
    def observation(self) -> ObservationSpec:
        return SCRIPTS[self.name].observation

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        params: dict[str, Any] = dict(self.constants)
        table = np.array(params.pop("table", NO_TABLE), np.float32)
        if "slowing_m_s2" in params:
            params["slowing_m_s2"] *= brisk.braking_share(car)
        return Fit(self, car, params, table)

    @property
    def named_constants(self) -> dict[str, Any]:
        return {name: value for name, value in self.constants.items() if isinstance(value, float)}

    def with_constants(self, values: Mapping[str, float]) -> Self:
        check_constants(values, self.named_constants)
        return type(self)(name=self.name, constants={**self.constants, **values})

    @property
    def parameters(self) -> Array:
        return np.concatenate([np.ravel(value) for value in self.constants.values()])

    def _with_parameters(self, parameters: Array) -> Self:
        ends = np.cumsum([np.size(value) for value in self.constants.values()])
        parts = zip(self.constants.items(), np.split(parameters, ends[:-1]), strict=True)
        constants = {name: own.reshape(np.shape(value)).tolist() for (name, value), own in parts}
        return type(self)(name=self.name, constants=constants)

    def _details(self) -> dict[str, Any]:
        return {"name": self.name, "description": SCRIPTS[self.name].description}


def scripted(name: str, **changes: float) -> ScriptedDriver:
    """One of `SCRIPTS`, with some of its constants changed."""
    return ScriptedDriver(name=name, constants={**SCRIPTS[name].constants, **changes})
