"""Two networks in one driver: one for the open road, and one for passing."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.memory import row
from hotlap.compiled.records import Array, Int32, PerCar
from hotlap.compiled.vectors import Vector, minimum, where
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
from hotlap.world.tracks.track import Track


class MixParams(Params):
    within_m: PerCar
    overtaker_row: Int32  # Its weights follow the driver's in the table.
    driver: NetworkParams
    overtaker: NetworkParams


@inline
def nearest_in_front_m(seen: Observation) -> Vector:
    """The paper's opponent sensors cover the front half only."""
    nearest_m = row(seen.opponents_m, SECTORS // 4)
    for sector in range(SECTORS // 4 + 1, 3 * SECTORS // 4):
        nearest_m = minimum(nearest_m, row(seen.opponents_m, sector))
    return nearest_m


@inline
def drive_mix(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    """Both networks always think, so that neither takes over with stale memories."""
    params, awake = own.params, own.state.is_driving > 0.0
    usual, passing = own.memory[0], own.memory[1]
    pedal, steer = think(params.driver, own.table, usual, seen, awake)
    weights = own.table[params.overtaker_row :]
    passing_pedal, passing_steer = think(params.overtaker, weights, passing, seen, awake)
    near = nearest_in_front_m(seen) <= params.within_m
    action.pedal, action.steer = (
        where(near, passing_pedal, pedal),
        where(near, passing_steer, steer),
    )
    passing_gear = network_gear(params.overtaker, passing, chassis, action.gear)
    action.gear = where(
        near, passing_gear, network_gear(params.driver, usual, chassis, action.gear)
    )


class Mix(Document, Policy):
    """An `overtaker` that drives while an opponent is near, and a `driver` for the rest.

    Its `parameters` are the driver's, and then the overtaker's.
    """

    NOUN = "driver"

    kind: str
    within_m: Annotated[float, Field(gt=0, lt=OPPONENT_RANGE_M)] = 40.0
    driver: Any
    overtaker: Any

    @property
    def evolved(self) -> Any:
        return self.driver

    @property
    def parts(self) -> dict[str, Any]:
        return {"driver": self.driver, "overtaker": self.overtaker}

    def _joined(self, fits: Sequence[Fit]) -> Fit:
        """One fit from the driver's and the overtaker's, whose table follows the driver's."""
        params: dict[str, Any] = {"within_m": self.within_m, "overtaker_row": len(fits[0].table)}
        for role, fit in zip(self.parts, fits, strict=True):
            own = {**fit.params, "rows": len(fit.table)}
            params |= {f"{role}.{name}": value for name, value in own.items()}
        columns = max(fit.table.shape[1] for fit in fits)
        tables = [np.pad(fit.table, ((0, 0), (0, columns - fit.table.shape[1]))) for fit in fits]
        return Fit(self, fits[0].car, params, np.concatenate(tables), fits[1].shared)

    @property
    def parameters(self) -> Array:
        return np.append(self.driver.parameters, self.overtaker.parameters)

    def _with_parameters(self, parameters: Array) -> Self:
        shares = np.split(parameters, [len(self.driver.parameters)])
        parts = zip(self.parts.items(), shares, strict=True)
        return self.model_copy(update={k: part.with_parameters(own) for (k, part), own in parts})

    def _details(self) -> dict[str, Any]:
        parts = {role: part.info() for role, part in self.parts.items()}
        return {"within_m": self.within_m} | parts

    @property
    def own_length_m(self) -> float | None:
        return next(filter(None, (part.own_length_m for part in self.parts.values())), None)

    def check_track(self, track: Track) -> None:
        for part in self.parts.values():
            part.check_track(track)


class MixedDriver(Mix):
    """Two networks. The overtaker drives while an opponent is near, and the driver otherwise.

    Its `parameters` are the driver's, and then the overtaker's.
    """

    program: ClassVar[Program] = Program(drive_mix, MixParams, memory_rows=2)
    NATURE: ClassVar[str] = "it is a mix of two networks"

    kind: Literal["mix"] = "mix"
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
    def networks(self) -> dict[str, Driver]:
        return self.parts

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        angles_deg = self.observation.beam_angles_deg
        return self._joined(
            [
                Fit(part, car, part.params(angles_deg), wire_genome(part.network).weights)
                for part in self.parts.values()
            ]
        )
