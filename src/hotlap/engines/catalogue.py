"""The engines by name: what each can do, and how to start it."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from hotlap.engines.engine import FULL_WEAR, Engine, Wear
from hotlap.engines.own import OwnGame, find_game
from hotlap.engines.scr.remote import Remote
from hotlap.engines.sim.simulator import Simulator
from hotlap.engines.torcs.game import Torcs
from hotlap.engines.torcs.program import StockRobot, can_run, require_program
from hotlap.errors import InputError
from hotlap.storage import StrPath
from hotlap.text import any_case
from hotlap.world.cars.car import Car
from hotlap.world.cars.catalogue import AnyCar
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.track import Track

if TYPE_CHECKING:
    from hotlap.engines.bullet.game import Bullet

SIMULATOR, GAME, BULLET = "sim", "torcs", "bullet"
_COUNTDOWN_MS = 980


class Traits(NamedTuple):
    """What an engine can do. The defaults are those of a user's own game."""

    # How it runs many cars at once: side by side in one batch, or with a game for each worker.
    parallel: Literal["lanes", "threads", "processes"] | None = None
    is_compiled: bool = False  # So laps are cheap, and its cars can be saved and their grip varied.
    is_game: bool = False  # TORCS itself, with its robots, its window and its countdown.
    is_remote: bool = False  # It chooses the track and car, and cannot place one or restart often.
    is_like_torcs: bool = False  # The simulator can stand in for it.
    is_like_vdrift: bool = False  # It takes VDrift's cars, and the transfer paper's rules hold.
    holds_races: bool = False  # Of several cars, placed at will.

    @property
    def takes_torcs_cars(self) -> bool:
        """Whether it drives the car in TORCS's format that it is given, with its fuel and setup."""
        return self.is_like_torcs and not self.is_remote


ENGINES = {
    SIMULATOR: Traits("lanes", is_compiled=True, is_like_torcs=True, holds_races=True),
    GAME: Traits("threads", is_game=True, is_like_torcs=True, holds_races=True),
    # Python drives Bullet tick by tick, so threads would only wait for each other.
    BULLET: Traits("processes", is_like_vdrift=True, holds_races=True),
    "scr": Traits(is_remote=True, is_like_torcs=True),
}


def traits_of(engine: object) -> Traits:
    """The traits of the engine with this name, in any letter case."""
    return ENGINES.get(any_case(str(engine)), Traits())


def _known_engine(name: str) -> str:
    if name not in ENGINES and ":" not in name:
        raise ValueError(f"it must be {', '.join(ENGINES)} or your own module:Class")
    return name


EngineName = Annotated[str, BeforeValidator(any_case), AfterValidator(_known_engine)]
LocalEngineName = Literal["sim", "torcs", "bullet"]
# Those that have `Traits.takes_torcs_cars`.
TorcsEngineName = Annotated[Literal["sim", "torcs"], BeforeValidator(any_case)]


def bullet_engine() -> type["Bullet"]:
    """The class of the Bullet engine. It needs an extra, so it is imported on first use."""
    from hotlap.engines.bullet.game import Bullet

    return Bullet


def installed_engines(torcs_dir: StrPath | None) -> list[str]:
    """The engines that can run here with nothing more from the user."""
    has = {SIMULATOR: True, GAME: can_run(torcs_dir), BULLET: find_spec("panda3d")}
    return [engine for engine, found in has.items() if found]


def require_engine(name: str, torcs_dir: StrPath | None) -> None:
    """Raise `InputError` if the engine needs something that is not installed."""
    if name == GAME:
        require_program(torcs_dir)
    if name == BULLET:
        bullet_engine()


def open_engine(
    name: str,
    track: Track | None,
    entrants: Sequence[AnyCar | StockRobot],
    *,
    address: tuple[str, int],
    torcs_dir: StrPath | None,
    race_size: int = 1,
    wear: Wear = FULL_WEAR,
    countdown: bool = False,
    **options: Any,
) -> Engine:
    """Start an engine, with the entrants on the grid. `options` are for `Torcs`."""
    if traits_of(name).is_remote or track is None:
        return Remote(*address)
    if name == GAME:
        field = [each for each in entrants if not isinstance(each, VDriftCar)]
        program = require_program(torcs_dir)
        return Torcs(program, track, field, wear=wear, countdown=countdown, **options)
    cars = [each for each in entrants if not isinstance(each, StockRobot)]
    if name == BULLET:
        return bullet_engine()(track, [car for car in cars if isinstance(car, VDriftCar)])
    if name != SIMULATOR:
        if len(cars) > 1:
            raise InputError(f"engine: {name!r:.80} has one car, and this needs several")
        return OwnGame(find_game(name), track, cars[0].wheel_radii_m)
    own = [car for car in cars if isinstance(car, Car)]
    sim = Simulator(track, own, wear=wear, race_size=race_size)
    if countdown:
        sim.step()
        sim["time_ms"] = -_COUNTDOWN_MS
    return sim
