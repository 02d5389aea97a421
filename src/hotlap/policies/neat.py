"""A network at the wheel: its file, and the way from an observation through it to an action."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.memory import row
from hotlap.compiled.records import LANES, Array, Int32, PerCar
from hotlap.compiled.vectors import (
    Mask,
    Vector,
    any_lane,
    floor,
    maximum,
    minimum,
    precise,
    quarters,
    where,
)
from hotlap.engines.sensors.observation import Observation, ObservationSpec, sector_of
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.neat.network import activate, wire_genome
from hotlap.policies.aids import RecoverySettings
from hotlap.policies.gearbox import Chassis, Gearbox
from hotlap.policies.policy import Action, Fit, Origin, Own, Params, Policy, Program, unproved
from hotlap.policies.senses import MAX_ANGLES, MAX_INPUTS, Input, Senses, Sensor
from hotlap.storage import Document
from hotlap.world.cars.car import Setup
from hotlap.world.cars.catalogue import AnyCar

BEAMS, OPPONENTS, SPEED, ANGLE, TRACK_POSITION, GEAR, REVS, SPIN = range(8)
_MAX_SOURCES = MAX_ANGLES + MAX_INPUTS


class NetworkParams(Params):
    """How a network is wired to the car. Its table is `Wiring.weights`."""

    beam_range_m: PerCar
    opponent_range_m: PerCar
    inputs: Int32
    outputs: Int32
    clear_road_input: Int32
    sensors: Annotated[Array, (np.uint8, (MAX_INPUTS,))]
    # Input n reads the beams, sectors or wheel in `sources` from bound n up to bound n + 1.
    bounds: Annotated[Array, (np.uint8, (MAX_INPUTS + 1,))]
    sources: Annotated[Array, (np.uint8, (_MAX_SOURCES,))]
    scales: Annotated[Array, (np.float32, (MAX_INPUTS, LANES))]


@inline
def _reading(params: NetworkParams, seen: Observation, index: int) -> Vector:
    sensor, at, end = params.sensors[index], params.bounds[index], params.bounds[index + 1]
    if sensor == BEAMS:
        reach_m = row(seen.beams_m, params.sources[at])
        for source in range(at + 1, end):
            reach_m = maximum(reach_m, row(seen.beams_m, params.sources[source]))
        return minimum(reach_m, params.beam_range_m)
    if sensor == SPEED:
        return seen.speed_x_m_s
    if sensor == OPPONENTS:
        nearest_m = params.opponent_range_m
        for source in range(at, end):
            nearest_m = minimum(nearest_m, row(seen.opponents_m, params.sources[source]))
        return params.opponent_range_m - nearest_m
    if sensor == SPIN:
        return quarters(seen.spin_rad_s)[params.sources[at]]
    if sensor == ANGLE:
        return seen.angle_rad
    if sensor == TRACK_POSITION:
        return seen.track_position
    return seen.revs_rad_s if sensor == REVS else seen.gear


@inline
def think(
    params: NetworkParams, weights: Array, values: Array, seen: Observation, awake: Mask
) -> tuple[Vector, Vector]:
    """Step the networks that are `awake` on fresh inputs. Returns their pedal and steering."""
    sensors, neurons = params.inputs + 1, params.outputs
    road_is_clear = params.rows < 0.0
    for index in range(params.inputs):
        reading = _reading(params, seen, index)
        values[index] = where(awake, reading * row(params.scales, index), values[index])
        if index == params.clear_road_input:
            road_is_clear = reading >= params.beam_range_m
    values[params.inputs] = 0.0 * params.rows + 1.0  # The bias.
    while any_lane(params.rows > neurons):
        neurons += 1
    activate(weights, values, sensors, neurons, awake)
    pedal = where(road_is_clear, 1.0, 2.0 * precise(values[sensors + 1]) - 1.0)
    return pedal, 2.0 * precise(values[sensors]) - 1.0


@inline
def network_gear(params: NetworkParams, values: Array, chassis: Chassis, gear: Vector) -> Vector:
    """The gear that a third output asks for, or with none the gearbox's `gear`."""
    if params.outputs < 3:
        return gear
    return minimum(1.0 + floor(values[params.inputs + 3] * chassis.top_gear), chassis.top_gear)


