"""Evolve the rivals that the overtaking paper describes, each by its authors' kind of search.

Needs TORCS's files. Run: python scripts/evolve_field.py [NAME...]
"""

import json
import sys
from dataclasses import replace
from importlib.metadata import version

import numpy as np

import hotlap
from hotlap.engines.engine import NO_WEAR
from hotlap.engines.sim.simulator import Simulator
from hotlap.policies.driver import Origin
from hotlap.policies.field import SCRIPTED, SHIPPED, TUNES
from hotlap.policies.gearbox import plan_gearbox
from hotlap.policies.programs import rules, turn_speeds
from hotlap.policies.senses import ALL_SENSES
from hotlap.rollout.batch import Batch
from hotlap.rollout.tally import Limits
from hotlap.training.settings import OFFLINE_NEAT
from hotlap.types import Driver

# None of these is among the paper's three test tracks.
TRACKS = [hotlap.load_track(name) for name in ("wheel-1", "e-track-3", "forza", "d-speedway")]
CAR = hotlap.load_car("car1-trb1")
TICKS, POPULATION = 5000, 64


def scores(drivers):
    """The distance raced, less damage and ticks off the track, summed over the tracks."""
    cars, total = [CAR] * len(drivers), 0
    for track in TRACKS:
        stints = run_stints(Batch(Simulator(track, cars, wear=NO_WEAR), drivers, cars), TICKS)
        total += np.array([s.distance_m - 0.1 * s.damage - s.ticks_off_track for s in stints])
    return total


def tuned_scores(name, parts):
    return scores([replace(SCRIPTED[name], parts=each) for each in parts])


def evolve_free_distance(rng):
    """A (16, 64) evolution strategy, in which each parent carries its own step size."""
    names = ("crawl_kmh", "kmh_per_m", "clear_m", "aim_gain", "edge_gain")

    def part(logs):
        return {"free_distance": dict(zip(names, np.exp(logs).round(4).tolist(), strict=True))}

    parents, steps = np.log([[30, 1.0, 90, 0.5, 0.05]]), np.array([0.3])
    for _ in range(40):
        chosen = rng.integers(len(parents), size=POPULATION)
        steps = steps[chosen] * np.exp(0.3 * rng.normal(size=POPULATION))
        children = parents[chosen] + steps[:, None] * rng.normal(size=(POPULATION, len(names)))
        best = np.argsort(-tuned_scores("free-distance", map(part, children)))[:16]
        parents, steps = children[best], steps[best]
    return part(parents[0])


def evolve_turn_speeds(rng):
    """A cultural algorithm: the best fifth set the ranges and the example that guide the rest."""

    def part(speeds):
        return {"turn_speeds": {"targets_kmh": speeds.round(1).tolist()}}

    speeds = rng.uniform(30, 200, (POPULATION, turn_speeds.BANDS))
    for _ in range(40):
        speeds = speeds[np.argsort(-tuned_scores("turn-speeds", map(part, speeds)))]
        accepted = speeds[: POPULATION // 5]
        parents = accepted[rng.integers(len(accepted), size=POPULATION - len(accepted))]
        towards = 0.5 * rng.random(parents.shape) * (accepted[0] - parents)
        spread = 0.25 * np.ptp(accepted, axis=0) * rng.normal(size=parents.shape)
        speeds = np.vstack([accepted, (parents + towards + spread).clip(20, 300)])
    return part(speeds[0])


def first_rules():
    """A slow driver that keeps to the middle: rows of six conditions, pedal, steering and gear."""
    grid = np.meshgrid([-4.5, -1.5, -0.5, 0.5, 1.5, 4.5, -9, 9], [-1, 1], [1, 3], [1, 3])
    angle, position, speed, ahead = (values.ravel() for values in grid)
    steer = (angle * rules.STEPS[0] - 0.1 * position * rules.STEPS[1]) / CAR.steer_lock_rad
    pedal = np.where(speed < 2, 0.8, np.where(ahead > 2, 0.5, -0.2))
    gear = 1 + np.searchsorted(plan_gearbox(CAR).up_m_s, speed * rules.STEPS[2])
    ones = np.ones(rules.RULES)
    return np.column_stack([angle, position, speed, ones, ahead, ones, pedal, steer, gear])


def evolve_rules(rng):
    """Cross two rules, mutate the child, and let it replace the rule most like it if that helps."""
    count = len(rules.STEPS)

    def part(rows):
        rows = rows.round(2)
        return {
            "rules": {"conditions": rows[:, :count].tolist(), "actions": rows[:, count:].tolist()}
        }

    def varied(rows):
        first, second = rows[rng.integers(len(rows), size=2)]
        child = np.where(rng.random(len(first)) < 0.8, first, second)
        child += (rng.random(len(child)) < 0.4) * rng.normal(0, [1] * count + [0.4, 0.05, 1])
        child[count:] = child[count:].clip([-1, -1, 1], [1, 1, len(CAR.gears)])
        rows = rows.copy()
        rows[abs(rows[:, :count] - child[:count]).sum(axis=1).argmin()] = child
        return rows

    best = first_rules()
    for _ in range(250):
        trials = [best, *(varied(best) for _ in range(POPULATION - 1))]
        best = trials[tuned_scores("rules", map(part, trials)).argmax()]
    return part(best)


def evolve_all_senses(generations=150):
    learner = hotlap.Learner(len(ALL_SENSES.inputs), 3, population=100, seed=0, neat=OFFLINE_NEAT)
    parts = {"senses": ALL_SENSES, "gearbox": plan_gearbox(CAR)}
    for _ in range(generations):
        tickets = [learner.ask() for _ in range(100)]
        drivers = [Driver(network=ticket.network.genome, **parts) for ticket in tickets]
        for ticket, score in zip(tickets, scores(drivers), strict=True):
            learner.tell(ticket, score)
    first, *others = (track.name for track in TRACKS)
    origin = Origin(
        hotlap=version("hotlap"),
        engine="sim",
        track=first,
        other_tracks=others,
        car=CAR.name,
        method="offline",
        algorithm="neat",
        strategy="once",
        seed=0,
        generations=generations,
        lap_time_s=None,
    )
    return Driver(network=learner.champion, origin=origin, **parts)


TUNERS = {
    "free-distance": evolve_free_distance,
    "turn-speeds": evolve_turn_speeds,
    "rules": evolve_rules,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or [*TUNERS, "all-senses"]:
        if name == "all-senses":
            evolve_all_senses().save(SHIPPED / "all-senses.json")
        else:
            tunes = json.loads(TUNES.read_text()) | {name: TUNERS[name](np.random.default_rng(0))}
            TUNES.write_text(json.dumps(tunes) + "\n")
        print(f"{name} is done", flush=True)
