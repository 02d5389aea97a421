"""Two networks in one driver: one for the open road, and one for passing."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.memory import row
from hotlap.compiled.records import Array, Int32, PerCar
from hotlap.compiled.vectors import minimum, where
from hotlap.engines.sensors.beams import MAX_BEAMS
from hotlap.engines.sensors.observation import (
    OPPONENT_RANGE_M,
    SECTORS,
    Observation,
    ObservationSpec,
)
from hotlap.optimise.neat.network import wire_genome
from hotlap.policies.gearbox import Chassis
from hotlap.policies.neat import Driver, NetworkParams, network_gear, think
from hotlap.policies.policy import Action, Fit, Own, Params, Policy, Program
from hotlap.storage import Document
from hotlap.world.cars.catalogue import AnyCar


class MixParams(Params):
    within_m: PerCar
    overtaker_row: Int32  # Its weights follow the driver's in the table.
    driver: NetworkParams
    overtaker: NetworkParams


@inline
def drive_mix(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    """Both networks always think, so that neither takes over with stale memories."""
    params, awake = own.params, own.state.is_driving > 0.0
    usual, passing = own.memory[0], own.memory[1]
    pedal, steer = think(params.driver, own.table, usual, seen, awake)
    weights = own.table[params.overtaker_row :]
    passing_pedal, passing_steer = think(params.overtaker, weights, passing, seen, awake)
    # The paper's opponent sensors cover the front half only.
    nearest_m = row(seen.opponents_m, SECTORS // 4)
    for sector in range(SECTORS // 4 + 1, 3 * SECTORS // 4):
        nearest_m = minimum(nearest_m, row(seen.opponents_m, sector))
    near = nearest_m <= params.within_m
    action.pedal, action.steer = (
        where(near, passing_pedal, pedal),
        where(near, passing_steer, steer),
    )
    passing_gear = network_gear(params.overtaker, passing, chassis, action.gear)
    action.gear = where(
        near, passing_gear, network_gear(params.driver, usual, chassis, action.gear)
    )


class MixedDriver(Document, Policy):
    """The overtaker drives while an opponent is near. The rest is the driver's.

    Its `parameters` are the driver's, and then the overtaker's.
    """

    NOUN = "driver"
    program: ClassVar[Program] = Program(drive_mix, MixParams, memory_rows=2)
    NATURE: ClassVar[str] = "it is a mix of two networks"

    kind: Literal["mix"] = "mix"
    within_m: Annotated[float, Field(gt=0, lt=OPPONENT_RANGE_M)] = 40.0
    driver: Driver
    overtaker: Driver

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if len(self.observation.beam_angles_deg) > MAX_BEAMS:
            raise ValueError(f"together they have over {MAX_BEAMS} beams")
        return self

    @property
    def observation(self) -> ObservationSpec:
        first, second = self.driver.observation, self.overtaker.observation
        angles_deg = list(dict.fromkeys([*first.beam_angles_deg, *second.beam_angles_deg]))
        return ObservationSpec(angles_deg, max(first.beam_range_m, second.beam_range_m), True)

    @property
    def evolved(self) -> Driver:
        return self.driver

    @property
    def networks(self) -> dict[str, Driver]:
        return {"driver": self.driver, "overtaker": self.overtaker}

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        tables = [wire_genome(part.network).weights for part in self.networks.values()]
        params: dict[str, Any] = {"within_m": self.within_m, "overtaker_row": len(tables[0])}
        for (role, part), table in zip(self.networks.items(), tables, strict=True):
            own = part.params(self.observation.beam_angles_deg) | {"rows": len(table)}
            params |= {f"{role}.{name}": value for name, value in own.items()}
        columns = max(table.shape[1] for table in tables)
        padded = [np.pad(table, ((0, 0), (0, columns - table.shape[1]))) for table in tables]
        return Fit(self, car, params, np.concatenate(padded))

    @property
    def parameters(self) -> Array:
        return np.append(self.driver.parameters, self.overtaker.parameters)

    def _with_parameters(self, parameters: Array) -> Self:
        shares = np.split(parameters, [len(self.driver.parameters)])
        parts = zip(self.networks.items(), shares, strict=True)
        return self.model_copy(update={k: part.with_parameters(own) for (k, part), own in parts})

    def _details(self) -> dict[str, Any]:
        parts = {role: part.info() for role, part in self.networks.items()}
        return {"within_m": self.within_m} | parts