@inline
def drive_network(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    values, awake = own.memory[0], own.state.is_driving > 0.0
    action.pedal, action.steer = think(own.params, own.table, values, seen, awake)
    action.gear = network_gear(own.params, values, chassis, action.gear)


def _sources(given: Input, beam_angles_deg: Sequence[float]) -> list[int]:
    find = beam_angles_deg.index if given.sensor == "beams" else sector_of
    return [find(angle) for angle in given.angles_deg] or [given.wheel]


def _padded(values: Sequence[float], size: int) -> tuple[float, ...]:
    return (*values, *[0] * (size - len(values)))


class Driver(Document, Policy):
    """An evolved driver. Its network's outputs are steering, pedals and perhaps the gear.

    Its `parameters` are the weights of its enabled links.
    """

    NOUN = "driver"
    program: ClassVar[Program] = Program(drive_network, NetworkParams, memory_rows=1)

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
    def observation(self) -> ObservationSpec:
        senses = self.senses
        return ObservationSpec(senses.beam_angles_deg, senses.beam_range_m, senses.sees_cars)

    @property
    def evolved(self) -> Self:
        return self

    @property
    def networks(self) -> dict[str, "Driver"]:
        return {"driver": self}

    def params(self, beam_angles_deg: Sequence[float]) -> dict[str, Any]:
        """The fields of its `NetworkParams`, in a car that has these beams."""
        senses, inputs = self.senses, self.senses.inputs
        sources = [_sources(given, beam_angles_deg) for given in inputs]
        return {
            "beam_range_m": senses.beam_range_m,
            "opponent_range_m": senses.opponent_range_m,
            "inputs": len(inputs),
            "outputs": self.network.outputs,
            "clear_road_input": -1 if senses.clear_road_input is None else senses.clear_road_input,
            "sensors": _padded([get_args(Sensor).index(i.sensor) for i in inputs], MAX_INPUTS),
            "bounds": _padded(np.cumsum([0, *map(len, sources)]).tolist(), MAX_INPUTS + 1),
            "sources": _padded([source for own in sources for source in own], _MAX_SOURCES),
            "scales": _padded([given.scale for given in inputs], MAX_INPUTS),
        }

    @property
    def _all_but_weights(self) -> tuple[Any, ...]:
        return self.senses, self.gearbox, self.recovery, self.network.outputs

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        weights, other = wire_genome(self.network).weights, like and like.policy
        if like and isinstance(other, Driver) and other._all_but_weights == self._all_but_weights:
            return like._replace(table=weights)
        return Fit(self, car, self.params(self.senses.beam_angles_deg), weights)

    @property
    def parameters(self) -> Array:
        return np.array([link.weight for link in self.network.links if link.enabled])

    def _with_parameters(self, parameters: Array) -> Self:
        weights = iter(parameters.tolist())
        links = tuple(
            link._replace(weight=next(weights)) if link.enabled else link
            for link in self.network.links
        )
        network = self.network.model_copy(update={"links": links})
        return self.model_copy(update={"network": network, "origin": unproved(self.origin)})

    def variants(self, fit: Fit, parameters: Array) -> list[Fit]:
        wiring = wire_genome(self.network)
        weights = np.zeros((len(parameters), len(wiring.genes)), np.float32)
        weights[:, wiring.genes["enabled"]] = parameters
        return [fit._replace(table=table) for table in wiring.reweighted(weights)]

    def _details(self) -> dict[str, Any]:
        enabled = [link for link in self.network.links if link.enabled]
        return {
            "inputs": self.network.inputs,
            "outputs": self.network.outputs,
            "hidden_nodes": self.network.hidden_nodes,
            "links": len(enabled),
            "recurrent_links": sum(link.recurrent for link in enabled),
            "beam_angles_deg": self.senses.beam_angles_deg,
        } | super()._details()
