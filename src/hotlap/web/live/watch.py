"""Watching a car learn."""

import time
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.errors import InputError
from hotlap.exports.diagram import OUTPUT_LABELS, input_label, node_places
from hotlap.optimise.online.learner import Algorithm, Seed
from hotlap.optimise.online.strategies import STRATEGIES
from hotlap.training.folder import RunFolder
from hotlap.training.learning import Lap
from hotlap.training.settings import TargetLap
from hotlap.training.trainer import Trainer, cpu_clock_s, with_origin
from hotlap.validation import Model
from hotlap.web.live.cars import car_views, track_scene
from hotlap.web.live.game import LiveGame, Message, download
from hotlap.web.live.learner import LiveLearner
from hotlap.web.live.library import Library
from hotlap.world.tracks.track import Track

MAX_LAPS = 20_000
Speed = Annotated[float, Field(ge=0, le=100_000)]
# Never a user's module:object, which would be imported.
StrategyName = Literal[tuple(STRATEGIES)]  # type: ignore[valid-type]


class WatchStart(Model):
    algorithm: Algorithm = "neat"
    strategy: StrategyName | None = None  # type: ignore[valid-type]
    laps: Annotated[int, Field(ge=1, le=MAX_LAPS)] = 2000
    target_lap: TargetLap | None = None
    seed: Seed | None = None
    speed: Speed = 1


class _WatchOrder(Model):
    speed: Speed | None = None
    keep: bool = False


class Watch(LiveGame):
    ORDER = _WatchOrder

    def __init__(self, start: WatchStart, track: Track, car: str | None, library: Library) -> None:
        settings = start.model_dump(exclude={"speed"})
        self._learner = LiveLearner(track, car=car, torcs_dir=library.torcs_dir, **settings)
        self._run, self._speed, self._library = self._learner.run, start.speed, library
        self._laps: list[Lap] = []
        self._told_laps, self._told_matrix, self._cpu_s = 0, np.zeros(0), 0.0
        self._kept: tuple[int, Message] | None = None

    def scene(self) -> Message:
        self._told_laps, self._told_matrix = 0, np.zeros(0)
        config = self._run.config
        return track_scene(self._run.scenario) | {
            "beam_angles_deg": config.driver.observation.beam_angles_deg,
            "inputs": [*map(input_label, config.driver.senses.inputs), "bias"],
            "outputs": OUTPUT_LABELS[: config.driver.network.outputs],
            "target_lap": config.settings.get("target_lap"),
            "seed": config.settings.seed,
        }

    def advance(self, time_s: float, budget_s: float) -> None:
        started_s = time.thread_time()
        self._laps += self._learner.advance(time_s * self._speed, budget_s)
        self._cpu_s += time.thread_time() - started_s

    def obey(self, order: _WatchOrder) -> Message | None:
        self._speed = self._speed if order.speed is None else order.speed
        if not order.keep:
            return None
        if not self._laps:
            raise InputError("There is no champion before the first lap. Speed up, or wait.")
        if self._kept is None or self._kept[0] != len(self._laps):
            answer = self._keep()
            self._kept = len(self._laps), answer
        return self._kept[1]

    def _keep(self) -> Message:
        run = self._run
        if not run.finished:
            # A run can be saved only between slots.
            self._laps += run.advance()
        if not self._library.can_keep:
            driver = with_origin(run.champion(), run.config.settings, len(self._laps))
            return download("champion.json", driver.as_json(), "Saved as champion.json.")
        folder = RunFolder.numbered(run.scenario.track_name, self._library.room())
        with folder.held():
            folder.begin(run.config, run.scenarios)
            job = Trainer(run.config, run.scenarios, run, folder, cpu_clock_s() - self._cpu_s)
            end = job.conclude(self._laps)
        result = "cannot do two laps yet"
        if end.lap_time_s:
            faults = "" if end.clean else ", but is not clean"
            result = f"laps in {end.lap_time_s:.2f} s on the simulator{faults}"
        name = folder.path.name
        return {"notice": f"Kept as {name}. Its champion {result}.", "run": name}

    def _network(self, matrix: Array) -> Message:
        network = self._run.config.driver.network
        places = node_places(matrix, network.inputs + 1, network.outputs)
        return {"weights": matrix.astype(float).round(2).tolist(), "places": places.tolist()}

    def view(self) -> Message:
        run, batch, learning = self._run, self._run.batch, self._run.learning
        (car,), seen, (matrix, values) = (
            car_views(batch.engine),
            batch.engine.observed,
            batch.network_of(0),
        )
        beams_m = seen["beams_m"][0, : len(run.config.driver.observation.beam_angles_deg)]
        role = "trial" if learning.is_trying else "known"
        view = {
            "car": car,
            "beams_m": beams_m.astype(float).round(1).tolist(),
            "values": values.astype(float).round(2).tolist(),
            "wheel": "recovery" if batch.is_recovering(0) else role,
            "simulated_s": float(seen["time_s"][0]),
            "generation": learning.learner.generation,
            "species": learning.learner.species,
            "lap_times_s": [lap.lap_time_s for lap in self._laps[self._told_laps :]],
            "finished": run.finished,
        }
        self._told_laps = len(self._laps)
        if not np.array_equal(matrix, self._told_matrix):
            view["network"], self._told_matrix = self._network(matrix), matrix.copy()
        return view
