"""Starting a run, and resuming one."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from hotlap.errors import InputError
from hotlap.optimise.online.strategies import Strategy
from hotlap.plugins import UNNAMED
from hotlap.policies.catalogue import DriverSource
from hotlap.policies.policy import Policy
from hotlap.storage import StrPath, user_path
from hotlap.training.config import (
    AnyConfig,
    lasting_reference,
    load_config,
    make_config,
    make_dense_config,
    make_line_config,
    usual_method,
)
from hotlap.training.fitness import Fitness
from hotlap.training.folder import Checkpoint, RunFolder, keep_copies, scenarios_as_they_were
from hotlap.training.scoring import warn_unless_varied
from hotlap.training.settings import (
    DenseSettings,
    FastestSettings,
    choose_settings,
    extended,
    read_config,
)
from hotlap.training.trainer import EvolveResult, OnProgress, Trainer, cpu_clock_s, start_run
from hotlap.training.tuning.state import TUNING_FILE
from hotlap.validation import listed
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import AnyCar, car_params, load_car
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.track import Track


def evolve(
    track: StrPath | Track | Sequence[StrPath | Track] | None = None,
    *,
    car: StrPath | AnyCar | None = None,
    from_driver: StrPath | Policy | None = None,
    against: DriverSource | None = None,
    strategy: str | Strategy | None = None,
    fitness: str | Fitness | None = None,
    config: StrPath | None = None,
    out: StrPath | None = None,
    progress: OnProgress | None = None,
    **settings: Any,
) -> EvolveResult:
    """Evolve a driver, and leave the run in the folder `out`.

    Args:
        track, car: As for `drive`. The offline methods and `general` take several tracks.
        from_driver: A driver to start from. With a dense one, the usual method is `adapt`.
        against: The driver that the picture of method `fastest` compares its own with.
        strategy, fitness: A name, `module:object`, or the object itself.
        config: A TOML file of settings. Arguments override it, and None means "not given".
        progress: It is called with a `Progress` some times a second.
        settings: The other flags of `hotlap evolve`, such as `method`, `laps` and `seed`.

    Returns:
        The champion's path, and how its test went.

    Raises:
        InputError: A setting is not valid, or `out` holds a run.
        EngineError: The game failed. The run can then be resumed.
    """
    started_cpu_s = cpu_clock_s()
    if isinstance(car, Car):
        settings = _car_settings(car, settings.get("torcs_dir")) | settings
    if isinstance(car, VDriftCar) and load_car(car.reference) != car:
        raise InputError("car: it is kept as its path, so change it only in its .car file")
    tracks = {"track": listed(track), "hold_out": listed(settings.get("hold_out"))}
    named: dict[str, Any] = {
        name: [lasting_reference(each, settings.get("torcs_dir")) for each in given] or None
        for name, given in tracks.items()
    }
    named |= {
        "car": car.reference if isinstance(car, AnyCar) else car,
        "from_driver": _named(from_driver),
        "against": _named(against),
        "strategy": strategy if isinstance(strategy, str | None) else UNNAMED,
        "fitness": fitness,
    }
    given = {name: value for name, value in (settings | named).items() if value is not None}
    values = (read_config(user_path(config)) if config is not None else {}) | given
    if "method" not in values:
        values["method"] = usual_method(from_driver or values.get("from_driver"))
    chosen = choose_settings(values)
    warn_unless_varied(chosen, values)
    folder = None if out is None else RunFolder(user_path(out))
    if folder:
        folder.check_unused()

    # Everything that can be refused is refused before the folder is made.
    loaded = [
        each if isinstance(each, Track) else reference
        for name, given in tracks.items()
        for reference, each in zip_longest(chosen.get(name) or (), given)
    ]
    run_config: AnyConfig
    if isinstance(chosen, FastestSettings):
        run_config, scenarios = make_line_config(chosen, from_driver, against, loaded)
    elif isinstance(chosen, DenseSettings):
        run_config, scenarios = make_dense_config(chosen, from_driver, loaded)
    else:
        run_config, scenarios = make_config(chosen, from_driver, loaded)
    with start_run(run_config, scenarios, strategy, fitness, None) as run:
        folder = folder or RunFolder.numbered("general" if run.tested else scenarios[0].track_name)
        with folder.held():
            folder.check_unused()
            folder.begin(run_config, scenarios)
            return Trainer(run_config, scenarios, run, folder, started_cpu_s).finish(progress)


def resume(
    folder: StrPath,
    *,
    minutes: float | None = None,
    strategy: Strategy | None = None,
    fitness: Fitness | None = None,
    progress: OnProgress | None = None,
) -> EvolveResult:
    """Carry a run on from its checkpoint, which for NEAT on `sim` ends as if it had never stopped.

    A run that was given a strategy or fitness as a Python object needs it again. A run that
    goes by `minutes`, finished or not, can be given more of them from now. Any other
    finished run keeps its champion, which is tested again. It returns and raises as `evolve` does.
    """
    started_cpu_s = cpu_clock_s()
    kept = RunFolder(user_path(folder))
    if (kept.path / TUNING_FILE).is_file():
        raise InputError(f"to go on with {kept.path}, run its `hotlap tune` again with that --out")
    if not kept.settings.is_file():
        raise InputError(f"{kept.path} holds no run: it has no {kept.settings.name}")
    with kept.held():
        run_config = load_config(kept.settings)
        checkpoint = Checkpoint.load(kept.checkpoint) if kept.checkpoint.exists() else None
        if minutes is not None:
            timed = checkpoint and (checkpoint.fastest or checkpoint.general or checkpoint.adapt)
            spent_s = timed.counters.searched_s if timed else 0
            settings = extended(run_config.settings, spent_s, minutes)
            run_config = run_config.model_copy(update={"settings": settings})
        scenarios = scenarios_as_they_were(kept.path, run_config)
        with start_run(run_config, scenarios, strategy, fitness, checkpoint) as run:
            if minutes is not None:
                run_config.save(kept.settings)
            if not run.finished:
                keep_copies(kept.path, scenarios)
            trainer = Trainer(run_config, scenarios, run, kept, started_cpu_s, checkpoint)
            return trainer.finish(progress)


def _named(driver: DriverSource | None) -> Any:
    return UNNAMED if isinstance(driver, Policy) or callable(driver) else driver


def _car_settings(car: Car, torcs_dir: StrPath | None) -> dict[str, Any]:
    car_params(car, torcs_dir)  # This refuses a car that its name and setup would not give again.
    return {"setup": car.setup or None, "fuel": car.fuel_l}
