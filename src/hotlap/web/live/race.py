"""A person's race against drivers, on the simulator."""

from collections.abc import Mapping

import numpy as np

from hotlap.engines.engine import NO_WEAR
from hotlap.errors import InputError
from hotlap.optimise.neat.network import wire_genome
from hotlap.policies.policy import Policy
from hotlap.racing.race import check_grid
from hotlap.rollout.batch import Batch, new_readings
from hotlap.rollout.drive import fuelled
from hotlap.rollout.replay import MAX_SAMPLES, Recorder
from hotlap.rollout.scenario import Scenario, car_for
from hotlap.rollout.tally import Limits
from hotlap.validation import Model
from hotlap.web.live.game import (
    KeptFile,
    LiveGame,
    Message,
    Ticker,
    car_views,
    download,
    track_scene,
)
from hotlap.web.live.keyboard import Key, Keyboard, key_params
from hotlap.web.live.learner import TICKS_PER_S, LearningOpponent, PlayerPace
from hotlap.web.live.library import Library

PLAYER = "You"
_COUNTDOWN_S, _TICKS_PER_CHUNK = 3.0, 250


class _RaceOrder(Model):
    keys: frozenset[Key] | None = None  # Those that are down. Any of them starts the race.
    pause: bool = False
    rescue: bool = False
    keep: bool = False


class LiveRace(LiveGame):
    """The person starts last. Nobody burns fuel or takes harm."""

    ORDER = _RaceOrder

    def __init__(
        self,
        scenario: Scenario,
        opponents: Mapping[str, Policy | None],
        laps: int,
        library: Library,
    ) -> None:
        """An opponent with no driver is a learner or a pacer, by its name."""
        assert scenario.track
        check_grid(scenario.track, len(opponents) + 1)
        self._scenario, self._laps, self._library = scenario, laps, library
        self._names, self._player = [*opponents, PLAYER], len(opponents)
        self._pace = PlayerPace(scenario.track.length_m)
        self._learners = {
            car: LearningOpponent(name, scenario, self._pace)
            for car, (name, driver) in enumerate(opponents.items())
            if driver is None
        }
        given = enumerate(opponents.values())
        drivers = [each or self._learners[car].driver for car, each in given]
        cars = []
        for driver in drivers:
            own = car_for(driver, scenario.car, None, None, scenario.torcs_dir)
            cars.append(fuelled(driver, own, scenario.track, Limits(laps=1)))
        cars.append(scenario.car)
        engine = scenario.open(cars, len(cars), wear=NO_WEAR)
        self._batch, self._ticker = Batch(engine, [*drivers, Keyboard()], cars), Ticker(TICKS_PER_S)
        self._lap_times_s: list[list[float]] = [[] for _ in cars]
        self._readings = new_readings(_TICKS_PER_CHUNK, len(cars))
        self._recorder, self._unrecorded = Recorder(MAX_SAMPLES), 0
        self._countdown_s, self._is_paused = _COUNTDOWN_S, True
        self._kept: KeptFile | None = None
        # Compile now, and not at the green light.
        self._batch.advance(0)

    @property
    def _is_over(self) -> bool:
        return len(self._lap_times_s[self._player]) >= self._laps

    def scene(self) -> Message:
        self._is_paused = True
        self._batch.set_params(self._player, key_params(frozenset()))
        return track_scene(self._scenario) | {"names": self._names, "laps": self._laps}

    def obey(self, order: _RaceOrder) -> Message | None:
        if order.keys is not None:
            self._batch.set_params(self._player, key_params(order.keys))
        self._is_paused = order.pause or (self._is_paused and not order.keys)
        if order.rescue and self._countdown_s <= 0 and not self._is_over:
            self._batch.rescue(self._player)
        if order.keep:
            return self._kept.answer if self._kept and self._kept.is_there else self._keep()
        return None

    def _keep(self) -> Message:
        if not self._is_over:
            raise InputError("A replay can be kept once you have finished.")
        self._record()
        track = self._scenario.track
        assert track
        replay = self._recorder.replay(self._scenario.engine, track, self._names, self._lap_times_s)
        if not self._library.can_keep:
            return download("race.json", replay.as_json(), "Saved as race.json.")
        path = self._library.keep_replay(replay, f"race-{track.name}")
        self._kept = KeptFile(path, {"notice": f"Kept as {path.name}.", "replay": path.name})
        return self._kept.answer

    def _record(self) -> None:
        self._recorder(self._readings[: self._unrecorded])
        self._unrecorded = 0

    def _tick(self) -> None:
        seen = self._batch.engine.observed
        self._batch.advance(1, self._readings[self._unrecorded :])
        self._unrecorded += 1
        if self._unrecorded == _TICKS_PER_CHUNK:
            self._record()
        for times_s, own in zip(self._lap_times_s, seen, strict=True):
            if len(times_s) < min(own["laps"], self._laps):
                times_s.append(round(float(own["last_lap_s"]), 3))
        self._pace.note(*(float(seen[name][self._player]) for name in ("time_s", "distance_m")))

    def advance(self, time_s: float, budget_s: float) -> None:
        if self._is_paused or self._is_over:
            return
        for car, opponent in self._learners.items():
            if leader := opponent.practise(time_s, budget_s / len(self._learners)):
                self._batch.set_table(car, wire_genome(leader).weights)
        self._countdown_s -= time_s
        for _ in range(self._ticker.due(time_s) if self._countdown_s <= 0 else 0):
            if not self._is_over:
                self._tick()

    def view(self) -> Message:
        cars = car_views(self._batch.engine)
        for index, (car, times_s) in enumerate(zip(cars, self._lap_times_s, strict=True)):
            car["best_lap_s"] = min(times_s, default=None)
            car["finish_s"] = sum(times_s) if len(times_s) == self._laps else None
            car["learning"] = self._learners[index].view() if index in self._learners else None
        order = sorted(cars, key=lambda car: (car["finish_s"] or np.inf, car["position"]))
        for position, car in enumerate(order, 1):
            car["position"] = position
        state = "over" if self._is_over else "paused" if self._is_paused else "racing"
        start = {
            "countdown_s": max(self._countdown_s, 0),
            "begun": self._countdown_s < _COUNTDOWN_S,
        }
        return {"cars": cars, "state": state, **start}
