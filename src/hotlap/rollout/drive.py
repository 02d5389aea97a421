"""One driver, alone on a track, from a standing start."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.torcs.window import require_display
from hotlap.errors import InputError
from hotlap.outputs import check_apart
from hotlap.policies.catalogue import AnyDriver, load_driver, name_of
from hotlap.rollout.batch import Batch
from hotlap.rollout.fuel import fuelled, is_fuel_given
from hotlap.rollout.replay import MAX_SAMPLES, Recorder, check_replay_path, solo_replay
from hotlap.rollout.scenario import SetupSource, choose_scenario
from hotlap.rollout.stints import OnReadings, run_stints
from hotlap.rollout.telemetry import telemetry_file
from hotlap.storage import StrPath, user_path
from hotlap.validation import Model, validated
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.tracks.track import Track

MAX_LAPS = 1_000_000
DEFAULT_LAPS = 2

Laps = Annotated[int, Field(ge=1, le=MAX_LAPS)]


class _Limits(Model):
    laps: Laps | None
    ticks: Annotated[int, Field(ge=1, le=10**10)] | None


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


def _to_each(readers: list[OnReadings]) -> OnReadings | None:
    def pass_on(readings: Array) -> None:
        for reader in readers:
            reader(readings)

    return pass_on if readers else None


def drive(
    driver: StrPath | AnyDriver,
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
    """Drive `laps` (two, unless `ticks` is given), with fuel burning and damage counting.

    With no `ticks`, the time allowed is TORCS's limit for each lap. `telemetry` is a CSV file,
    and `replay` a file for `hotlap web` to show. The engine is `sim`, or for `window` the 3D game.
    """
    limits = validated(_Limits, {"laps": laps, "ticks": ticks})
    laps = limits.laps or (None if limits.ticks else DEFAULT_LAPS)
    name, driver = name_of(driver), load_driver(driver)
    scenario = choose_scenario(
        driver,
        engine=("torcs" if window else "sim") if engine is None else engine,
        track=track,
        car=car,
        setup=setup,
        fuel=fuel,
        torcs_dir=torcs_dir,
        host=host,
        port=port,
    )
    if scenario.engine in ("sim", "torcs") and not is_fuel_given(fuel, car, torcs_dir):
        scenario = replace(
            scenario, car=fuelled(driver, scenario.car, scenario.track, laps, limits.ticks)
        )
    if window and scenario.engine != "torcs":
        raise InputError(f"window: it shows engine torcs, not {scenario.engine}")
    if window:
        require_display()
    recorder = Recorder(MAX_SAMPLES, scenario.track if scenario.engine == "scr" else None)
    if replay is not None:
        check_apart(telemetry=user_path(telemetry) if telemetry else None, replay=user_path(replay))
        check_replay_path(user_path(replay))
        if scenario.track is None:
            raise InputError("replay: name the SCR server's track, so that it can be drawn")

    with ExitStack() as stack:
        readers: list[OnReadings] = [] if replay is None else [recorder]
        if telemetry is not None:
            angles_deg = driver.sight.beam_angles_deg
            readers.append(stack.enter_context(telemetry_file(user_path(telemetry), angles_deg)))
        running = stack.enter_context(scenario.open(window=window, laps=laps))
        batch = Batch(running, [driver], [scenario.car])
        (stint,) = run_stints(batch, limits.ticks, laps=laps, on_readings=_to_each(readers))
    if replay is not None and scenario.track:
        made = solo_replay(recorder, scenario.engine, scenario.track, name, stint.lap_times_s)
        made.save(user_path(replay))
    completed = len(stint.lap_times_s) >= laps if laps else stint.retired is None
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
