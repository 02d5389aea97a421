"""All that is fixed when a run starts, in a form that can be taken up from any working folder."""

import itertools
import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, SerializeAsAny

from hotlap.engines.catalogue import GAME, SIMULATOR
from hotlap.engines.torcs.program import can_run
from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome, minimal_genome, with_more_inputs
from hotlap.optimise.online.learner import Learner, LearnerState, restored_learner
from hotlap.optimise.online.strategies import Strategy
from hotlap.policies.catalogue import (
    ONLY_IN_RUN,
    DriverSource,
    StoredPolicy,
    load_driver,
    load_kind,
    load_network_driver,
    load_stored_driver,
    name_of,
)
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.gearbox import plan_gearbox
from hotlap.policies.line import LineDriver
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Policy
from hotlap.policies.senses import PAPER_SENSES, Senses, with_opponents
from hotlap.rollout.scenario import Scenario, choose_scenarios
from hotlap.storage import Document, StrPath, user_path
from hotlap.training.rival import RivalLap, drive_rival
from hotlap.training.senses_file import read_senses
from hotlap.training.settings import (
    DenseSettings,
    FastestSettings,
    NetworkSettings,
    RunSettings,
    stored_settings,
)
from hotlap.validation import validated
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import is_stand_in, load_torcs_car
from hotlap.world.tracks.catalogue import reloaded
from hotlap.world.tracks.kept import kept_track
from hotlap.world.tracks.track import Track

USUAL_POLISH, POLISH_POPULATION = 70, 32

Settings = TypeVar("Settings", bound=RunSettings)


class _StoredRun(Document):
    NOUN = "run"

    track_lengths_m: tuple[float, ...]


class LineRunConfig(_StoredRun):
    """For the method `fastest`."""

    settings: Annotated[FastestSettings, BeforeValidator(stored_settings)]
    start: LineDriver | None
    rival: StoredPolicy | None = None  # The driver that `against` names.
    rival_lap: RivalLap | None = None  # In its place if that is code, which no run may name.


class DenseRunConfig(_StoredRun):
    """For the methods `general` and `adapt`."""

    INDENT = None

    settings: Annotated[SerializeAsAny[DenseSettings], BeforeValidator(stored_settings)]
    parent: DenseDriver | None


class RunConfig(_StoredRun):
    settings: Annotated[SerializeAsAny[NetworkSettings], BeforeValidator(stored_settings)]
    # Its senses, gearbox and recovery serve every network; its own is the seed, if there is one.
    driver: Driver

    @property
    def seeds(self) -> list[Driver]:
        return [self.driver] if self.settings.from_driver else []

    def driver_with(self, network: Genome) -> Driver:
        return self.driver.model_copy(update={"network": network})

    def learner(self, saved: LearnerState | None, strategy: Strategy | None = None) -> Learner:
        if saved:
            return restored_learner(saved, strategy)
        settings, network = self.settings, self.driver.network
        return Learner(
            network.inputs,
            network.outputs,
            algorithm=settings.algorithm,
            strategy=settings.strategy if strategy is None else strategy,
            population=settings.population,
            seed=settings.seed,
            neat=settings.neat,
            selection=settings.get("selection"),
            start=network if settings.from_driver else None,
        )


AnyConfig = RunConfig | LineRunConfig | DenseRunConfig


def load_config(path: Path) -> AnyConfig:
    values, source = RunConfig.read_values(path), f"{path}: not a valid {RunConfig.NOUN}"
    kind: type[AnyConfig] = LineRunConfig if "start" in values else RunConfig
    kind = DenseRunConfig if "parent" in values else kind
    return validated(kind, values, source)


def scenarios_of(
    chosen: RunSettings, parent: Policy | None = None, tracks: Sequence[str | Track] = ()
) -> list[Scenario]:
    """`tracks` are the chosen ones, if they have been loaded already."""
    names = ("engine", "car", "setup", "fuel", "torcs_dir", "host", "port")
    choices = {name: getattr(chosen, name) for name in names}
    return with_noise(choose_scenarios(parent, tracks or chosen.named_tracks, **choices), chosen)


