"""How a dense driver learns a track in one car: by evolving its notes as it drives.

Each knot of the notes has two genes. Its boldness adds to the pedal and takes from the sensed
speed, and its line adds to the steering. A knot is judged some seconds after each pass, by the
stretches that followed it. The numbers were tuned on generated tracks and on those that `ace`
was trained on.
"""

import math
import random
from typing import Any

from hotlap.policies.dense.control import DECISION_S, LOCK_M_S, LOCK_RAD_M_S
from hotlap.policies.dense.notes import KNOT_M, MOST_KNOTS, NO_LIMIT_M_S
from hotlap.policies.policy import Student

_SPEED_PER_BOLDNESS, _LEAST_BOLDNESS, _MOST_BOLDNESS = -0.0525, -2.0, 1.2
# Two laps in turn try opposite mutations of this size, and the genes step towards the better.
_BOLDNESS_MUTATION, _LINE_MUTATION, _BOLDNESS_STEP, _LINE_STEP = 0.062, 0.12, 0.41, 0.32
_REACH_S, _JUDGED_AFTER_S, _LEAST_USUAL_LOSS_S, _MOST_SURPRISE = 5.3, 7.4, 0.03, 1.5
# A stretch's room is how far it stayed from trouble. Running wide counts by where the car will
# soon be. An apex is meant to be near the edge, so there only the place itself counts.
_SOON_S, _WIDE_M, _WIDE_S, _APEX_M = 0.2, 0.28, 0.018, 0.83
_SLIDE, _PER_ROOT_OF_DAMAGE_M, _LEAST_ROOM_M, _COST_S_M2 = 0.37, 0.17, -3.0, 0.14
# The network's steering ends at 4. Near that it has nothing left with which to save the car, which
# shows a lap or two before the car runs wide.
_MOST_EFFORT, _EFFORT_GAIN = 3.5, 0.3
# A knot answers for the room in the seconds after it, and less and less for any beyond those.
_ANSWERABLE_S, _EXCUSE_M_S = 2.7, 1.0
_DARING_PER_M, _MOST_DARING, _CAUTION_PER_PASS, _FEAR_PER_M = 0.021, 0.08, 0.021, 0.7
_BACKING_PER_M, _BACKING_PER_CRASH, _CRASH_M = 0.26, 0.058, -1.0
_LAST_NERVE_DAMAGE = 4000.0  # It dares less as damage mounts, and from here nothing.
# In its first laps it learns to swing out before a turn: towards the turn of the next second, and
# away from that of the one after.
_SWING_LAPS, _SWING = 2, ((0.0, 0.045), (1.0, 0.125), (2.0, -0.145))


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


class Pass:
    """One drive along the stretch from a knot to the next."""

    def __init__(self, knot: int, start_s: float, turn: float) -> None:
        self.knot, self.start_s, self.turn = knot, start_s, turn
        self.room_m, self.loss_s = math.inf, 0.0  # The loss is against the lap before.


class Knot:
    """Its genes, the mutation that is on trial, and what it has been through."""

    def __init__(self) -> None:
        self.boldness = self.line = self.boldness_trial = self.line_trial = 0.0
        self.passes, self.fear, self.cost_s = 0, 0.0, 0.0

    def row(self, trial: float) -> list[float]:
        """Its row of the notes, with so much of the mutation."""
        boldness = self.boldness + trial * self.boldness_trial
        line = self.line + trial * self.line_trial
        return [boldness, line, _SPEED_PER_BOLDNESS * boldness, NO_LIMIT_M_S]

    def dare(self, room_m: float, nerve: float) -> None:
        """Grow bolder where there was room, and back off where there was none."""
        if room_m >= 0:
            caution = 1 + _CAUTION_PER_PASS * self.passes + self.fear
            more = nerve * min(_DARING_PER_M * room_m, _MOST_DARING) / caution
            self.boldness += _within(_MOST_BOLDNESS - self.boldness, 0.0, more)
            return
        back = _BACKING_PER_M * min(-room_m, 1.5) * (0.07 + max(self.boldness, 0.0))
        back += _BACKING_PER_CRASH * max(_CRASH_M - room_m, 0.0)
        self.boldness = max(self.boldness - back, _LEAST_BOLDNESS)
        self.fear -= _FEAR_PER_M * room_m


