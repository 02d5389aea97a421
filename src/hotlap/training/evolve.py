"""Starting a run, and resuming one."""

from collections.abc import Sequence
from typing import Any

from hotlap.cars.car import Car
from hotlap.cars.catalogue import AnyCar, car_params, load_car
from hotlap.cars.vdrift_car import VDriftCar
from hotlap.driving.driver import Driver
from hotlap.driving.line_driver import LineDriver
from hotlap.errors import InputError
from hotlap.online.plugins import UNNAMED
from hotlap.online.strategies import Strategy
from hotlap.storage import StrPath, user_path
from hotlap.tracks.track import Track
from hotlap.training.config import read_config
from hotlap.training.fitness import Fitness
from hotlap.training.folder import Checkpoint, RunFolder
from hotlap.training.job import Job, OnProgress, cpu_clock_s, start_run
from hotlap.training.keeping import keep_copies, venues_as_they_were
from hotlap.training.plan import lasting_reference, load_plan, make_line_plan, make_plan
from hotlap.training.result import EvolveResult
from hotlap.training.settings import MAX_MINUTES, EvolveSettings, choose_settings, refuse_unused
from hotlap.training.variation import warn_unless_varied
from hotlap.validation import listed, validated


def evolve(
    track: StrPath | Track | Sequence[StrPath | Track] | None = None,
    *,
    car: StrPath | AnyCar | None = None,
    from_driver: StrPath | Driver | LineDriver | None = None,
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
    if isinstance(car, VDriftCar) and load_car(car.reference) != car:
        raise InputError("car: it is kept as its path, so change it only in its .car file")
    tracks = listed(track)
    named = {
        "track": [lasting_reference(each, settings.get("torcs_dir")) for each in tracks] or None,
        "car": car.reference if isinstance(car, AnyCar) else car,
        "from_driver": UNNAMED if isinstance(from_driver, Driver | LineDriver) else from_driver,
        "strategy": strategy if isinstance(strategy, str | None) else UNNAMED,
        "fitness": fitness,
    }
    given = {name: value for name, value in (settings | named).items() if value is not None}
    values = (read_config(user_path(config)) if config is not None else {}) | given
    chosen = choose_settings(values)
    warn_unless_varied(chosen, values)
    folder = None if out is None else RunFolder(user_path(out))
    if folder:
        folder.check_unused()

    # Everything that can be refused is refused before the folder is made.
    objects = {index: each for index, each in enumerate(tracks) if isinstance(each, Track)}
    loaded = [objects.get(index, name) for index, name in enumerate(chosen.track)]
    plan, venues = (make_line_plan if chosen.method == "fastest" else make_plan)(
        chosen, from_driver, loaded
    )
    with start_run(plan, venues, strategy, fitness, None) as run:
        folder = folder or RunFolder.numbered(venues[0].track_name)
        with folder.held():
            folder.check_unused()
            folder.begin(plan, venues)
            return Job(plan, venues, run, folder, started_cpu_s).finish(progress)


def resume(
    folder: StrPath,
    *,
    minutes: float | None = None,
    strategy: Strategy | None = None,
    fitness: Fitness | None = None,
    progress: OnProgress | None = None,
) -> EvolveResult:
    """Carry a run on from its checkpoint, on `sim` to the same end as if it had never stopped.

    A run that was given a strategy or fitness as a Python object needs it again. A run of the
    method `fastest`, finished or not, can be given `minutes` to search for from now. Any other
    finished run keeps its champion, which is tested again.
    """
    started_cpu_s = cpu_clock_s()
    kept = RunFolder(user_path(folder))
    if not kept.settings.is_file():
        raise InputError(f"{kept.path} holds no run: it has no {kept.settings.name}")
    with kept.held():
        plan = load_plan(kept.settings)
        checkpoint = Checkpoint.load(kept.checkpoint) if kept.checkpoint.exists() else None
        if minutes is not None:
            plan = plan.model_copy(
                update={"settings": _extended(plan.settings, minutes, checkpoint)}
            )
        venues = venues_as_they_were(kept.path, plan)
        with start_run(plan, venues, strategy, fitness, checkpoint) as run:
            if minutes is not None:
                plan.save(kept.settings)
            if not run.finished:
                keep_copies(kept.path, venues)
            return Job(plan, venues, run, kept, started_cpu_s, checkpoint).finish(progress)


def _extended(
    settings: EvolveSettings, minutes: float, checkpoint: Checkpoint | None
) -> EvolveSettings:
    refuse_unused(settings, ["minutes"])
    validated(EvolveSettings, {"minutes": minutes})
    spent_s = checkpoint.fastest.counters.searched_s if checkpoint and checkpoint.fastest else 0
    return settings.model_copy(update={"minutes": min(spent_s / 60 + minutes, MAX_MINUTES)})


def _car_settings(car: Car, torcs_dir: StrPath | None) -> dict[str, Any]:
    car_params(car, torcs_dir)  # This refuses a car that its name and setup would not give again.
    return {"setup": car.setup or None, "fuel": car.fuel_l}