def with_noise(scenarios: Sequence[Scenario], chosen: RunSettings) -> list[Scenario]:
    return [replace(each, noise_seed=chosen.seed if chosen.noisy else None) for each in scenarios]


def _seeded(chosen: Settings) -> Settings:
    return chosen.model_copy(update={"seed": secrets.randbits(32)} if chosen.seed is None else {})


def _for_method(senses: Senses, method: str, setting: str) -> Senses:
    try:
        return with_opponents(senses) if method == "overtaking" and not senses.sees_cars else senses
    except ValueError:
        raise InputError(
            f"{setting}: it has too many inputs to take the opponent sensors"
        ) from None


def _template(chosen: RunSettings, parent: Driver | None, scenario: Scenario) -> Driver:
    own = read_senses(user_path(chosen.get("senses"))) if chosen.get("senses") else None
    if parent and own and own != parent.senses:
        raise InputError("senses: the driver that the run starts from has other senses")
    if parent is None:
        senses = _for_method(own or PAPER_SENSES, chosen.method, "senses")
        network = minimal_genome(len(senses.inputs), 2)
        parent = Driver(senses=senses, gearbox=plan_gearbox(scenario.car), network=network)
    elif (senses := _for_method(parent.senses, chosen.method, "from")) != parent.senses:
        network = with_more_inputs(parent.network, len(senses.inputs) - parent.network.inputs)
        parent = parent.model_copy(update={"senses": senses, "network": network})
    gearbox = plan_gearbox(scenario.car, parent.gearbox)
    changes = {"gearbox": gearbox, "setup": scenario.car.setup, "origin": None}
    return parent.model_copy(update=changes)


def _absolute_unless_none(torcs_dir: str) -> str:
    return torcs_dir if torcs_dir.lower() == "none" else str(user_path(torcs_dir).absolute())