class NoteStudent(Student):
    """It begins once the car crosses the start line, which tells it the length of a lap."""

    COLUMNS = 4

    def __init__(self) -> None:
        self.params, self.table, self.length_m = {}, [], 0.0
        self._knots: list[Knot] = []
        # The last is under way, and the first leads to the next knot to be judged.
        self._passes: list[Pass] = []
        self._last: Any = None
        self._half_width_m, self._usual_loss_s, self._nerve, self._effort = 5.0, 0.05, 1.0, 0.0
        self._random, self._signs = random.Random(0), (0.0, 0.0)

    def watch(self, seen: Any, wheels_rad: float) -> bool:
        last = self._last
        if last and 0 <= seen.time_s - last[0] < DECISION_S:
            return False
        self._last = seen.time_s, seen.station_m, seen.distance_m, seen.track_position, seen.damage
        if not last or seen.time_s < last[0]:  # A race has begun.
            self._passes.clear()
            return False
        time_s, station_m, distance_m, position, damage = last
        if not self._knots:
            return self._begin(station_m + seen.distance_m - distance_m - seen.station_m)
        moved_m = (seen.station_m - station_m) % self.length_m
        elapsed_s, place = seen.time_s - time_s, seen.station_m * self.params["cells_per_m"]
        knot, passes = int(place) % len(self._knots), self._passes
        self._nerve = max(1 - seen.damage / _LAST_NERVE_DAMAGE, 0.0)
        steering = wheels_rad * (LOCK_M_S + abs(seen.speed_x_m_s)) / LOCK_RAD_M_S
        self._effort += _EFFORT_GAIN * (steering - self._effort)
        soon = seen.track_position + _SOON_S * (seen.track_position - position) / elapsed_s
        room_m = self._room_m(seen, soon, steering, seen.damage - damage)
        turn = seen.track_position + 0.55 * steering
        if not passes:
            passes.append(Pass(knot, seen.time_s, turn))
        passes[-1].room_m = min(passes[-1].room_m, room_m)
        # A car that has gone backwards is still in its pass. One that was silent skips some.
        if not 0 < (knot - passes[-1].knot) % len(self._knots) <= len(self._knots) // 2:
            return False
        past_m = place % 1 / self.params["cells_per_m"]
        self._end_pass(end_s := seen.time_s - elapsed_s * min(past_m / max(moved_m, 1e-3), 1.0))
        passes.append(Pass(knot, end_s, turn))
        count = len(passes)
        while len(passes) > 2 and end_s - passes[0].start_s > _JUDGED_AFTER_S:
            self._judge(passes[:-1])
            del passes[0]
        return len(passes) < count

    def _begin(self, length_m: float) -> bool:
        """`length_m` is what the station has lost, so it is about 0 anywhere but at the line."""
        if length_m < KNOT_M:
            return False
        count = _within(round(length_m / KNOT_M), 2, MOST_KNOTS)
        self._knots, self.length_m = [Knot() for _ in range(int(count))], length_m
        self.table = [knot.row(0.0) for knot in self._knots]
        self.params = {"cells_per_m": len(self.table) / length_m}
        return True

    def _room_m(self, seen: Any, soon: float, steering: float, harm: float) -> float:
        """How far the car is from trouble. `soon` is the track position that it is making for."""
        left_m, right_m, speed_m_s = seen.beams_m[0], seen.beams_m[-1], abs(seen.speed_x_m_s)
        if min(left_m, right_m) > 0:
            self._half_width_m += 0.02 * ((left_m + right_m) / 2 - self._half_width_m)
        rooms_m = [
            2 * ((1 - abs(seen.track_position)) * self._half_width_m - _APEX_M),
            20 * (_SLIDE - abs(seen.speed_y_m_s) / (speed_m_s + 5)),
            max(2 * (_MOST_EFFORT - abs(self._effort)), -0.5),
        ]
        if soon * steering < 0:
            rooms_m.append((1 - abs(soon)) * self._half_width_m - _WIDE_M - _WIDE_S * speed_m_s)
        if harm > 0:
            rooms_m.append(-_PER_ROOT_OF_DAMAGE_M * math.sqrt(harm))
        return max(min(rooms_m), _LEAST_ROOM_M)

    def _end_pass(self, end_s: float) -> None:
        done = self._passes[-1]
        knot = self._knots[done.knot]
        cost_s = end_s - done.start_s + _COST_S_M2 * max(0.3 - done.room_m, 0.0) ** 2
        done.loss_s, knot.cost_s = cost_s - knot.cost_s, cost_s

    def _judge(self, passes: list[Pass]) -> None:
        """Breed the knot at the end of the first of these passes."""
        number, zero_s = (passes[0].knot + 1) % len(self._knots), self._passes[1].start_s
        knot, timed = self._knots[number], [(each.start_s - zero_s, each) for each in passes]
        knot.passes += 1
        excused_m = (x.room_m + _EXCUSE_M_S * max(s - _ANSWERABLE_S, 0.0) for s, x in timed[1:])
        room_m = min(min(excused_m), passes[0].room_m if len(passes) == 2 else math.inf)
        knot.dare(room_m, self._nerve)
        if knot.passes <= _SWING_LAPS:
            for ahead_s, share in _SWING:
                near = [(math.exp(-4 * (s - ahead_s) ** 2) + 1e-9, x.turn) for s, x in timed]
                knot.line += share * sum(w * turn for w, turn in near) / sum(w for w, _ in near)
        if knot.passes % 2:
            blamed_s = (x.loss_s * math.exp(-((max(s, 0.0) / _REACH_S) ** 2)) for s, x in timed)
            self._select(knot, sum(blamed_s))
            self._mutate(knot, number)
        else:
            knot.boldness_trial, knot.line_trial = -knot.boldness_trial, -knot.line_trial
        self.table[number] = knot.row(1.0)

    def _select(self, knot: Knot, loss_s: float) -> None:
        """`loss_s` is what the mutation on trial cost, against its opposite in the lap before."""
        if not knot.line_trial:
            return
        usual_s = self._usual_loss_s
        self._usual_loss_s += 0.01 * (min(abs(loss_s), 3 * usual_s) - usual_s)
        surprise = loss_s / max(usual_s, _LEAST_USUAL_LOSS_S)
        surprise = _within(surprise, -_MOST_SURPRISE, _MOST_SURPRISE)
        knot.boldness -= _BOLDNESS_STEP * surprise * knot.boldness_trial
        knot.line -= _LINE_STEP * surprise * knot.line_trial

    def _mutate(self, knot: Knot, number: int) -> None:
        if number % 2 == 0:  # Two knots change together, as one alone has too little effect.
            self._signs = self._random.choice((-1.0, 1.0)), self._random.choice((-1.0, 1.0))
        size = self._nerve / (1 + 0.2 * knot.fear)
        knot.boldness_trial = size * _BOLDNESS_MUTATION * self._signs[0]
        knot.line_trial = size * _LINE_MUTATION * self._signs[1]

    def learnt(self) -> dict[str, Any] | None:
        if not self._knots:
            return None
        table = [knot.row(0.0) for knot in self._knots]
        return {"length_m": self.length_m, "params": self.params, "table": table}
