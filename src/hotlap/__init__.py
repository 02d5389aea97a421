"""Evolve racing drivers for TORCS in seconds.

The names in `__all__` are the public interface. They load on first use, because importing Numba
would slow down every command.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hotlap.cars.car import Car
    from hotlap.cars.catalogue import list_cars, load_car
    from hotlap.cars.vdrift_car import VDriftCar
    from hotlap.driving.catalogue import list_drivers, load_driver, mix_drivers
    from hotlap.driving.drive import DriveResult, drive
    from hotlap.driving.driver import Driver, MixedDriver
    from hotlap.driving.info import driver_info
    from hotlap.driving.line_driver import LineDriver
    from hotlap.driving.replay import Replay
    from hotlap.driving.tally import Stint
    from hotlap.engines.own import Controls, Game, Motion
    from hotlap.errors import EngineError, InputError, InputWarning
    from hotlap.exports.export import export_driver
    from hotlap.exports.importing import import_driver
    from hotlap.exports.track import ExportedTrack, export_track, generate_track
    from hotlap.lab.bench import bench
    from hotlap.lab.doctor import doctor
    from hotlap.lab.experiment import ExperimentResult, experiment
    from hotlap.lab.proving import CarFigures, measure_car
    from hotlap.neat.genome import Genome
    from hotlap.neat.network import Network
    from hotlap.neat.settings import NeatSettings
    from hotlap.neat.text_format import read_genomes
    from hotlap.online.learner import Learner, Ticket
    from hotlap.online.scores import Scores
    from hotlap.online.strategies import SelectionSettings, Strategy
    from hotlap.peons.play import PeonResult, play_peons
    from hotlap.peons.population import PeonPopulation
    from hotlap.racing.overtaking import Overtake, OvertakeResult, overtake
    from hotlap.racing.race import RaceResult, race
    from hotlap.serving.server import ServeResult, serve_scr
    from hotlap.tracks.catalogue import list_tracks, load_track
    from hotlap.tracks.info import track_info
    from hotlap.tracks.track import Track
    from hotlap.training.evolve import evolve, resume
    from hotlap.training.fitness import overtaking_fitness, paper_fitness, transfer_fitness
    from hotlap.training.job import EvolveResult
    from hotlap.training.run import Progress

_MODULES = {
    "cars.car": ["Car"],
    "cars.catalogue": ["list_cars", "load_car"],
    "cars.vdrift_car": ["VDriftCar"],
    "driving.catalogue": ["list_drivers", "load_driver", "mix_drivers"],
    "driving.drive": ["DriveResult", "drive"],
    "driving.driver": ["Driver", "MixedDriver"],
    "driving.line_driver": ["LineDriver"],
    "driving.info": ["driver_info"],
    "driving.tally": ["Stint"],
    "engines.own": ["Controls", "Game", "Motion"],
    "errors": ["EngineError", "InputError", "InputWarning"],
    "exports.export": ["export_driver"],
    "exports.importing": ["import_driver"],
    "exports.track": ["ExportedTrack", "export_track", "generate_track"],
    "lab.bench": ["bench"],
    "lab.doctor": ["doctor"],
    "lab.experiment": ["ExperimentResult", "experiment"],
    "lab.proving": ["CarFigures", "measure_car"],
    "neat.genome": ["Genome"],
    "neat.network": ["Network"],
    "neat.settings": ["NeatSettings"],
    "neat.text_format": ["read_genomes"],
    "online.learner": ["Learner", "Ticket"],
    "online.scores": ["Scores"],
    "online.strategies": ["SelectionSettings", "Strategy"],
    "peons.play": ["PeonResult", "play_peons"],
    "peons.population": ["PeonPopulation"],
    "racing.overtaking": ["Overtake", "OvertakeResult", "overtake"],
    "racing.race": ["RaceResult", "race"],
    "driving.replay": ["Replay"],
    "serving.server": ["ServeResult", "serve_scr"],
    "tracks.catalogue": ["list_tracks", "load_track"],
    "tracks.info": ["track_info"],
    "tracks.track": ["Track"],
    "training.evolve": ["evolve", "resume"],
    "training.fitness": ["overtaking_fitness", "paper_fitness", "transfer_fitness"],
    "training.job": ["EvolveResult"],
    "training.run": ["Progress"],
}

__all__ = [
    "Car",
    "CarFigures",
    "Controls",
    "DriveResult",
    "Driver",
    "EngineError",
    "EvolveResult",
    "ExperimentResult",
    "ExportedTrack",
    "Game",
    "Genome",
    "InputError",
    "InputWarning",
    "Learner",
    "LineDriver",
    "MixedDriver",
    "Motion",
    "NeatSettings",
    "Network",
    "Overtake",
    "OvertakeResult",
    "PeonPopulation",
    "PeonResult",
    "Progress",
    "RaceResult",
    "Replay",
    "Scores",
    "SelectionSettings",
    "ServeResult",
    "Stint",
    "Strategy",
    "Ticket",
    "Track",
    "VDriftCar",
    "bench",
    "doctor",
    "drive",
    "driver_info",
    "evolve",
    "experiment",
    "export_driver",
    "export_track",
    "generate_track",
    "import_driver",
    "list_cars",
    "list_drivers",
    "list_tracks",
    "load_car",
    "load_driver",
    "load_track",
    "measure_car",
    "mix_drivers",
    "overtake",
    "overtaking_fitness",
    "paper_fitness",
    "play_peons",
    "race",
    "read_genomes",
    "resume",
    "serve_scr",
    "track_info",
    "transfer_fitness",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"hotlap.{module}"), name)
    raise AttributeError(f"module 'hotlap' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
