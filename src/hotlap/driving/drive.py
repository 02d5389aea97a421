"""One driver, alone on a track, from a standing start."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hotlap.cars.car import Car
from hotlap.driving.crew import Crew
from hotlap.driving.driver import AnyDriver, beams_of, load_driver
from hotlap.driving.stints import lap_limit_ticks, run_stints
from hotlap.driving.telemetry import telemetry_file
from hotlap.driving.venue import SetupSource, check_engine, choose_venue
from hotlap.engines.sim.simulator import Simulator
from hotlap.storage import Model, StrPath, validated
from hotlap.tracks.track import Track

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
    simulated_s: float
    stopped: str | None  # Why it was not completed.
    engine: str
    track: str
    car: str


def drive(
    driver: StrPath | AnyDriver,
    *,
    track: StrPath | Track | None = None,
    car: StrPath | Car | None = None,
    setup: SetupSource | None = None,
    fuel: float | None = None,
    engine: str = "sim",
    laps: int | None = None,
    ticks: int | None = None,
    telemetry: StrPath | None = None,
    torcs_dir: StrPath | None = None,
) -> DriveResult:
    """Drive `laps` (two, unless `ticks` is given), with fuel burning and damage counting.

    With no `ticks`, the time allowed is TORCS's limit for each lap. `telemetry` is a CSV file.
    """
    check_engine(engine)
    limits = validated(_Limits, {"laps": laps, "ticks": ticks})
    laps = limits.laps or (None if limits.ticks else DEFAULT_LAPS)
    driver = load_driver(driver)
    track, car = choose_venue(driver, track, car, setup, fuel, torcs_dir)
    ticks = limits.ticks or (laps or 1) * lap_limit_ticks(track)

    angles_deg, _ = beams_of(driver)
    with (
        nullcontext() if telemetry is None else telemetry_file(Path(telemetry), angles_deg) as write
    ):
        crew = Crew(Simulator(track, [car]), [driver])
        (stint,) = run_stints(crew, ticks, laps=laps, on_readings=write)
    completed = len(stint.lap_times_s) >= laps if laps else stint.retired is None
    return DriveResult(
        completed=completed,
        lap_times_s=tuple(round(time_s, 3) for time_s in stint.lap_times_s),
        distance_m=round(stint.distance_m, 2),
        ticks_off_track=stint.ticks_off_track,
        damage=stint.damage,
        ticks=stint.ticks,
        simulated_s=round(stint.time_s, 3),
        stopped=None if completed else stint.retired or "out of time",
        engine=crew.engine.name,
        track=track.name,
        car=car.name,
    )
