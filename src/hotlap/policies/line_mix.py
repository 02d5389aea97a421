"""A racing line for the open road, and a driver that sees cars for traffic."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from hotlap.compiled.kernel import inline
from hotlap.compiled.records import Int32, PerCar, PrecisePerCar
from hotlap.compiled.vectors import Mask, minimum, where
from hotlap.engines.sensors.observation import Observation, ObservationSpec
from hotlap.policies.dense.control import DenseParams, DenseState, drive_dense
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.dense.inputs import SEEN_M, nearest_gap_m
from hotlap.policies.gearbox import Chassis
from hotlap.policies.line import LineDriver, LineParams, LineState, follow_line
from hotlap.policies.mix import Mix, nearest_in_front_m
from hotlap.policies.neat import Driver, NetworkParams, drive_network
from hotlap.policies.policy import Action, Fit, Own, Params, Program, State
from hotlap.world.cars.catalogue import AnyCar

# A car that has just been passed is still beside the tail, so the line waits this long.
CLEAR_S = 1.5
# A line comes upon a stopped car too fast for `within_m` alone, so a dense driver, which knows
# closing speeds, takes over this much sooner.
WARNING_S = 1.5


class LineMixParams(Params):
    within_m: PerCar
    overtaker_row: Int32  # Its table follows the line's.
    driver: LineParams


class LineMixState(State):
    passing_until_s: PrecisePerCar
    driver: LineState


class DenseMixParams(LineMixParams):
    overtaker: DenseParams


class DenseMixState(LineMixState):
    overtaker: DenseState


class NetworkMixParams(LineMixParams):
    overtaker: NetworkParams


class NetworkMixState(LineMixState):
    overtaker: State


@inline
def _follow_unless_passing(
    own: Own, chassis: Chassis, seen: Observation, action: Action, is_near: Mask
) -> None:
    """`action` comes in as the overtaker's. Only the line knows what the next turn allows, so
    the overtaker may not be much faster than it."""
    params, state, pedal, steer = own.params, own.state, action.pedal, action.steer
    state.passing_until_s = where(is_near, seen.time_s + CLEAR_S, state.passing_until_s)
    is_passing = seen.time_s < state.passing_until_s
    state.driver.is_driving = state.is_driving
    line = Own(params.driver, state.driver, own.table, own.memory, own.shared)
    follow_line(line, chassis, seen, action)
    action.pedal = where(is_passing, minimum(pedal, action.pedal), action.pedal)
    action.steer = where(is_passing, steer, action.steer)


@inline
def drive_line_and_dense(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    table = own.table[own.params.overtaker_row :]
    overtaker = Own(own.params.overtaker, own.state.overtaker, table, own.memory, own.shared)
    drive_dense(overtaker, chassis, seen, action)
    within_m, gap_m = own.params.within_m, nearest_gap_m(own.state.overtaker.felt, WARNING_S)
    is_near = (nearest_in_front_m(seen) <= within_m) | (gap_m < minimum(within_m, SEEN_M))
    _follow_unless_passing(own, chassis, seen, action, is_near)


@inline
def drive_line_and_network(own: Own, chassis: Chassis, seen: Observation, action: Action) -> None:
    table, state = own.table[own.params.overtaker_row :], own.state.overtaker
    state.is_driving = own.state.is_driving
    drive_network(
        Own(own.params.overtaker, state, table, own.memory, own.shared), chassis, seen, action
    )
    is_near = nearest_in_front_m(seen) <= own.params.within_m
    _follow_unless_passing(own, chassis, seen, action, is_near)


_OFF_ROAD = LineDriver.program.off_road
_PROGRAMS = {
    "dense": Program(drive_line_and_dense, DenseMixParams, DenseMixState, 0, _OFF_ROAD),
    "neural": Program(drive_line_and_network, NetworkMixParams, NetworkMixState, 1, _OFF_ROAD),
}


class LineMixDriver(Mix):
    """A racing line, with an overtaker that drives while an opponent is near.

    Its `parameters` are the line's, and then the overtaker's.
    """

    INDENT = None
    NATURE: ClassVar[str] = "it is a mix with a racing line"

    kind: Literal["line-mix"] = "line-mix"
    driver: LineDriver
    overtaker: Annotated[DenseDriver | Driver, Field(discriminator="kind")]

    @model_validator(mode="after")
    def _sees_cars(self) -> Self:
        if not self.overtaker.observation.sees_cars:
            raise ValueError("overtaker: it senses no opponents")
        return self

    @property
    def program(self) -> Program:  # type: ignore[override]
        return _PROGRAMS[self.overtaker.kind]

    @property
    def observation(self) -> ObservationSpec:
        return self.overtaker.observation

    def fit(self, car: AnyCar, like: Fit | None = None) -> Fit:
        other = like and like.policy
        if like and isinstance(other, LineMixDriver):
            like = (
                Fit(other.overtaker, car, {}, like.table, like.shared) if len(like.shared) else None
            )
        return self._joined([self.driver.fit(car), self.overtaker.fit(car, like)])
