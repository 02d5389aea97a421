"""Keeping a run's tracks and car in its folder, so that it can go on whatever becomes of theirs."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hotlap.errors import InputError, InputWarning, warn_input
from hotlap.policies.copies import ONLY_IN_RUN, Copies
from hotlap.rollout.scenario import Scenario
from hotlap.storage import replacing
from hotlap.training.config import LineRunConfig, RunConfig, scenarios_of
from hotlap.training.settings import RunSettings
from hotlap.world.cars import kept
from hotlap.world.cars.catalogue import AnyCar, load_car, stock_params
from hotlap.world.cars.scr_car import is_stand_in
from hotlap.world.cars.setups import CarriedSetup
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.torcs_files.install import find_torcs
from hotlap.world.torcs_files.reader import read_params
from hotlap.world.torcs_files.writer import write_params
from hotlap.world.tracks.catalogue import reloaded
from hotlap.world.tracks.kept import kept_track, read_kept_track
from hotlap.world.tracks.torcs_folder import source_file
from hotlap.world.tracks.track import Track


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
        kept.KeptCar(car=car).save(copies.car_folder / f"{car.name}{kept.SUFFIX}")
    else:
        kept.write_kept_params(stock_params(car, torcs_dir), copies.car_folder / f"{car.name}.xml")


def _note_change(reference: str) -> None:
    message = f"{reference} is gone or has changed, so the run goes on with its own copy"
    warn_input(message)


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


def scenarios_as_they_were(folder: Path, config: RunConfig | LineRunConfig) -> list[Scenario]:
    """A run's venues, from its copies where the originals are gone or have changed.

    A run that has no copies raises `InputError` if a track's length has changed.
    """
    copies, settings = Copies(folder), config.settings
    if isinstance(settings.setup, dict):
        settings = settings.model_copy(update={"setup": CarriedSetup(settings.setup)})
    tracks = [
        _track_as_it_was(copy, reference, settings) if copy.exists() else reference
        for copy, reference in ((copies.track(k), each) for k, each in enumerate(settings.track))
    ]
    car = (
        _car_as_it_was(copy, settings) if (copy := copies.car()) and settings.car else settings.car
    )
    scenarios = scenarios_of(settings.model_copy(update={"car": car}), None, tracks)
    for scenario, length_m in zip(scenarios, config.track_lengths_m, strict=False):
        if scenario.track and abs(scenario.track.length_m - length_m) > 0.01:
            raise InputError(
                f"{scenario.track.reference}: the track has changed since this run began"
            )
    return scenarios
