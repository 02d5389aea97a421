"""One driver, alone on a track, from a standing start."""

import math
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, cast

from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.scr.messages import QUALIFYING, WARM_UP
from hotlap.engines.sim.simulator import Simulator
from hotlap.errors import InputError
from hotlap.optimise.online.learner import Seed
from hotlap.policies.catalogue import DriverSource, load_driver, name_of
from hotlap.policies.policy import Policy, Terms
from hotlap.rollout.batch import Batch
from hotlap.rollout.outputs import Outputs, engine_for, warn_if_failed
from hotlap.rollout.replay import MAX_SAMPLES, Recorder
from hotlap.rollout.results import Stint
from hotlap.rollout.scenario import Scenario, SetupSource, choose_scenario
from hotlap.rollout.tally import Limits
from hotlap.rollout.telemetry import telemetry_file
from hotlap.rollout.warm_up import WarmUpTicks, hold_warm_up
from hotlap.storage import Document, StrPath, check_output, user_path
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
    """How one drive from the grid went."""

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
    seed: int | None = None  # Of the noise.
    log: Path | None = None  # The output of an SCR program.
    warm_up: Stint | None = None  # What it did in its warm-up, if it had one.
    driver: Path | None = None  # The file of the driver as the warm-up left it.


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


class NoiseChoice(Model):
    noisy: bool
    seed: Seed | None

    def applied(self, scenario: Scenario) -> Scenario:
        """The scenario with this noise, which with no seed gets a random one."""
        seed = secrets.randbits(32) if self.seed is None else self.seed
        return replace(scenario, noise_seed=seed if self.noisy else None)


class _Practice(Model):
    warm_up: WarmUpTicks


def _check_warm_up(policy: Policy, scenario: Scenario, ticks: int, out: Path | None) -> None:
    if ticks and scenario.traits.is_remote:
        raise InputError("warm_up: an SCR server runs its own stages; export the driver for them")
    if ticks and not (policy.IS_HOSTED or policy.student()):
        raise InputError(
            "warm_up: it is for a dense driver with no notes, such as `ace`, or your own"
        )
    if out and not (ticks and policy.student()):
        raise InputError("out: it keeps what a driver such as `ace` learns with --warm-up")
    if out:
        check_output(out, "out")


def _warmed_up(name: str, policy: Policy, scenario: Scenario, ticks: int) -> tuple[Policy, Stint]:
    """The driver for the timed drive, which it takes for qualifying, and how its warm-up went."""
    # The timed drive has the noise that it would have had with no warm-up.
    seed = None if scenario.noise_seed is None else scenario.noise_seed ^ 1
    practice = replace(scenario, noise_seed=seed)
    policy, stint, pilot = hold_warm_up(policy.on_terms(Terms(WARM_UP)), practice, ticks)
    warn_if_failed(f"{name}, in the warm-up", stint, pilot.log if pilot else None)
    return policy.on_terms(Terms(QUALIFYING)), stint


def drive(
    driver: DriverSource,
    *,
    track: StrPath | Track | None = None,
    car: StrPath | AnyCar | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str | None = None,
    laps: int | None = None,
    ticks: int | None = None,
    noisy: bool = False,
    seed: int | None = None,
    warm_up: int = 0,
    out: StrPath | None = None,
    telemetry: StrPath | None = None,
    replay: StrPath | None = None,
    video: StrPath | None = None,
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
        laps, ticks: The drive ends at whichever comes first. The default is two laps.
        noisy, seed: Whether the range finders have SCR's noise, and its seed.
        warm_up: Ticks for the driver to learn the track in first, as in a championship.
        out: A new file for the driver that results from that.
        telemetry, replay: A CSV file to write, and a file for `hotlap web` to show.
        video: An MP4 or GIF file to write: from above, or with `window` of the 3D game.
        torcs_dir: Where TORCS is, if it is not found.
        host, port: Those of an SCR server.

    Raises:
        InputError: An argument is not valid, or a Python driver failed.
        EngineError: The game or the server failed.
    """
    limits = validated(DriveLimits, {"laps": laps, "ticks": ticks}).limits
    noise = validated(NoiseChoice, {"noisy": noisy, "seed": seed})
    warm_up = validated(_Practice, {"warm_up": warm_up}).warm_up
    kept, practice = None if out is None else user_path(out), None
    laps = int(limits.laps) if limits.laps < math.inf else None
    name = name_of(driver, policy := load_driver(driver))
    scenario = choose_scenario(
        policy,
        engine=engine_for(engine, window=window),
        track=track,
        car=car,
        setup=setup,
        fuel=fuel,
        torcs_dir=torcs_dir,
        host=host,
        port=port,
    )
    _check_warm_up(policy, scenario, warm_up, kept)
    if scenario.traits.takes_torcs_cars and not is_fuel_given(fuel, car, torcs_dir):
        scenario = replace(scenario, car=fuelled(policy, scenario.car, scenario.track, limits))
    scenario, table = noise.applied(scenario), None if telemetry is None else user_path(telemetry)
    recorder = Recorder(MAX_SAMPLES, scenario.track if scenario.traits.is_remote else None)

    def take(readings: Array) -> None:
        if outputs.needs_traces:
            recorder(readings)
        if append:
            own_deg = batch.pilots and batch.pilots[0].beam_angles_deg
            append(readings[:, 0], own_deg or policy.observation.beam_angles_deg)

    with Outputs(scenario, replay, video, window, telemetry=table, out=kept) as outputs:
        append = outputs.enter_context(telemetry_file(table)) if table else None
        if warm_up:
            policy, practice = _warmed_up(name, policy, scenario, warm_up)
        if kept:
            cast(Document, policy).save(kept)
        with scenario.open(laps=laps, **outputs.engine_options) as running:
            batch = Batch(running, [policy], [scenario.car])
            results = batch.run(limits, on_readings=take if table or outputs.needs_traces else None)
    (stint,), completed = results.stints(), bool(results.completed[0])
    warn_if_failed(name, stint, batch.log_of(0))
    if scenario.track and not recorder.is_empty:
        trace = recorder.trace(scenario.track.name, [name], [stint.lap_times_s])
        outputs.save([scenario.track], [trace])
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
        seed=scenario.noise_seed,
        log=batch.log_of(0),
        warm_up=practice,
        driver=kept,
    )
