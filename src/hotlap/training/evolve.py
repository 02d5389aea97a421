"""Starting a run, and resuming one."""

import secrets
from pathlib import Path
from typing import Any

from hotlap.cars.car import Car
from hotlap.cars.catalogue import car_params
from hotlap.driving.driver import Driver, load_driver
from hotlap.driving.gearbox import plan_gearbox
from hotlap.driving.senses import PAPER_SENSES
from hotlap.driving.venue import Venue, choose_venue
from hotlap.errors import InputError
from hotlap.neat.genome import minimal_genome
from hotlap.online.plugins import UNNAMED
from hotlap.online.strategies import Strategy
from hotlap.storage import StrPath, validated
from hotlap.tracks.track import Track
from hotlap.training.fitness import Fitness
from hotlap.training.folder import Checkpoint, RunFile, RunFolder
from hotlap.training.job import EvolveResult, Job, OnProgress, cpu_clock_s
from hotlap.training.settings import EvolveSettings, read_config


def evolve(
    track: StrPath | Track | None = None,
    *,
    car: StrPath | Car | None = None,
    from_driver: StrPath | Driver | None = None,
    strategy: str | Strategy | None = None,
    fitness: str | Fitness | None = None,
    config: StrPath | None = None,
    out: StrPath | None = None,
    progress: OnProgress | None = None,
    **settings: Any,
) -> EvolveResult:
    """Evolve a driver, and leave the run in the folder `out`.

    `settings` are those of `docs/evolving.md`, such as `laps`, `algorithm` and `seed`. Arguments
    override the TOML file `config`, and None means "not given".
    """
    started_cpu_s = cpu_clock_s()
    if isinstance(car, Car):
        settings = _car_settings(car, settings.get("torcs_dir")) | settings
    named = {
        "track": track.reference if isinstance(track, Track) else track,
        "car": car.reference if isinstance(car, Car) else car,
        "from_driver": UNNAMED if isinstance(from_driver, Driver) else from_driver,
        "strategy": strategy if isinstance(strategy, str | None) else UNNAMED,
        "fitness": fitness if isinstance(fitness, str | None) else UNNAMED,
    }
    given = {name: value for name, value in (settings | named).items() if value is not None}
    values = (read_config(Path(config)) if config is not None else {}) | given
    chosen = validated(EvolveSettings, values)
    folder = None if out is None else RunFolder(Path(out).expanduser())
    if folder:
        folder.check_unused()

    # Everything that can be refused is refused before the folder is made.
    plan, venue = _plan(chosen, from_driver)
    with Job(plan, venue, strategy, fitness, None) as job:
        folder = folder or RunFolder.numbered(venue.track_name)
        with folder.held():
            folder.check_unused()
            plan.save(folder.settings)
            return job.finish(folder, started_cpu_s, progress)


def resume(
    folder: StrPath,
    *,
    strategy: Strategy | None = None,
    fitness: Fitness | None = None,
    progress: OnProgress | None = None,
) -> EvolveResult:
    """Carry a run on from its checkpoint, on `sim` to the same end as if it had never stopped.

    A run that was given a strategy or fitness as a Python object needs it again.
    """
    started_cpu_s = cpu_clock_s()
    run = RunFolder(Path(folder).expanduser())
    if not run.settings.is_file():
        raise InputError(f"{run.path} holds no run: it has no {run.settings.name}")
    with run.held():
        plan = RunFile.load(run.settings)
        checkpoint = Checkpoint.load(run.checkpoint) if run.checkpoint.exists() else None
        venue = _venue(plan.settings, None)
        if venue.track and abs(venue.track.length_m - (plan.track_length_m or 0.0)) > 0.01:
            raise InputError(f"{plan.settings.track}: the track has changed since this run began")
        started_cpu_s -= checkpoint.cpu_s if checkpoint else 0.0
        with Job(plan, venue, strategy, fitness, checkpoint) as job:
            return job.finish(run, started_cpu_s, progress)


def _venue(chosen: EvolveSettings, parent: Driver | None) -> Venue:
    names = ("engine", "track", "car", "setup", "fuel", "torcs_dir", "host", "port")
    return choose_venue(parent, **{name: getattr(chosen, name) for name in names})


def _car_settings(car: Car, torcs_dir: StrPath | None) -> dict[str, Any]:
    car_params(car, torcs_dir)  # This refuses a car that its name and setup would not give again.
    return {"setup": car.setup or None, "fuel": car.fuel_l}


def _plan(chosen: EvolveSettings, from_driver: StrPath | Driver | None) -> tuple[RunFile, Venue]:
    """Settle every choice, in a form that can be taken up again from any working folder."""
    source = from_driver or chosen.from_driver
    parent = None if source is None else load_driver(source)
    if parent is not None and not isinstance(parent, Driver):
        raise InputError(f"from: {parent.name} is scripted, and has no network to start from")
    venue = _venue(chosen, parent)
    track, car = venue.track, venue.car
    if parent is None:
        network = minimal_genome(len(PAPER_SENSES.inputs), 2)
        parent = Driver(senses=PAPER_SENSES, gearbox=plan_gearbox(car), network=network)
    driver = parent.model_copy(
        update={"gearbox": plan_gearbox(car, parent.gearbox), "setup": car.setup, "origin": None}
    )
    settled = {
        "track": track and track.reference,
        "car": car.reference,
        "setup": car.setup or None,
        "torcs_dir": chosen.torcs_dir and _absolute_unless_none(chosen.torcs_dir),
        "seed": secrets.randbits(32) if chosen.seed is None else chosen.seed,
    }
    settings, length_m = chosen.model_copy(update=settled), track.length_m if track else None
    return RunFile(settings=settings, track_length_m=length_m, driver=driver), venue


def _absolute_unless_none(torcs_dir: str) -> str:
    return (
        torcs_dir if torcs_dir.lower() == "none" else str(Path(torcs_dir).expanduser().absolute())
    )
