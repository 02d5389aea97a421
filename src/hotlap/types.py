"""The classes that Hotlap returns, or passes to your code, for annotations and `isinstance`."""

from hotlap.championships.scoring import ChampionshipResult
from hotlap.engines.engine import Controls
from hotlap.engines.own import Game
from hotlap.experiments.experiment import ExperimentResult
from hotlap.experiments.proving import CarFigures
from hotlap.exports.track import ExportedTrack
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.online.learner import Ticket
from hotlap.optimise.online.strategies import Scores, Strategy
from hotlap.peons.game import PeonResult
from hotlap.policies.dense.driver import DenseDriver
from hotlap.policies.hosted.program import ScrProgram
from hotlap.policies.hosted.python import PythonDriver
from hotlap.policies.hosted.sensors import Sensors
from hotlap.policies.line import LineDriver
from hotlap.policies.line_mix import LineMixDriver
from hotlap.policies.mix import MixedDriver
from hotlap.policies.neat import Driver
from hotlap.policies.policy import Policy as AnyDriver
from hotlap.policies.scripted import ScriptedDriver
from hotlap.racing.compare import CompareResult
from hotlap.racing.corners import Corner
from hotlap.racing.overtaking import Overtake, OvertakeResult
from hotlap.racing.race import RaceResult
from hotlap.rollout.drive import DriveResult
from hotlap.rollout.results import Results, Stint
from hotlap.scr_server.server import ServeResult
from hotlap.training.method import Progress
from hotlap.training.trainer import EvolveResult, TrackResult
from hotlap.training.tuning.tune import TuneResult
from hotlap.world.cars.car import Car
from hotlap.world.cars.vdrift_car import VDriftCar
from hotlap.world.tracks.track import Track

__all__ = [
    "AnyDriver",
    "Car",
    "CarFigures",
    "ChampionshipResult",
    "CompareResult",
    "Controls",
    "Corner",
    "DenseDriver",
    "DriveResult",
    "Driver",
    "EvolveResult",
    "ExperimentResult",
    "ExportedTrack",
    "Game",
    "Genome",
    "LineDriver",
    "LineMixDriver",
    "MixedDriver",
    "Overtake",
    "OvertakeResult",
    "PeonResult",
    "Progress",
    "PythonDriver",
    "RaceResult",
    "Results",
    "Scores",
    "ScrProgram",
    "ScriptedDriver",
    "Sensors",
    "ServeResult",
    "Stint",
    "Strategy",
    "Ticket",
    "Track",
    "TrackResult",
    "TuneResult",
    "VDriftCar",
]
