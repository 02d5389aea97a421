"""Online runs that go by the clock: one to watch, and opponents that go on learning in a race.

One car needs hours to learn. So each opponent practises on a track of its own, far faster than real
time, and the leader of that run drives the car in the race.
"""

import time
from collections import deque
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from hotlap.compiled.records import Array
from hotlap.engines.sim.block import TICK_MS
from hotlap.errors import InputError
from hotlap.exports.diagram import OUTPUT_LABELS, input_label, node_places
from hotlap.optimise.neat.genome import Genome
from hotlap.optimise.online.learner import Algorithm, Seed
from hotlap.optimise.online.strategies import STRATEGIES
from hotlap.rollout.drive import MAX_LAPS
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import lap_limit_s
from hotlap.training.adaptive import AdaptiveLearning
from hotlap.training.config import lasting_reference, make_config
from hotlap.training.fitness import paper_fitness
from hotlap.training.folder import RunFolder
from hotlap.training.learning import Lap
from hotlap.training.online import OnlineMethod
from hotlap.training.settings import OnlineSettings, TargetLap
from hotlap.training.trainer import Trainer, cpu_clock_s, with_origin
from hotlap.validation import Model, validated
from hotlap.web.live.game import (
    KeptFile,
    LiveGame,
    Message,
    Ticker,
    car_views,
    download,
    track_scene,
)
from hotlap.web.live.library import Library
from hotlap.world.tracks.track import Track

TICKS_PER_S = 1000 / TICK_MS
_TICKS_PER_LOOK = 1000  # At the clock.

LEARNER, PACER = "learner", "pacer"
# A learner should be seen to improve over some laps, and a pacer should follow within one.
_PRACTICE_SPEEDS = {LEARNER: 40, PACER: 2000}
_FIRST_PACE_M_S, _MAX_WARM_UP_LAPS = 25.0, 500
_LEAST_M, _NOTE_EVERY_S = 300.0, 2.0

MAX_WATCHED_LAPS = 20_000
Speed = Annotated[float, Field(ge=0, le=100_000)]
# Never a user's module:object, which would be imported.
StrategyName = Literal[tuple(STRATEGIES)]  # type: ignore[valid-type]


class LiveLearner:
    def __init__(self, track: Track, **settings: Any) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        reference = lasting_reference(track, given.get("torcs_dir"))
        chosen = validated(OnlineSettings, given | {"track": reference})
        config, (scenario,) = make_config(chosen, None, [track])
        self.run = OnlineMethod(config, scenario, paper_fitness, None, None)
        self._ticker = Ticker(TICKS_PER_S)
        self.run.advance_by(0)

    def advance(self, simulated_s: float, budget_s: float) -> list[Lap]:
        """What does not fit in the budget is dropped, not owed."""
        ticks, laps = self._ticker.due(simulated_s), list[Lap]()
        deadline_s = time.monotonic() + budget_s
        while ticks > 0 and not self.run.finished:
            driven, ended = self.run.advance_by(min(ticks, _TICKS_PER_LOOK))
            ticks, laps = ticks - driven, laps + ended
            if time.monotonic() > deadline_s:
                break
        return laps


class PlayerPace:
    """The time that a car took over its last lap's length, or would take at its pace so far."""

    def __init__(self, length_m: float) -> None:
        self._length_m, self._marks = length_m, deque([(0.0, 0.0)], maxlen=1000)
        self.lap_s = length_m / _FIRST_PACE_M_S

    def note(self, time_s: float, distance_m: float) -> None:
        marks = self._marks
        if time_s - marks[-1][0] < _NOTE_EVERY_S:
            return
        marks.append((time_s, distance_m))
        while len(marks) > 2 and distance_m - marks[1][1] >= self._length_m:
            marks.popleft()
        if (gone_m := distance_m - marks[0][1]) >= min(_LEAST_M, self._length_m):
            lap_s = (time_s - marks[0][0]) * self._length_m / gone_m
            self.lap_s = min(lap_s, lap_limit_s(self._length_m))


class LearningOpponent:
    def __init__(self, kind: str, scenario: Scenario, pace: PlayerPace) -> None:
        assert scenario.track
        self._pace, self._speed = pace if kind == PACER else None, _PRACTICE_SPEEDS[kind]
        self._practice = LiveLearner(
            scenario.track,
            car=scenario.car.reference,
            torcs_dir=scenario.torcs_dir,
            strategy="adaptive",
            laps=MAX_LAPS,
            target_lap=self._pace and self._pace.lap_s,
            vary_grip=0,
            vary_delay=0,
        )
        run = self._practice.run
        assert isinstance(run.learning, AdaptiveLearning)
        self._learning = run.learning
        while not self._learning.state.stable:
            run.advance()
            if self._learning.counters.laps > _MAX_WARM_UP_LAPS:
                raise InputError(f"The {kind} cannot get round this track in this car.")
        self.driver = run.config.driver_with(self._learning.state.stable[0].genome)

    def practise(self, time_s: float, budget_s: float) -> Genome | None:
        """Returns the leader, if it is a new one."""
        if self._pace:
            self._learning.aim_for(self._pace.lap_s)
        self._practice.advance(time_s * self._speed, budget_s)
        stable = self._learning.state.stable
        if not stable or stable[0].genome is self.driver.network:
            return None
        self.driver = self._practice.run.config.driver_with(stable[0].genome)
        return self.driver.network

    def view(self) -> dict[str, float | None]:
        learning = self._learning
        return {
            "practice_laps": learning.counters.laps,
            "generation": learning.learner.generation,
            "leader_lap_s": next((each.ghost.lap_s for each in learning.state.stable), None),
            "target_lap_s": self._pace.lap_s if self._pace else None,
        }


class WatchStart(Model):
    algorithm: Algorithm = "neat"
    strategy: StrategyName | None = None  # type: ignore[valid-type]
    laps: Annotated[int, Field(ge=1, le=MAX_WATCHED_LAPS)] = 2000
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
        self._kept: KeptFile | None = None
        self._kept_laps = 0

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
        if self._kept and self._kept.is_there and self._kept_laps == len(self._laps):
            return self._kept.answer
        return self._keep()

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
            started_cpu_s = cpu_clock_s() - self._cpu_s
            trainer = Trainer(run.config, run.scenarios, run, folder, started_cpu_s)
            end = trainer.conclude(self._laps)
        result = "cannot do two laps yet"
        if end.lap_time_s:
            faults = "" if end.clean else ", but is not clean"
            result = f"laps in {end.lap_time_s:.2f} s on the simulator{faults}"
        name = folder.path.name
        answer = {"notice": f"Kept as {name}. Its champion {result}.", "run": name}
        self._kept, self._kept_laps = KeptFile(folder.champion, answer), len(self._laps)
        return answer

    def _network(self, matrix: Array) -> Message:
        network = self._run.config.driver.network
        places = node_places(matrix, network.inputs + 1, network.outputs)
        return {"weights": matrix.astype(float).round(2).tolist(), "places": places.tolist()}

    def view(self) -> Message:
        run, batch, learning = self._run, self._run.batch, self._run.learning
        (car,), seen = car_views(batch.engine), batch.engine.observed
        matrix, values = batch.network_of(0)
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
