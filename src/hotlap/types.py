"""The classes that Hotlap returns, or passes to your code, for annotations and `isinstance`."""

from hotlap.cars.car import Car
from hotlap.cars.vdrift_car import VDriftCar
from hotlap.driving.catalogue import AnyDriver
from hotlap.driving.drive import DriveResult
from hotlap.driving.driver import Driver, MixedDriver
from hotlap.driving.line_driver import LineDriver
from hotlap.driving.tally import Stint
from hotlap.engines.own import Controls, Game
from hotlap.exports.track import ExportedTrack
from hotlap.lab.findings import ExperimentResult
from hotlap.lab.proving import CarFigures
from hotlap.neat.genome import Genome
from hotlap.online.learner import Ticket
from hotlap.online.scores import Scores
from hotlap.online.strategies import Strategy
from hotlap.peons.play import PeonResult
from hotlap.racing.overtake import OvertakeResult
from hotlap.racing.overtaking import Overtake
from hotlap.racing.race import RaceResult
from hotlap.serving.server import ServeResult
from hotlap.tracks.track import Track
from hotlap.training.result import EvolveResult, TrackResult
from hotlap.training.run import Progress

__all__ = [
    "AnyDriver",
    "Car",
    "CarFigures",
    "Controls",
    "DriveResult",
    "Driver",
    "EvolveResult",
    "ExperimentResult",
    "ExportedTrack",
    "Game",
    "Genome",
    "LineDriver",
    "MixedDriver",
    "Overtake",
    "OvertakeResult",
    "PeonResult",
    "Progress",
    "RaceResult",
    "Scores",
    "ServeResult",
    "Stint",
    "Strategy",
    "Ticket",
    "Track",
    "TrackResult",
    "VDriftCar",
]
