"""A run's folder: its settings, checkpoint, table, champion and picture, and the copies of its
tracks and car, with which it can go on whatever becomes of the originals."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hotlap.errors import InputError, InputWarning, warn_input
from hotlap.policies.catalogue import ONLY_IN_RUN, Copies
from hotlap.rollout.scenario import Scenario
from hotlap.storage import MB, Document, held, remove_drafts, replacing
from hotlap.training.adapting.method import AdaptMethod, AdaptState
from hotlap.training.config import AnyConfig, scenarios_of
from hotlap.training.fastest.method import FastestMethod, FastestState
from hotlap.training.general.method import GeneralMethod, GeneralState
from hotlap.training.generations import GenerationalMethod, GenerationsState
from hotlap.training.method import Table
from hotlap.training.online import OnlineMethod, OnlineState
from hotlap.training.polish import PolishState
from hotlap.training.settings import RunSettings
from hotlap.world.cars.catalogue import (
    KEPT_SUFFIX,
    AnyCar,
    KeptCar,
    is_stand_in,
    load_car,
    stock_params,
    write_kept_params,
)
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.torcs_files.install import find_torcs
from hotlap.world.torcs_files.param_xml import read_params, write_params
from hotlap.world.tracks.catalogue import reloaded
from hotlap.world.tracks.kept import kept_track, read_kept_track
from hotlap.world.tracks.torcs_folder import source_file
from hotlap.world.tracks.track import Track

_UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]')  # In a folder's name, on some system.


def keep_copies(folder: Path, scenarios: Sequence[Scenario]) -> None:
    """Write the copies that the folder does not hold yet."""
    copies, car, torcs_dir = Copies(folder), scenarios[0].car, scenarios[0].torcs_dir
    copies.car_folder.mkdir(parents=True, exist_ok=True)
    data = torcs.data if (torcs := find_torcs(torcs_dir)) else None
    for index, track in enumerate(scenario.track for scenario in scenarios):
        if track and not copies.track(index).exists():
            # The game reads its own format a little differently from a track that is written anew.
            if scenarios[0].traits.is_game and (file := source_file(track, data)):
                with replacing(copies.track(index).with_suffix(".xml")) as draft:
                    write_params(read_params(file, data), draft, track.name, exact=True)
            kept_track(track).save(copies.track(index))
    if copies.car() or is_stand_in(car, torcs_dir):
        return
    if isinstance(car, VDriftCar):
        KeptCar(car=car).save(copies.car_folder / f"{car.name}{KEPT_SUFFIX}")
    else:
        write_kept_params(stock_params(car, torcs_dir), copies.car_folder / f"{car.name}.xml")


def _note_change(reference: str) -> None:
    warn_input(f"{reference} is gone or has changed, so the run goes on with its own copy")


def _track_as_it_was(copy: Path, reference: str, settings: RunSettings) -> Track:
    """The original while it is the same, since that has its scenery and is the game's own."""
    track = read_kept_track(copy)
    if reference.startswith(ONLY_IN_RUN):
        return track
    if original := reloaded(track, reference, settings.torcs_dir):
        return replace(original, name=track.name)
    _note_change(reference)
    return track


def _car_as_it_was(copy: Path, settings: RunSettings) -> str:
    def load(reference: Path | str) -> AnyCar:
        car = load_car(reference, setup=settings.setup, torcs_dir=settings.torcs_dir)
        return car.model_copy(update={"reference": ""})

    assert settings.car
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        car = load(copy)
        with suppress(InputError):
            if load(settings.car) == car:
                return settings.car
    _note_change(settings.car)
    return str(copy)


def scenarios_as_they_were(folder: Path, config: AnyConfig) -> list[Scenario]:
    """A run's scenarios, from its copies where the originals are gone or have changed.

    A run that has no copies raises `InputError` if a track's length has changed.
    """
    copies, settings = Copies(folder), config.settings
    if isinstance(settings.setup, dict):
        settings = settings.model_copy(update={"setup": CarriedSetup(settings.setup)})
    tracks = [
        _track_as_it_was(copy, reference, settings) if copy.exists() else reference
        for copy, reference in (
            (copies.track(k), each) for k, each in enumerate(settings.named_tracks)
        )
    ]
    car_copy = copies.car()
    car = _car_as_it_was(car_copy, settings) if car_copy and settings.car else settings.car
    scenarios = scenarios_of(settings.model_copy(update={"car": car}), None, tracks)
    for scenario, length_m in zip(scenarios, config.track_lengths_m, strict=False):
        if (track := scenario.track) and abs(track.length_m - length_m) > 0.01:
            raise InputError(f"{track.reference}: the track has changed since this run began")
    return scenarios


class Checkpoint(Document):
    NOUN = "checkpoint"
    LIMIT_BYTES = 1000 * MB
    INDENT = None

    csv_rows: Annotated[int, Field(ge=0)]  # What follows was written after this checkpoint.
    cpu_s: float
    online: OnlineState | None = None
    generations: GenerationsState | None = None
    fastest: FastestState | None = None
    general: GeneralState | None = None
    adapt: AdaptState | None = None
    polish: PolishState | None = None
    is_ahead: bool = False  # Whether the run has gone on since any champion in its folder.


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = path / "settings.json"
        self.checkpoint = path / "checkpoint.json"
        self.champion = path / "champion.json"
        self.picture = path / "run.png"
        self.setup = path / "setup.xml"
        kinds = OnlineMethod, GenerationalMethod, FastestMethod, GeneralMethod, AdaptMethod
        tables = (path / kind.TABLE for kind in kinds)
        results = self.champion, self.picture, self.setup
        self._files = self.settings, self.checkpoint, *tables, *results, Copies(path).folder

    @classmethod
    def numbered(cls, name: str, parent: Path = Path("runs")) -> "RunFolder":
        """A new folder `NAME-N`."""
        number = 1
        while True:
            path = parent / f"{_UNSAFE.sub('_', name)[:100]}-{number}"
            try:
                path.mkdir(parents=True)
            except FileExistsError:
                number += 1
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}; choose a folder with --out") from None
            else:
                return cls(path)

    def check_unused(self) -> None:
        for file in self._files:
            if os.path.lexists(file):
                raise InputError(
                    f"{self.path} already holds a run's {file.name}; choose another folder, or "
                    "carry on with `hotlap resume`"
                )

    @contextmanager
    def held(self) -> Iterator[None]:
        with held(self.path):
            for file in self._files:
                remove_drafts(self.path, file.name)
            yield

    def begin(self, config: AnyConfig, scenarios: Sequence[Scenario]) -> None:
        """Write all that a run needs to be resumed."""
        config.save(self.settings)
        keep_copies(self.path, scenarios)

    def table(self, name: str, columns: Sequence[str]) -> Table:
        return Table(self.path / name, columns)
