"""Opponents that go on learning during a race.

One car needs hours to learn. So each practises online on a track of its own, far faster than real
time, and the leader of that run drives the car in the race.
"""

from collections import deque

from hotlap.errors import InputError
from hotlap.optimise.neat.genome import Genome
from hotlap.rollout.drive import MAX_LAPS
from hotlap.rollout.scenario import Scenario
from hotlap.rollout.tally import lap_limit_s
from hotlap.training.adaptive import AdaptiveLearning
from hotlap.web.live.learner import LiveLearner

LEARNER, PACER = "learner", "pacer"
# A learner should be seen to improve over some laps, and a pacer should follow within one.
_PRACTICE_SPEEDS = {LEARNER: 40, PACER: 2000}
_FIRST_PACE_M_S, _MAX_WARM_UP_LAPS = 25.0, 500
_LEAST_M, _NOTE_EVERY_S = 300.0, 2.0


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