def polishing_scenarios(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Where a run is polished: on the simulator if that can stand in for the run's engine.

    There are none for an SCR server whose track or car is unknown, as it cannot restart so often.
    """
    first = scenarios[0]
    if not first.traits.is_like_torcs:
        return list(scenarios)
    is_known = first.track and isinstance(first.car, Car)
    if not is_known or is_stand_in(first.car, first.torcs_dir):
        return []
    return [replace(scenario, engine=SIMULATOR) for scenario in scenarios]


def _polish(chosen: RunSettings, scenarios: Sequence[Scenario]) -> int:
    places, asked = polishing_scenarios(scenarios), chosen.get("polish")
    if asked and not places:
        raise InputError("polish: with engine scr it runs on the simulator; name the track and car")
    if asked is not None:
        return asked
    if places and places[0].traits.is_compiled:
        return USUAL_POLISH
    # Laps are dear on the other engines, so it drives at most half as many as the run does.
    laps = chosen.get("laps") or chosen.get("generations") * chosen.get("population")
    return min(laps // (4 * POLISH_POPULATION), USUAL_POLISH) if places else 0


def lasting_reference(track: StrPath | Track, torcs_dir: StrPath | None) -> StrPath:
    """How a run's settings name a track. An object that no name or path gives is the run's own."""
    if not isinstance(track, Track):
        return track
    if reloaded(track, track.reference, torcs_dir):
        return track.reference
    kept_track(track)  # This refuses one that could not be kept.
    return ONLY_IN_RUN + track.name


def _settled(chosen: RunSettings, scenarios: Sequence[Scenario]) -> dict[str, Any]:
    tracks, car = [scenario.track for scenario in scenarios if scenario.track], scenarios[0].car
    given = zip(tracks, chosen.named_tracks or ("",), strict=False)
    names = tuple(name if name.startswith(ONLY_IN_RUN) else x.reference for x, name in given)
    settled: dict[str, Any] = {
        "track": names,
        "car": car.reference,
        "setup": car.setup or None,
        "torcs_dir": chosen.torcs_dir and _absolute_unless_none(chosen.torcs_dir),
    }
    settled |= {"polish": _polish(chosen, scenarios)} if chosen.uses("polish") else {}
    if chosen.uses("hold_out"):  # Such a run needs no track, so it is not given the usual one.
        first, last = len(chosen.track), len(chosen.named_tracks)
        settled |= {"track": names[:first], "hold_out": names[first:last]}
    lengths_m = tuple(track.length_m for track in tracks)
    return {"settings": chosen.model_copy(update=settled), "track_lengths_m": lengths_m}


def make_config(
    chosen: RunSettings, from_driver: StrPath | Policy | None, loaded: Sequence[str | Track] = ()
) -> tuple[RunConfig, list[Scenario]]:
    source, chosen = from_driver or chosen.from_driver, _seeded(chosen)
    parent = None if source is None else load_network_driver(source, "from")
    scenarios = scenarios_of(chosen, parent, loaded)
    driver = _template(chosen, parent, scenarios[0])
    return RunConfig(**_settled(chosen, scenarios), driver=driver), scenarios


def make_line_config(
    chosen: FastestSettings,
    from_driver: StrPath | Policy | None,
    against: DriverSource | None,
    loaded: Sequence[str | Track] = (),
) -> tuple[LineRunConfig, list[Scenario]]:
    source, chosen = from_driver or chosen.from_driver, _seeded(chosen)
    problem = "from: method fastest starts only from a driver that it made"
    start = None if source is None else load_kind(source, LineDriver, problem)
    if "engine" not in chosen.model_fields_set and can_run(chosen.torcs_dir):
        chosen = chosen.model_copy(update={"engine": GAME})
    if start and start.origin and start.origin.track and not chosen.track:
        chosen = chosen.model_copy(update={"track": (start.origin.track,)})
    (scenario,) = scenarios_of(chosen, start, loaded)
    if scenario.track is None:
        raise InputError("track: name the SCR server's track, so that its line can be planned")
    if start:
        start.check_track(scenario.track)
    against, rivals = against or chosen.against, dict[str, Any]()
    if against and not (rival := load_driver(against)).IS_HOSTED:
        rivals["rival"] = rival
    elif against:
        rivals["rival_lap"] = drive_rival(
            rival, name_of(against, rival), scenario, chosen.trial_laps
        )
    return LineRunConfig(**_settled(chosen, [scenario]), start=start, **rivals), [scenario]


def usual_method(from_driver: object) -> str:
    """The method of a run that names none. A bad driver is refused later, with the settings."""
    try:
        return load_stored_driver(from_driver).METHOD
    except InputError:
        return Policy.METHOD


def make_dense_config(
    chosen: DenseSettings, from_driver: StrPath | Policy | None, loaded: Sequence[str | Track] = ()
) -> tuple[DenseRunConfig, list[Scenario]]:
    source, chosen = from_driver or chosen.from_driver, _seeded(chosen)
    problem = f"from: method {chosen.method} starts from a dense driver, such as ace"
    parent = None if source is None else load_kind(source, DenseDriver, problem)
    scenarios = scenarios_of(chosen, parent, loaded)
    if chosen.method == "general":
        load_torcs_car(scenarios[0].car)
        learnt, held = scenarios[: len(chosen.track)], scenarios[len(chosen.track) :]
        for first, second in itertools.product(learnt, held):
            if first.track and second.track and first.track.has_shape_of(second.track):
                raise InputError(f"hold_out: {second.track_name} is also a track to learn on")
    elif parent is None:
        raise InputError(problem)
    elif not polishing_scenarios(scenarios):
        raise InputError(
            "with engine scr, a driver is adapted on the simulator; name the track and car"
        )
    return DenseRunConfig(**_settled(chosen, scenarios), parent=parent), scenarios
