"""A heat: many learning cars on one track for about a minute, alone or in races of four."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hotlap.compiled.linking import entry_of
from hotlap.compiled.records import Array
from hotlap.engines.engine import NO_WEAR, seating
from hotlap.engines.sensors.noise import noise_keys
from hotlap.engines.sim.simulator import Simulator
from hotlap.optimise.gradients import ppo
from hotlap.policies.dense.control import DECISION_TICKS
from hotlap.policies.policy import Fit
from hotlap.policies.programs.sample import FIRM_STEERING
from hotlap.policies.scripted import scripted
from hotlap.rollout.batch import Batch
from hotlap.training.general.circuits import Circuit
from hotlap.training.general.rewards import Account, HeatArrays, Prices, take_notes
from hotlap.training.scoring import Variation
from hotlap.world.cars.catalogue import load_torcs_car

CARS, _RACE_SIZE = 64, 4
# On a `grid` the cars start close together, and in a `chase` strung out. An `obstacle` is a slow
# scripted car or a wreck.
KINDS = {"alone": 0.45, "grid": 0.2, "chase": 0.15, "obstacle": 0.2}
PRICES = Prices()
_ROUNDS_ALONE, _ROUNDS_IN_TRAFFIC = (12, 24), (7, 14)
_NOISY_SHARE, _SPUN_SHARE, _WRECK_SHARE, _BLIND_SHARE = 0.25, 0.1, 0.35, 0.5
# In a few heats, some cars are knocked into a slide in each round.
_KNOCKING_SHARE, _KNOCKED_SHARE, _KNOCK_RAD_S = 0.1, 0.2, 1.0
_MOST_LOST_GRIP, _MOST_LOST_THROTTLE = 0.25, 0.4
_SLOW_CARS_KMH = 20.0, 200.0
# An obstacle that everyone has passed by the first distance moves to at least the second ahead.
_PASSED_M, _WARNING_M = 15.0, 130.0


class Mileage(NamedTuple):
    """Sums over the learning cars."""

    driven_m: float = 0.0
    decisions: float = 0.0
    faults: float = 0.0
    contact_damage: float = 0.0


def _places(kind: str, circuit: Circuit, is_wreck: Array, size: int, rng: Generator) -> Array:
    """Stations, offsets and angles, with a row for each race and its front car first."""
    track, races = circuit.track, len(is_wreck)
    offsets_m = max(track.width_m / 2 - 1.5, 0.0) * rng.uniform(-1, 1, (races, size))
    gaps_m, angles_rad = rng.uniform(8, 70, (races, size)), np.zeros((races, size))
    if kind == "alone":
        is_spun = rng.random((races, 1)) < _SPUN_SHARE
        angles_rad += is_spun * rng.uniform(-1.5, 1.5, (races, 1))
        offsets_m *= np.where(is_spun, 0.6, 1)
    elif kind == "grid":
        gaps_m[:] = rng.uniform(6, 14, (races, 1))
        offsets_m = track.width_m / 6 * rng.choice((-1, 1), (races, 1)) * (-1) ** np.arange(size)
    elif kind == "obstacle":
        is_close = rng.random(races) < 0.7
        gaps_m[:, 1] = np.where(is_close, rng.uniform(7, 25, races), rng.uniform(25, 150, races))
        angles_rad[:, 0] = is_wreck * rng.uniform(-np.pi, np.pi, races)
    stations_m = -track.length_m * rng.random((races, 1)) - gaps_m.cumsum(axis=1)
    return np.array([stations_m, offsets_m, angles_rad])


class Heat:
    """Every car shares the weights of `fit`, and so drives by the latest."""

    def __init__(self, circuit: Circuit, fit: Fit, variation: Variation, rng: Generator) -> None:
        self.circuit, self._rng = circuit, rng
        self.kind = str(rng.choice(list(KINDS), p=list(KINDS.values())))
        size = 1 if self.kind == "alone" else _RACE_SIZE
        self.rounds_left = int(rng.integers(*_ROUNDS_ALONE if size == 1 else _ROUNDS_IN_TRAFFIC))
        self._is_knocking = rng.random() < _KNOCKING_SHARE
        car = load_torcs_car(fit.car)
        self._engine = engine = Simulator(circuit.track, [car] * CARS, wear=NO_WEAR, race_size=size)
        keys = noise_keys(rng.integers(2**63), np.arange(CARS))
        engine.set_noise(keys * (rng.random(CARS) < _NOISY_SHARE))
        self._batch = batch = Batch(engine, [None] * CARS, engine.cars)
        batch.assign(np.arange(CARS), fit)
        group, self._accounts = batch.group_of(0), Account.zeros(CARS)
        self._accounts["is_learner"] = True
        self._seats = seating(CARS // size, size)
        self._stand(self._seats, variation)
        engine["fuel_l"] = car.fuel_l * rng.uniform(0.5, 1, CARS)
        engine.sense()
        front = self._seats[:, 0]
        self._first_obstacles = batch.snapshot(front), engine["station_m", front]
        blocks = (each.blocks for each in (engine, engine.observations, batch.aids))
        cars = HeatArrays(*blocks, group.params.blocks, group.state.blocks, self._accounts)  # type: ignore[call-arg]
        prices = PRICES._replace(travel=PRICES.travel * circuit.hilliness)
        head = cars, circuit.road, prices, float(circuit.track.length_m), size
        examples = np.empty((0,) * 4, np.float32), np.empty((0,) * 3, np.float32), 0
        self._note = partial(entry_of(take_notes, *head, *examples), *head)

    def _stand(self, seats: Array, variation: Variation) -> None:
        rng, batch, (races, size) = self._rng, self._batch, seats.shape
        is_wreck = np.less(rng.random(races), _WRECK_SHARE)
        places = _places(self.kind, self.circuit, is_wreck, size, rng)
        batch.reset(list(places.reshape(3, -1)[:, seats.argsort(axis=None)]))
        # The cars in front are the slower, in the turns or on the straights.
        slowness = rng.random(seats.shape) * np.linspace(size > 1, 0, size)
        lost_grip, lost_throttle = slowness * rng.random((2, *seats.shape))
        grips = 1 + variation.grip * rng.uniform(-1, 1, seats.shape) - _MOST_LOST_GRIP * lost_grip
        batch.vary(grips, variation.delay * rng.random(seats.shape), seats)
        batch.set_params(seats, {"most_throttle": 1 - _MOST_LOST_THROTTLE * lost_throttle})
        front, is_learner = seats[:, 0], self._accounts["is_learner"]
        if self.kind == "obstacle":
            batch.assign(front, scripted("sample", **FIRM_STEERING).fit(self._engine.cars[0]))
            lanes = (places[1, :, 0] / (self.circuit.track.width_m / 2)).clip(-0.7, 0.7)
            slowest, fastest = np.log(_SLOW_CARS_KMH)
            lanes *= rng.random(races) < 0.7  # The others make for the middle.
            batch.set_params(
                front,
                {"top_kmh": np.exp(rng.uniform(slowest, fastest, races)), "lane": lanes},
            )
            batch.automate(front[is_wreck], self._engine.cars[0])
            is_learner[front] = False
        elif size > 1:
            # A car that sees nobody holds its line, as most rivals do.
            blind = front[rng.random(races) < _BLIND_SHARE]
            self._engine.fans["sees_cars", blind] = is_learner[blind] = False

    def _move_obstacles(self) -> None:
        """Make each one that has been passed into a copy of whichever first stood next ahead."""
        (snapshot, first_m), lap_m = self._first_obstacles, self.circuit.track.length_m
        stations_m = self._engine["station_m", self._seats]
        leads_m = (stations_m[:, 1:] - stations_m[:, :1] + lap_m / 2) % lap_m - lap_m / 2
        leaders_m = stations_m[:, 0] + leads_m.max(axis=1)
        nearest = ((first_m - leaders_m[:, None] - _WARNING_M) % lap_m).argmin(axis=1)
        is_passed = leads_m.min(axis=1) > _PASSED_M
        self._batch.restore(self._seats[is_passed, 0], snapshot[nearest[is_passed]])
        self._engine.sense()

    def drive(self, decisions: ppo.Decisions, sigmas: Array) -> Mileage:
        """Drive a round, with a decision for each row. `sigmas` are the nudges' deviations."""
        (inputs, notes), rng, engine = decisions, self._rng, self._engine
        nudges = rng.standard_normal((*notes.shape[:2], 2), np.float32)
        notes[..., ppo.NUDGE : ppo.ODD_NUDGE + 1] = sigmas * nudges
        if self._is_knocking:
            has_room = abs(engine.observations["track_position"]) < 0.6
            is_hit = has_room & (rng.random(CARS) < _KNOCKED_SHARE)
            engine["yaw_rate_rad_s"] += is_hit * rng.uniform(-_KNOCK_RAD_S, _KNOCK_RAD_S, CARS)
        if self.kind == "obstacle":
            self._move_obstacles()
        self._note(inputs, notes, -1)
        for step in range(len(notes)):
            self._batch.advance(DECISION_TICKS, is_sensed=True)
            self._note(inputs, notes, step)
        self.rounds_left -= 1
        mileage = Mileage(*(float(self._accounts[name].sum()) for name in Mileage._fields))
        for name in Mileage._fields:
            self._accounts[name] = 0
        return mileage
