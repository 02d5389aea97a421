"""One driver, alone on a track, from a standing start."""

import math
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.catalogue import GAME, SIMULATOR
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.torcs.window import require_display
from hotlap.errors import InputError
from hotlap.outputs import check_apart
from hotlap.policies.catalogue import load_driver, name_of
from hotlap.policies.policy import Policy
from hotlap.rollout.batch import Batch, OnReadings
from hotlap.rollout.replay import MAX_SAMPLES, Recorder, check_replay_path, solo_replay
from hotlap.rollout.scenario import SetupSource, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.rollout.telemetry import telemetry_file
from hotlap.storage import StrPath, user_path
from hotlap.validation import Model, validated
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import FUEL, AnyCar, load_car
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.tracks.track import Track

MAX_LAPS = 1_000_000
DEFAULT_LAPS = 2
_SPARE_FUEL = 1.1  # For traffic, and for a mistake.

Laps = Annotated[int, Field(ge=1, le=MAX_LAPS)]


class DriveLimits(Model):
    laps: Laps | None
    ticks: Annotated[int, Field(ge=1, le=10**10)] | None

    @property
    def limits(self) -> Limits:
        return Limits(
            self.ticks or math.inf, self.laps or (math.inf if self.ticks else DEFAULT_LAPS)
        )


@dataclass(frozen=True)
class DriveResult:
    completed: bool  # It finished its laps or, if only ticks were given, lasted them.
    lap_times_s: tuple[float, ...]  # The first includes the run from the grid.
    distance_m: float
    ticks_off_track: int
    damage: float
    ticks: int
    missed_ticks: int  # Those for which an SCR server did not wait.
    simulated_s: float
    stopped: str | None  # Why it was not completed.
    engine: str
    track: str
    car: str


def is_fuel_given(fuel: float | None, car: object, torcs_dir: StrPath | None) -> bool:
    """Whether a user chose the fuel, as a setting or by loading a car object with it."""
    if fuel is None and isinstance(car, Car):
        with suppress(InputError):
            setup = CarriedSetup(car.setup)
            return car.fuel_l != load_car(car, setup=setup, torcs_dir=torcs_dir).fuel_l
    return fuel is not None


def fuelled(driver: Policy | None, car: AnyCar, track: Track | None, limits: Limits) -> AnyCar:
    """The car with the driver's own load of fuel, or with more if the limits need that.

    That load was meant for a lap or two, and a tuned line cannot carry much more weight. With no
    limit the tank is filled. A driver that brings no load for this car gets the car as it is.
    """
    own_l = driver.evolved.setup.get(FUEL) if driver and driver.evolved else None
    if not (track and isinstance(car, Car) and isinstance(own_l, float)):
        return car
    if car.setup.get(FUEL) != own_l:
        return car
    needed_l = math.inf
    if min(limits.laps, limits.ticks) < math.inf:
        simulator = Simulator(track, [car.model_copy(update={"fuel_l": own_l})])
        (stint,) = (
            Batch(simulator, [driver], simulator.cars).run(Limits(laps=DEFAULT_LAPS)).stints()
        )
        by_laps = limits.laps * track.length_m / max(stint.distance_m, 1.0)
        times = min(by_laps, limits.ticks / max(stint.ticks, 1))
        needed_l = _SPARE_FUEL * (own_l - float(simulator["fuel_l", 0])) * times
    return car.model_copy(update={"fuel_l": min(max(own_l, round(needed_l, 1)), car.tank_l)})


def _to_each(readers: list[OnReadings]) -> OnReadings | None:
    def pass_on(readings: Array) -> None:
        for reader in readers:
            reader(readings)

    return pass_on if readers else None


def drive(
    driver: StrPath | Policy,
    *,
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str | None = None,
    laps: int | None = None,
    ticks: int | None = None,
    telemetry: StrPath | None = None,
    replay: StrPath | None = None,
    window: bool = False,
    torcs_dir: StrPath | None = None,
    host: str | None = None,
    port: int | None = None,
) -> DriveResult:
    """Drive one car from the grid, with fuel burning and damage counting.

    Args:
        driver: As for `load_driver`.
        track, car: As for `load_track` and `load_car`. By default, an evolved driver's own.
        setup, fuel: The car's, as for `load_car`. By default, what the driver carries for it.
        engine: `sim`, or with `window` real TORCS in 3D, unless another is named.
        laps, ticks: It ends at the first. The default is two laps, in TORCS's time for each.
        telemetry, replay: A CSV file to write, and a file for `hotlap web` to show.
        torcs_dir: Where TORCS is, if it is not found.
        host, port: Those of an SCR server.

    Raises:
        InputError: An argument is not valid.
        EngineError: The game or the server failed.
    """
    limits = validated(DriveLimits, {"laps": laps, "ticks": ticks}).limits
    laps = int(limits.laps) if limits.laps < math.inf else None
    name, driver = name_of(driver), load_driver(driver)
    scenario = choose_scenario(
        driver,
        engine=(GAME if window else SIMULATOR) if engine is None else engine,
        track=track,
        car=car,
        setup=setup,
        fuel=fuel,
        torcs_dir=torcs_dir,
        host=host,
        port=port,
    )
    if scenario.traits.takes_torcs_cars and not is_fuel_given(fuel, car, torcs_dir):
        scenario = replace(scenario, car=fuelled(driver, scenario.car, scenario.track, limits))
    if window and not scenario.traits.is_game:
        raise InputError(f"window: it shows engine torcs, not {scenario.engine}")
    if window:
        require_display()
    recorder = Recorder(MAX_SAMPLES, scenario.track if scenario.traits.is_remote else None)
    if replay is not None:
        check_apart(telemetry=user_path(telemetry) if telemetry else None, replay=user_path(replay))
        check_replay_path(user_path(replay))
        if scenario.track is None:
            raise InputError("replay: name the SCR server's track, so that it can be drawn")

    with ExitStack() as stack:
        readers: list[OnReadings] = [] if replay is None else [recorder]
        if telemetry is not None:
            angles_deg = driver.observation.beam_angles_deg
            readers.append(stack.enter_context(telemetry_file(user_path(telemetry), angles_deg)))
        running = stack.enter_context(scenario.open(window=window, laps=laps))
        batch = Batch(running, [driver], [scenario.car])
        results = batch.run(limits, on_readings=_to_each(readers))
    (stint,), completed = results.stints(), bool(results.completed[0])
    if replay is not None and scenario.track:
        made = solo_replay(recorder, scenario.engine, scenario.track, name, stint.lap_times_s)
        made.save(user_path(replay))
    return DriveResult(
        completed=completed,
        lap_times_s=tuple(round(time_s, 3) for time_s in stint.lap_times_s),
        distance_m=round(stint.distance_m, 2),
        ticks_off_track=stint.ticks_off_track,
        damage=stint.damage,
        ticks=stint.ticks,
        missed_ticks=running.missed_ticks,
        simulated_s=round(stint.time_s, 3),
        stopped=None if completed else stint.retired or "out of time",
        engine=scenario.engine,
        track=scenario.track_name,
        car=scenario.car.name,
    )
